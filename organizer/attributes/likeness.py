"""How alike two photos are in one attribute. `query` ranks by this, and `eval` measures it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from organizer.attributes.judge import Judge
from organizer.system.arrays import Floats

OVERALL_SHARE = 0.05
"""Among photos that share the value, this puts the more alike first."""
SHARED_ABOVE = 0.96
DIFFERENCE_SHARE = 0.2
"""1 - alpha in the paper's equation 8."""


@dataclass
class Photos:
    vectors: Floats
    palettes: Floats


def profile(judge: Judge, photos: Photos, corrected: Mapping[int, str]) -> Floats:
    """Probabilities (N, K + 1) over the values.

    The last column stands for no value. `corrected` gives the user's word for some rows.
    """
    points = judge.learned.transform.globally(photos.vectors)
    beliefs, _ = judge.believe(points, judge.learned.starts, photos.palettes if judge.vocabulary.palette else None)
    beliefs = np.hstack([beliefs, np.where(judge.applies(photos.vectors), 0, 0.3)[:, None]])
    for row, value in corrected.items():
        beliefs[row] = np.arange(beliefs.shape[1]) == [*judge.values, value].index(value)
    shares: Floats = (beliefs / beliefs.sum(1, keepdims=True)).astype(np.float32)
    return shares


def agreement(queries: Floats, gallery: Floats) -> Floats:
    """(Q, N) from profiles: the chance of sharing a value, scaled so that all clear matches tie at 1."""
    agreed: Floats = np.minimum(queries @ gallery.T / (SHARED_ABOVE * queries.max(1, keepdims=True)), 1)
    return agreed


def blend(overall: Floats, agreements: list[tuple[float, Floats]]) -> Floats:
    """Combine weighted agreements (Table 4) with the overall cosine, and push away negative ones (equation 8)."""
    score = overall
    if wanted := [(weight, each) for weight, each in agreements if weight > 0]:
        mean = np.average([each for _, each in wanted], 0, [weight for weight, _ in wanted])
        score = (1 - OVERALL_SHARE) * mean + OVERALL_SHARE * overall
    if unwanted := [weight * each for weight, each in agreements if weight < 0]:
        score = (1 - DIFFERENCE_SHARE) * score + DIFFERENCE_SHARE * np.sum(unwanted, 0)
    return score
