"""Query mode: transform only the query, search the stored vectors, then re-rank the best."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from organizer.attributes import filing, likeness
from organizer.attributes.judge import Judge
from organizer.attributes.likeness import Photos
from organizer.catalog import corrections, photos, vectors
from organizer.catalog.database import Catalog
from organizer.catalog.index import Index
from organizer.search.words import Words
from organizer.system.arrays import Floats, Ints

CANDIDATES = 2000
BLOCK = 20_000
OVERALL_PULL = 0.4
WORDS_WEIGHT = 2.0
"""Cosines between text and photos vary over a narrower range than scores between photos."""


class Example(NamedTuple):
    photo_id: int | None
    vector: Floats
    palette: Floats
    recorded: Mapping[str, str]


class Result(NamedTuple):
    photo_id: int
    path: str
    score: float


@dataclass
class Query:
    examples: list[Example] = field(default_factory=list)
    weights: dict[str, float] = field(default_factory=dict)
    words: Words | None = None
    among: Ints | None = None
    excluded: list[int] = field(default_factory=list)
    floor: float = -np.inf
    top: int = 10


def search(catalog: Catalog, model: str, judges: Mapping[str, Judge], query: Query) -> list[Result]:
    index, ranker = Index(catalog, model), _Ranker(catalog, model, judges, query)
    count = max(CANDIDATES, 2 * query.top)
    while True:
        found = index.nearest(ranker.probe, count, query.among)
        ids = np.concatenate([found, *(index.nearest(ranker.probe, count, same) for same in ranker.same_record())])
        paths = photos.paths(catalog, np.setdiff1d(ids, query.excluded).tolist())
        # The index also holds photos that have left the library.
        if len(found) < count or len(paths) >= max(query.top, CANDIDATES // 2):
            break
        count *= 4
    shown = sorted(paths)
    scored = [pair for at in range(0, len(shown), BLOCK) for pair in ranker.score(shown[at : at + BLOCK])]
    best = sorted(scored, key=lambda pair: -pair[1])[: query.top]
    return [Result(photo_id, paths[photo_id], round(score, 5)) for photo_id, score in best]


class _Ranker:
    def __init__(self, catalog: Catalog, model: str, judges: Mapping[str, Judge], query: Query) -> None:
        self.catalog, self.model, self.judges, self.query = catalog, model, judges, query
        self.recorded = {name: filing.recorded(catalog, name) for name in query.weights if name not in judges}
        parts = [query.words.vector * (WORDS_WEIGHT if query.examples else 1)] if query.words else []
        if query.examples:
            _, own_vectors, own_palettes, _ = zip(*query.examples, strict=True)
            self.examples = stacked = Photos(np.stack(own_vectors), np.stack(own_palettes))
            has_wanted = any(weight > 0 for weight in query.weights.values())
            parts.append(stacked.vectors.mean(0) * (OVERALL_PULL if has_wanted else 1))
            total = sum(map(abs, query.weights.values()))
            for name in query.weights.keys() & judges.keys():
                transformed = judges[name].learned.transform.as_query(stacked.vectors).mean(0)
                parts.append(query.weights[name] / total * transformed)
        self.probe: Floats = np.sum(parts, 0)

    def same_record(self) -> list[Ints]:
        """Photos that share a place or date with an example. Their vectors need not be near it."""
        groups = []
        for name, values in self.recorded.items():
            wanted = self._values(name)
            ids = np.array([i for i, value in values.items() if value in wanted], np.int64)
            groups.append(ids if self.query.among is None else np.intersect1d(ids, self.query.among))
        return [ids for ids in groups if len(ids)]

    def score(self, wanted: list[int]) -> list[tuple[int, float]]:
        ids, stored = vectors.fetch(self.catalog, self.model, wanted)
        scores, keep = np.zeros(len(ids)), np.ones(len(ids), bool)
        if self.query.examples:
            gallery = Photos(stored, vectors.palettes(self.catalog, ids))
            agreements = [(w, self._agreement(name, ids, gallery)) for name, w in self.query.weights.items()]
            scores += likeness.blend(self.examples.vectors @ stored.T, agreements).max(0)
            keep = scores >= self.query.floor
        if words := self.query.words:
            scores += stored @ words.vector * (WORDS_WEIGHT if self.query.examples else 1)
            keep &= words.relevant(stored)
        return list(zip(ids[keep].tolist(), scores[keep].tolist(), strict=True))

    def _values(self, name: str) -> list[str | None]:
        return [self.recorded[name].get(e.photo_id or 0) or e.recorded.get(name) for e in self.query.examples]

    def _agreement(self, name: str, ids: Ints, gallery: Photos) -> Floats:
        if name in self.recorded:
            theirs = [self.recorded[name].get(photo_id, "") for photo_id in ids.tolist()]
            return np.array([[value == other for other in theirs] for value in self._values(name)], float)
        corrected = corrections.in_force(self.catalog, name)

        def profile(of: Photos, photo_ids: list[int | None]) -> Floats:
            rows = {row: corrected[i] for row, i in enumerate(photo_ids) if i and i in corrected}
            return likeness.profile(self.judges[name], of, rows)

        example_ids = [example.photo_id for example in self.query.examples]
        return likeness.agreement(profile(self.examples, example_ids), profile(gallery, ids.tolist()))
