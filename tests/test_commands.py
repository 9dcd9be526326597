import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from organizer import __version__
from organizer.cli.main import app
from organizer.system import terminal
from organizer.system.errors import unknown
from tests.workspace import Workspace

TOP = Path(__file__).parents[1]


def commands(group, prefix="organizer"):
    for name, command in group.commands.items():
        yield f"{prefix} {name}", command
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")


@pytest.mark.parametrize(("name", "command"), list(commands(typer.main.get_command(app))))
def test_every_command_has_an_example_and_is_documented(name, command):
    assert f"Example: {name}" in command.help
    assert name in (TOP / "docs/commands.md").read_text()


def test_first_steps(tmp_path):
    space = Workspace(tmp_path)
    assert __version__ in space.run("--version").stdout
    assert "shot size" in space.run("attributes").stdout
    assert space.json("status")["photos"] == 0
    assert "0 photos" in space.run("run", "--once").stdout
    assert "no folder" in space.run("run", "--once", "nowhere", status=2).stderr
    space.run("init", "--config", "new.yaml")
    assert "exists" in space.run("--config", "new.yaml", "init", status=2).stderr
    typed = {"_ORGANIZER_COMPLETE": "complete_bash", "COMP_WORDS": "organizer reg", "COMP_CWORD": "1"}
    assert space.run(env=os.environ | typed).stdout.strip() == "regroup"


def test_a_query_loads_no_heavy_library(space):
    done = space.run("query", "photos/red0.jpg", "--attr", "style", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"torch", "sqlalchemy", "onnxruntime", "faiss", "PIL"}


def test_the_wheel_works_outside_the_checkout_with_no_network(stock, tmp_path):
    """The new environment borrows the dependencies, but not this checkout."""
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, TOP], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl")], check=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    space = Workspace(tmp_path / "user")
    options = {
        "cwd": space.root,
        "env": os.environ | {"HF_HUB_OFFLINE": "1"},
        "check": True,
        "capture_output": True,
    }
    assert b"/env/" in subprocess.run([python, "-c", "import organizer; print(organizer)"], **options).stdout
    subprocess.run([tmp_path / "env/bin/organizer", "run", "--once", stock.library], **options)
    assert "red/red0.jpg" in space.links()


@pytest.mark.parametrize("name", [name for name, _ in commands(typer.main.get_command(app))])
def test_help_shows_no_python(name):
    shown = CliRunner().invoke(app, [*name.split()[1:], "--help"]).output
    assert "Usage:" in shown
    assert not re.search(r"[<{]", shown)


def test_clean_counts_unless_asked_to_list(full):
    assert len(full.run("clean").stdout.splitlines()) < 10
    assert "- color/red/red0.jpg" in full.run("clean", "--list").stdout
    assert len(full.run("clean", "--yes").stdout.splitlines()) == 1


def test_train_counts_corrections(space):
    space.label("red0.jpg", "color", "pink")
    assert "Trained on 4 photos, with 1 correction." in space.run("train").stdout


def test_unsorted_is_not_counted_as_an_album(space):
    space.label("red0.jpg", "color", "unsorted")
    space.label("red1.jpg", "color", "red")
    assert "color  2 albums  blue 2, red 1 (1 unsorted)" in space.run("run", "--once").stdout
    assert f"2 in {space.albums}" in space.run("status").stdout


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_status_sees_a_library_folder_go_before_any_scan(space, leaves_mount_point):
    space.library.rename(space.root / "away")
    if leaves_mount_point:
        space.library.mkdir()
    assert space.json("status")["offline"] == [str(space.library)]


@pytest.mark.parametrize(
    ("typed", "meant"), [("rating", None), ("date", None), ("Locaton", "location"), ("stile", "style")]
)
def test_only_a_slip_gets_a_suggestion(typed, meant):
    message = str(unknown("attribute", typed, ["action", "location", "style", "time of day", "pet"]))
    assert re.findall(r"Did you mean '(\w+)'", message) == [meant] * bool(meant)


def test_status_sees_that_the_albums_are_gone(space):
    space.albums.rename(space.root / "elsewhere")
    status = space.json("status")
    assert (status["album_sizes"], "organizer regroup" in status["advice"][0]) == ({}, True)


@pytest.mark.parametrize("term", ["year=2O19", "year=20199", "month=13", "month=2019-13"])
def test_label_refuses_what_is_no_date(space, term):
    assert "as in" in space.run("label", "photos/red0.jpg", term, status=2).stderr
    assert space.corrections() == []


def test_label_points_out_a_new_name_that_is_close_to_a_known_one(space):
    assert "Did you mean" not in space.run("label", "photos/red0.jpg", "people=Johanna").stderr
    assert "Did you mean" not in space.run("label", "photos/red1.jpg", "people=johanna").stderr
    assert "Did you mean 'Johanna'?" in space.run("label", "photos/blue0.jpg", "people=Johana").stderr


def test_the_time_left_follows_the_present_pace(monkeypatch, caplog):
    monkeypatch.setattr(terminal, "time", SimpleNamespace(monotonic=iter([0, 60, 80]).__next__))
    with caplog.at_level("INFO", "organizer"), terminal.progress("Indexing", 1000) as report:
        report(10, 1000)
        report(400, 1000)
    assert caplog.messages[-1] == "Indexing: 400 of 1000, 0:00:31 left"
