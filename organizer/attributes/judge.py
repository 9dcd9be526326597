"""A trained attribute: from photos to probabilities over its values, and from those to a decision."""

from dataclasses import dataclass

import numpy as np

from organizer.attributes import meanings
from organizer.attributes.lesson import Learned
from organizer.attributes.meanings import Meaning
from organizer.library.colors import COLORS, NEUTRALS
from organizer.settings.vocabulary import Vocabulary, fold
from organizer.system.arrays import Floats, Ints, Mask, softmax

NONE = -1
"""In place of a value's index: no value fits."""
STAY_ABOVE = 0.1
"""A filed photo stays where it is while its value keeps this probability."""
AMBIENT_CONFIDENCE = 0.6
PIXEL_WEIGHT = 4.0
AMPLE_SHARE = 0.3
"""More pixels than this add no evidence, or a white backdrop would outvote what stands before it."""
HUE_BONUS = 0.5
"""A hue catches the eye with fewer pixels than black, white, grey or brown."""
VISIBLE_HUE, VISIBLE_NEUTRAL = 0.07, 0.25
UNMISTAKABLE = 0.9
"""The model's probability above which a fifth of the visible share is enough, as for an object on white."""


@dataclass
class Judge:
    vocabulary: Vocabulary
    meaning: Meaning
    learned: Learned
    everyday: Floats
    bar: float | None

    @property
    def values(self) -> list[str]:
        return list(self.vocabulary.values)

    def applies(self, photos: Floats) -> Mask:
        return meanings.applies(self.meaning, photos, self.everyday, self.bar)

    def believe(self, points: Floats, centres: Floats, palettes: Floats | None) -> tuple[Floats, Mask]:
        """Probabilities (N, K) for transformed photos, and whether each value can be seen in each."""
        logits = self.learned.sharpness * points @ centres.T
        if palettes is None:
            return softmax(logits), np.ones(logits.shape, bool)
        names = [fold(value).replace("gray", "grey") for value in self.values]
        is_color = np.isin(names, COLORS)
        is_hue = is_color & ~np.isin(names, NEUTRALS)
        shares = np.where(is_color, palettes[..., [COLORS.index(n) if n in COLORS else 0 for n in names]], 0.2)
        # The model follows a shirt or a car. The less sure it is, the more the whole frame decides.
        alone = softmax(logits)
        doubt = (1 - alone.max(1, keepdims=True)) ** 2
        evidence = np.log(shares.mean(1).clip(max=AMPLE_SHARE) + 0.01) + HUE_BONUS * is_hue
        needed = np.where(is_hue, VISIBLE_HUE, VISIBLE_NEUTRAL) / np.where(alone > UNMISTAKABLE, 5, 1)
        return softmax(logits + PIXEL_WEIGHT * doubt * evidence), (shares[:, 0] >= needed) | ~is_color

    def decide(self, beliefs: Floats, eligible: Mask, previous: Ints) -> Ints:
        """Each photo's value, or `NONE`. `eligible` is (N, K), and `previous` is where each is filed now."""
        rows, best = np.arange(len(beliefs)), beliefs.argmax(1)
        needed = AMBIENT_CONFIDENCE if self.bar == meanings.FAINT else self.vocabulary.confidence
        is_sure = (beliefs[rows, best] >= needed) & eligible[rows, best]
        stays = (previous != NONE) & (beliefs[rows, previous] >= STAY_ABOVE) & eligible.any(1)
        return np.where(stays, previous, np.where(is_sure, best, NONE))
