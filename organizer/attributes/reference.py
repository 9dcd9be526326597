"""What an ordinary photo looks like to a model. Every score is measured against this.

Each prompt has an offset and a spread of its own, so raw text scores cannot be compared or given one threshold.
"""

from dataclasses import dataclass

import numpy as np

from organizer.library.features import PIXEL_COLUMNS, PIXELS, VECTOR
from organizer.system.arrays import Floats

AXES = 256
CONTENT_AXES = 100
CONCEPT_SHARE, WHITENING = 0.8, 10.0
PIXEL_SCALE = 0.02


@dataclass
class Reference:
    mean: Floats
    """(F,)"""
    spread: Floats
    """(F,): scales the centred vector to a length of about 1, and each pixel statistic to a variance of 1."""
    axes: Floats
    """(D, R): the directions along which photos' vectors differ most."""
    variances: Floats
    """(R,): along those axes, after `standardise`."""
    text_mean: Floats
    """(D,): the mean prompt."""
    text_spread: Floats
    """(1,): how much a typical prompt's score varies among standardised photos."""
    metric: Floats
    """(F, F): the likeness of two standardised photos is `a @ metric @ b`. See `likeness_metric`."""
    is_everyday: Floats
    """(1,): 1 if it was measured on everyday photos, in pretraining, and 0 if it is estimated from one library."""

    @classmethod
    def of_everyday(cls, photos: Floats, texts: Floats) -> "Reference":
        """From the features (N, F) of many varied photos, and the vectors (T, D) of the built-in values."""
        return cls._around(photos.mean(0), photos, texts, is_everyday=True)

    @classmethod
    def of_library(cls, photos: Floats, texts: Floats) -> "Reference":
        """From photos that may be few, or all alike.

        The mean of a library of dogs is itself a dog, and would hide every one of them. So all that the built-in
        values can describe is taken out of the mean, which leaves what any photo shares with any other.
        """
        mean = photos.mean(0)
        content = np.linalg.svd(texts - texts.mean(0), full_matrices=False)[2][:CONTENT_AXES]
        mean[VECTOR] -= mean[VECTOR] @ content.T @ content
        return cls._around(mean, photos, texts, is_everyday=False)

    @classmethod
    def _around(cls, mean: Floats, photos: Floats, texts: Floats, *, is_everyday: bool) -> "Reference":
        centred = photos - mean
        spread = np.empty_like(mean)
        spread[VECTOR] = np.sqrt((centred[:, VECTOR] ** 2).sum(1).mean())
        spread[PIXELS] = np.sqrt((centred[:, PIXELS] ** 2).mean(0) + 0.1 / PIXEL_COLUMNS)
        vectors = (centred / spread)[:, VECTOR]
        variances, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
        text_spread = np.sqrt(np.mean((vectors @ (texts - texts.mean(0)).T) ** 2))
        metric = likeness_metric(centred / spread, np.pad(texts - texts.mean(0), [(0, 0), (0, PIXEL_COLUMNS)]))
        scalars = np.array([[text_spread], [is_everyday]], np.float32)
        return cls(
            mean, spread, axes[:, -AXES:], variances[-AXES:].clip(0), texts.mean(0), scalars[0], metric, scalars[1]
        )

    def standardise(self, photos: Floats) -> Floats:
        """(N, F + 1). The last column is 1, so that one product applies a row together with its bias."""
        return np.hstack([(photos - self.mean) / self.spread, np.ones((len(photos), 1), np.float32)])

    def imagine(self, count: int) -> Floats:
        """Made-up features (count, F) that vary as ordinary photos' vectors do. They are the same every time."""
        along_axes = np.random.default_rng(0).standard_normal((count, len(self.variances)), np.float32)
        photos = np.tile(self.mean, (count, 1))
        photos[:, VECTOR] += along_axes * np.sqrt(self.variances) @ self.axes.T * self.spread[VECTOR]
        return photos

    def for_raw_features(self, rows: Floats) -> Floats:
        """Rewrite rows (..., F + 1) for standardised features, so that they score raw features the same."""
        weights = rows[..., :-1] / self.spread
        return np.concatenate([weights, rows[..., -1:] - weights @ self.mean[:, None]], -1)


def likeness_metric(photos: Floats, concepts: Floats) -> Floats:
    """A likeness that suits learning an album from a few examples. A typical photo's likeness to itself is 1.

    It stresses the directions of `concepts` (T, F), since a new album probably resembles known ones, and plays down
    those in which the standardised `photos` (N, F) all differ. It is the posterior of linear discriminant analysis.
    """
    dimensions = photos.shape[1] - PIXEL_COLUMNS
    anything = np.diag(np.concatenate([np.ones(dimensions), np.full(PIXEL_COLUMNS, PIXEL_SCALE)]))
    known = dimensions * concepts.T @ concepts / (concepts[:, VECTOR] ** 2).sum()
    prior = CONCEPT_SHARE * known + (1 - CONCEPT_SHARE) * anything
    covariance = photos.T @ photos / len(photos)
    metric = np.linalg.solve(dimensions * prior @ covariance + WHITENING * np.eye(len(prior)), prior)
    scaled: Floats = (metric / (metric * covariance).sum()).astype(np.float32)
    return scaled
