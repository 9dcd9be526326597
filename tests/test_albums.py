import errno
import os
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from organizer.albums import links, plan, sidecars
from organizer.jobs.pipeline import Stage
from organizer.jobs.reach import Reach
from organizer.settings.schema import AttributeSettings, Settings
from organizer.system.errors import OrganizerError
from tests.samples import packet
from tests.workspace import Workspace, snapshot

MODES = ("symlink", "hardlink", "copy")


def test_every_photo_is_in_one_album_per_attribute_and_a_rerun_changes_nothing(full):
    names = sorted(path.name for path in full.library.iterdir())
    for shelf in ("location", "color", "shot size"):
        assert sorted(link.split("/")[1] for link in full.links(shelf)) == names
    assert os.readlink(full.albums / "color/red/red0.jpg") == "../../../photos/red0.jpg"
    assert all(any(path.iterdir()) for path in full.albums.rglob("*") if path.is_dir())
    before = snapshot(full.albums), snapshot(full.library)
    assert "0 embedded" in full.run("run", "--once").stdout
    assert (snapshot(full.albums), snapshot(full.library)) == before


def test_small_and_unsorted_combinations_are_not_written():
    settings = Settings(attributes={"a": AttributeSettings()}, combine=[["a", "b"]])
    values = {"a": ["x"] * 8, "b": ["y"] * 3 + ["z"] * 2 + ["unsorted"] * 3}
    folders = [each.folders for each in plan.make(settings, list(range(8)), values, {}, {}).placements.values()]
    assert folders == [("a/x", "a + b/x + y")] * 3 + [("a/x",)] * 5


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_text_makes_one_distinct_folder_name(one, other):
    name = plan.safe(one)
    assert Path("/root", name).resolve().parent == Path("/root")
    assert len(os.fsencode(name)) <= 255
    assert (name == plan.safe(other)) == (one == other)


def test_odd_and_colliding_names_are_linked_and_stay_put(space):
    odd = [
        os.fsdecode(b"caf\xe9.jpg"),
        "cafe\u0301.jpg",
        "two\nlines.jpg",
        "x" * 251 + ".jpg",
        "other/red0.jpg",
    ]
    for name, source in zip(odd, ("red2.jpg", "red3.jpg", "red4.jpg", "blue2.jpg", "red5.jpg"), strict=True):
        space.add(source, name)
    space.sync()
    linked = {(space.albums / "color" / link).resolve() for link in space.links()}
    assert linked == set(space.library.rglob("*.jpg"))
    (suffixed,) = [link for link in space.links() if link.startswith("red/red0~")]
    (space.library / "red0.jpg").unlink()
    space.sync()
    assert suffixed in space.links()
    assert {Path(r["path"]) for r in space.json("query", space.library / "red1.jpg")} < linked


def test_year_folders_and_date_prefixes(space):
    (space.library / "red0.jpg.xmp").write_text(packet({"exif:DateTimeOriginal": "2024-06-30T12:00:00"}))
    space.index()
    space.configure(attributes=["color", "month"], albums={"year_folders": True, "date_prefix": True})
    space.regroup()
    assert space.links()[2:] == ["red/2024/2024-06-30 red0.jpg", "red/undated/undated red1.jpg"]
    assert "2024-06/2024/2024-06-30 red0.jpg" in space.links("month")


@pytest.mark.parametrize(
    ("attribute", "value", "year", "month", "folder"),
    [
        ("year", "1987", "1987", "unsorted", "1987"),
        ("year", "2024", "2024", "2024-06", "2024"),
        ("year", "unsorted", "unsorted", "unsorted", "undated"),
        ("month", "1987-07", "1987", "1987-07", "1987"),
        ("month", "unsorted", "2024", "unsorted", "2024"),
    ],
)
def test_year_month_and_year_folders_agree_with_a_corrected_date(
    space, as_if_large, attribute, value, year, month, folder
):
    (space.library / "red0.jpg.xmp").write_text(packet({"exif:DateTimeOriginal": "2024-06-30T12:00:00"}))
    space.configure(attributes=["year", "month"], albums={"year_folders": True})
    space.sync()
    before = space.links("year"), space.links("month")
    batch = space.label("red0.jpg", attribute, value)
    space.through(Stage.ALBUMS, reach=Reach.PHOTOS)
    assert f"{year}/{folder}/red0.jpg" in space.links("year")
    assert f"{month}/{folder}/red0.jpg" in space.links("month")
    space.run("corrections", "undo", "--batch", batch)
    assert (space.links("year"), space.links("month")) == before


@pytest.mark.parametrize("mode", MODES)
def test_users_files_and_edited_sidecars_survive_regroup_and_clean(space, mode):
    space.configure(albums={"link": mode})
    space.regroup()
    red = space.albums / "color/red"
    theirs = {red / "notes.txt": b"mine", red / "red2.jpg": b"in the way", red / "red3.jpg.xmp": b"<lone/>"}
    theirs[red / "red0.jpg.xmp"] = (red / "red0.jpg.xmp").read_bytes().replace(b"<rdf:D", b"<!-- edit --><rdf:D")
    theirs[red / "red1.jpg"] = b"saved over the link"
    for path, content in theirs.items():
        path.unlink(missing_ok=True)
        path.write_bytes(content)
    space.add("red2.jpg")
    space.add("red3.jpg")
    (space.library / "red0.jpg").rename(space.library / "moved.jpg")
    space.sync()
    space.run("label", space.library / "moved.jpg", "color=blue")
    assert (red / "red0.jpg").read_bytes() == (space.library / "moved.jpg").read_bytes()
    assert [each["path"] for each in space.json("status")["kept"]] == ["color/red/red0.jpg"]

    before = snapshot(space.albums)
    assert "Nothing was removed" in space.run("clean").stdout
    assert snapshot(space.albums) == before
    space.run("clean", "--yes")
    assert {path: path.read_bytes() for path in theirs} == theirs
    assert set((space.albums / "color").rglob("*")) == {red, red / "red0.jpg", *theirs}


def test_clean_leaves_no_trace_and_regroup_brings_it_all_back(space):
    before = space.links()
    space.run("clean", "--yes")
    assert not space.albums.exists()
    space.regroup()
    assert space.links() == before


@pytest.mark.parametrize("mode", ["hardlink", "copy"])
def test_the_last_copy_of_a_photo_is_kept(space, mode):
    space.configure(albums={"link": mode})
    space.regroup()
    assert (space.albums / "color/red/red0.jpg").samefile(space.library / "red0.jpg") == (mode == "hardlink")
    contents = {name: (space.library / name).read_bytes() for name in ("red0.jpg", "red1.jpg")}
    (space.library / "red0.jpg").unlink()
    space.add("green0.jpg", "red1.jpg")
    space.sync()
    assert space.run("clean", "--yes").stdout.count("last copy") == 2
    assert {name: (space.albums / "color/red" / name).read_bytes() for name in contents} == contents
    assert len(space.links()) == 2


def test_a_copy_edited_in_place_is_the_users(space):
    space.configure(albums={"link": "copy"})
    space.regroup()
    copy = space.albums / "color/red/red0.jpg"
    copy.write_bytes(edited := copy.read_bytes() + b"edit")
    space.run("clean", "--yes")
    assert copy.read_bytes() == edited


def test_dry_run_shows_the_changes_and_makes_none(space):
    space.add("green0.jpg")
    (space.library / "red0.jpg").unlink()
    space.index()
    before = snapshot(space.albums)
    lines = space.run("regroup", "--dry-run").stdout.splitlines()
    assert lines[:-1] == ["+ color/green/green0.jpg", "- color/red/red0.jpg"]
    assert snapshot(space.albums) == before


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EPERM])
@pytest.mark.parametrize("failing", [(links, "create"), (sidecars, "create")])
def test_a_failed_write_is_made_good_and_teaches_nothing(space, monkeypatch, code, failing):
    def fail(path, *_):
        raise OSError(code, os.strerror(code), "target", None, path)

    space.add("green0.jpg")
    space.index()
    with monkeypatch.context() as patch, pytest.raises((OSError, OrganizerError), match=os.strerror(code)):
        patch.setattr(*failing, fail)
        space.regroup()
    space.regroup()
    assert {path.name for path in (space.albums / "color/green").iterdir()} == {
        "green0.jpg",
        "green0.jpg.xmp",
    }
    assert space.corrections() == []


def test_impossible_links_are_refused_before_writing(tmp_path):
    with pytest.raises(OrganizerError, match="cannot cross drives"):
        links.check_possible(str(tmp_path), "hardlink", {"/dev/null": 1})
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(10**12)
    with pytest.raises(OrganizerError, match="No space"):
        links.check_possible(str(tmp_path), "copy", {str(tmp_path / "huge"): 1000})


def test_a_linked_album_folder_is_not_written_through(space):
    (outside := space.root / "outside").mkdir()
    (space.albums / "color/green").symlink_to(outside)
    space.add("green0.jpg")
    with pytest.raises(OrganizerError, match="link to another folder"):
        space.sync()
    assert not any(outside.iterdir())


def test_another_catalogs_tree_is_refused_until_adopted(space):
    other = Workspace(space.root / "other", space.stock)
    other.configure(library=str(space.library), attributes=["color"], albums={"path": str(space.albums)})
    with other.catalog() as catalog:
        catalog.state.id = "another"
    other.index()
    assert "another catalog" in other.run("regroup", status=1).stderr
    before = space.links()
    other.run("doctor", "--adopt")
    assert space.links() == before
    other.run("clean", "--yes")
    assert space.links() == []


@pytest.mark.parametrize(("mode", "seed"), [(mode, seed) for mode in MODES for seed in range(2)])
def test_random_changes_end_like_a_fresh_run_and_spare_users_files(empty, mode, seed):
    chance, theirs = random.Random(f"{mode}{seed}"), {}
    stock = sorted(path.name for path in empty.stock.library.iterdir())
    empty.configure(albums={"link": mode, "min_combined": 1})
    empty.add(stock[0], "anchor.jpg")
    for step in range(70):
        photos = sorted(set(empty.library.rglob("*.jpg")) - {empty.library / "anchor.jpg"})
        folders = sorted(empty.albums.glob("*/*/"))
        place = f"{chance.choice('abc')}/{chance.randrange(5)}.jpg"
        action = chance.choice(("add", "add", "move", "edit", "delete", "strew", "sync")) if photos else "add"
        if action in ("add", "edit"):
            empty.add(chance.choice(stock), place if action == "add" else chance.choice(photos))
        elif action == "move":
            os.renames(chance.choice(photos), empty.library / place)
        elif action == "delete":
            chance.choice(photos).unlink()
        elif action == "strew" and folders:
            path = chance.choice(folders) / (os.path.basename(place) + chance.choice(("", ".xmp")))
            path.unlink(missing_ok=True)
            path.write_bytes(theirs.setdefault(path, b"user %d" % step))
        else:
            empty.sync()
    empty.sync()

    assert {path: path.read_bytes() for path in theirs} == theirs
    fresh = Workspace(empty.root / "fresh", empty.stock)
    shutil.copytree(empty.library, fresh.library, dirs_exist_ok=True)
    fresh.sync()
    with empty.catalog() as catalog:
        kept = catalog.ledger.kept()
    last_copies, edited = (
        {empty.albums / e.place for e in kept if e.kept == why} for why in (links.LAST_COPY, links.EDITED)
    )
    for shelf in ("location", "color", "shot size"):
        expected = sorted((fresh.albums / shelf / link).read_bytes() for link in fresh.links(shelf))
        ours = {empty.albums / shelf / link for link in empty.links(shelf)} - theirs.keys() - last_copies
        plain = [path.read_bytes() for path in ours - edited]
        beside_edits = {path.read_bytes() for path in ours & edited if path.exists()}
        assert len(set(plain)) == len(plain)
        assert set(plain) <= set(expected) <= set(plain) | beside_edits
