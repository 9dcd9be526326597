"""The album tree's root and folders, and the marker that says which catalog owns them."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from organizer.albums import ledger
from organizer.catalog.database import Catalog
from organizer.library.scan import TREE_MARKER
from organizer.system import files
from organizer.system.errors import OrganizerError

log = logging.getLogger(__name__)

README_NAME = "README.txt"
README = b"""organizer writes these albums, and keeps them up to date.

Deleting a photo here leaves the original alone, and the photo comes back at the next regroup.
Editing a photo through a link changes the original.
Moving a photo to another album of the same attribute files it there for good.
Files and folders that you add or rename are yours, and are never touched.
"""


class Marker(msgspec.Struct):
    catalog: str
    data_dir: bytes
    generation: int
    """Raised whenever links change, so that a tree restored from a backup is recognised."""
    mode: str
    folders: list[str]


class Tree:
    def __init__(self, catalog: Catalog, root: str) -> None:
        self.catalog, self.root = catalog, root
        self._real: dict[str, bool] = {}
        try:
            self.marker: Marker | None = msgspec.json.decode(Path(root, TREE_MARKER).read_bytes(), type=Marker)
        except (FileNotFoundError, msgspec.DecodeError):
            self.marker = None

    def is_foreign(self) -> bool:
        """A new catalog in the same data folder inherits the tree."""
        marker, folder = self.marker, os.fsencode(self.catalog.folder)
        return bool(marker and marker.catalog != self.catalog.get("id") and marker.data_dir != folder)

    def check_owner(self) -> None:
        if self.marker and self.is_foreign():
            raise OrganizerError(
                f"{self.root} holds the albums of another catalog, in {os.fsdecode(self.marker.data_dir)}. "
                "Choose another `albums.path`, or take them over with `organizer doctor --adopt`."
            )

    def take_over(self) -> None:
        if self.marker and self.is_foreign():
            self.marker.data_dir = bytes(self.catalog.folder)
            files.save(Path(self.root, TREE_MARKER), msgspec.json.encode(self.marker))

    def is_as_we_left_it(self) -> bool:
        state = (self.catalog.get("id"), self.catalog.get("generation"), self.catalog.get("tree"))
        return bool(self.marker and (self.marker.catalog, self.marker.generation, self.root) == state)

    def is_elsewhere(self) -> bool:
        """Whether the ledger describes an earlier `albums.path`."""
        return self.catalog.get("tree") not in (None, self.root) and not self.marker

    def leave_earlier_tree(self) -> None:
        log.info("The albums in %s stay as they are, and are no longer updated.", self.catalog.get("tree"))
        with self.catalog.writing():
            ledger.drop(self.catalog, ledger.select(self.catalog, "folder != ?", ledger.ORIGINALS))
            self.catalog.delete("albums", [{}])
            self.catalog.set("tree", None)

    def folders(self) -> dict[str, dict[str, str]]:
        return {folder: json.loads(meaning) for folder, meaning, *_ in self.catalog.rows("SELECT * FROM albums")}

    def create_root(self) -> None:
        if self.catalog.get("tree") == self.root and not os.path.isdir(os.path.dirname(self.root)):
            raise OrganizerError(f"The folder that holds {self.root} is missing. Is its drive unplugged?")
        os.makedirs(self.root, exist_ok=True)

    def begin_change(self, folders: dict[str, dict[str, str]], mode: str) -> None:
        """Record the folders that are about to be used, here and in the marker."""
        known = self.folders()
        generation = self.catalog.get("generation", 0) + 1
        self.marker = Marker(
            self.catalog.get("id"), bytes(self.catalog.folder), generation, mode, sorted(known | folders)
        )
        files.save(Path(self.root, TREE_MARKER), msgspec.json.encode(self.marker))
        with self.catalog.writing():
            self.catalog.set("generation", generation)
            self.catalog.set("tree", self.root)
            new = {folder: meaning for folder, meaning in folders.items() if known.get(folder) != meaning}
            self.catalog.put("albums", [{"folder": f, "meaning": json.dumps(m)} for f, m in new.items()])
        if not os.path.lexists(readme := Path(self.root, README_NAME)):
            files.save(readme, README)

    def is_real(self, folder: str) -> bool:
        """Whether the path stays in the tree, with no link along the way."""
        if folder not in self._real:
            path = f"{self.root}/{folder}"
            self._real[folder] = os.path.realpath(path) == path and files.is_within(path, self.root)
        return self._real[folder]

    def create_folder(self, folder: str) -> None:
        if not self.is_real(folder):
            raise OrganizerError(f"{self.root}/{folder} is a link to another folder. Move it out of the way.")
        os.makedirs(f"{self.root}/{folder}", exist_ok=True)

    def prune(self) -> None:
        """Remove our folders that hold nothing, and forget those that hold nothing of ours."""
        unused = "SELECT folder FROM albums WHERE NOT EXISTS (SELECT 1 FROM entries WHERE folder = albums.folder)"
        folders = self.catalog.column(unused)
        for folder in filter(self.is_real, folders):
            with suppress(OSError):
                Path(self.root, folder, files.PARTIAL).unlink(missing_ok=True)
            for path in (Path(folder), *Path(folder).parents[:-1]):
                with suppress(OSError):
                    (self.root / path).rmdir()
        self.catalog.delete("albums", [{"folder": folder} for folder in folders])

    def remove_root(self) -> None:
        """Take away the marker and the README, unless the tree still holds something that we know."""
        if self.marker and not self.folders():
            readme = Path(self.root, README_NAME)
            if readme.is_file() and readme.read_bytes() == README:
                readme.unlink()
            Path(self.root, TREE_MARKER).unlink()
            self.catalog.set("tree", None)
            with suppress(OSError):
                os.rmdir(self.root)
