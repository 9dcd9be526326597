"""Global mode: Faiss k-means on the transformed library decides each photo's album."""

from typing import NamedTuple

import numpy as np

from organizer.attributes.classifier import NONE, Classifier, confidence
from organizer.attributes.transform import Scores
from organizer.system.arrays import Floats, Ints, softmax, unit

SAMPLE = 50_000
BLOCK = 65_536
ANCHOR_PHOTOS, ANCHOR_SHARE = 5, 0.1
LEAN_GAIN, LEAN_FROM, LEAN_ON_FIT, LEAN_SMOOTHING = 3.5, 0.42, 0.75, 0.25
"""Set so that only a value with a fifth of the library or more leans. More would misfile a new value's first photos."""
IMAGINED_PHOTOS = 500
STAY_SHARE = 0.6
"""A filed photo stays while its confidence keeps this share of both the threshold and its best rival's."""


class Assignment(NamedTuple):
    """Each is (N,)."""

    chosen: Ints
    """The index of each photo's value, or `NONE`."""
    confidence: Floats
    best: Ints
    """The index of its likeliest value, sure or not."""


def kmeans(
    points: Floats, count: int, *, starts: Floats | None = None, weights: Floats | None = None, seed: int = 0
) -> Floats:
    """Unit centres (count, R). The points are too few and too short to repay a GPU."""
    import faiss

    rounds = 25 if starts is None else 5
    limits = {"min_points_per_centroid": 1, "max_points_per_centroid": len(points)}
    means = faiss.Kmeans(points.shape[1], count, niter=rounds, spherical=True, seed=seed, **limits)
    means.cp.init_method = faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS if starts is None else means.cp.init_method
    means.train(points.astype(np.float32), weights=weights, init_centroids=starts)
    return unit(means.centroids)


def anchored(points: Floats, starts: Floats) -> Floats:
    """k-means from given centres, each of which also joins the data as a heavy point.

    Without that, k-means would hand the clusters of values that the library lacks a share of those that it has.
    """
    weights = np.concatenate([np.full(len(starts), ANCHOR_PHOTOS + ANCHOR_SHARE * len(points)), np.ones(len(points))])
    starts = starts.astype(np.float32)
    return kmeans(np.vstack([starts, points]), len(starts), starts=starts, weights=weights.astype(np.float32))


def on_sphere(scores: Scores) -> Floats:
    """Unit points (N, K). A photo that has one value beyond doubt lies on that value's axis."""
    return np.sqrt(softmax(scores.preference))


def leaning(classifier: Classifier, sample: Scores) -> Scores:
    """What to add to the scores (1, K) of values that are far commoner in this library than in everyday photos.

    In a library of beaches, a doubtful photo is probably one more. Rare values get nothing, and lose nothing.
    """
    usual = classifier.shares(classifier.score(classifier.reference.imagine(IMAGINED_PHOTOS)))[:, :-1].mean(0)
    # A library of a few photos says little, so it is counted together with ten usual ones.
    here = (classifier.shares(sample)[:, :-1].sum(0) + 10 * usual) / (len(sample.fit) + 10)
    excess = LEAN_GAIN * (np.log((here + LEAN_SMOOTHING) / (usual + LEAN_SMOOTHING)) - LEAN_FROM).clip(0)[None]
    excess[:, np.isin(classifier.values, classifier.by_example)] = 0  # Those are measured against this library already.
    return Scores(LEAN_ON_FIT * excess, excess)


def by_value(
    classifier: Classifier, scores: Scores, previous: Ints | None = None, library: Scores | None = None
) -> Assignment:
    """One cluster for each value. A photo joins the nearest if that value fits it well enough.

    `previous` is where each photo is filed now, for photos that should move only on a clear margin.
    `library` is a sample of the library, where the photos are not all of it.
    """
    count, thresholds = len(scores.fit), classifier.thresholds
    sample = library or scores.take(slice(None, None, count // SAMPLE + 1))
    lean = leaning(classifier, sample)
    sample = sample.plus(lean)
    centres = anchored(on_sphere(sample)[(confidence(sample) >= thresholds).any(1)], np.eye(len(thresholds)))
    before = np.full(count, NONE) if previous is None else previous
    result = Assignment(np.empty(count, int), np.empty(count, np.float32), np.empty(count, int))
    for start in range(0, count, BLOCK):
        part = slice(start, start + BLOCK)
        block = scores.take(part).plus(lean)
        sure, best = confidence(block), (on_sphere(block) @ centres.T).argmax(1)
        in_best, in_previous = (sure[np.arange(len(sure)), value] for value in (best, before[part]))
        stays = (before[part] != NONE) & (in_previous >= STAY_SHARE * np.maximum(thresholds[before[part]], in_best))
        result.chosen[part] = np.where(stays, before[part], np.where(in_best >= thresholds[best], best, NONE))
        result.confidence[part] = np.where(
            stays, in_previous, np.where(result.chosen[part] == NONE, 1 - in_best, in_best)
        )
        result.best[part] = best
    return result
