import errno
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from organizer.jobs import indexing, scanning
from organizer.library import scan
from organizer.library.scan import Folder, Listing, Rules
from tests.samples import write_video
from tests.workspace import age, paint, wait_for


def test_moved_copied_and_returning_photos_are_not_embedded_again(space):
    paint(space.library / "trip/new.jpg", "green", 100)
    shutil.copy2(space.library / "trip/new.jpg", space.library / "trip/twin.jpg")
    assert space.sync().embedded == 1
    assert len(space.links()) == 5

    (space.library / "trip").rename(space.library / "holiday")
    assert space.sync() == indexing.Tally()
    assert all((space.albums / "color" / link).exists() for link in space.links())

    space.configure(library=[])
    space.sync()
    assert space.links() == []
    space.configure(library=["photos"])
    assert space.sync().embedded == 0
    assert len(space.links()) == 5


def test_a_correction_survives_rewritten_metadata_but_not_another_picture(space):
    photo = space.library / "red0.jpg"
    space.run("label", photo, "color=green")
    content = photo.read_bytes()
    photo.unlink()
    renamed = space.library / "tagged.jpg"
    renamed.write_bytes(content[:2] + b"\xff\xfe\x00\x06note" + content[2:])
    space.sync()
    assert "green/tagged.jpg" in space.links()

    space.add("blue5.jpg", "tagged.jpg")
    space.sync()
    assert "blue/tagged.jpg" in space.links()


def test_clutter_loops_and_albums_are_never_indexed(empty):
    empty.configure(library=["photos", "photos/a"], exclude=["*.PNG", "a/rejects"], albums={"path": "photos/albums"})
    empty.add("red0.jpg", "a/keep.jpg")
    for clutter in (
        "@eaDir/x.jpg",
        "#recycle/x.jpg",
        ".thumbnails/x.jpg",
        "._x.jpg",
        "x.png",
        "a/rejects/x.jpg",
    ):
        empty.add("red1.jpg", clutter)
    (empty.library / "a/loop").symlink_to(empty.library)
    (empty.library / "up").symlink_to(empty.root)
    os.mkfifo(empty.library / "pipe.jpg")
    empty.sync()
    empty.sync()
    assert empty.value("SELECT count(*) FROM files") == 1


@pytest.mark.parametrize("unplug", ["root is gone", "root is empty", "mount point is empty", "link dangles"])
def test_an_unplugged_drive_removes_nothing(space, unplug):
    drive, away = space.library if "root" in unplug else space.library / "drive", space.root / "away"
    space.add("green0.jpg", "drive/green0.jpg")
    if unplug == "link dangles":
        drive.symlink_to(drive.rename(space.root / "media"))
        drive = space.root / "media"
    space.sync()
    before = space.links()
    drive.rename(away)
    if "empty" in unplug:
        drive.mkdir()
    for _ in range(2):
        space.sync()
        assert space.links() == before
    assert len(space.json("status")["offline"]) == 1

    away.rename(drive)
    assert space.sync() == indexing.Tally()
    assert space.json("status")["offline"] == []


def test_a_vanished_mount_point_is_offline_and_a_vanished_folder_is_not():
    remembered = {"/p/drive": Folder(2, True), "/p/plain": Folder(3, False)}
    assert Listing(folders={"/p": Folder(1, False)}).offline(["/p"], remembered) == ["/p/drive"]


def test_deleted_photos_leave_their_albums(space):
    space.add("green0.jpg", "trip/green0.jpg")
    space.sync()
    (space.library / "trip/green0.jpg").unlink()
    (space.library / "red0.jpg").unlink()
    space.sync()
    assert space.links() == ["blue/blue0.jpg", "blue/blue1.jpg", "red/red1.jpg"]
    assert not (space.albums / "color/green").exists()


def test_a_hung_folder_blocks_no_other(tmp_path, monkeypatch):
    for name in "abc":
        paint(tmp_path / name / "x.jpg")
    release, scandir = threading.Event(), os.scandir
    monkeypatch.setattr(scan, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(os, "scandir", lambda path: (str(path).endswith("/b") and release.wait(), scandir(path))[1])
    listing = scan.walk(Rules([str(tmp_path)], [], "", ""))
    release.set()
    assert listing.unreachable == {f"{tmp_path}/b"}
    assert set(listing.files) == {f"{tmp_path}/a/x.jpg", f"{tmp_path}/c/x.jpg"}


def test_an_unreadable_file_is_listed_and_tried_again_only_when_it_changes(space):
    (space.library / "bad.jpg").write_bytes(b"not a photo" * 9)
    assert space.sync().failed == 1
    assert [os.path.basename(each["path"]) for each in space.json("status")["failed"]] == ["bad.jpg"]
    assert space.sync().failed == 0
    space.add("green0.jpg", "bad.jpg")
    space.sync()
    assert "green/bad.jpg" in space.links()


def test_a_file_that_is_still_growing_waits(space):
    whole = (space.stock.library / "green0.jpg").read_bytes()
    (space.library / "slow.jpg").write_bytes(whole[:500])
    with space.catalog() as catalog:
        scanning.scan_library(catalog, space.settings)
        (space.library / "slow.jpg").write_bytes(whole)
        assert indexing.embed_waiting(catalog, space.settings) == indexing.Tally()
    space.sync()
    assert "green/slow.jpg" in space.links()


def test_arrivals_jump_the_backlog(space):
    with space.catalog() as catalog:
        for name in ("green0.jpg", "green2.jpg", "green1.jpg"):
            scanning.admit(catalog, [str(space.add(name))])
        assert catalog.queue.first(1)[0].path.endswith("green1.jpg")


def test_a_live_photo_is_one_entry_and_an_unrelated_clip_is_its_own(space):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:06:30 12:00:01"}
    for seed, (stem, created) in enumerate((("live", "2024-06-30T10:00:02Z"), ("other", "2021-01-01T10:07:00Z"))):
        paint(space.library / f"{stem}.jpg", "green", 50 + seed, exif=exif)
        age(write_video(space.library / f"{stem}.mov", ("green", "yellow")[seed], {"creation_time": created}))
    space.sync()
    assert {link.split("/")[1] for link in space.links()[2:]} >= {"live.jpg", "other.jpg", "other.mov"}
    assert len(space.links()) == 7
    (space.library / "live.jpg").unlink()
    space.sync()
    assert any(link.endswith("live.mov") for link in space.links())


def test_the_user_chooses_between_raw_and_jpeg_and_corrections_hold_for_both(space):
    space.add("red5.jpg", "red0.nef")
    space.index()
    space.sql("UPDATE photos SET own_time = '2024-06-30T12:00:00'")
    space.sql("UPDATE photos SET kind = 'raw' WHERE CAST(path AS TEXT) LIKE '%.nef'")
    space.run("label", space.library / "red0.jpg", "color=pink")
    for prefer, linked in (("raw", "pink/red0.nef"), ("jpeg", "pink/red0.jpg")):
        space.configure(albums={"prefer": prefer})
        space.sync()
        assert [link for link in space.links() if "red0" in link] == [linked]


def test_a_named_folder_is_remembered_and_the_default_then_does_not_apply(empty, monkeypatch):
    monkeypatch.setenv("HOME", str(empty.root))
    (empty.root / "Pictures").mkdir()
    empty.configure(library=None)
    with empty.catalog() as catalog:
        catalog.state.configured_roots = None
        assert catalog.roots.current(empty.settings) == [f"{empty.root}/Pictures"]
        catalog.roots.remember(empty.settings, [empty.library])
        catalog.roots.remember(empty.settings, [empty.stock.library])
        assert set(catalog.roots.current(empty.settings)) == {str(empty.library), str(empty.stock.library)}
        catalog.roots.forget(empty.settings, empty.library)
        assert catalog.roots.current(empty.settings) == [str(empty.stock.library)]


def test_old_vectors_serve_until_a_new_model_is_complete(space, monkeypatch):
    with space.catalog() as catalog:  # The stock's vectors play the old model's.
        space.sql("UPDATE vectors SET model = 'old:model'")
        catalog.state.model = catalog.state.embedding_model = "old:model"
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(indexing._Run, "finish", lambda *_: 1 / 0)
        space.index()
    assert space.json("status")["model"] == "old:model"
    assert len(space.json("query", space.library / "red0.jpg")) == 3
    assert space.index().embedded == 4
    assert space.json("status")["model"] == space.settings.model
    assert space.value("SELECT count(*) FROM vectors WHERE model = 'old:model'") > 4


def test_a_long_first_index_shows_albums_along_the_way(space, monkeypatch):
    for seed in range(60):
        paint(space.library / f"new{seed}.jpg", "green", 200 + seed)
    monkeypatch.setattr(indexing, "FIRST_PREVIEW_SECONDS", 0.01)
    seen = []
    with space.catalog() as catalog:
        scanning.scan_library(catalog, space.settings)
        indexing.embed_waiting(
            catalog, space.settings, None, lambda: (space.regroup(), seen.append(len(space.links())))
        )
    assert 4 < seen[0] < 64


@pytest.mark.parametrize(("code", "is_passing"), [(errno.ESTALE, True), (errno.ETIMEDOUT, True), (errno.EINVAL, False)])
def test_a_passing_error_is_retried_and_index_retries_any(space, monkeypatch, code, is_passing):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    space.add("green0.jpg")
    os.utime(space.library / "red0.jpg", (1e9, 1e9))
    with monkeypatch.context() as patch:
        patch.setattr(hashlib, "file_digest", fail)
        assert space.sync().failed == 2
    assert ("red/red0.jpg" in space.links()) == is_passing
    space.sync()
    assert ("green/green0.jpg" in space.links()) == is_passing
    space.run("index")
    assert space.json("status")["failed"] == []


def test_an_error_that_comes_once_costs_nothing(space, monkeypatch):
    file_digest, errors = hashlib.file_digest, [OSError(errno.ESTALE, "Stale file handle")]

    def fail_once(*arguments):
        if errors:
            raise errors.pop()
        return file_digest(*arguments)

    space.add("green0.jpg")
    monkeypatch.setattr(hashlib, "file_digest", fail_once)
    assert space.index() == indexing.Tally(recognised=1)


@pytest.mark.parametrize("spelling", ["photos/drive", "media/disk"])
def test_a_folder_reached_by_a_link_can_be_searched_and_forgotten(space, spelling):
    (disk := space.root / "media/disk/trip").mkdir(parents=True)
    shutil.copy2(space.stock.library / "green0.jpg", disk)
    (space.library / "drive").symlink_to(disk.parent)
    space.sync()
    for folder in (spelling, f"{spelling}/trip", "media"):
        assert len(space.json("query", "photos/red0.jpg", "--folder", folder)) == 1
    shutil.rmtree(space.root / "media")
    space.sync()
    space.run("forget", spelling)
    space.sync()
    assert (space.json("status")["offline"], len(space.links())) == ([], 4)


def test_lost_events_call_for_a_scan(tmp_path):
    """The kernel's queue overflows while the watcher's process is stopped."""
    program = """if True:
        import sys, time
        from organizer.library.scan import Rules
        from organizer.library.watch import Watcher
        (watcher := Watcher(Rules(sys.argv[1:], [], "", ""))).watch(sys.argv[1])
        print(flush=True)
        while sys.argv[1] not in watcher.take_quiet():
            time.sleep(0.1)"""
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGSTOP)
            for number in range(2 * int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
                (tmp_path / f"{number}.txt").touch()
            process.send_signal(signal.SIGCONT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_very_deep_folders(space):
    deep = space.library
    for _ in range(1100):
        (deep := deep / "d").mkdir()
    try:
        shutil.copy2(space.stock.library / "green0.jpg", deep)
        with space.started("run"):
            wait_for(lambda: "green/green0.jpg" in space.links())
            space.add("yellow0.jpg")
            wait_for(lambda: space.json("status")["photos"] == 6, 60)
        assert "Traceback" not in space.log.read_text()
        (space.root / "labels/color").mkdir(parents=True)
        (space.library / "d").rename(space.root / "labels/color/green")
        space.run("eval", "--labels", "labels", status=2)
    finally:
        subprocess.run(["rm", "-rf", space.library / "d", space.root / "labels"], check=True)
