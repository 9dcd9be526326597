"""How alike two photos are in one attribute. `query` ranks by this, and `eval` measures it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from organizer.attributes import treatments
from organizer.attributes.classifier import NONE, Classifier
from organizer.attributes.treatments import TREATMENTS
from organizer.library.features import TONE, tone_probe
from organizer.system.arrays import Floats, Ints, unit

NUANCE_SHARE = 0.05
"""The part of a score that orders the photos which share a value."""
NUANCE_SHARE_BY_LOOK = {"style": NUANCE_SHARE, "look": 0.88}
"""The attributes whose nuance is the look. In `look` it outweighs the values, which are coarse."""
SHARED_ABOVE = 0.95
DIFFERENCE_SHARE = 0.2
"""1 - alpha in the paper's equation 8."""
FIT_FLOOR = -8
"""Below these log-odds a value is simply absent, and differences mean nothing."""
LOOK_WEIGHT, TONE_WEIGHT = 0.15, 0.03
"""In likeness of look, against a weight of 1 for the colour treatment."""
UNTOUCHED_WEIGHT = 0.3
"""Nearly all photos are untouched, so sharing that says less than sharing a treatment."""


class Profiles(NamedTuple):
    """Photos as one attribute sees them."""

    shares: Floats
    """(N, K + 1): the probability of each value, and last of none."""
    nuances: Floats
    """(N, M): coordinates in which photos that share a value still differ."""
    looks: Floats
    """(N, L): the probabilities of the treatments and then of the looks. L is 0 where the look does not count."""

    def take(self, rows: Ints) -> "Profiles":
        return Profiles(*(part[rows] for part in self))


class Measure(NamedTuple):
    """Likeness in one attribute."""

    classifier: Classifier
    look: Classifier | None = None
    """Where given, photos that share a value are ordered by their look, as for `style`."""
    nuance_share: float = NUANCE_SHARE

    def profile(self, photos: Floats, corrected: Mapping[int, str] | None = None) -> Profiles:
        """`corrected` gives the user's word for some rows."""
        scores = self.classifier.score(photos)
        each = self.classifier.shares(scores)
        for row, album in (corrected or {}).items():
            index = self.classifier.index(album)
            each[row] = 0
            each[row, NONE if index is None else index] = 1
        if self.look:
            looks = np.hstack([treatments.of(photos), self.look.shares(self.look.score(photos))[:, :-1]])
            return Profiles(each, TONE_WEIGHT * photos[:, TONE], looks)
        return Profiles(each, scores.fit.clip(FIT_FLOOR) / np.sqrt(scores.fit.shape[1]), each[:, :0])

    def probes(self, photos: Floats, profiles: Profiles) -> Floats:
        """Rows (Q, F) whose nearest stored features are worth ranking. The first looks for the photos' value."""
        mean = profiles.shares.mean(0)
        probes = [self.classifier.transform.as_query(mean[:-1] - mean[-1] / len(mean))]
        if self.look:
            probes += [self.look.transform.as_query(profiles.looks[:, len(TREATMENTS) :].mean(0))]
            probes += map(tone_probe, photos)
        return np.stack(probes)

    def compare(self, queries: Profiles, gallery: Profiles) -> Floats:
        """Likeness (Q, N) from 0 to 1: the chance of sharing a value, scaled so that clear matches tie, then nuance."""
        chance = queries.shares @ gallery.shares.T / (SHARED_ABOVE * queries.shares.max(1, keepdims=True))
        return ordered(chance.clip(max=1), _nuance(queries, gallery), self.nuance_share)


def ordered(agreement: Floats, nuance: Floats, nuance_share: float = NUANCE_SHARE) -> Floats:
    """One score that ranks by agreement, and by nuance where that ties."""
    return (1 - nuance_share) * agreement + nuance_share * nuance


def _nuance(queries: Profiles, gallery: Profiles) -> Floats:
    ours, theirs = queries.nuances, gallery.nuances
    distance = np.sqrt(((ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T).clip(0))
    if queries.looks.shape[1]:
        treatment, look = np.split(queries.looks.copy(), [len(TREATMENTS)], 1)
        treatment[:, 0] *= UNTOUCHED_WEIGHT
        wanted = np.hstack([unit(treatment), LOOK_WEIGHT * unit(look)])
        distance += 1 + LOOK_WEIGHT - wanted @ gallery.looks.T
    nearness: Floats = 1 / (1 + distance)
    return nearness


def blend(overall: Floats, likenesses: list[tuple[float, Floats]]) -> Floats:
    """Average the attributes of positive weight (Table 4), and push away those of negative weight (equation 8).

    The overall cosine counts only where no weight is positive.
    """
    score = overall
    if wanted := [(weight, each) for weight, each in likenesses if weight > 0]:
        score = np.average([each for _, each in wanted], 0, [weight for weight, _ in wanted])
    if unwanted := [weight * each for weight, each in likenesses if weight < 0]:
        score = (1 - DIFFERENCE_SHARE) * score + DIFFERENCE_SHARE * np.sum(unwanted, 0)
    return score
