"""Reads photos' vectors, and their whole features, from the catalog's rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from organizer.catalog.database import LISTED, Catalog, listed
from organizer.library import features
from organizer.system.arrays import Floats, Ints

FEATURE_ROWS = (
    "SELECT photo_id, vector, palette, tone, vectors.id FROM vectors CROSS JOIN photos ON photos.id = photo_id"
)


def stack(rows: list[Any]) -> tuple[Ints, Floats]:
    """The photos' ids and features, from rows of `FEATURE_ROWS`."""
    if not rows:
        return np.empty(0, np.int64), np.empty((0, 0), np.float32)
    ids, vectors, palettes, tones, _ = map(list, zip(*rows, strict=True))
    return np.array(ids, np.int64), features.assemble(vectors, palettes, tones)


def shown_ids(catalog: Catalog, model: str) -> Ints:
    """The photos that albums and results show, in order of id."""
    query = """SELECT photos.id FROM photos CROSS JOIN vectors ON photo_id = photos.id AND model = ?
        WHERE path IS NOT NULL ORDER BY 1"""
    return np.array(catalog.column(query, model), np.int64)


def fetch(catalog: Catalog, model: str, ids: Iterable[int]) -> tuple[Ints, Floats]:
    """Those of the photos that the model has embedded, in order of id, and their features."""
    return stack(
        catalog.rows(f"{FEATURE_ROWS} WHERE photo_id IN {LISTED} AND model = ? ORDER BY 1", listed(ids), model)
    )


def embedded(catalog: Catalog, model: str, ids: Iterable[int]) -> set[int]:
    return set(
        catalog.column(f"SELECT photo_id FROM vectors WHERE photo_id IN {LISTED} AND model = ?", listed(ids), model)
    )


def any_one(catalog: Catalog, model: str) -> Floats:
    """The features (1, F) of some photo that the model has embedded, shown or not."""
    return stack(catalog.rows(f"{FEATURE_ROWS} WHERE model = ? LIMIT 1", model))[1]


def sample(catalog: Catalog, model: str, count: int) -> tuple[Ints, Floats]:
    """Like `fetch`, for about `count` shown photos at most. The choice hardly changes as the library grows."""
    last = catalog.value("SELECT max(id) FROM photos") or 0
    ids = np.arange(1, last + 1)
    order = ids[np.argsort(ids * 2654435761 % 2**32)]
    # Some ids belong to photos that have left, so more are tried until there are enough.
    chosen: list[int] = []
    for start in range(0, last, count):
        query = f"SELECT id FROM photos WHERE id IN {LISTED} AND path IS NOT NULL"
        chosen += catalog.column(query, listed(order[start : start + count].tolist()))
        if len(chosen) >= 0.8 * count:
            break
    return fetch(catalog, model, chosen)
