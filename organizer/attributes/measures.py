"""The paper's measures and ours, all in percent."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from organizer.settings.schema import UNSORTED
from organizer.system.arrays import Floats, Ints, Mask

Truth = Sequence[Sequence[str]]
"""For each photo, its acceptable albums, best first. `UNSORTED` among them means that leaving it out is fair."""


def percent(hits: Mask | Sequence[bool]) -> float:
    return round(100 * float(np.mean(hits)), 1) if len(hits) else 0.0


def albums(truth: Truth, best: Sequence[str], filed: Sequence[str], values: Collection[str]) -> dict[str, float]:
    """`best` is each photo's likeliest value, sure or not, and `filed` its album.

    `mean_found` is the mean over the attribute's `values`, so that the rare ones count.
    """
    pairs = list(zip(truth, filed, strict=True))
    each_found = [each["found"] for value, each in by_value(truth, filed).items() if value in values]
    return {
        "accuracy": percent([b in ok or album == UNSORTED in ok for (ok, album), b in zip(pairs, best, strict=True)]),
        "precision": percent([album in ok for ok, album in pairs if album != UNSORTED]),
        "coverage": percent([album != UNSORTED for album in filed]),
        "found": percent([album in ok for ok, album in pairs if UNSORTED not in ok]),
        "mean_found": round(float(np.mean(each_found or 0)), 1),
    }


def by_value(truth: Truth, filed: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For each value, how many photos clearly have it as their best, and the share of those that were found."""
    hits = defaultdict(list)
    for acceptable, album in zip(truth, filed, strict=True):
        if UNSORTED not in acceptable:
            hits[acceptable[0]].append(album in acceptable)
    return {value: {"photos": len(each), "found": percent(each)} for value, each in sorted(hits.items())}


def retrieval(scores: Floats, truth: Truth, queries: Ints) -> dict[str, float]:
    """Mean average precision and recall, from each query's scores (Q, N) for all photos but itself.

    A result is right if the query's best value is acceptable for it.
    """
    accepts = {value: np.array([value in each for each in truth]) for value in {truth[query][0] for query in queries}}
    scores = scores.copy()
    scores[np.arange(len(queries)), queries] = -np.inf
    order = np.argsort(-scores, axis=1, kind="stable")[:, :-1]
    hits = np.take_along_axis(np.array([accepts[truth[query][0]] for query in queries]), order, 1)
    hits = hits[hits.any(1)]
    precisions = hits.cumsum(1) / np.arange(1, hits.shape[1] + 1)
    average = (precisions * hits).sum(1) / hits.sum(1)
    return {
        "map": round(100 * float(average.mean()), 1) if len(hits) else 0.0,
        "recall_at_1": percent(hits[:, :1].sum(1) > 0),
        "recall_at_5": percent(hits[:, :5].sum(1) > 0),
    }


def matched_accuracy(clusters: Ints, labels: Ints) -> float:
    """Accuracy under the best one-to-one (Hungarian) matching of clusters to labels."""
    from scipy.optimize import linear_sum_assignment

    table = np.zeros((clusters.max() + 1, labels.max() + 1))
    np.add.at(table, (clusters, labels), 1)
    return 100 * float(table[linear_sum_assignment(table, maximize=True)].sum()) / len(labels)
