"""The photos whose albums may be out of date. Whatever makes them so marks them, in the same transaction.

A regroup reads the marks before it reads anything else, and clears them when it is done. So a crash loses none, and
one that is made meanwhile has a later number and stays.
"""

import enum
from collections.abc import Collection, Iterable
from typing import NamedTuple

from organizer.catalog.database import LISTED, Subject, listed


class Need(enum.IntEnum):
    CLASSIFYING = 1
    """The photo is new, or its picture may have changed."""
    FILING = 2
    """Its values, its name or its tags have changed."""
    REPAIR = 3
    """A link is missing or could not be written. This can wait, since the user may be halfway through moving it."""


URGENT = (Need.CLASSIFYING, Need.FILING)


class Marks(NamedTuple):
    photo_ids: set[int]
    needs: Collection[Need]
    last: int


class Outdated(Subject):
    def mark(self, photo_ids: Iterable[int], need: Need, *, is_news: bool = True) -> None:
        """Without `is_news`, the photos wait until something else calls for a regroup."""
        if ids := sorted(set(photo_ids)):
            with self._db.writing():
                statement = "INSERT OR REPLACE INTO outdated (photo_id, need) SELECT value, ? FROM json_each(?)"
                self._db.execute(statement, need, listed(ids))
                self._db.state.changes += is_news

    def read(self, needs: Collection[Need]) -> Marks:
        last = self._db.value("SELECT max(id) FROM outdated") or 0
        query = f"SELECT photo_id FROM outdated WHERE id <= ? AND need IN {LISTED}"
        return Marks(set(self._db.column(query, last, listed(needs))), needs, last)

    def last_urgent(self) -> int:
        """The number of the latest mark that should not wait for the schedule, or 0."""
        query = f"SELECT id FROM outdated WHERE need IN {LISTED} ORDER BY id DESC LIMIT 1"
        return self._db.value(query, listed(URGENT)) or 0

    def clear(self, marks: Marks) -> None:
        if marks.photo_ids:
            self._db.execute(
                f"DELETE FROM outdated WHERE id <= ? AND need IN {LISTED}", marks.last, listed(marks.needs)
            )
