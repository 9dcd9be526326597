import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from organizer.daemon import schedule
from tests.workspace import paint, wait_for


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
    with space.started("run"), ThreadPoolExecutor(4) as pool:
        assert not any("locked" in done.stderr for done in pool.map(lambda words: space.run(*words), commands))
        space.run("run", "--once")
        last = space.json("status")["last_regroup"]
        space.run("train")
        wait_for(lambda: space.json("status")["last_regroup"] != last)
    assert len(space.links()) == 64
    assert "<3>" not in space.log.read_text()
    assert "Cannot" not in space.log.read_text()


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
