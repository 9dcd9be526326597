"""Reads vectors and colour shares from the catalog's rows."""

from collections.abc import Iterable

import numpy as np

from organizer.catalog.database import LISTED, Catalog, listed
from organizer.system.arrays import Floats, Ints


def stack(rows: list[tuple[int, bytes]]) -> tuple[Ints, Floats]:
    """Ids, and their float16 blobs as the rows of one array."""
    ids = np.array([row[0] for row in rows], np.int64)
    flat = np.frombuffer(b"".join(row[1] for row in rows), np.float16)
    return ids, flat.reshape(len(rows), -1 if rows else 0)


def shown_ids(catalog: Catalog, model: str) -> Ints:
    """The photos that albums and results show, in order of id."""
    query = """SELECT photos.id FROM photos CROSS JOIN vectors ON photo_id = photos.id AND model = ?
        WHERE path IS NOT NULL ORDER BY 1"""
    return np.array(catalog.column(query, model), np.int64)


def fetch(catalog: Catalog, model: str, ids: Iterable[int]) -> tuple[Ints, Floats]:
    """Those of the photos that have a vector, in order of id, and the vectors in float32."""
    query = f"SELECT photo_id, vector FROM vectors WHERE photo_id IN {LISTED} AND model = ? ORDER BY 1"
    found, vectors = stack(catalog.rows(query, listed(ids), model))
    return found, vectors.astype(np.float32)


def palettes(catalog: Catalog, ids: Ints) -> Floats:
    """Colour shares (N, 2, 11) for ids that are in order."""
    query = f"SELECT id, palette FROM photos WHERE id IN {LISTED} ORDER BY 1"
    return stack(catalog.rows(query, listed(ids.tolist())))[1].astype(np.float32).reshape(len(ids), 2, 11)
