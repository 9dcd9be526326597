"""What `organizer train` asks of the network, given a library and whatever labels there are.

A labelled photo's target is its label. Any other photo's is what the network already says of it, drawn towards what
it says of the photo's nearest neighbours: photos that look alike tend to belong together, and errors do not.
"""

from collections.abc import Sequence

import numpy as np

from organizer.attributes.classifier import NONE, Classifier
from organizer.attributes.conditioning import Conditioning
from organizer.attributes.reference import Reference
from organizer.attributes.targets import SECOND_CHOICE, Schedule, Targets
from organizer.library.features import VECTOR
from organizer.system.arrays import Floats, sigmoid, softmax, unit

SCHEDULE = Schedule(steps=150, learning_rate=1.5e-3)
NEIGHBOURS = 5
NEAR_ABOVE = 0.4
"""The cosine between centred vectors at which a neighbour begins to count."""
NEIGHBOUR_PULL = 0.12
"""A stronger pull gains nothing, and misfiles the first photos of values that the library lacks."""
UNLABELLED_WEIGHT, MAX_UNLABELLED = 0.5, 1000
IMPORTANCE = 0.25
BLOCK = 1024


def neighbours(photos: Floats, reference: Reference) -> tuple[np.ndarray, Floats]:
    """Each photo's nearest others (N, M), and how much each counts, from 0 to 1."""
    points = unit((photos - reference.mean)[:, VECTOR])
    count, rows, cosines = min(NEIGHBOURS, len(points) - 1), [], []
    for start in range(0, len(points), BLOCK):
        distances = -points[start : start + BLOCK] @ points.T
        np.fill_diagonal(distances[:, start:], np.inf)
        rows.append(np.argpartition(distances, count, axis=1)[:, :count].copy())
        cosines.append(-np.take_along_axis(distances, rows[-1], 1))
    return np.concatenate(rows), (4 * (np.concatenate(cosines) - NEAR_ABOVE)).clip(0, 1)


def targets(
    start: Classifier,
    conditioning: Conditioning,
    photos: Floats,
    nearest: tuple[np.ndarray, Floats],
    labels: Sequence[Sequence[str]],
) -> Targets:
    """`labels` has each photo's acceptable albums, best first, and is empty where none are known."""
    scores, (rows, nearness) = start.score(photos), nearest
    pull = NEIGHBOUR_PULL / NEIGHBOURS * nearness[..., None]
    wanted, own = sigmoid(scores.fit), softmax(scores.fit)
    # Neighbours sway only the choice between values. They would also talk every rare value out of existence.
    choice = (own + (pull * (own[rows] - own[:, None])).sum(1)) * wanted.max(1, keepdims=True)

    is_labelled = np.zeros(len(photos), bool)
    for row, albums in enumerate(labels):
        if indices := [index for index in map(start.index, albums) if index is not None]:
            is_labelled[row], wanted[row] = True, 0
            wanted[row, [index for index in indices if index != NONE]] = SECOND_CHOICE
            wanted[row, [index for index in indices[:1] if index != NONE]] = 1
    choice[is_labelled] = wanted[is_labelled] ** 2
    unlabelled_weight = UNLABELLED_WEIGHT * min(1, MAX_UNLABELLED / len(photos))
    weights = np.where(is_labelled[:, None], 1, np.full_like(wanted, unlabelled_weight))
    # The network knows nothing of a value that waits for examples, so only labels can speak for it.
    weights[np.ix_(~is_labelled, np.isin(start.values, start.waiting))] *= 0.05
    return Targets(conditioning, start.transform.signs, wanted, choice, weights, np.full(len(start.values), IMPORTANCE))
