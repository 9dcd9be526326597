import os
import shutil
import subprocess
import threading
import time

import pytest

from organizer.attributes import labels
from organizer.catalog import backups
from organizer.gallery import server
from organizer.settings.vocabulary import Attributes
from organizer.system.locks import exclusive
from tests.workspace import wait_for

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


def test_backups_rotate_and_are_written_only_on_a_change(space):
    for number in range(backups.RECENT + 5):
        space.label("red0.jpg", "color", ("pink", "grey")[number % 2])
    written = set((space.data / "backups").iterdir())
    assert len(written) in (backups.RECENT, backups.RECENT + 1)  # Midnight may have passed.
    space.sync()
    assert set((space.data / "backups").iterdir()) == written


@pytest.mark.parametrize("is_busy", [False, True])
@pytest.mark.parametrize("later", ["move", "gallery"])
def test_the_later_act_wins(space, later, is_busy):
    """While a regroup holds the tree, the gallery cannot take in moves first."""
    client, home = server.create(space.settings, 1234, "secret").test_client(), "http://127.0.0.1:1234"
    client.get(f"{home}/?token=secret")
    photo = space.value("SELECT id FROM photos WHERE CAST(path AS TEXT) LIKE '%red0.jpg'")
    choice = {"photo": photo, "attribute": "color", "value": "pink"}
    acts = {
        "move": lambda: (space.albums / "color/red/red0.jpg").rename(space.albums / "color/blue/red0.jpg"),
        "gallery": lambda: client.post(f"{home}/move", data=choice, headers={"Origin": home}).json["batch"],
    }
    with exclusive(space.data, "writing albums" if is_busy else "nothing"):
        for name in sorted(acts, key=later.__eq__):
            acts[name]()
            time.sleep(0.05)  # File times advance in steps.
    space.regroup()
    assert [link for link in space.links() if "red0" in link] == [f"{'blue' if later == 'move' else 'pink'}/red0.jpg"]
    wait_for(lambda: not any(isinstance(thread, threading.Timer) for thread in threading.enumerate()))


@pytest.mark.parametrize("order", ["batch", "one by one", "two batches"])
def test_undo_restores_what_was_there(full, order):
    """Photos that stay where they are only for want of a clear margin must go back too."""
    full.run("train")
    full.regroup()
    full.sql("UPDATE assignments SET value = 'museum' WHERE attribute = 'location' AND photo_id % 3 = 0")
    before = full.sql("SELECT attribute, photo_id, value FROM assignments")
    photos = sorted(full.library.glob("*.jpg"))[:10]
    for part in (photos[:6], photos[3:]) if order == "two batches" else [photos]:
        full.run("label", *part, "location=garden")
    history = full.json("corrections", "list")
    with full.catalog() as catalog:
        undo = catalog.corrections.undo_one if order == "one by one" else catalog.corrections.undo_batch
        for number in sorted({each["id" if order == "one by one" else "batch"] for each in history}):
            undo(number)
            full.regroup()
    full.add("red0.jpg", "unrelated change.jpg")
    full.sync()
    assert full.sql("SELECT attribute, photo_id, value FROM assignments") == before


@pytest.mark.parametrize("name", [b"caf\xe9.jpg", b"two\rlines.jpg"])
def test_any_name_is_exported_so_that_it_can_be_read(space, name):
    photo = (space.library / "red0.jpg").rename(space.library / os.fsdecode(name))
    space.sync()
    space.run("label", photo, "color=pink")
    space.run("corrections", "export", "out.csv")
    assert [label.path for label in labels.read(space.root / "out.csv", Attributes(space.settings))] == [str(photo)]
