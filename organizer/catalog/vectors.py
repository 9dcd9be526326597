"""Reads photos' vectors, and their whole features, from the catalog's rows."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from organizer.catalog.database import HIDDEN, LISTED, Subject, listed
from organizer.library import features
from organizer.system.arrays import Floats, Ints

FEATURE_ROWS = (
    "SELECT photo_id, vector, palette, tone, vectors.id FROM vectors CROSS JOIN photos ON photos.id = photo_id"
)


class Batch(NamedTuple):
    ids: Ints
    features: Floats


class Vectors(Subject):
    def shown_ids(self, model: str) -> Ints:
        """The photos that albums and results show, in order of id."""
        query = f"SELECT photo_id FROM vectors WHERE model = ? AND photo_id NOT IN {HIDDEN}"
        return np.sort(np.array(self._db.ids(query, model), np.int64), kind="stable")

    def fetch(self, model: str, ids: Iterable[int]) -> Batch:
        """Those of the photos that the model has embedded, in order of id."""
        query = f"{FEATURE_ROWS} WHERE photo_id IN {LISTED} AND model = ? ORDER BY 1"
        return _stack(self._db.rows(query, listed(ids), model))

    def embedded(self, model: str, ids: Iterable[int]) -> set[int]:
        query = f"SELECT photo_id FROM vectors WHERE photo_id IN {LISTED} AND model = ?"
        return set(self._db.column(query, listed(ids), model))

    def any_one(self, model: str) -> Floats:
        """The features (1, F) of some photo that the model has embedded, shown or not."""
        return _stack(self._db.rows(f"{FEATURE_ROWS} WHERE model = ? LIMIT 1", model)).features

    def sample(self, model: str, count: int) -> Batch:
        """Like `fetch`, for about `count` shown photos at most. The choice hardly changes as the library grows."""
        last = self._db.value("SELECT max(id) FROM photos") or 0
        turns = np.arange(1, last + 1, dtype=np.uint32) * np.uint32(2654435761)
        # Some ids belong to photos that have left, so more are tried until there are enough.
        chosen: list[int] = []
        for start in range(0, last, count):
            query = f"SELECT id FROM photos WHERE id IN {LISTED} AND path IS NOT NULL"
            bounds = [start, min(start + count, last) - 1]
            first, final = np.partition(turns, bounds)[bounds]
            chosen += self._db.column(query, listed(np.flatnonzero((first <= turns) & (turns <= final)) + 1))
            if len(chosen) >= 0.8 * count:
                break
        return self.fetch(model, chosen)

    def stored_after(self, model: str, vector_id: int, size: int) -> Iterator[tuple[int, Batch]]:
        """The later rows, some at a time, each batch with the id of its last row."""
        query = f"{FEATURE_ROWS} WHERE vectors.id > ? AND +model = ? ORDER BY vectors.id LIMIT ?"
        while rows := self._db.rows(query, vector_id, model, size):
            *_, vector_id = rows[-1]
            yield vector_id, _stack(rows)


def _stack(rows: list[Any]) -> Batch:
    if not rows:
        return Batch(np.empty(0, np.int64), np.empty((0, 0), np.float32))
    ids, vectors, palettes, tones, _ = map(list, zip(*rows, strict=True))
    return Batch(np.array(ids, np.int64), features.assemble(vectors, palettes, tones))
