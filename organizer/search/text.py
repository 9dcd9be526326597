"""A search by words: what the catalog has in writing, together with what the model sees."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from organizer.catalog import Catalog
from organizer.search.terms import Reading
from organizer.search.words import Words
from organizer.system.arrays import Floats, Ints, Mask, sigmoid

MOST_REMAINDERS = 2
"""Besides all the words, the model is asked about what is left of them for photos that have some in writing."""
ALBUM_ODDS = 2.0
SCORE_SCALE = 4.0


class Matches(NamedTuple):
    """Best first, and then the weak matches: all the other photos that have the names and dates."""

    ids: Ints
    is_weak: Mask
    scores: Floats
    """Up to 1 for what the photo shows, and up to 1 more for the share of the words that the user has given it."""
    vector: Floats
    """Of the words that the model was asked about."""

    def within(self, among: set[int] | None, weaker: int) -> "Matches":
        """Those that are among some photos, with at most so many weak ones."""
        rows = np.arange(len(self.ids)) if among is None else np.flatnonzero(np.isin(self.ids, list(among)))
        rows = rows[: int((~self.is_weak[rows]).sum()) + min(weaker, len(rows))]
        return Matches(self.ids[rows], self.is_weak[rows], self.scores[rows], self.vector)


def match(catalog: Catalog, model: str, reading: Reading, prepare: Callable[[list[str]], list[Words]]) -> Matches:
    """For a reading that leaves some words for the model. `prepare` has the model read phrases."""
    ids = catalog.vectors.shown_ids(model)
    by_user, by_album = np.zeros((2, len(ids)), np.int64)
    for mention in reading.mentions:
        written = by_user if mention.is_users_own else by_album
        written[np.isin(ids, list(mention.photos))] |= sum(1 << number for number in mention.words)
    is_allowed = np.ones(len(ids), bool) if reading.required is None else np.isin(ids, list(reading.required))

    # Each photo's words in writing are the bits of one number, and most photos have the same few numbers.
    met = by_user | by_album
    counts = Counter(met[is_allowed & (met > 0)].tolist())
    remainders = {bits: reading.phrase(without=_numbers(bits)) for bits, _ in counts.most_common()}
    phrases = list(dict.fromkeys([reading.phrase(), *filter(None, remainders.values())]))[: 1 + MOST_REMAINDERS]
    asked, fits = prepare(phrases), np.full((len(phrases), len(ids)), -np.inf, np.float32)
    for rows, features in catalog.index.open(model).blocks(ids):
        fits[0, rows], has_some = asked[0].fit(features), met[rows] > 0
        for number in range(1, len(asked)):
            fits[number, rows[has_some]] = asked[number].fit(features[has_some])
    shows = {words.text: words.matches(own) for words, own in zip(asked, fits, strict=True)} | {"": is_allowed}

    is_match = shows[phrases[0]].copy()
    scores = sigmoid((fits[0] + ALBUM_ODDS * (by_album > 0)) / SCORE_SCALE)
    for bits, remainder in remainders.items():
        if remainder in shows:
            is_match |= (is_whole := (met == bits) & shows[remainder])
            scores[is_whole] += np.bitwise_count(by_user[is_whole]) / reading.count_meaningful
    rows = np.flatnonzero(is_allowed)
    rows = rows[np.lexsort((-scores[rows], ~is_match[rows]))]
    return Matches(ids[rows], ~is_match[rows], scores[rows], asked[0].vector)


def _numbers(bits: int) -> frozenset[int]:
    return frozenset(number for number in range(bits.bit_length()) if bits >> number & 1)
