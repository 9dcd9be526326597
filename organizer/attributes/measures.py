"""The paper's measures and ours, all in percent."""

import numpy as np

from organizer.system.arrays import Floats, Ints, Mask


def percent(hits: Mask) -> float:
    return round(100 * float(hits.mean()), 1) if len(hits) else 0.0


def retrieval(scores: Floats, labels: Ints, queries: Ints) -> dict[str, float]:
    """Mean average precision and recall, from each query's scores (Q, N) for all photos but itself."""
    scores = scores.copy()
    scores[np.arange(len(queries)), queries] = -np.inf
    hits = labels[np.argsort(-scores, axis=1, kind="stable")[:, :-1]] == labels[queries, None]
    hits = hits[hits.any(1)]
    precisions = hits.cumsum(1) / np.arange(1, hits.shape[1] + 1)
    average = (precisions * hits).sum(1) / hits.sum(1)
    return {
        "map": round(100 * float(average.mean()), 1) if len(hits) else 0.0,
        "recall_at_1": percent(hits[:, :1].any(1)),
        "recall_at_5": percent(hits[:, :5].any(1)),
    }


def matched_accuracy(clusters: Ints, labels: Ints) -> float:
    """Accuracy under the best one-to-one (Hungarian) matching of clusters to labels."""
    from scipy.optimize import linear_sum_assignment

    table = np.zeros((clusters.max() + 1, labels.max() + 1))
    np.add.at(table, (clusters, labels), 1)
    return 100 * float(table[linear_sum_assignment(table, maximize=True)].sum()) / len(labels)
