import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from organizer.daemon import schedule
from tests.workspace import paint, snapshot, wait_for


def test_a_day_in_the_life(space):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(space.root / "notify"))
        systemd.settimeout(60)
        with space.started("run", env=os.environ | {"NOTIFY_SOCKET": address, "JOURNAL_STREAM": "1:1"}) as daemon:
            assert systemd.recv(99) == b"READY=1"
            assert "already running" in space.run("run", status=1).stderr
            assert space.json("status")["next_regroup"]

            arrival = paint(space.root / "outside.jpg", "green", 70).rename(space.library / "arrival.jpg")
            wait_for(lambda: str(arrival) in space.run("query", space.library / "red0.jpg").stdout)
            (space.library / "blue1.jpg").unlink()
            wait_for(lambda: space.json("status")["photos"] == 4)

            space.config.write_text("atributes: [style]")
            wait_for(lambda: "<3>" in space.log.read_text())
            assert "Did you mean 'attributes'" in space.log.read_text()
            space.configure(attributes=["style"])
            wait_for(lambda: len(space.links("style")) == 4 and not space.links())

            daemon.send_signal(signal.SIGTERM)
            assert daemon.wait(30) == 0
    assert all(line.startswith(("<6>", "<4>", "<3>")) for line in space.log.read_text().splitlines())


def test_every_command_is_safe_beside_a_busy_daemon_which_takes_up_new_checkpoints(space):
    for seed in range(60):
        paint(space.library / f"new{seed}.jpg", "green", 300 + seed)
    photo = space.library / "red0.jpg"
    commands = [
        ["train"],
        ["index"],
        ["regroup"],
        ["doctor"],
        ["clean", "--yes"],
        ["label", photo, "color=pink"],
    ]
    commands += [["status"], ["query", photo, "--attr", "style"], ["duplicates"], ["corrections", "list"]]
    with space.started("run", env=os.environ | {"JOURNAL_STREAM": "1:1"}), ThreadPoolExecutor(4) as pool:
        assert not any("locked" in done.stderr for done in pool.map(lambda words: space.run(*words), commands))
        space.run("run", "--once")
        last = space.json("status")["last_regroup"]
        space.run("train")
        wait_for(lambda: space.json("status")["last_regroup"] != last)
    assert len(space.links()) == 64
    priorities = {line[:3] for line in space.log.read_text().splitlines()}
    assert "<6>" in priorities
    assert "<3>" not in priorities, space.log.read_text()


def test_an_emptied_or_half_saved_configuration_changes_nothing(space, monkeypatch):
    monkeypatch.setenv("HOME", str(space.root / "home"))
    space.configure(albums={"tags": "originals"})
    whole = space.config.read_text()
    with space.started("run"):
        wait_for(lambda: "Regrouped" in space.log.read_text())
        (space.albums / "color/red/red0.jpg").rename(space.albums / "color/blue/red0.jpg")
        before = snapshot(space.library)
        for text, complaint in (("", "sets nothing"), (whole[: whole.index("albums:")], "half saved")):
            space.config.write_text(text)
            wait_for(lambda complaint=complaint: complaint in space.log.read_text(), 30)
        assert snapshot(space.library) == before
        space.config.write_text(f"{whole}exclude: ['*.gif']")
        wait_for(lambda: space.corrections() == [("color", "blue")])
    assert not (space.root / "home/PhotoAlbums").exists()


@pytest.mark.parametrize("deleted", ["catalog.sqlite", "."])
def test_the_daemon_goes_on_after_its_catalog_is_deleted(space, deleted):
    space.configure(library=None)
    with space.started("run", "photos"):
        wait_for(lambda: "Regrouped" in space.log.read_text())
        subprocess.run(["rm", "-r", os.path.normpath(space.data / deleted)], check=True)
        wait_for(lambda: "was deleted" in space.log.read_text(), 30)
        space.add("green0.jpg")
        wait_for(lambda: space.json("status")["photos"] == 5, 60)
        assert "already running" in space.run("run", status=1).stderr


def test_each_schedule_fires(space):
    """Cron's optional first field counts seconds. A linked folder sends no events, so only a scan finds its photo."""
    (outside := space.root / "outside").mkdir()
    (space.library / "linked").symlink_to(outside)
    space.configure(schedule=dict.fromkeys(("scan", "regroup", "train"), "*/4 * * * * *"))
    with space.started("run"):
        wait_for(lambda: space.log.read_text().count("Regrouped") >= 2 and space.json("status")["checkpoint"])
        shutil.copy2(space.stock.library / "green0.jpg", outside)
        wait_for(lambda: "green/green0.jpg" in space.links())


@pytest.mark.parametrize(
    ("expression", "day"), [("0 3 * * 0", 3), ("0 3 * * 7", 3), ("0 3 * * mon", 4), ("0 3 20 * 2", 5)]
)
def test_cron_has_its_standard_meaning(expression, day):
    saturday = datetime(2027, 1, 2, 12, tzinfo=UTC)
    assert schedule.Cron(expression).get_next_fire_time(None, saturday) == datetime(2027, 1, day, 3, tzinfo=UTC)


def test_a_run_missed_through_downtime_is_noticed():
    now = datetime.now().timestamp()
    assert schedule.was_missed("0 3 * * 0", now - 8 * 86400)
    assert not schedule.was_missed("0 3 * * 0", now + 1)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(space):
    (config := space.root / '100% "odd" $HOME.yaml').write_text("model: fast")
    space.run("service", "install", "--no-start", "--config", config.name)
    unit = space.root / "xdg-config/systemd/user/organizer.service"
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verdict.returncode, "organizer" in verdict.stderr) == (0, False), verdict.stderr
    assert f'"{space.root}/100%% \\x22odd\\x22 $$HOME.yaml"' in unit.read_text()
