"""The list of checkpoints, whose last is current, and the labels that each was trained on.

The labels are kept here so that they outlast a checkpoint's file.
"""

import json
import os
from typing import NamedTuple

from organizer.catalog.database import Subject

KEPT = 5


class Labelled(NamedTuple):
    photo_id: int
    path: str
    attribute: str
    values: tuple[str, ...]
    """The acceptable albums, best first."""


class Checkpoints(Subject):
    def numbers(self) -> list[int]:
        return self._db.state.checkpoints

    def current(self) -> int | None:
        return next(reversed(self.numbers()), None)

    def next_number(self) -> int:
        return self._db.state.last_checkpoint + 1

    def labels(self) -> list[Labelled]:
        """Those of the current checkpoint."""
        query = "SELECT photo_id, path, attribute, acceptable FROM labels WHERE checkpoint = ?"
        rows = self._db.rows(query, self.current())
        return [Labelled(i, os.fsdecode(path), name, tuple(json.loads(values))) for i, path, name, values in rows]

    def add(self, number: int, labels: list[Labelled], *, replace: bool) -> None:
        """Make a checkpoint current, after the current one or in its place."""
        rows = [
            {"checkpoint": number, "photo_id": i, "path": os.fsencode(p), "attribute": a, "acceptable": json.dumps(v)}
            for i, p, a, v in labels
        ]
        with self._db.writing():
            self._db.put("labels", rows)
            self._db.state.last_checkpoint, earlier = number, self.numbers()
            self.keep_only([*(earlier[:-1] if replace else earlier), number][-KEPT:])

    def keep_only(self, numbers: list[int]) -> None:
        with self._db.writing():
            self._db.delete("labels", [{"checkpoint": number} for number in self.numbers() if number not in numbers])
            self._db.state.checkpoints = numbers
            self._db.state.changes += 1
