"""The SQLite catalog, which is the one source of truth, and the files that are kept beside it.

Callers ask by subject, as in `catalog.photos.paths(ids)`. No SQL stands outside this package.
Each method that changes something is one transaction, unless it says otherwise.
"""

from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from organizer.catalog.assignments import Assignments
from organizer.catalog.backups import Backups
from organizer.catalog.checkpoints import Checkpoints
from organizer.catalog.copies import Copies
from organizer.catalog.corrections import Corrections
from organizer.catalog.database import Database
from organizer.catalog.descriptions import Descriptions
from organizer.catalog.files import Files
from organizer.catalog.folders import Folders
from organizer.catalog.identities import Identities
from organizer.catalog.integrity import Integrity
from organizer.catalog.ledger import Ledger
from organizer.catalog.opening import open_database
from organizer.catalog.outdated import Outdated
from organizer.catalog.photos import Photos
from organizer.catalog.queue import Queue
from organizer.catalog.roots import Roots
from organizer.catalog.sidecars import Sidecars
from organizer.catalog.words import Words

if TYPE_CHECKING:
    from organizer.catalog.index import Index
    from organizer.catalog.vectors import Vectors


class Catalog:
    """An open catalog, created or upgraded if need be. Each thread needs its own."""

    def __init__(self, data_dir: str | Path) -> None:
        self.folder = Path(data_dir)
        self._database: Database = open_database(self.folder)
        self.state = self._database.state
        self.roots = Roots(self._database)
        self.folders = Folders(self._database)
        self.files = Files(self._database)
        self.sidecars = Sidecars(self._database)
        self.queue = Queue(self._database)
        self.photos = Photos(self._database)
        self.identities = Identities(self._database)
        self.descriptions = Descriptions(self._database)
        self.words = Words(self._database)
        self.copies = Copies(self._database)
        self.corrections = Corrections(self._database)
        self.backups = Backups(self._database)
        self.assignments = Assignments(self._database)
        self.checkpoints = Checkpoints(self._database)
        self.outdated = Outdated(self._database)
        self.ledger = Ledger(self._database)
        self.integrity = Integrity(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.sqlite.close()

    def rehearsal(self) -> AbstractContextManager[None]:
        """Within this block changes are seen by this catalog alone, and at its end they are dropped."""
        return self._database.rehearsal()

    @property
    def is_rehearsing(self) -> bool:
        return self._database.is_rehearsing

    # These two need NumPy, which `status` and the daemon do without.
    @cached_property
    def vectors(self) -> "Vectors":
        from organizer.catalog.vectors import Vectors

        return Vectors(self._database)

    @cached_property
    def index(self) -> "Index":
        from organizer.catalog.index import Index

        return Index(self._database)
