"""Fifty kills, a soak of the daemon and many random histories, which take too long for every run.

python -m tests.endurance [--kills 50] [--events 5000] [--histories 300]
"""

import argparse
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from organizer.jobs import regrouping
from organizer.jobs.reach import Reach
from organizer.system.files import PARTIAL
from tests.histories import History
from tests.workspace import PAINTS, Workspace, paint, wait_for

SHELVES = ("location", "color", "shot size")


def kill_at_random(space, rounds, photos=12, seed=0):
    """Kill each stage in turn, at a random moment of its work, and check what the next run makes of it."""
    chance, hits, lasted = random.Random(seed), Counter(), {"index": 2.5, "train": 6.0}
    for number in range(photos):
        paint(space.library / f"base{number}.jpg", chance.choice(list(PAINTS)), 1000 + number)
    space.sync()
    space.label("base0.jpg", "color", "purple")
    space.regroup()
    for number in range(rounds):
        stage = ("index", "regroup", "train", "regroup", "index")[number % 5]
        for extra in range(12 if stage == "index" else 0):
            paint(
                space.library / f"new{number}-{extra}.jpg",
                chance.choice(list(PAINTS)),
                2000 + 99 * number + extra,
            )
        if stage == "regroup":  # Every link must be written anew.
            modes = {"symlink", "hardlink", "copy"} - {space.settings.albums.link}
            space.configure(albums={"link": chance.choice(sorted(modes))})
        marker = space.albums / ".organizer-albums"
        generation = marker.read_bytes()
        with space.started(stage) as process:
            if stage == "regroup":
                while marker.read_bytes() == generation and process.poll() is None:
                    time.sleep(0.001)
            time.sleep(chance.uniform(0, lasted.get(stage, space.value("SELECT count(*) FROM entries") / 4000)))
            hits[stage] += process.poll() is None
            process.kill()
        space.sync()
        check_whole(space)
    return hits


def check_whole(space):
    names = sorted(path.name for path in space.library.iterdir())
    assert space.corrections() == [("color", "purple")]
    assert "purple/base0.jpg" in space.links()
    for shelf in SHELVES:
        assert sorted(link.split("/")[1] for link in space.links(shelf)) == names
    on_disk = {str(p.relative_to(space.albums)) for p in space.albums.glob("*/*/*")}
    with space.catalog() as catalog:
        known = [entry.place for entry in catalog.ledger.entries()]
        assert on_disk == {name + ending for name in known for ending in ("", ".xmp")}
        assert catalog.integrity.is_sound()
        catalog.state.regrouped = None  # So that every photo is compared with the plan.
        preview = regrouping.preview(catalog, space.settings, Reach.LIBRARY)
    assert preview == regrouping.Preview()
    assert all((space.albums / n).read_bytes() == (space.library / Path(n).name).read_bytes() for n in known)
    assert not list(space.root.rglob(PARTIAL))


def soak(space, events):
    chance, memory = random.Random(0), []
    sources = [paint(space.root / f"sources/{n}.jpg", chance.choice(list(PAINTS)), n) for n in range(300)]
    with space.started("run") as process:
        daemon = psutil.Process(process.pid)

        def rest():
            count = len(list(space.library.rglob("*.jpg")))
            query = "SELECT count(*) FROM files WHERE queued IS NULL AND photo_id IS NOT NULL"
            wait_for(lambda: space.value(query) == space.value("SELECT count(*) FROM files") == count, 600)
            wait_for(lambda: len(daemon.children()) <= 1)
            return sum(each.memory_info().rss for each in (daemon, *daemon.children())) / 1e6

        live = []
        for number in range(events):
            target = space.library / f"d{chance.randrange(20)}/{number}.jpg"
            target.parent.mkdir(exist_ok=True)
            action = chance.choice(("add", "add", "move", "edit", "delete")) if live else "add"
            old = live.pop(chance.randrange(len(live))) if action != "add" else None
            if action == "delete":
                old.unlink()
            else:
                source = chance.choice(sources)
                live.append(old.rename(target) if action == "move" else shutil.copyfile(source, old or target))
            time.sleep(0.004)
            if (number + 1) % (events // 5) == 0:
                memory.append(round(rest()))
        with space.catalog() as catalog:
            assert set(catalog.files.stamps()) == set(map(str, live))
        time.sleep(5)
        rest()
        cpu = daemon.cpu_percent(30)
        process.send_signal(signal.SIGTERM)
        assert process.wait(10) == 0
    print(f"Soak: {events} events, no photo missed. Idle MB after each fifth: {memory}. Idle CPU: {cpu}%.")
    assert max(memory) < 300
    assert memory[-1] < 1.1 * memory[0]
    assert cpu < 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--events", type=int, default=5000)
    parser.add_argument("--histories", type=int, default=300)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.kills:
            landed = kill_at_random(Workspace(Path(scratch, "kills")), arguments.kills, photos=100)
            print(f"Kills: {arguments.kills} rounds, all recovered. Landed mid-run: {dict(landed)}.")
        if arguments.events:
            soak(Workspace(Path(scratch, "soak")), arguments.events)
        if arguments.histories:
            for seed in range(1000, 1000 + arguments.histories):
                History(Workspace(Path(scratch, f"history{seed}")), seed).play(80)
            print(f"Histories: {arguments.histories} of 80 steps, nothing lost.")
