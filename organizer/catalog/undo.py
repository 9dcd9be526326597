"""Lets an undo put photos back where they were.

Where a photo lies depends on its past, since a filed photo moves only on a clear margin. So classifying again
without a correction need not lead back. Instead each batch records the assignments that it displaced: those of
the corrected photos, and those of the photos that followed them. An undo restores these, and they then hold
until the attribute is corrected again or comes to mean something else.
"""

from collections.abc import Iterable

from organizer.catalog.database import LISTED, Subject, listed

REMEMBERED_BATCHES = 200
"""Further back than this, an undo restores the corrected photos alone."""


class Undo(Subject):
    def note_displaced(self, attribute: str, photo_ids: Iterable[int], batch: int) -> None:
        """Call this before the photos' assignments change."""
        query = f"""SELECT photo_id, value, confidence FROM assignments now
            WHERE attribute = ?1 AND photo_id IN {LISTED.replace("?", "?2")} AND NOT EXISTS
            (SELECT 1 FROM displaced WHERE (attribute, photo_id, batch) = (?1, now.photo_id, ?3))"""
        shared = {"attribute": attribute, "batch": batch}
        rows = self._db.rows(query, attribute, listed(photo_ids), batch)
        self._db.put("displaced", [shared | {"photo_id": i, "value": v, "confidence": c} for i, v, c in rows])

    def forget_distant_followers(self, batch: int) -> None:
        """Call this for each new batch."""
        query = """SELECT attribute, photo_id, batch FROM displaced old WHERE batch = ? AND NOT EXISTS
            (SELECT 1 FROM corrections WHERE photo_id = old.photo_id AND batch = old.batch)"""
        rows = self._db.rows(query, batch - REMEMBERED_BATCHES)
        self._db.delete("displaced", [{"attribute": name, "photo_id": i, "batch": old} for name, i, old in rows])

    def displaced_by(self, attribute: str, batch: int) -> list[int]:
        return self._db.column("SELECT photo_id FROM displaced WHERE batch = ? AND attribute = ?", batch, attribute)

    def restore(self, attribute: str, photo_id: int, batch: int) -> None:
        """Give a photo the assignment that a batch took from it. If none is known, it is classified afresh."""
        key = {"attribute": attribute, "photo_id": photo_id}
        query = """SELECT batch, value, confidence FROM displaced WHERE attribute = ? AND photo_id = ? AND batch >= ?
            ORDER BY batch LIMIT 2"""
        match self._db.rows(query, attribute, photo_id, batch):
            case [(first, value, confidence), (later, _, _)] if first == batch:
                # A later batch has moved it again, and undoing that one must now lead back further.
                self._db.put("displaced", [key | {"batch": later, "value": value, "confidence": confidence}])
            case [(first, value, confidence)] if first == batch:
                self._db.put("assignments", [key | {"value": value, "confidence": confidence}])
                self._db.put("restored", [key | {"value": value, "last_batch": self._db.state.last_batch}])
            case _:
                self._db.delete("assignments", [key])
                self._db.delete("restored", [key])
        self._db.delete("displaced", [key | {"batch": batch}])

    def restored(self, attribute: str) -> dict[int, str]:
        query = """SELECT photo_id, value FROM restored WHERE attribute = ?1
            AND last_batch >= (SELECT coalesce(max(batch), 0) FROM corrections WHERE attribute = ?1)"""
        return dict(self._db.rows(query, attribute))

    def release(self, attribute: str) -> None:
        self._db.delete("restored", [{"attribute": attribute}])
