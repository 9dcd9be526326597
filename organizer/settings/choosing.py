"""Which configuration is in force: the one that a command is told, or else the one that its catalog last ran with."""

import json
import logging
import os
from pathlib import Path

import msgspec
import platformdirs

from organizer.settings import load
from organizer.settings.schema import Configuration, Source
from organizer.system import files
from organizer.system.errors import UsageError
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

RECORD_NAME = "configuration.json"
"""It lies beside the catalog, so that it outlasts it."""


def user_file() -> Path:
    return platformdirs.user_config_path("organizer") / "organizer.yaml"


def choose(given: Path | None) -> Configuration:
    """`--config`, `$ORGANIZER_CONFIG` and `./organizer.yaml` tell a command which file to use, in that order.

    Otherwise the catalog's own file applies, unless the one in the user's folder was saved since that was last used.
    If the catalog's own file is gone or sets nothing, what it last said stays in force.
    """
    told = _told(given)
    found = load.load(told or user_file())
    if not (last := remembered(found.data_dir)):
        return found
    if last.path != found.source.path:
        record = Path(found.data_dir, RECORD_NAME)
        if told or (found.source.keys and user_file().stat().st_mtime_ns > record.stat().st_mtime_ns):
            return found
        log.info("Using %s, which this catalog last ran with.", last.path)
        found = load.load(Path(last.path))
    if last.keys and not found.source.keys:
        log.warning("%s is missing or sets nothing, so what it last said stays in force.", last.path)
        return load.parse(Path(last.path), last.content)
    return found


def remembered(data_dir: str) -> Source | None:
    try:
        return msgspec.convert(json.loads(Path(data_dir, RECORD_NAME).read_bytes()), Source)
    except (FileNotFoundError, NotADirectoryError, ValueError, msgspec.ValidationError):
        return None


def remember(configuration: Configuration) -> None:
    """Make this the catalog's own configuration. The record's modification time says when it was last used."""
    record = Path(configuration.data_dir, RECORD_NAME)
    with exclusive(record.parent, "saving"):
        if remembered(configuration.data_dir) == configuration.source:
            os.utime(record)
        else:
            files.save(record, json.dumps(msgspec.to_builtins(configuration.source)).encode())


def _told(given: Path | None) -> Path | None:
    if named := given or os.environ.get("ORGANIZER_CONFIG"):
        path = Path(os.path.expanduser(named)).absolute()
        if not path.is_file():
            raise UsageError(f"There is no configuration file at {path}. `organizer init` writes one.")
        return path
    here = Path("organizer.yaml").absolute()
    return here if here.is_file() else None
