"""Faiss k-means in an attribute's transformed space."""

from collections import Counter

import numpy as np

from organizer.attributes import meanings
from organizer.attributes.judge import Judge
from organizer.catalog.index import use_gpu
from organizer.system.arrays import Floats, Ints, unit

SAMPLE = 50_000
ANCHOR_SHARE = 0.25


def kmeans(
    points: Floats, count: int, *, starts: Floats | None = None, weights: Floats | None = None, seed: int = 0
) -> Floats:
    """Unit centres (count, R)."""
    import faiss

    rounds = 25 if starts is None else 5
    gpu = use_gpu(len(points) * count * rounds)
    limits = {"min_points_per_centroid": 1, "max_points_per_centroid": len(points)}
    means = faiss.Kmeans(points.shape[1], count, niter=rounds, spherical=True, seed=seed, gpu=gpu, **limits)
    means.cp.init_method = faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS if starts is None else means.cp.init_method
    means.train(points.astype(np.float32), weights=weights, init_centroids=starts)
    return unit(means.centroids)


def around_values(points: Floats, starts: Floats) -> Floats:
    """One cluster for each value, started where training placed it.

    Each start also joins the data as a heavy point. Without that, k-means would hand the
    clusters of values that the library lacks a share of the values that it has.
    """
    sample = points[:: len(points) // SAMPLE + 1]
    weights = np.concatenate([np.full(len(starts), 10 + ANCHOR_SHARE * len(sample)), np.ones(len(sample))])
    return kmeans(np.vstack([starts, sample]), len(starts), starts=starts, weights=weights.astype(np.float32))


def free_groups(points: Floats, count: int, previous: list[str | None]) -> tuple[Ints, list[str | None]]:
    """Each point's group, and each group's name where it continues an earlier group."""
    count = min(count, len(points))
    earlier = np.array(previous, object)
    names: list[str | None] = [name for name, _ in Counter(previous).most_common() if name]
    if 0 < len(names) == count:
        starts = unit(np.stack([points[earlier == name].mean(0) for name in names]))
        centres = around_values(points, starts)
    else:
        sample = points[:: len(points) // SAMPLE + 1]
        tries = (kmeans(sample, count, seed=seed) for seed in range(8))
        centres, names = max(tries, key=lambda each: (sample @ each.T).max(1).sum()), [None] * count
    cosines = points @ centres.T
    for group, name in enumerate(names):
        if name:
            cosines[earlier == name, group] += 0.02  # A photo leaves its group only on a clear margin.
    return cosines.argmax(1), names


def name_groups(judge: Judge, beliefs: Floats, means: Floats) -> list[str]:
    """Name groups by their main values and, where those tie, by what else sets them apart.

    `beliefs` (G, K) and `means` (G, D) are each group's mean probabilities and mean vector.
    """
    bases = []
    for shares in beliefs:
        leading = np.argsort(-shares)[:3]
        bases.append(", ".join(judge.values[k] for k in leading if shares[k] >= 0.4 * shares.max()))
    words, names = meanings.everyday_words(), []
    for group, base in enumerate(bases):
        name = base
        if twins := [other for other, twin in enumerate(bases) if twin == base and other != group]:
            telling = np.argsort(judge.everyday @ (means[twins].mean(0) - 1.3 * means[group]))
            options = [f"{base} ({words[w]})" for w in telling if words[w] not in base]
            name = next((option for option in options if option not in names), f"{base} ({group})")
        names.append(name)
    return names
