"""What training is asked to achieve. This file needs no torch, so any process can prepare a training."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from organizer.attributes.conditioning import Conditioning
from organizer.library.features import PIXEL_COLUMNS
from organizer.system.arrays import Floats

SECOND_CHOICE = 0.6
"""The target for a value that is acceptable, but not the best."""


@dataclass
class Targets:
    """One attribute's K values, over N photos."""

    conditioning: Conditioning
    signs: Floats
    """(K,), as in `Transform`."""
    wanted: Floats
    """(N, K): the probability that each photo belongs under each value."""
    choice: Floats
    """(N, K): how much each value should be preferred to the others. A row is 0 where none applies."""
    weights: Floats
    """(N, K): how many labels each of those counts as. It is 0 where nothing is known."""
    importance: Floats
    """(K,): each value's say, against those of other attributes."""
    always: bool = True
    """Whether every step trains it. Of the rest, each step takes a sample."""
    is_private: float = float("nan")
    """1 if its values are names or codes, 0 if they describe photos, and NaN if that is not to be learned."""
    pixel_costs: Floats = field(default_factory=lambda: np.ones(PIXEL_COLUMNS))
    """How strongly the use of each pixel statistic is discouraged."""


class Schedule(NamedTuple):
    steps: int
    learning_rate: float
    noise: float = 0
    decay: float = 0
