"""Scores one attribute against labels, beside the baselines of the paper's section 4.2."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from organizer.attributes import clustering, measures
from organizer.attributes.likeness import Measure
from organizer.attributes.measures import Truth
from organizer.library.features import VECTOR
from organizer.settings.schema import UNSORTED
from organizer.system.arrays import Floats, Ints, softmax, unit

MAX_COMPARISONS = 10**7
SEEDS = 5
TEXT_SCALE = 100
"""Turns cosines into logits. CLIP and SigLIP models are trained to about this scale."""


def evaluate(
    measure: Measure, photos: Floats, texts: Floats, truth: Truth, best: Sequence[str], filed: Sequence[str]
) -> dict[str, Any]:
    """`texts` (K, D) are the values' prompts, `best` is each photo's likeliest value, and `filed` its album."""
    classifier, raw, queries = measure.classifier, photos[:, VECTOR], queries_among(len(photos))
    profiles = measure.profile(photos)
    as_queries = classifier.transform.as_query(profiles.shares[queries, :-1])
    paper = of_space(as_queries @ photos.T, np.sqrt(profiles.shares), truth)

    plain = softmax(TEXT_SCALE * raw @ texts.T)
    plain_best = np.array(classifier.values, object)[plain.argmax(1)]
    plain_filed = plain_best.copy()
    plain_filed[np.argsort(-plain.max(1))[sum(album != UNSORTED for album in filed) :]] = UNSORTED
    return {
        "photos": len(raw),
        **measures.albums(truth, best, filed, classifier.albums),
        **paper,
        "query_mode_map": paper["map"],
        **measures.retrieval(measure.compare(profiles.take(queries), profiles), truth, queries),
        "values": measures.by_value(truth, filed),
        "baselines": {
            **projections(raw, texts, truth),
            "zero_shot": {
                **measures.albums(truth, list(plain_best), list(plain_filed), classifier.albums),
                **measures.retrieval(plain[queries] @ plain.T, truth, queries),
            },
        },
    }


def projections(raw: Floats, texts: Floats, truth: Truth) -> dict[str, dict[str, float]]:
    """Raw features, and equations 6 (LCR) and 7 (CWP)."""
    spaces = {"raw": raw, "lcr": raw @ texts.T @ texts, "cwp": raw @ np.linalg.pinv(texts) @ texts}
    queries = queries_among(len(raw))
    return {name: of_space(space[queries] @ raw.T, unit(space), truth) for name, space in spaces.items()}


def of_space(query_scores: Floats, points: Floats, truth: Truth) -> dict[str, float]:
    """The paper's measures: query mode from its scores (Q, N), then global mode and k-means among `points`."""
    queries, labels = queries_among(len(points)), np.unique([each[0] for each in truth], return_inverse=True)[1]
    clusterings = (clustering.kmeans(points, int(labels.max()) + 1, seed=seed) for seed in range(SEEDS))
    accuracies = [measures.matched_accuracy((points @ centres.T).argmax(1), labels) for centres in clusterings]
    return {
        **measures.retrieval(query_scores, truth, queries),
        "global_map": measures.retrieval(points[queries] @ points.T, truth, queries)["map"],
        "kmeans_accuracy": round(float(np.mean(accuracies)), 1),
    }


def queries_among(count: int) -> Ints:
    """Every photo, or an even sample where that would take too long."""
    return np.arange(0, count, count**2 // MAX_COMPARISONS + 1)
