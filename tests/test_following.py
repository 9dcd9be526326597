"""Albums follow a few photos without a look at the rest, and come out as if everything had been looked at."""

import os
import random
import shutil
import time
from unittest import mock

import pytest

from organizer.albums import inspection, plan
from organizer.catalog.searcher import Searcher
from organizer.jobs import indexing, scanning
from organizer.jobs.pipeline import Stage
from organizer.jobs.reach import Reach
from tests.test_tags import document
from tests.workspace import PAINTS, paint, wait_for


def follow(space):
    return space.through(Stage.ALBUMS, reach=Reach.PHOTOS).albums


def tree(space):
    return {str(path): path.is_file() and path.read_bytes() for path in space.albums.glob("*/**/*")}


def test_a_new_photo_and_a_correction_touch_no_other_photo_and_list_no_folder(space, as_if_large):
    with (
        mock.patch.object(plan, "make", wraps=plan.make) as planned,
        mock.patch.object(inspection, "_list", wraps=inspection._list) as listed,
        mock.patch.object(Searcher, "blocks") as swept,
    ):
        space.add("red2.jpg")
        space.sync()
        space.label("red0.jpg", "color", "blue")
        follow(space)
    assert space.links() == ["blue/blue0.jpg", "blue/blue1.jpg", "blue/red0.jpg", "red/red1.jpg", "red/red2.jpg"]
    assert [len(call.args[1]) for call in planned.call_args_list] == [1, 1]
    assert not (listed.called or swept.called)


@pytest.mark.parametrize("seed", range(4))
def test_any_changes_leave_the_tree_that_a_whole_regroup_would(empty, as_if_large, seed):
    """Every photo is corrected, so that nothing rests on the model's leanings."""
    chance, names = random.Random(seed), [f"{color}{n}.jpg" for color in PAINTS for n in range(4)]
    options = {"color": ["red", "blue"], "style": ["photo", "sketch"], "people": ["Anna", "Ben", "unsorted"]}
    empty.configure(
        attributes=["color", "people"],
        combine=[["color", "style"], ["people", "color"]],
        searches={"sketches": {"where": ["style=sketch"]}},
        albums={"year_folders": bool(seed % 2)},
    )
    for _ in range(25):
        if (photo := empty.library / chance.choice(names)).exists() and chance.random() < 0.4:
            photo.unlink()
            empty.index()
        else:
            is_new = not photo.exists() and empty.add(photo.name) and empty.index()
            for name in options if is_new else [chance.choice(list(options))]:
                empty.label(photo.name, name, chance.choice(options[name]))
        follow(empty)
        followed = tree(empty)
        empty.sql("DELETE FROM state WHERE key = 'regrouped'")
        empty.regroup()
        assert tree(empty) == followed


def test_similar_photos_follow_at_the_next_regroup_and_return_with_an_undo(full, as_if_large):
    before = full.links()
    for seed in range(4):
        batch = full.label(f"red{seed}.jpg", "color", "pink")
        follow(full)
    assert [link for link in full.links() if "pink/red" in link] == [f"pink/red{seed}.jpg" for seed in range(4)]
    full.regroup()
    assert "pink/red5.jpg" in full.links()
    with full.catalog() as catalog:
        for each in range(batch, batch - 4, -1):
            catalog.corrections.undo_batch(each)
    follow(full)
    assert full.links() == before


@pytest.mark.parametrize("link", ["symlink", "hardlink", "copy"])
def test_a_link_that_is_on_its_way_to_another_album_is_not_written_again_meanwhile(space, link):
    space.configure(albums={"link": link})
    space.regroup()
    parked = (space.albums / "color/red/red0.jpg").rename(space.root / "red0.jpg")
    (space.library / "red0.jpg.xmp").write_text(document("news"))
    space.add("green0.jpg")
    space.index()
    follow(space)
    assert "red/red0.jpg" not in space.links()
    parked.rename(space.albums / "color/blue/red0.jpg")
    follow(space)
    assert space.corrections() == [("color", "blue")]


@pytest.mark.parametrize("hidden_in", [["red"], ["blue"], ["red", "blue"]], ids=" ".join)
def test_a_move_that_hid_among_our_own_changes_still_counts(space, as_if_large, hidden_in):
    with space.catalog() as catalog:
        ours = inspection.changed_by_us(
            mock.Mock(catalog=catalog, root=space.albums), [f"color/{a}" for a in hidden_in]
        )
        with ours:
            (space.albums / "color/red/red0.jpg").rename(space.albums / "color/blue/red0.jpg")
    space.through(Stage.ALBUMS, reach=Reach.LIBRARY if len(hidden_in) == 2 else Reach.PHOTOS)
    assert space.corrections() == [("color", "blue")]


def test_the_daemon_files_new_photos_and_moved_links_without_its_schedule(space):
    space.configure(schedule={"regroup": "0 0 29 2 *"}, attributes=["color", "style"])
    with space.started("run"):
        wait_for(lambda: "Regrouped" in space.log.read_text())
        space.add("green0.jpg")
        wait_for(lambda: "green/green0.jpg" in space.links(), 60)
        wait_for(lambda: "Updated" in space.log.read_text())
        (space.albums / "color/red/red0.jpg").rename(space.albums / "color/blue/red0.jpg")
        wait_for((space.albums / "color/blue/red0.jpg.xmp").exists, 60)
        assert space.corrections() == [("color", "blue")]
        (space.library / "red1.jpg").unlink()
        wait_for(lambda: not os.path.lexists(space.albums / "color/red/red1.jpg"), 60)
    assert space.log.read_text().count("Regrouped") == 1


def test_a_large_library_has_albums_before_it_has_been_scanned(empty, monkeypatch):
    shutil.rmtree(empty.data)
    for seed in range(12):
        paint(empty.library / f"{seed % 3}/{seed}.jpg", "green", seed)
    monkeypatch.setattr(scanning, "GLANCED_AT", 6)
    monkeypatch.setattr(scanning, "FIRST_PHOTOS", 3)
    counts, scan = [], scanning.scan_library
    monkeypatch.setattr(scanning, "scan_library", lambda *given: (counts.append(len(empty.links())), scan(*given)))
    report = empty.through(Stage.FIRST_ALBUMS | Stage.INDEX | Stage.ALBUMS)
    assert (counts, report.indexed, len(empty.links())) == ([3], indexing.Tally(embedded=12), 12)
    assert report.albums.added - report.albums.removed == len(list(empty.albums.glob("*/*/*.jpg")))


def test_a_combined_album_goes_when_a_moved_link_leaves_it_too_small(empty, as_if_large):
    empty.configure(attributes=["color"], combine=[["color", "year"]], albums={"min_combined": 2})
    for name in ("red0.jpg", "red1.jpg", "blue0.jpg", "blue1.jpg"):
        empty.add(name, f"2020-05-06 {name}")
    empty.sync()
    shelf = empty.albums / "color + year"
    (shelf / "red + 2020/2020-05-06 red0.jpg").rename(shelf / "blue + 2020/2020-05-06 red0.jpg")
    follow(empty)
    assert [path.name for path in shelf.iterdir()] == ["blue + 2020"]


def test_the_daemon_notices_a_drive_that_returns(space):
    space.library.rename(away := space.root / "away")
    with space.started("run"):
        wait_for(lambda: "Regrouped" in space.log.read_text())
        time.sleep(5)  # Until the scans that follow a start are over.
        shutil.copy2(space.stock.library / "green0.jpg", away)
        away.rename(space.library)
        wait_for(lambda: "green/green0.jpg" in space.links(), 45)


def test_a_sidecar_keeps_what_it_repeats_while_its_source_is_away(space):
    space.configure(attributes=["color", "style"])
    (space.library / "red0.jpg.xmp").write_text(document("regatta"))
    space.sync()
    space.label("red0.jpg", "color", "pink")
    space.library.rename(space.root / "away")
    space.sync()
    sidecars = [path.read_text() for path in space.albums.glob("*/*/red0.jpg.xmp")]
    assert [("regatta" in text, "color/pink" in text, "color/red" in text) for text in sidecars] == [
        (True, True, False)
    ] * 2
