"""Which folders make up the library: those configured, and those remembered from the command line."""

import json
import logging
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from organizer.catalog.database import Subject
from organizer.catalog.files import Files
from organizer.catalog.folders import Folders
from organizer.library.scan import Rules
from organizer.settings.load import check_apart
from organizer.settings.schema import Settings
from organizer.system import files
from organizer.system.errors import UsageError
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

FILE_NAME = "folders.json"
"""Remembered folders lie beside the catalog, so that a new catalog can be built from them."""


class Roots(Subject):
    def current(self, settings: Settings) -> list[str]:
        """Where `library` is not set, what it last named stays, so that running elsewhere empties no album."""
        remembered = self.remembered()
        configured = settings.library if settings.library is not None else self._db.state.configured_roots
        if configured is None:
            default = os.path.realpath(os.path.expanduser("~/Pictures"))
            if remembered or not os.path.isdir(default):
                return sorted(remembered)
            configured = [default]
        return sorted({*configured, *remembered})

    def rules(self, settings: Settings) -> Rules:
        roots, state = self.current(settings), self._db.state
        if not roots and settings.library is None and state.configured_roots is None:
            raise UsageError("There is no ~/Pictures. Name a folder: `organizer run FOLDER`, or set `library`.")
        if settings.library is not None:
            state.configured_roots = settings.library
        elif not self.remembered():
            state.configured_roots = roots
        return Rules(roots, settings.exclude, settings.albums.path, settings.data_dir)

    def remembered(self) -> list[str]:
        path = self._db.folder / FILE_NAME
        try:
            return msgspec.convert(json.loads(path.read_bytes()), list[str])
        except FileNotFoundError:
            return []
        except (ValueError, msgspec.ValidationError):
            scanned, configured = Folders(self._db).all(), self._db.state.configured_roots or []
            recovered = sorted(p for p in scanned if os.path.dirname(p) not in scanned and p not in configured)
            log.warning("%s was damaged. It now lists the folders of the last scan: %s", path, recovered or "none")
            self._save(recovered)
            return recovered

    def remember(self, settings: Settings, folders: Iterable[str | Path]) -> None:
        added = [os.path.realpath(folder) for folder in folders]
        check_apart(settings, added)
        remembered = self.remembered()
        for folder in added:
            if not os.path.isdir(folder) and folder not in remembered:
                raise UsageError(f"There is no folder at {folder}.")
        if set(added) - set(remembered):
            self._save(sorted({*remembered, *added}))

    def forget(self, settings: Settings, folder: Path) -> None:
        """Drop a remembered folder, or accept that an offline one is gone for good."""
        real, state = os.path.realpath(folder), self._db.state
        if real in (settings.library or ()):
            raise UsageError(f"{real} is named under `library`. Remove it there.")
        spellings = Folders(self._db).spellings(str(folder))
        if not (paths := spellings.intersection([*self.current(settings), *state.offline])):
            raise UsageError(f"{real} is neither a library folder nor offline. `exclude` leaves out subfolders.")
        with self._db.writing():
            self._save([root for root in self.remembered() if root not in paths])
            state.configured_roots = [root for root in state.configured_roots or [] if root not in paths]
            for path in paths:
                Folders(self._db).forget(path)
            listed = Files(self._db)
            for path in paths.intersection(state.offline):
                listed.drop(listed.stamps(listed.within(path)))

    def _save(self, folders: list[str]) -> None:
        with exclusive(self._db.folder, "saving"):
            files.save(self._db.folder / FILE_NAME, json.dumps(folders).encode())
