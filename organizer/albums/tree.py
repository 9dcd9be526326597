"""The album tree's root and folders, and the marker that says which catalog owns them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from organizer.albums import sidecars
from organizer.albums.plan import album_of
from organizer.catalog import Catalog
from organizer.catalog.ledger import AlbumFolder, Entry, Values
from organizer.library.scan import TREE_MARKER
from organizer.system import files
from organizer.system.errors import OrganizerError

MANIFEST_NAME = ".organizer-links"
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
    """Raised whenever links change, so that no two states of the tree have the same marker."""
    mode: str
    folders: list[str]
    values: dict[str, Values] = {}
    """What each folder stands for."""
    users_files: list[bytes] = []
    """The places of the user's own pictures among our links, so that none is later taken for a moved link."""
    is_cleaned: bool = False


class Tree:
    def __init__(self, catalog: Catalog, root: str) -> None:
        self.catalog, self.root = catalog, root
        self.was_restored = False
        """Whether it has just been found to be an earlier state of the tree that the ledger described."""
        self._real: dict[str, bool] = {}
        self._marker_path = Path(root, TREE_MARKER)
        try:
            self.marker: Marker | None = msgspec.json.decode(self._marker_path.read_bytes(), type=Marker)
        except (FileNotFoundError, msgspec.DecodeError):
            self.marker = None

    def path(self, entry: Entry) -> str:
        return f"{self.root}/{entry.place}"

    def is_foreign(self) -> bool:
        """A new catalog in the same data folder inherits the tree."""
        marker, folder = self.marker, os.fsencode(self.catalog.folder)
        return bool(marker and marker.catalog != self.catalog.state.id and marker.data_dir != folder)

    def check_owner(self) -> None:
        if self.marker and self.is_foreign():
            raise OrganizerError(
                f"{self.root} holds the albums of another catalog, in {os.fsdecode(self.marker.data_dir)}. "
                "Choose another `albums.path`, or take them over with `organizer doctor --adopt`."
            )

    def take_over(self) -> None:
        if self.marker and self.is_foreign():
            self.marker.data_dir = bytes(self.catalog.folder)
            files.save(self._marker_path, msgspec.json.encode(self.marker))

    def is_wanted(self) -> bool:
        """Whether albums have been written, and `clean` has not run since."""
        state = self.catalog.state
        return not self.marker.is_cleaned if self.marker else bool(state.tree and not state.is_cleaned)

    def marker_identity(self) -> str:
        """It outlasts renaming the tree, but not copying it or restoring it."""
        status = self._marker_path.stat()
        return f"{status.st_ino}:{status.st_ctime_ns}:{self.marker and self.marker.generation}"

    def is_in_ledger(self) -> bool:
        """Whether the ledger describes this very tree."""
        return bool(self.marker and self.marker_identity() == self.catalog.state.marker_identity)

    def create_root(self) -> None:
        if self.catalog.state.tree == self.root and not os.path.isdir(os.path.dirname(self.root)):
            raise OrganizerError(f"The folder that holds {self.root} is missing. Is its drive unplugged?")
        os.makedirs(self.root, exist_ok=True)

    def begin_change(self, folders: Mapping[str, Values], mode: str, *, cleaning: bool) -> None:
        """Record the folders that are about to be used, in the marker and in the ledger."""
        state, known = self.catalog.state, {name: each.values for name, each in self.catalog.ledger.folders().items()}
        self.catalog.ledger.put_folders(
            {n: AlbumFolder(values) for n, values in folders.items() if known.get(n) != values}
        )
        every = known | dict(folders)
        generation = max(state.generation, self.marker.generation if self.marker else 0) + 1
        owner = state.id, bytes(self.catalog.folder)
        # Whatever lies in a folder before we first use it is the user's.
        new = {*folders, *map(album_of, folders)} - {*known, *map(album_of, known)}
        found = {f"{n}/{file}" for n in new if os.path.isdir(path := f"{self.root}/{n}") for file in os.listdir(path)}
        theirs = sorted(map(os.fsencode, self.users_files() | found))
        self._save(Marker(*owner, generation, mode, sorted(every), every, theirs, cleaning))
        state.generation, state.tree = generation, self.root
        if not (cleaning or os.path.lexists(readme := Path(self.root, README_NAME))):
            files.save(readme, README)

    def users_files(self) -> set[str]:
        return set(map(os.fsdecode, self.marker.users_files if self.marker else ()))

    def note_users_files(self, places: set[str]) -> None:
        if self.marker and places != self.users_files() and not self.catalog.is_rehearsing:
            self._save(msgspec.structs.replace(self.marker, users_files=sorted(map(os.fsencode, places))))

    def _save(self, marker: Marker) -> None:
        files.save(self._marker_path, msgspec.json.encode(marker))
        self.marker = marker
        self.catalog.state.marker_identity = self.marker_identity()

    def is_real(self, folder: str) -> bool:
        """Whether the path stays in the tree, with no link along the way."""
        if folder not in self._real:
            path = f"{self.root}/{folder}"
            self._real[folder] = os.path.realpath(path) == path and files.is_within(path, self.root)
        return self._real[folder]

    def create_folder(self, folder: str) -> None:
        if not self.is_real(folder):
            raise OrganizerError(f"{self.root}/{folder} is a link to another folder. Move it out of the way.")
        if not os.path.isdir(path := f"{self.root}/{folder}"):
            self.catalog.ledger.note_new_folder(folder)
            os.makedirs(path, exist_ok=True)

    def remove_sidecar(self, entry: Entry) -> bool:
        """Remove the sidecar of a link that is leaving. Returns False if it has been edited, and so stays."""
        path = f"{self.path(entry)}.xmp"
        is_passed_on = any(each.photo_id != entry.photo_id for each in self.catalog.ledger.at(entry.folder, entry.name))
        if is_passed_on or not self.is_real(entry.folder) or (content := sidecars.read(path)) is None:
            return True
        return not sidecars.is_edited(content) and sidecars.remove(path, content)

    def prune(self) -> None:
        """Remove our folders that hold nothing, and forget those that hold nothing of ours."""
        folders = self.catalog.ledger.empty_folders()
        for folder in filter(self.is_real, folders):
            with suppress(OSError):
                Path(self.root, folder, files.PARTIAL).unlink(missing_ok=True)
            for path in (Path(folder), *Path(folder).parents[:-1]):
                with suppress(OSError):
                    (self.root / path).rmdir()
        self.catalog.ledger.drop_folders(folders)

    def remove_root(self) -> None:
        """Take away the marker, the manifest and the README, unless the tree still holds something that we know."""
        if self.marker and not self.catalog.ledger.folders():
            with suppress(FileNotFoundError):
                files.remove_if(
                    f"{self.root}/{README_NAME}", lambda p: os.path.isfile(p) and Path(p).read_bytes() == README
                )
            for name in (MANIFEST_NAME, files.PARTIAL, TREE_MARKER):
                Path(self.root, name).unlink(missing_ok=True)
            self.marker = None
            with suppress(OSError):
                os.rmdir(self.root)
