"""Provisional labels: text scores, refined by how the library's own photos group.

Text knows what a value means, and the library knows what it looks like here. Each round
re-estimates every value's mean photo and share, and adds that evidence to the text scores.
Three things keep a lopsided library from being split among values that it lacks: means are
anchored to their text, rare values are discounted, and no photo counts as evidence for itself.
"""

import numpy as np

from organizer.attributes.meanings import SHARPNESS
from organizer.system.arrays import Floats, Ints, Mask, softmax, unit

UNKNOWN = -1
ROUNDS, TEXT_ONLY_ROUNDS = 10, 2
TRUSTED_FROM = 15
"""A library of this many clear photos gets half of its say. A handful has almost none."""
LOOK_WEIGHT = 0.12
ANCHOR_PHOTOS = 10
"""A value's text counts as this many photos."""
TEXT_REACH = 0.5
"""How far photos of two values lie apart, as a share of the distance between their texts."""
RARE_SHARE = 0.03
RARITY_LIMIT = 3.0
NEIGHBOURS, NEIGHBOUR_WEIGHT = 5, 0.5
FIRMNESS = 2.0
LABEL_WEIGHT, LABEL_SLACK = 3.0, 1.0


class Library:
    """Photos (N, D), centred and partly whitened so that no one dominant subject decides distances."""

    def __init__(self, photos: Floats) -> None:
        self.photos = photos
        count, dimensions = photos.shape
        centred = photos - photos.mean(0)
        variances, axes = np.linalg.eigh(centred.T @ centred / count)
        floor = variances.mean() * (1 + dimensions / count) + 1e-7
        whiten = axes / np.sqrt(variances.clip(0) + floor)
        self.whiten = whiten / max(float(np.sqrt(np.mean((centred @ whiten) ** 2))), 1e-2)
        self.white = centred @ self.whiten
        self.neighbours = _nearest(unit(self.white))


def _nearest(points: Floats) -> Ints:
    count = min(NEIGHBOURS, len(points) - 1)
    nearest = []
    for start in range(0, len(points), 1024):
        distances = -points[start : start + 1024] @ points.T
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest.append(np.argpartition(distances, count, axis=1)[:, :count].copy())
    return np.concatenate(nearest)


def estimate(library: Library, texts: Floats, fits: Mask, labels: Ints) -> Floats:
    """Each photo's probabilities over the values (N, K). Labels, where known, override them."""
    scores = SHARPNESS * library.photos @ texts.T
    known = labels != UNKNOWN
    truth = np.eye(len(texts), dtype=np.float32)[labels[known]]
    logits = scores
    # Vague text scores take more photos to refine, or a chance majority would swallow the rest.
    evidence = len(scores) * float(softmax(scores).max(1).mean()) ** 2
    trust = evidence**4 / (evidence**4 + TRUSTED_FROM**4)
    for round_ in range(ROUNDS):
        members = softmax(FIRMNESS * logits) * fits[:, None]
        members[known] = truth
        logits = scores + _rarity(members) + NEIGHBOUR_WEIGHT / NEIGHBOURS * members[library.neighbours].sum(1)
        if round_ >= TEXT_ONLY_ROUNDS:
            logits += LOOK_WEIGHT * _likeness(library, texts, members)
        logits = scores + trust * (logits - scores)
    if known.any():
        logits += LABEL_WEIGHT * _amendment(library, logits, known, truth)
    targets = softmax(logits)
    targets[known] = truth
    return targets.astype(np.float32)


def _rarity(members: Floats) -> Floats:
    """A log prior that is near zero for any value with a fair share, so common values gain no edge."""
    counts = members.sum(0)
    others = counts - members
    prior: Floats = np.log((others + 0.2) / (others + 0.2 + RARE_SHARE * counts.max()))
    return prior.clip(-RARITY_LIMIT)


def _likeness(library: Library, texts: Floats, members: Floats) -> Floats:
    """Gaussian log-likelihood (N, K) of each photo around each value's mean, computed without that photo."""
    points, counts = library.white, members.sum(0)
    directions = texts @ library.whiten
    anchors = TEXT_REACH * (directions - counts / max(counts.sum(), 1e-6) @ directions)
    # The anchor grows with the library, or a large one would outvote it with mistakes alone.
    anchor = ANCHOR_PHOTOS * max(1, float(counts.max()) / 200)
    sums, sizes = members.T @ points + anchor * anchors, counts + anchor - members
    own, overlap = (points**2).sum(1, keepdims=True), points @ sums.T
    dot = (overlap - members * own) / sizes
    length = ((sums**2).sum(1) - 2 * members * overlap + members**2 * own) / sizes**2
    sampling_noise = (sizes - anchor) * points.shape[1] / sizes**2
    likeness: Floats = dot - (length - sampling_noise) / 2
    return likeness


def _amendment(library: Library, logits: Floats, known: Mask, truth: Floats) -> Floats:
    """Spread the errors on labelled photos to photos that both look alike and score alike (kernel ridge)."""
    beliefs = softmax(logits).astype(np.float32)
    looks, scores = unit(library.white).astype(np.float32), np.sqrt(beliefs)
    kernel = looks @ looks[known].T
    kernel *= scores @ scores[known].T
    ridge = kernel[known] + LABEL_SLACK * np.eye(len(truth), dtype=np.float32)
    amendment: Floats = kernel @ np.linalg.solve(ridge, truth - beliefs[known])
    return amendment


def imagine(photos: Floats, texts: Floats, targets: Floats, count: int) -> tuple[Floats, Floats]:
    """Stand-ins for the values that the library lacks, and their targets.

    Each is a real photo moved towards a rare value's text. They keep the transform ready for
    the first photo of that value to arrive.
    """
    random = np.random.default_rng(0)
    need = 1 / (targets.sum(0, dtype=np.float64) + 5) ** 2
    values = random.choice(len(texts), count, p=need / need.sum())
    sources = random.integers(len(photos), size=count)
    shift = random.uniform(0.5, 2, (count, 1)) * TEXT_REACH * (texts[values] - targets[sources] @ texts)
    imagined = unit(photos[sources] + shift).astype(np.float32)
    # A real newcomer differs in much else besides, so the benefit of the doubt goes to its value.
    return imagined, softmax(
        SHARPNESS * imagined @ texts.T + RARITY_LIMIT * np.eye(len(texts), dtype=np.float32)[values]
    )
