import shutil
import subprocess

import pytest

from organizer.attributes import labels
from organizer.catalog import corrections
from organizer.settings.vocabulary import Attributes

START = ["blue/blue0.jpg", "blue/blue1.jpg", "red/red0.jpg", "red/red1.jpg"]


@pytest.fixture(params=["symlink", "hardlink", "copy"])
def shelf(request, space):
    space.configure(albums={"link": request.param})
    space.regroup()
    return space.albums / "color"


def test_moving_a_link_files_the_photo_for_good(space, shelf):
    (shelf / "red/red0.jpg").rename(shelf / "blue/red0.jpg")
    space.regroup()
    assert space.corrections() == [("color", "blue")]
    assert b"color/blue" in (shelf / "blue/red0.jpg.xmp").read_bytes()
    assert not (shelf / "red/red0.jpg.xmp").exists()
    (space.library / "red0.jpg").rename(space.library / "renamed.jpg")
    space.sync()
    assert space.links() == ["blue/blue0.jpg", "blue/blue1.jpg", "blue/renamed.jpg", "red/red1.jpg"]


@pytest.mark.parametrize("accident", ["deleted", "copied", "own folder", "renamed folder", "swapped folder", "no tree"])
def test_accidents_teach_nothing(space, shelf, accident):
    theirs = []
    if accident == "deleted":
        (shelf / "red/red0.jpg").unlink()
    elif accident == "copied":
        shutil.copy2(shelf / "red/red0.jpg", shelf / "blue", follow_symlinks=False)
        (shelf / "red/red0.jpg").unlink()
        theirs = ["blue/red0.jpg"]
    elif accident == "own folder":
        (shelf / "green").mkdir()
        (shelf / "red/red0.jpg").rename(shelf / "green/red0.jpg")
        theirs = ["green/red0.jpg"]
    elif accident == "no tree":
        shutil.rmtree(space.albums)
    else:
        name = "blue" if accident == "swapped folder" else "pink"
        (shelf / "blue").rename(space.root / "aside")
        (shelf / "red").rename(shelf / name)
        theirs = [f"{name}/red0.jpg", f"{name}/red1.jpg"]
    for _ in range(2):
        space.regroup()
        assert space.links() == sorted(START + theirs)
    assert space.corrections() == []


def test_a_restored_backup_teaches_nothing_and_is_brought_up_to_date(space, shelf):
    subprocess.run(["cp", "-a", space.albums, space.root / "backup"], check=True)
    space.run("label", space.library / "red0.jpg", "color=blue")
    after = space.links()
    shutil.rmtree(space.albums)
    (space.root / "backup").rename(space.albums)
    space.regroup()
    assert space.corrections() == [("color", "blue")]
    assert space.links() == after


def test_a_move_between_combined_albums_corrects_only_what_differs(space):
    space.configure(attributes=["color", "location"], combine=[["location", "color"]], albums={"min_combined": 1})
    space.run("label", *space.library.iterdir(), "location=beach")
    combined = space.albums / "location + color"
    (combined / "beach + red/red0.jpg").rename(combined / "beach + blue/red0.jpg")
    space.regroup()
    assert space.corrections()[4:] == [("color", "blue")]
    assert "blue/red0.jpg" in space.links()


def test_corrections_are_listed_exported_and_undone(space):
    space.run("label", space.albums / "color/red/red0.jpg", space.library / "red1.jpg", "Colour=Unsorted")
    space.run("label", space.library / "red0.jpg", "color=pink")
    assert space.links()[2:] == ["pink/red0.jpg", "unsorted/red1.jpg"]
    space.run("corrections", "export", "out.csv")
    exported = labels.read(space.root / "out.csv", Attributes(space.settings))
    assert sorted(label.values for label in exported) == [("pink",), ("unsorted",)]

    first, _, last = space.json("corrections", "list")
    space.run("corrections", "undo", last["id"])
    assert space.links()[2:] == ["unsorted/red0.jpg", "unsorted/red1.jpg"]
    space.run("corrections", "undo", "--batch", first["batch"])
    assert space.links() == START
    assert "Did you mean 'pink'" in space.run("label", space.library / "red0.jpg", "color=pnk", status=2).stderr


def test_backups_rotate(space):
    with space.catalog() as catalog:
        for _ in range(corrections.RECENT_BACKUPS + 5):
            corrections.back_up(catalog)
    assert len(corrections.backups(space.data)) in (
        corrections.RECENT_BACKUPS,
        corrections.RECENT_BACKUPS + 1,
    )
