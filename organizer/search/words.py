"""A text query, and the cut-off that lets nonsense find nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from organizer.attributes import conditioning, prompts
from organizer.settings.vocabulary import built_in
from organizer.system.arrays import Floats, Mask, unit

EVERYDAY = ("location", "object", "subject", "action")
"""The values of these attributes stand for all that a photo could show instead."""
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
    def of(cls, vector: Floats, texts: Mapping[str, Floats], *, cut_off: bool = True) -> "Words":
        """`texts` has the vectors of `background_texts`."""
        everyday = np.concatenate([conditioning.value_vectors(group, texts) for group in _everyday_groups()])
        return cls(vector, everyday, np.stack([texts[each] for each in EMPTY_WORDS]), cut_off)

    def relevant(self, photos: Floats) -> Mask:
        """Whether the words fit each of the vectors (N, D) well enough."""
        if not self.cut_off:
            return np.ones(len(photos), bool)
        usual = photos @ self.everyday.T
        scores = np.stack([photos @ self.vector, (photos @ self.empty.T).max(1)])
        ours, empty = (scores - usual.mean(1)) / usual.std(1).clip(1e-6)
        leaning = self.vector @ (unit(self.empty[: len(GIBBERISH)].mean(0)) - unit(self.everyday.mean(0)))
        is_relevant: Mask = (ours > PROMINENCE) & (ours > empty + MARGIN + SUSPICION * max(0.0, float(leaning)))
        return is_relevant


def background_texts() -> list[str]:
    return [*(text for group in _everyday_groups() for text in group.texts()), *EMPTY_WORDS]


def _everyday_groups() -> list[prompts.Group]:
    return [prompts.of(built_in()[name]).groups[0] for name in EVERYDAY]
