"""A scratch installation, and whole-process timing."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import yaml

from organizer.catalog import Catalog
from organizer.settings import load

ORGANIZER = str(Path(sys.executable).with_name("organizer"))


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(*command, repeat=1, **options):
    """The median run."""
    runs = []
    for _ in range(repeat):
        started = time.perf_counter()
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(list(map(str, command)), **quiet, **options)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"Failed: {command}")
        runs.append(Timing(time.perf_counter() - started, usage.ru_maxrss / 1000))
    return sorted(runs)[len(runs) // 2]


def report(*cells):
    print(" | ".join(map(str, cells)), flush=True)


class Site:
    def __init__(self, folder, library, **keys):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.config = folder, folder / "organizer.yaml"
        self.keys = {"library": str(library), "data_dir": "data", "albums": "albums"} | keys
        self.config.write_text(yaml.safe_dump(self.keys))
        self.settings = load.load(self.config)

    def catalog(self):
        return Catalog(self.settings.data_dir)

    def time(self, *arguments, **options):
        return timed(ORGANIZER, "--config", self.config, *arguments, **options)

    def json(self, *arguments):
        command = [ORGANIZER, "--config", self.config, *arguments, "--json"]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
