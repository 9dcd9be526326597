"""One attribute's affine map (the paper's equation 2), and how to read the photos that it has transformed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from organizer.attributes.conditioning import SCENE, SUBJECT
from organizer.system.arrays import Floats, Ints, Mask, sigmoid


class Scores(NamedTuple):
    """Each is (N, K), for N photos and K values."""

    fit: Floats
    """The log-odds that a photo belongs in a value's album. Several values may fit, or none."""
    preference: Floats
    """Which value to choose, where several fit: the logits of a softmax."""

    def take(self, rows: slice | Ints | Mask) -> "Scores":
        return Scores(self.fit[rows], self.preference[rows])

    def plus(self, other: "Scores") -> "Scores":
        return Scores(self.fit + other.fit, self.preference + other.preference)


@dataclass
class Transform:
    """Rows for raw features, whose last column is the bias."""

    detectors: Floats
    """(K, 2, F + 1): two rows look for each value, the first with the pixel statistics and the second without.

    Either is enough, so a photo can be red as a sunset or as a red shoe on white.
    """
    signs: Floats
    """(K,): -1 where a value stands for the absence of what its rows look for, and otherwise 1."""
    texts: Floats
    """(K, F + 1): plain text scores. They cannot tell whether a value fits, but help to choose between two that do."""
    priorities: Floats
    """(K,): added to a value's preference wherever it fits, so that "waterfall" wins over the broader "forest"."""

    @property
    def matrix(self) -> Floats:
        """The linear part (3 K, F) of the map."""
        return np.vstack([self.detectors[:, SCENE], self.detectors[:, SUBJECT], self.texts])[:, :-1]

    def globally(self, photos: Floats) -> Scores:
        """Global mode: transform the features (N, F) of many photos."""
        return self.scores(photos @ self.matrix.T)

    def scores(self, products: Floats) -> Scores:
        """From the products (N, 3 K) of photos' features with `matrix`."""
        biases = np.concatenate([self.detectors[:, SCENE, -1], self.detectors[:, SUBJECT, -1], self.texts[:, -1]])
        scene, subject, text = np.hsplit(products + biases, 3)
        # This is `np.logaddexp`, which is several times slower.
        fit = self.signs * (np.maximum(scene, subject) + np.log1p(np.exp(-np.abs(scene - subject))))
        return Scores(fit, fit + text + (self.priorities * sigmoid(2 * fit) if self.priorities.any() else 0))

    def as_query(self, shares: Floats) -> Floats:
        """Query mode: rows (N, F) to compare with stored features, from photos' shares (N, K) of the values."""
        probes: Floats = shares @ (self.signs[:, None] * self.detectors.mean(1) + self.texts)[:, :-1]
        return probes

    def shift(self, value: int, row: Floats) -> None:
        """Add the scores of one more row (F + 1,) to a value's fit."""
        self.detectors[value] += self.signs[value] * row
