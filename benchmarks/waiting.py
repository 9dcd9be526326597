"""How long a user waits for albums: on a first run, and under the daemon. And what the file system alone takes."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

from benchmarks.harness import ORGANIZER, Site, report
from scripts import sample


def seconds_until(condition):
    started = time.perf_counter()
    while not condition():
        time.sleep(0.05)
    return f"{time.perf_counter() - started:.1f} s"


@contextmanager
def running(site, *arguments, **options):
    with subprocess.Popen(
        [ORGANIZER, "--config", site.config, *arguments], stderr=subprocess.DEVNULL, **options
    ) as run:
        try:
            yield
        finally:
            run.terminate()


def unprepared(scratch):
    """An environment in which the model is downloaded, and nothing else has been done."""
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    hub = os.environ.get("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
    return os.environ | {"XDG_CACHE_HOME": str(scratch / "cache"), "HF_HOME": hub}


def first_sample(scratch):
    sample.create(scratch / "sample")
    site = Site(scratch / "sample", scratch / "sample/photos", attributes=["location", "color", "shot size", "style"])
    report("the 12-photo sample, first run", site.time("run", "--once", env=unprepared(scratch)))


def first_albums(scratch, jpegs, size):
    """The library's files are hard links to the JPEGs, spread over folders of a thousand."""
    photos = [shutil.copy(photo, scratch) for photo in sorted(jpegs.glob("*.jpg"))]
    for number in range(size):
        (folder := scratch / f"linked/{number // 1000}").mkdir(parents=True, exist_ok=True)
        os.link(photos[number % len(photos)], folder / f"{number}.jpg")
    for arguments in (["run", "--once"], ["run"]):
        site = Site(scratch / "first", scratch / "linked")
        with running(site, *arguments, env=unprepared(scratch)):
            report(
                size,
                f"first albums, {' '.join(arguments)}",
                seconds_until(lambda: any(scratch.glob("first/albums/*/*/*"))),
            )
        shutil.rmtree(site.folder)
    shutil.rmtree(scratch / "linked")


def under_the_daemon(site, size, photo):
    """Each act comes when the daemon has gone idle."""

    def link():
        return next((path for folder in shelf.iterdir() if (path := folder / "arrival.jpg").exists()), None)

    shelf = site.folder / "albums/color"
    with running(site, "run"):
        before = site.json("status")["last_regroup"]
        seconds_until(lambda: site.json("status")["last_regroup"] != before)
        time.sleep(5)
        shutil.copy(photo, f"{site.settings.library[0]}/1/arrival.jpg")
        report(size, "daemon, new photo in its albums", seconds_until(link))
        time.sleep(5)
        moved = link().rename(next(folder for folder in shelf.iterdir() if folder != link().parent) / "arrival.jpg")
        report(size, "daemon, moved link retagged", seconds_until(moved.with_name("arrival.jpg.xmp").exists))


def file_system_floor(site, size):
    """A bare loop that makes the same links and sidecars as a first regroup, and then one that removes them."""
    with site.catalog() as catalog:
        entries = catalog.ledger.entries()
    root, content = site.folder / "floor", (site.folder / f"albums/{entries[0].place}.xmp").read_bytes()
    for folder in {entry.folder for entry in entries}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    paths, started = [f"{root}/{entry.place}" for entry in entries], time.perf_counter()
    for entry, path in zip(entries, paths, strict=True):
        os.symlink(entry.proof, path)
        os.write(descriptor := os.open(f"{path}.xmp", os.O_WRONLY | os.O_CREAT), content)
        os.close(descriptor)
    written = time.perf_counter()
    for path in paths:
        os.unlink(path)
        os.unlink(f"{path}.xmp")
    seconds = f"{written - started:.1f} s to write", f"{time.perf_counter() - written:.1f} s to remove"
    report(size, f"file system alone, {len(paths)} links", *seconds)
    shutil.rmtree(root)
