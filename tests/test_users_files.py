"""What the user does in the album tree survives moving, copying and restoring the tree, and losing the catalog."""

import os
import shutil
import subprocess
import time

import pytest

from organizer.albums import writer
from organizer.system import files
from tests.workspace import Workspace, snapshot

START = ["blue/blue0.jpg", "blue/blue1.jpg", "red/red0.jpg", "red/red1.jpg"]
UPHEAVALS = ["tree moved", "tree copied", "tree restored", "catalog lost", "path changed"]


@pytest.fixture(params=["symlink", "hardlink", "copy"])
def space(request, space):
    space.configure(albums={"link": request.param})
    space.regroup()
    return space


def copy(source, target):
    subprocess.run(["cp", "-a", source, target], check=True)


def suffer(space, upheaval):
    new = space.root / "elsewhere/albums"
    new.parent.mkdir()
    if upheaval == "catalog lost":
        return space.lose_catalog()
    if upheaval == "tree moved":
        space.albums.rename(new)
    elif upheaval != "path changed":
        copy(space.albums, new)
    if upheaval == "tree restored":
        shutil.rmtree(space.albums)
        return new.rename(space.albums)
    space.albums = new
    return space.configure(albums={"path": str(new)})


def move(space, source, target):
    os.rename(space.albums / "color" / source, space.albums / "color" / target)


@pytest.mark.parametrize("upheaval", UPHEAVALS)
def test_a_moved_link_counts(space, upheaval):
    move(space, "red/red0.jpg", "blue/red0.jpg")
    suffer(space, upheaval)
    space.sync()
    assert space.corrections() == [("color", "blue")]
    assert space.links() == ["blue/blue0.jpg", "blue/blue1.jpg", "blue/red0.jpg", "red/red1.jpg"]
    space.label("red0.jpg", "color", "red")
    space.regroup()
    assert space.links() == START


def test_a_moved_link_counts_after_its_original_is_touched(space):
    os.utime(space.library / "red0.jpg", (1e9, 1e9))
    move(space, "red/red0.jpg", "blue/red0.jpg")
    space.sync()
    assert space.corrections() == [("color", "blue")]


@pytest.mark.parametrize("place", ["blue", "blue/1999"])
def test_a_link_dropped_beside_a_year_folder_counts(space, place):
    space.configure(albums={"year_folders": True})
    space.regroup()
    (space.albums / "color" / place).mkdir(exist_ok=True)
    move(space, "red/undated/red0.jpg", f"{place}/red0.jpg")
    space.regroup()
    assert [link for link in space.links() if "red0" in link] == ["blue/undated/red0.jpg"]


@pytest.mark.parametrize("upheaval", [None, *UPHEAVALS[:4]])
def test_renamed_links_and_the_users_own_copies_stay(space, upheaval):
    shelf = space.albums / "color"
    move(space, "red/red0.jpg", "red/my favourite.jpg")
    shutil.copy2(space.library / "red1.jpg", shelf / "blue")
    shutil.copy2(shelf / "blue/blue0.jpg", shelf / "red", follow_symlinks=False)
    theirs = ["blue/red1.jpg", "red/blue0.jpg", "red/my favourite.jpg"]
    space.regroup()
    if upheaval:
        suffer(space, upheaval)
    space.sync()
    assert (space.links(), space.corrections()) == (sorted(START + theirs), [])
    for color in ("blue", "red"):  # For a while, the user's copy lies just where ours would.
        space.label("red1.jpg", "color", color)
        space.regroup()
        assert not any("~" in link for link in space.links())
    space.run("clean", "--yes")
    assert space.links() == theirs


@pytest.mark.parametrize("upheaval", UPHEAVALS[:4])
def test_deleting_our_link_does_not_make_a_move_of_the_users_copy(space, upheaval):
    subprocess.run(["cp", "-a", space.albums / "color/red/red0.jpg", space.albums / "color/blue"], check=True)
    time.sleep(0.05)  # File times advance in steps.
    space.regroup()
    (space.albums / "color/red/red0.jpg").unlink()
    suffer(space, upheaval)
    space.sync()
    assert (space.links(), space.corrections()) == (sorted([*START, "blue/red0.jpg"]), [])


def test_a_photo_is_linked_again_beside_what_was_saved_over_its_link(space):
    (space.root / "saved").write_text("an edit")
    (space.root / "saved").replace(space.albums / "color/red/red0.jpg")
    space.regroup()
    assert len([link for link in space.links() if link.startswith("red/red0")]) == 2


def test_a_link_that_is_moved_and_then_saved_over_corrects(space):
    move(space, "red/red0.jpg", "blue/red0.jpg")
    (space.root / "saved").write_bytes(rated := (space.library / "red0.jpg").read_bytes() + b"five stars")
    (space.root / "saved").replace(space.albums / "color/blue/red0.jpg")
    space.regroup()
    assert (space.corrections(), (space.albums / "color/blue/red0.jpg").read_bytes()) == ([("color", "blue")], rated)


def test_a_restored_tree_does_not_revive_a_move_that_was_undone(space):
    move(space, "red/red0.jpg", "blue/red0.jpg")
    copy(space.albums, space.root / "backup")
    space.run("corrections", "undo", "--batch", space.json("corrections", "list")[0]["batch"])
    shutil.rmtree(space.albums)
    (space.root / "backup").rename(space.albums)
    space.regroup()
    assert (space.corrections(), space.links()) == ([], START)


def test_a_link_that_is_renamed_as_it_is_moved_corrects_and_stays(space):
    move(space, "red/red0.jpg", "blue/mine.jpg")
    space.regroup()
    assert {"blue/mine.jpg", "blue/red0.jpg"} <= set(space.links())


@pytest.fixture
def meanwhile(monkeypatch):
    """Have something happen once, after the writer has decided what to do and before it does it."""

    def arrange(act):
        carry_out, acts = writer.Writer._carry_out, [act]
        monkeypatch.setattr(writer.Writer, "_carry_out", lambda *both: (acts and acts.pop()(), carry_out(*both)))

    return arrange


@pytest.mark.parametrize("name", ["red0.jpg", "red0.jpg.xmp"])
def test_a_save_just_before_a_removal_survives(space, meanwhile, name):
    (saved := space.root / "saved").write_bytes(b"an hour of work")
    space.label("red0.jpg", "color", "blue")
    meanwhile(lambda: saved.replace(space.albums / "color/red" / name))
    space.regroup()
    space.regroup()
    assert (space.albums / "color/red" / name).read_bytes() == b"an hour of work"
    assert "blue/red0.jpg" in space.links()


def test_a_link_that_is_moved_just_before_its_removal_counts(space, meanwhile):
    space.label("red0.jpg", "color", "pink")
    meanwhile(lambda: move(space, "red/red0.jpg", "blue/red0.jpg"))
    space.regroup()
    assert [link for link in space.links() if "red0" in link] == ["blue/red0.jpg"]


def test_a_file_that_a_crash_left_aside_is_put_back(space):
    (path := space.albums / "color/red/red0.jpg").unlink()
    with open(files.aside_path(str(path)), "w") as file:
        file.write("saved a moment before")
    space.regroup()
    assert path.read_text() == "saved a moment before"


@pytest.mark.parametrize("space", ["hardlink", "copy"], indirect=True)
def test_a_copy_stays_if_its_original_goes_just_before_its_removal(space, meanwhile):
    content = (space.library / "red0.jpg").read_bytes()
    space.label("red0.jpg", "color", "blue")
    meanwhile((space.library / "red0.jpg").unlink)
    space.regroup()
    assert (space.albums / "color/red/red0.jpg").read_bytes() == content


@pytest.mark.parametrize("space", ["hardlink", "copy"], indirect=True)
def test_last_copies_are_listed_after_the_catalog_is_lost(space):
    (space.library / "red0.jpg").unlink()
    space.sync()
    space.lose_catalog()
    space.sync()
    assert space.json("status")["kept"] == [
        {"path": "color/red/red0.jpg", "reason": "it may be the last copy of the photo"}
    ]


def test_the_albums_of_an_unplugged_drive_outlast_the_catalog(space):
    (drive := space.root / "drive").mkdir()
    shutil.copy2(space.stock.library / "green0.jpg", drive)
    space.configure(library=["photos", "drive"])
    space.sync()
    drive.rename(space.root / "away")
    space.lose_catalog()
    space.sync()
    assert "green/green0.jpg" in space.links()


def test_nothing_but_a_regroup_brings_cleaned_albums_back(space):
    space.run("clean", "--yes")
    assert space.run("doctor").stdout == "All is in order.\n"
    space.run("label", "photos/red0.jpg", "color=blue")
    assert not space.albums.exists()


@pytest.mark.parametrize("command", [["doctor"], ["clean", "--yes"]], ids=" ".join)
@pytest.mark.parametrize("has_hidden_files", [True, False])
def test_a_restored_tree_loses_its_dangling_links(empty, command, has_hidden_files):
    empty.configure(attributes=["color"])
    for name in ("red0.jpg", "red1.jpg", "blue0.jpg"):
        empty.add(name)
    empty.sync()
    copy(empty.albums, backup := empty.root / "backup")
    (empty.library / "blue0.jpg").unlink()
    (empty.library / "red0.jpg").rename(empty.library / "new.jpg")
    empty.sync()
    shutil.rmtree(empty.albums)
    for hidden in () if has_hidden_files else backup.rename(empty.albums).glob(".*"):
        hidden.unlink()
    if has_hidden_files:
        backup.rename(empty.albums)
    empty.run(*command)
    assert empty.links() == (["red/new.jpg", "red/red1.jpg"] if command == ["doctor"] else [])
    assert empty.corrections() == []


def test_a_dry_run_on_another_tree_leaves_the_first_in_use(space):
    move(space, "red/red0.jpg", "blue/red0.jpg")
    trial = Workspace(space.root / "trial")
    trial.configure(library=str(space.library), data_dir=str(space.data), attributes=["color"])
    before = snapshot(space.albums), space.sql("SELECT * FROM entries")
    assert "+ color/blue/red0.jpg" in trial.run("regroup", "--dry-run").stdout
    assert (snapshot(space.albums), space.sql("SELECT * FROM entries")) == before
    assert space.corrections() == []
