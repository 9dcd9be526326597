"""A library, a data folder and an album tree for one test, and the real command to run on them."""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pytest
import yaml
from PIL import Image, ImageDraw

from organizer.catalog import Catalog
from organizer.jobs import correcting, pipeline
from organizer.jobs.pipeline import Stage
from organizer.settings import load

COMMAND = [sys.executable, "-m", "organizer"]
SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the measuring data in ../shared is absent")
PAINTS = {"red": (215, 20, 25), "green": (30, 160, 50), "blue": (25, 70, 215), "yellow": (245, 220, 20)}


def paint(path, color="red", seed=0, **options):
    """A picture of one plain colour, with blots that make it unlike any other."""
    chance = random.Random(f"{color}{seed}")
    image = Image.new("RGB", (320, 240), PAINTS[color])
    for _ in range(12):
        x, y, shade = chance.randrange(300), chance.randrange(220), chance.uniform(0.6, 1)
        fill = tuple(int(level * shade) for level in PAINTS[color])
        ImageDraw.Draw(image).ellipse((x, y, x + chance.randrange(20, 90), y + chance.randrange(20, 90)), fill)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return age(path)


def age(path):
    """Date a file back, so that it need not settle."""
    os.utime(path, (moment := time.time() - 100, moment))
    return path


def snapshot(folder):
    """Everything that a backup tool would notice."""
    return {path: ((s := path.lstat()).st_ino, s.st_mtime_ns, s.st_size) for path in folder.rglob("*")}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


class Workspace:
    def __init__(self, root, stock=None):
        self.root, self.stock = root, stock
        self.library, self.albums, self.data = root / "photos", root / "albums", root / "data"
        self.config, self.log = root / "organizer.yaml", root / "daemon.log"
        self.library.mkdir(parents=True)
        self.keys = {"library": "photos", "data_dir": "data", "model": "fast", "device": "cpu"}
        self.configure()
        if stock:
            shutil.copytree(stock.data, self.data)

    def configure(self, albums=None, **keys):
        self.keys |= keys | {"albums": self.keys.get("albums", {"path": "albums"}) | (albums or {})}
        self.config.write_text(yaml.safe_dump(self.keys, sort_keys=False))

    @property
    def settings(self):
        return load.load(self.config)

    def catalog(self):
        return Catalog(self.data)

    def add(self, name, to=None):
        """Copy in a photo that the catalog has embedded before."""
        target = self.library / (to or name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        return age(shutil.copyfile(self.stock.library / name, target))

    def through(self, stages, **options):
        with self.catalog() as catalog:
            return pipeline.run(catalog, self.settings, stages, **options)

    def index(self):
        return self.through(Stage.SCAN | Stage.EMBED).indexed

    def regroup(self):
        return self.through(Stage.ALBUMS).albums

    def sync(self):
        return self.through(Stage.SCAN | Stage.EMBED | Stage.ALBUMS).indexed

    def label(self, photo, attribute, value):
        """As the gallery does, which leaves the folders for later."""
        with self.catalog() as catalog:
            filing = correcting.Filing(correcting.identify(catalog, str(self.library / photo)), attribute, value)
            edit = partial(correcting.correct, catalog, self.settings, [filing], "test")
            return pipeline.run(catalog, self.settings, Stage.MOVES, edit=edit).edited

    def lose_catalog(self):
        for path in self.data.glob("catalog.sqlite*"):
            path.unlink()

    def sql(self, statement, *parameters):
        """Tests may look at the tables, and tamper with them."""
        with closing(sqlite3.connect(self.data / "catalog.sqlite", timeout=60, isolation_level=None)) as connection:
            return connection.execute(statement, parameters).fetchall()

    def column(self, query, *parameters):
        return [value for (value,) in self.sql(query, *parameters)]

    def value(self, query, *parameters):
        return next(iter(self.column(query, *parameters)), None)

    def corrections(self):
        return self.sql("SELECT attribute, value FROM corrections ORDER BY id")

    def links(self, shelf="color"):
        """Each file on a shelf but the sidecars, as `album/name`."""
        top = self.albums / shelf
        # Unlike `rglob`, this bears with a folder that a running daemon removes.
        paths = (Path(folder, name) for folder, _, names in os.walk(top) for name in names)
        return sorted(str(path.relative_to(top)) for path in paths if path.suffix != ".xmp")

    def run(self, *arguments, status=0, **options):
        done = subprocess.run([*COMMAND, *map(str, arguments)], cwd=self.root, capture_output=True, **options)
        done.stdout, done.stderr = os.fsdecode(done.stdout), os.fsdecode(done.stderr)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    @contextmanager
    def started(self, *arguments, **options):
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*COMMAND, *arguments],
                cwd=self.root,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
