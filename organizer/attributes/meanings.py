"""Vocabularies as vectors, and the one judgement left to text after training: does an attribute apply?"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from organizer.settings.vocabulary import Vocabulary, built_in
from organizer.system.arrays import Floats, Mask, unit

EVERYDAY = ("location", "object", "subject", "action")
"""The values of these attributes stand for all that a photo could show instead."""
SHARPNESS = 100
"""Turns cosines into logits. CLIP and SigLIP models are trained to about this scale."""
BENEFIT_OF_DOUBT = 0.005
PROMINENCE, FAINT = 1.6, 0.25
"""In standard deviations above a photo's scores for everyday things."""


@dataclass
class Meaning:
    wordings: Floats
    """(W, D)"""
    values: Floats
    """(K, D): each value's prompts, averaged."""
    otherwise: Floats
    """(O, D)"""


def texts(vocabularies: Iterable[Vocabulary]) -> list[str]:
    """Every text whose vector `of` and `everyday` look up."""
    found = []
    for vocabulary in (*vocabularies, *(built_in()[name] for name in EVERYDAY)):
        found += vocabulary.wordings + vocabulary.otherwise
        found += [p for each in vocabulary.values.values() for d in each for p in vocabulary.prompts(d)]
    return list(dict.fromkeys(found))


def of(vocabulary: Vocabulary, vectors: Mapping[str, Floats]) -> Meaning:
    def stack(prompts: list[str]) -> Floats:
        return np.array([vectors[p] for p in prompts], np.float32).reshape(-1, len(vectors[vocabulary.name]))

    def mean(descriptions: list[str]) -> Floats:
        return unit(np.mean([stack(vocabulary.prompts(d)).mean(0) for d in descriptions], 0))

    values = np.stack([mean(descriptions) for descriptions in vocabulary.values.values()])
    return Meaning(stack(vocabulary.wordings), values, stack(vocabulary.otherwise))


def everyday(vectors: Mapping[str, Floats]) -> Floats:
    """(B, D), in the order of `everyday_words`."""
    return np.concatenate([of(built_in()[name], vectors).values for name in EVERYDAY])


def everyday_words() -> list[str]:
    return [value for name in EVERYDAY for value in built_in()[name].values]


def prominence(scores: Floats, photos: Floats, background: Floats) -> Floats:
    """How far each photo's score (N,) stands above its scores for the background texts."""
    usual = photos @ background.T
    above: Floats = (scores - usual.mean(1)) / usual.std(1).clip(1e-6)
    return above


def bar_for(vocabulary: Vocabulary, meaning: Meaning, photos: Floats, background: Floats) -> float | None:
    """The prominence that a value needs, or None where one always applies."""
    if not vocabulary.optional:
        return None
    low, middle = np.quantile(prominence((photos @ meaning.values.T).max(1), photos, background), [0.1, 0.5])
    # A season is faintly in every photo. A pet is plainly in some, and absent from the rest.
    is_ambient = low > FAINT and middle < PROMINENCE + 0.5 and len(photos) >= 30
    # The best of many values stands out more by chance.
    return FAINT if is_ambient else PROMINENCE + 0.2 * float(np.log(len(meaning.values)))


def applies(meaning: Meaning, photos: Floats, background: Floats, bar: float | None) -> Mask:
    """Whether any value fits each photo."""
    fits = np.ones(len(photos), bool)
    if len(meaning.otherwise) or bar is not None:
        best = (photos @ meaning.values.T).max(1)
        if len(meaning.otherwise):
            fits &= best + BENEFIT_OF_DOUBT > (photos @ meaning.otherwise.T).max(1)
        if bar is not None:
            fits &= prominence(best, photos, background) > bar
    return fits
