"""Which folders make up the library: those configured, and those remembered from the command line."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from organizer.catalog.database import Catalog
from organizer.library.scan import Rules
from organizer.settings.load import check_apart
from organizer.settings.schema import Settings
from organizer.system import files
from organizer.system.errors import UsageError

FILE_NAME = "folders.json"
"""Remembered folders lie beside the catalog, so that a new catalog can be built from them."""


def current(catalog: Catalog, settings: Settings) -> list[str]:
    """Where `library` is not set, what it last named stays, so that running elsewhere empties no album."""
    remembered = _remembered(catalog)
    configured = settings.library if settings.library is not None else catalog.get("configured_roots")
    if configured is None:
        default = os.path.realpath(os.path.expanduser("~/Pictures"))
        if remembered or not os.path.isdir(default):
            return sorted(remembered)
        configured = [default]
    return sorted({*configured, *remembered})


def rules(catalog: Catalog, settings: Settings) -> Rules:
    roots = current(catalog, settings)
    if not roots and settings.library is None and catalog.get("configured_roots") is None:
        raise UsageError("There is no ~/Pictures. Name a folder: `organizer run FOLDER`, or set `library`.")
    if settings.library is not None:
        catalog.set("configured_roots", settings.library)
    elif not _remembered(catalog):
        catalog.set("configured_roots", roots)
    return Rules(roots, settings.exclude, (settings.albums.path, settings.data_dir))


def remember(catalog: Catalog, settings: Settings, folders: Iterable[Path]) -> None:
    added = [os.path.realpath(folder) for folder in folders]
    check_apart(settings, added)
    remembered = _remembered(catalog)
    for folder in added:
        if not os.path.isdir(folder) and folder not in remembered:
            raise UsageError(f"There is no folder at {folder}.")
    if added:
        _save(catalog, sorted({*remembered, *added}))


def forget(catalog: Catalog, settings: Settings, folder: Path) -> None:
    """Drop a remembered folder, or accept that an offline one is gone for good."""
    path = os.path.realpath(folder)
    if path in (settings.library or ()):
        raise UsageError(f"{path} is named under `library`. Remove it there.")
    if path not in (*current(catalog, settings), *catalog.get("offline", [])):
        raise UsageError(f"{path} is neither a library folder nor offline. `exclude` leaves out subfolders.")
    beneath = "SELECT path FROM folders WHERE path = ?1 OR (path > ?2 AND path < ?3)"
    with catalog.writing():
        _save(catalog, [root for root in _remembered(catalog) if root != path])
        catalog.set("configured_roots", [root for root in catalog.get("configured_roots", []) if root != path])
        gone = catalog.column(beneath, *(os.fsencode(path + end) for end in ("", "/", "0")))
        catalog.delete("folders", [{"path": each} for each in gone])


def _remembered(catalog: Catalog) -> list[str]:
    path = catalog.folder / FILE_NAME
    folders: list[str] = json.loads(path.read_bytes()) if path.exists() else []
    return folders


def _save(catalog: Catalog, folders: list[str]) -> None:
    if folders != _remembered(catalog):
        files.save(catalog.folder / FILE_NAME, json.dumps(folders).encode())
