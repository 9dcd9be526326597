"""What the user has told us. Of several corrections to one photo and attribute, the one made last holds."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from organizer.catalog.assignments import Assignments
from organizer.catalog.backups import Backups
from organizer.catalog.database import Subject
from organizer.catalog.outdated import Need, Outdated
from organizer.catalog.photos import Photos
from organizer.catalog.undo import Undo
from organizer.settings.values import amended
from organizer.settings.vocabulary import RECORDED
from organizer.system.errors import UsageError

OWN_ALBUM = ", own album"
"""Ends the source of a correction to such an album."""


class Change(NamedTuple):
    photo_id: int
    attribute: str
    value: str
    made: float | None = None
    """When the user made it, if that was before now."""
    is_own_album: bool = False
    """Whether the value is one that the user made up, and that the configuration does not have."""


class Correction(NamedTuple):
    id: int
    batch: int
    made: str
    source: str
    attribute: str
    value: str
    path: str
    """Empty while the photo is not in the library."""


class Past(NamedTuple):
    id: int
    photo_id: int
    made: str
    attribute: str
    value: str
    before: str | None
    """The album that the photo came from, if that is known."""
    path: str
    """Empty while the photo is not shown."""


class Corrections(Subject):
    def history(self) -> list[Correction]:
        """In the order in which they were made."""
        query = """SELECT corrections.id, batch, made, source, attribute, value,
            coalesce(path, (SELECT path FROM files WHERE files.photo_id = photos.id), x'')
            FROM corrections JOIN photos ON photos.id = photo_id ORDER BY made, 1"""
        return [Correction(*row, os.fsdecode(path)) for *row, path in self._db.rows(query)]  # type: ignore[call-arg]

    def past(self) -> list[Past]:
        """The latest first."""
        query = """SELECT corrections.id, photo_id, made, attribute, corrections.value, displaced.value,
            coalesce(path, x'') FROM corrections JOIN photos ON photos.id = photo_id
            LEFT JOIN displaced USING (attribute, photo_id, batch) ORDER BY made DESC, 1 DESC"""
        return [Past._make((*row, os.fsdecode(path))) for *row, path in self._db.rows(query)]

    def photo_ids(self) -> list[int]:
        return self._db.column("SELECT DISTINCT photo_id FROM corrections")

    def own_albums(self) -> dict[str, list[str]]:
        """For each attribute, the values that the user has made up, and still has some photo filed under."""
        albums = defaultdict(list)
        query = """SELECT DISTINCT attribute, value FROM corrections filed
            WHERE (attribute, value) IN (SELECT attribute, value FROM corrections WHERE source LIKE '%' || ?)
            AND NOT EXISTS (SELECT 1 FROM corrections WHERE photo_id = filed.photo_id AND attribute = filed.attribute
                AND (made, id) > (filed.made, filed.id)) ORDER BY 2"""
        for attribute, value in self._db.rows(query, OWN_ALBUM):
            albums[attribute].append(value)
        return albums

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM corrections"))

    def checksum(self) -> str:
        """Changes when a correction is made or undone."""
        return str(self._db.rows("SELECT count(*), max(id) FROM corrections"))

    def in_force(self, attribute: str) -> dict[int, str]:
        """Each photo's latest correction. One made on either half of a pair, such as RAW and JPEG, holds for both."""
        query = "SELECT photo_id, value FROM corrections WHERE attribute = ? COLLATE NOCASE ORDER BY made, id"
        rows, photos = self._db.rows(query, attribute), Photos(self._db)
        corrected = {photo_id for photo_id, _ in rows}
        hidden = corrected - photos.paths(corrected).keys()
        return {i: value for p, value in rows for i in (photos.companions(p) if p in hidden else [p])}

    def latest(self, photo_id: int, attribute: str) -> str | None:
        query = "SELECT value FROM corrections WHERE photo_id = ? AND attribute = ? ORDER BY made DESC, id DESC LIMIT 1"
        value: str | None = self._db.value(query, photo_id, attribute)
        return value

    def add(self, changes: Sequence[Change], source: str) -> int:
        """Record one batch, assign its photos at once, back it up, and return its number."""
        undo, by_attribute = Undo(self._db), defaultdict(list)
        for change in changes:
            by_attribute[change.attribute].append(change.photo_id)
        with self._db.writing():
            batch, now = (self._db.state.last_batch or 0) + 1, time.time()
            rows = [
                {"batch": batch, "photo_id": photo_id, "attribute": attribute, "value": value}
                | {"made": _iso(made or now), "source": source + OWN_ALBUM * is_own_album}
                for photo_id, attribute, value, made, is_own_album in changes
            ]
            self._db.put("corrections", rows)
            for attribute in by_attribute.keys() & self._db.state.classified:
                ids, sure = by_attribute[attribute], {"attribute": attribute, "confidence": 1}
                undo.note_displaced(attribute, ids, batch)
                self._db.put(
                    "assignments", [sure | {"photo_id": i, "value": self._assigned(i, attribute)} for i in ids]
                )
            self._db.note_undescribed(change.photo_id for change in changes if change.attribute in RECORDED)
            undo.forget_distant_followers(batch)
            self._db.state.last_batch = batch
            self._mark({change.photo_id for change in changes}, Need.FILING)
        Backups(self._db).refresh()
        return batch

    def undo_one(self, correction_id: int) -> int:
        return self._undo("id", correction_id)

    def undo_batch(self, batch: int) -> int:
        """Remove a batch's corrections, put back the photos that it moved, and return how many there were."""
        return self._undo("batch", batch)

    def _mark(self, ids: set[int], need: Need) -> None:
        pairs = Photos(self._db).files_with_companions(ids).values()
        Outdated(self._db).mark(ids.union(*(files.values() for files in pairs)), need)

    def _assigned(self, photo_id: int, attribute: str) -> str | None:
        """What a photo's assignment becomes by its latest correction."""
        latest, assignments = self.latest(photo_id, attribute), Assignments(self._db)
        if latest and attribute in assignments.with_several_values():
            return amended(assignments.of_photo(photo_id).get(attribute), latest)
        return latest

    def _undo(self, column: str, number: int) -> int:
        undo = Undo(self._db)
        with self._db.writing():
            rows = self._db.rows(f"SELECT attribute, batch, photo_id FROM corrections WHERE {column} = ?", number)
            if not rows:
                raise UsageError(f"No correction has {column} {number}. `organizer corrections list` shows them.")
            self._db.delete("corrections", [{column: number}])
            self._db.note_undescribed(photo_id for attribute, _, photo_id in rows if attribute in RECORDED)
            moved = set(rows)
            for attribute, batch in {(attribute, batch) for attribute, batch, _ in rows}:
                if not self._db.value("SELECT 1 FROM corrections WHERE batch = ? AND attribute = ?", batch, attribute):
                    moved |= {(attribute, batch, photo_id) for photo_id in undo.displaced_by(attribute, batch)}
            for attribute, batch, photo_id in moved:
                undo.restore(attribute, photo_id, batch)
            self._mark({photo_id for _, _, photo_id in moved}, Need.CLASSIFYING)
        Backups(self._db).refresh()
        return len(rows)


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="microseconds")
