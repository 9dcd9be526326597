"""Finds exact and near copies. It only reports them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from organizer.catalog import Catalog
from organizer.library.features import VECTOR
from organizer.system.arrays import Floats, Ints, unit

SAME_LAYOUT = 0.97
SAME_CONTENT = 0.88
WINDOW, ORDERINGS = 12, 12


class Group(NamedTuple):
    kind: str
    """exact: the same bytes. near: resized, recompressed or lightly edited."""
    paths: list[str]


def find(catalog: Catalog, model: str) -> list[Group]:
    paths = catalog.files.by_photo()
    exact = [Group("exact", sorted(same)) for same in paths.values() if len(same) > 1]
    alike = ([min(paths[i]) for i in ids if i in paths] for ids in _near(catalog, model))
    near = [Group("near", sorted(group)) for group in alike if len(group) > 1]
    return sorted(exact + near)


def _near(catalog: Catalog, model: str) -> list[list[int]]:
    from scipy.sparse import coo_array, csgraph

    ids = catalog.vectors.shown_ids(model)
    stored = catalog.photos.layouts(ids.tolist())
    layouts = np.frombuffer(b"".join(stored), np.uint8).reshape(-1, 64).astype(np.float32)
    pairs = _similar_layouts(unit(layouts - layouts.mean(1, keepdims=True) + 1e-3))
    confirmed = [np.empty((0, 2), int)]
    for start in range(0, len(pairs), 10_000):
        block = pairs[start : start + 10_000]
        found, content = catalog.vectors.fetch(model, np.unique(ids[block]).tolist())
        left, right = content[:, VECTOR][np.searchsorted(found, ids[block.T])]
        confirmed.append(block[(left * right).sum(1) > SAME_CONTENT])
    edges = np.concatenate(confirmed)
    if not len(edges):
        return []
    labels = csgraph.connected_components(coo_array((np.ones(len(edges)), edges.T), (len(ids),) * 2), False)[1]
    groups = defaultdict(list)
    for row in np.unique(edges):
        groups[labels[row]].append(int(ids[row]))
    return list(groups.values())


def _similar_layouts(layouts: Floats) -> Ints:
    """Pairs of rows (P, 2). Sorting by random hyperplanes brings copies together without comparing all pairs."""
    random, pairs = np.random.default_rng(0), [np.empty((0, 2), int)]
    for _ in range(ORDERINGS):
        sides = layouts @ random.standard_normal((64, 40), np.float32) > 0
        order = np.argsort(sides @ (1 << np.arange(40)))
        ordered = layouts[order]
        for gap in range(1, min(WINDOW, len(order))):
            at = np.flatnonzero(np.einsum("ij,ij->i", ordered[:-gap], ordered[gap:]) > SAME_LAYOUT)
            pairs.append(np.sort(np.stack([order[at], order[at + gap]], 1)))
    return np.unique(np.concatenate(pairs), axis=0)
