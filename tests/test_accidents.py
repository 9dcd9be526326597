"""A configuration that is empty, half saved, absent or mistaken does no harm."""

import os
import shutil

import pytest
import yaml

from organizer.settings import following
from organizer.settings.following import Follower
from tests.workspace import Workspace, snapshot


@pytest.fixture
def follower(space, monkeypatch):
    monkeypatch.setattr(following, "STILL_SECONDS", 0)
    return Follower(space.settings)


def test_no_beginning_of_the_file_is_applied(space, follower):
    whole, settings = space.config.read_bytes(), space.settings
    for length in range(len(whole)):
        space.config.write_bytes(whole[:length])
        assert follower.current() == follower.current() == settings


def test_a_shorter_file_applies_after_a_while_or_when_saved_again(space, follower, monkeypatch):
    monkeypatch.setattr(following, "CUT_SHORT_SECONDS", 0)
    for key, is_drastic in (("attributes", False), ("albums", True)):
        before = follower.current()
        del space.keys[key]
        space.config.write_text(yaml.safe_dump(space.keys))
        assert follower.current() == before
        assert follower.current() == (before if is_drastic else space.settings)
    os.utime(space.config, (1e9, 1e9))
    assert follower.current() == space.settings


def test_a_command_does_not_start_a_second_tree_from_half_a_file(space, monkeypatch):
    monkeypatch.setenv("HOME", str(space.root / "home"))
    whole = space.config.read_text()
    for end in (whole.index("albums:"), whole.index("path: albums") + 9):
        space.config.write_text(whole[:end])
        assert "half saved" in space.run("label", "photos/red0.jpg", "color=pink", status=2).stderr


@pytest.fixture
def usual(tmp_path, stock, monkeypatch):
    """A project folder's configuration with the default data folder, and a folder from which it is not found."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    space = Workspace(tmp_path / "project")
    space.stock, space.data = stock, shutil.copytree(stock.data, tmp_path / "xdg-data/organizer")
    space.configure(data_dir=None, attributes=["color"])
    space.add("red0.jpg")
    space.add("blue0.jpg")
    space.run("run", "--once")
    space.root = space.library
    return space


@pytest.mark.parametrize("file", ["present", "emptied", "deleted", "beside an older user file"])
def test_commands_use_the_configuration_that_the_catalog_remembers(usual, tmp_path, file):
    if file == "emptied":
        usual.config.write_text("# nothing\n")
    elif file == "deleted":
        usual.config.unlink()
    elif file != "present":
        usual.run("init")
        os.utime(tmp_path / "xdg-config/organizer/organizer.yaml", (1e9, 1e9))
    assert str(usual.config) in usual.run("label", "red0.jpg", "color=pink").stderr
    assert usual.links() == ["blue/blue0.jpg", "pink/red0.jpg"]
    assert not (tmp_path / "home/PhotoAlbums").exists()


def test_a_file_that_is_named_or_newly_saved_overrules_the_remembered_one(usual, tmp_path):
    (other := tmp_path / "other.yaml").write_text("albums: named")
    assert usual.json("status", "--config", other)["albums"] == str(tmp_path / "named")
    assert usual.json("status")["albums"] == str(usual.albums)
    usual.run("init")
    assert usual.json("status")["albums"] == str(tmp_path / "home/PhotoAlbums")


def test_a_catalog_that_remembers_nothing_is_not_run_under_the_defaults(usual):
    (usual.data / "configuration.json").unlink()
    before = snapshot(usual.albums)
    assert "--config" in usual.run("label", "red0.jpg", "color=pink", status=2).stderr
    assert snapshot(usual.albums) == before


@pytest.mark.parametrize("key", ["albums", "data_dir"])
def test_a_library_folder_with_photos_cannot_become_ours(space, key):
    space.add("green0.jpg", "trip/2024/green0.jpg")
    space.sync()
    space.configure(**{key: {"path": "photos/trip"} if key == "albums" else "photos/trip"})
    assert "holds photos" in space.run("run", "--once", status=2).stderr
    assert os.listdir(space.library / "trip") == ["2024"]


def test_photos_beside_the_albums_of_a_tree_are_indexed(space):
    space.albums = space.library / "trip"
    space.configure(albums={"path": "photos/trip", "link": "copy"})
    space.sync()
    space.add("green0.jpg", "trip/2024/green0.jpg")
    space.sync()
    space.sync()
    assert "green/green0.jpg" in space.links()
    assert space.json("status")["photos"] == 5


def test_an_empty_list_of_folders_is_recovered(space):
    shutil.copy2(space.stock.library / "green0.jpg", (extra := space.root / "extra").mkdir() or extra)
    space.run("index", extra)
    (space.data / "folders.json").write_text("")
    assert "damaged" in space.run("run", "--once").stderr
    assert "green/green0.jpg" in space.links()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("worker_timeout: inf", "worker_timeout"),
        ("worker_timeout: nan", "worker_timeout"),
        ('library: "a\\ud800"', "surrogate"),
        ('attributes: {pet: "cat, d\\udc80g"}', "surrogate"),
        (f"exclude: [&a {'x' * 400_000}{', *a' * 90_000}]", "limit"),
        # Stripping the space would copy the text once for each alias, which takes 36 GB.
        (f"exclude: [&a '{'x' * 400_000} '{', *a' * 90_000}]", "limit"),
        (f"attributes:\n  a: &a [{'v,' * 50_000}]\n" + "".join(f"  b{n}: *a\n" for n in range(9000)), "limit"),
    ],
    ids=lambda text: text[:24],
)
def test_odd_settings_get_a_message(empty, line, cause):
    empty.config.write_text(line)
    assert cause in empty.run("index", status=2).stderr


def test_the_library_and_the_albums_may_have_names_that_are_not_text(tmp_path, stock):
    space = Workspace(tmp_path / os.fsdecode(b"caf\xe9"), stock)
    assert "UTF-8" in space.run("status", status=2).stderr
    space.configure(attributes=["color"], data_dir=str(space.data.rename(tmp_path / "data")))
    space.add("red0.jpg")
    space.add("red1.jpg")
    for command in (["run", "--once"], ["label", "photos/red0.jpg", "color=pink"], ["train"], ["doctor"], ["status"]):
        assert "damaged" not in space.run(*command).stderr
    assert space.links() == ["pink/red0.jpg", "red/red1.jpg"]
