"""The files that wait to be indexed, and those that failed."""

import os
from collections.abc import Container
from typing import NamedTuple

from organizer.catalog.database import Subject
from organizer.catalog.files import BEHIND_ARRIVALS, STAMP, Files
from organizer.catalog.identities import Identities
from organizer.catalog.photos import Photos
from organizer.encoder.task import Embedded
from organizer.library.formats import Failure
from organizer.library.scan import Stamp

PARKED = -1
"""In place of a queue time: the file was away, changing or briefly unreadable, and waits for the next scan."""


class Waiting(NamedTuple):
    path: str
    stamp: Stamp
    photo_id: int | None
    """The photo that it was before it changed."""


class Fresh(NamedTuple):
    """Bytes that the model had not embedded before."""

    digest: bytes
    found: Embedded


class Result(NamedTuple):
    file: Waiting
    outcome: Fresh | int | Failure | None
    """A number is a photo with the same bytes. None means that the file was away or still changing."""


class Queue(Subject):
    def first(self, limit: int) -> list[Waiting]:
        """The latest arrivals first, so that they jump any backlog."""
        query = f"SELECT path, photo_id, {STAMP} FROM files WHERE queued >= 0 ORDER BY queued DESC LIMIT ?"
        return [Waiting(os.fsdecode(path), Stamp(*stamp), i) for path, i, *stamp in self._db.rows(query, limit)]

    def count(self, *, parked_too: bool = False) -> int:
        query = "SELECT count(*) FROM files WHERE queued >= ? AND error IS NULL"
        return int(self._db.value(query, PARKED if parked_too else 0))

    def failures(self) -> dict[str, str]:
        """Each failed file's reason."""
        rows = self._db.rows("SELECT path, error FROM files WHERE error IS NOT NULL")
        return dict(sorted((os.fsdecode(path), reason) for path, reason in rows))

    def resolve(self, model: str, results: list[Result]) -> None:
        """Record what each file turned out to be. The result for a file that has changed again is dropped."""
        identities = Identities(self._db)
        affected: list[int | None] = []
        with self._db.writing():
            # One at a time, because which photo a file is depends on which files the photos have by then.
            for file, outcome in results:
                if (listed := Files(self._db).at(file.path)).stamp != file.stamp:
                    continue
                if isinstance(outcome, Fresh):
                    outcome = identities.store(model, file.path, outcome.digest, outcome.found)
                    affected.append(outcome)
                is_parked = outcome is None or (isinstance(outcome, Failure) and outcome.is_passing)
                photo_id = outcome if isinstance(outcome, int) else listed.photo_id if is_parked else None
                if photo_id != listed.photo_id:
                    identities.note_predecessors([(file.path, listed.photo_id)])
                    affected += [listed.photo_id, photo_id]
                if isinstance(outcome, int):
                    identities.succeed(file.path, outcome)
                error = outcome.reason if isinstance(outcome, Failure) else None
                state = {"photo_id": photo_id, "error": error, "queued": PARKED if is_parked else None}
                self._db.update("files", "path", [{"path": os.fsencode(file.path)} | state])
            Photos(self._db).choose_shown_files(affected)

    def resume_parked(self, present: Container[str]) -> None:
        parked = self._db.column("SELECT path FROM files WHERE queued = ?", PARKED)
        self._add([path for path in parked if os.fsdecode(path) in present])

    def retry_failed(self) -> None:
        self._add(self._db.column("SELECT path FROM files WHERE error IS NOT NULL"))

    def add_unembedded(self, model: str) -> int:
        """Queue the files that lack this model's vector, and return how many there are."""
        has_vector = "SELECT 1 FROM vectors WHERE vectors.photo_id = files.photo_id AND model = ?"
        query = f"SELECT path FROM files WHERE queued IS NULL AND photo_id IS NOT NULL AND NOT EXISTS ({has_vector})"
        self._add(paths := self._db.column(query, model))
        return len(paths)

    def embed_again(self, photo_ids: list[int]) -> None:
        """For photos whose vectors are wrong. They stay in their albums until they have new ones."""
        with self._db.writing():
            self._db.delete("vectors", [{"photo_id": photo_id} for photo_id in photo_ids])
            self._add([os.fsencode(path) for photo_id in photo_ids for path in Files(self._db).of_photo(photo_id)])

    def begin_model(self, model: str) -> None:
        with self._db.writing():
            self.add_unembedded(model)
            self._db.state.embedding_model = model

    def _add(self, paths: list[bytes]) -> None:
        self._db.update("files", "path", [{"path": path, "queued": BEHIND_ARRIVALS, "error": None} for path in paths])
