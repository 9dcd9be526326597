"""A search by example, in query mode: transform only the query, search the stored vectors, then re-rank the best."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from organizer.attributes import likeness
from organizer.attributes.likeness import Measure, Profiles
from organizer.catalog import Catalog
from organizer.library.features import PIXEL_COLUMNS, VECTOR
from organizer.settings.values import split
from organizer.system.arrays import Floats, Ints

CANDIDATES = 2000
BLOCK = 20_000
OVERALL_PULL = 0.4
"""The photos that are most alike in an attribute are often alike overall, so the search leans that way."""
WORDS_WEIGHT = 2.0
"""Cosines between text and photos vary over a narrower range than scores between photos."""


class QueryPhoto(NamedTuple):
    photo_id: int | None
    features: Floats
    recorded: Mapping[str, str]


class Result(NamedTuple):
    photo_id: int
    path: str
    score: float


@dataclass
class Query:
    examples: list[QueryPhoto] = field(default_factory=list)
    weights: dict[str, float] = field(default_factory=dict)
    words: Floats | None = None
    """The vector of any words. Only the photos that match them are `among` the candidates."""
    among: Ints | None = None
    excluded: list[int] = field(default_factory=list)
    floor: float = -np.inf
    top: int = 10


Records = Mapping[str, Mapping[int, str]]
"""Each photo's value of the attributes that are read from files."""


def search(
    catalog: Catalog, model: str, measures: Mapping[str, Measure], records: Records, query: Query
) -> list[Result]:
    index, ranker = catalog.index.open(model), _Ranker(catalog, model, measures, records, query)
    probes, count = ranker.probes(), max(CANDIDATES, 2 * query.top)
    while True:
        found = index.nearest(probes, count, query.among)
        same_record = (index.nearest(probes, count, same) for same in ranker.same_record())
        ids = np.concatenate([found, ranker.corrected_alike(), *same_record])
        paths = catalog.photos.paths(np.setdiff1d(ids, query.excluded).tolist())
        # The index also holds photos that have left the library.
        if len(found) < count or len(paths) >= max(query.top, CANDIDATES // 2):
            break
        count *= 4
    shown = sorted(paths)
    scored = [pair for at in range(0, len(shown), BLOCK) for pair in ranker.score(shown[at : at + BLOCK])]
    best = sorted(scored, key=lambda pair: -pair[1])[: query.top]
    return [Result(photo_id, paths[photo_id], round(score, 5)) for photo_id, score in best]


class _Ranker:
    def __init__(
        self, catalog: Catalog, model: str, measures: Mapping[str, Measure], records: Records, query: Query
    ) -> None:
        self.catalog, self.model, self.measures, self.query = catalog, model, measures, query
        self.recorded = records
        self.corrected = {name: catalog.corrections.in_force(name) for name in measures}
        self.examples = np.array([example.features for example in query.examples])
        example_ids = [example.photo_id for example in query.examples]
        self.profiles = {name: self._profile(name, self.examples, example_ids) for name in measures}

    def probes(self) -> Floats:
        """Rows (Q, F) to search the stored features with. The first blends all that the query asks for."""
        words, weights = self.query.words, self.query.weights
        has_wanted = any(weight > 0 for weight in weights.values())
        overall = self.examples[:, VECTOR].mean(0) * (OVERALL_PULL if has_wanted else 1)
        probes = [np.pad(overall if words is None else overall + WORDS_WEIGHT * words, (0, PIXEL_COLUMNS))]
        for name, measure in self.measures.items():
            first, *further = measure.probes(self.examples, self.profiles[name])
            scale = weights[name] / sum(map(abs, weights.values())) / max(float(np.linalg.norm(first[VECTOR])), 1e-6)
            probes[0] += scale * first
            probes += further if weights[name] > 0 else []
        return np.array(probes, np.float32)

    def corrected_alike(self) -> Ints:
        """Photos that the user has filed with an example. The probes know only what the model would have said."""
        found = []
        for name, measure in self.measures.items():
            albums = {measure.classifier.albums[index] for index in self.profiles[name].shares.argmax(1)}
            found += [photo for photo, album in self.corrected[name].items() if album in albums]
        ids = np.array(found, np.int64)
        return ids if self.query.among is None else np.intersect1d(ids, self.query.among)

    def same_record(self) -> list[Ints]:
        """Photos that share a place or date with an example. Their vectors need not be near it."""
        groups = []
        for name, values in self.recorded.items():
            wanted = set[str]().union(*self._values(name))
            sharing = {stored for stored in set(values.values()) if wanted.intersection(split(stored))}
            ids = np.array([i for i, stored in values.items() if stored in sharing], np.int64)
            groups.append(ids if self.query.among is None else np.intersect1d(ids, self.query.among))
        return [ids for ids in groups if len(ids)]

    def score(self, wanted: list[int]) -> list[tuple[int, float]]:
        ids, stored = self.catalog.vectors.fetch(self.model, wanted)
        if not len(ids):
            return []
        likenesses = [(weight, self._likeness(name, ids, stored)) for name, weight in self.query.weights.items()]
        scores = likeness.blend(self.examples[:, VECTOR] @ stored[:, VECTOR].T, likenesses).max(0)
        keep = scores >= self.query.floor
        if self.query.words is not None:
            scores += WORDS_WEIGHT * (stored[:, VECTOR] @ self.query.words)
        return list(zip(ids[keep].tolist(), scores[keep].tolist(), strict=True))

    def _values(self, name: str) -> list[set[str]]:
        stored = (self.recorded[name].get(e.photo_id or 0) or e.recorded.get(name) for e in self.query.examples)
        return [set(split(each)) for each in stored]

    def _likeness(self, name: str, ids: Ints, stored: Floats) -> Floats:
        if name in self.measures:
            return self.measures[name].compare(self.profiles[name], self._profile(name, stored, ids.tolist()))
        # A place or a year has no degrees, so those that share one are ordered by overall likeness.
        theirs = [split(self.recorded[name].get(photo_id)) for photo_id in ids.tolist()]
        is_shared = np.array([[not own.isdisjoint(other) for other in theirs] for own in self._values(name)])
        return likeness.ordered(is_shared, self.examples[:, VECTOR] @ stored[:, VECTOR].T)

    def _profile(self, name: str, features: Floats, photo_ids: list[int | None]) -> Profiles:
        corrected = self.corrected[name]
        rows = {row: corrected[photo] for row, photo in enumerate(photo_ids) if photo and photo in corrected}
        return self.measures[name].profile(features, rows)
