"""A text query, and the cut-off that lets nonsense find nothing."""

from dataclasses import dataclass

import numpy as np

from organizer.attributes import meanings
from organizer.encoder import text
from organizer.encoder.spec import Spec
from organizer.system.arrays import Floats, Mask, unit

GIBBERISH = [
    "qwrtp",
    "jjjjjjj",
    "fghjkl vbnm",
    "kxqv wzpt rrgh",
    "blarg",
    "snorf glib wumple",
    "of to it",
    "83920 1174",
]
EMPTY_WORDS = [*GIBBERISH, "a photo.", "an image.", "something.", "untitled", "img 0001", "lorem ipsum dolor"]
"""What a model makes of words that say nothing. A match must beat them all."""
SUSPICION = 40
"""Widens the margin for words that lie nearer to gibberish than to everyday things."""
MARGIN = 0.5
PROMINENCE = 2.5
"""Both in standard deviations of a photo's scores for everyday things."""


@dataclass
class Words:
    vector: Floats
    everyday: Floats
    empty: Floats
    cut_off: bool = True

    @classmethod
    def of(cls, spec: Spec, words: str, *, cut_off: bool = True) -> "Words":
        known = text.cached(spec, [*meanings.texts([]), *EMPTY_WORDS])
        empty = np.stack([known[each] for each in EMPTY_WORDS])
        return cls(unit(text.encode(spec, [words])[0]), meanings.everyday(known), empty, cut_off)

    def relevant(self, photos: Floats) -> Mask:
        if not self.cut_off:
            return np.ones(len(photos), bool)
        ours = meanings.prominence(photos @ self.vector, photos, self.everyday)
        empty = meanings.prominence((photos @ self.empty.T).max(1), photos, self.everyday)
        leaning = self.vector @ (unit(self.empty[: len(GIBBERISH)].mean(0)) - unit(self.everyday.mean(0)))
        return (ours > PROMINENCE) & (ours > empty + MARGIN + SUSPICION * max(0.0, float(leaning)))
