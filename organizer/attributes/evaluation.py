"""Scores one attribute against labels, beside the baselines of the paper's section 4.2."""

from typing import Any

import numpy as np

from organizer.attributes import clustering, likeness, measures
from organizer.attributes.judge import Judge
from organizer.attributes.likeness import Photos
from organizer.attributes.meanings import SHARPNESS
from organizer.settings.schema import UNSORTED
from organizer.system.arrays import Floats, Ints, softmax, unit

MAX_COMPARISONS = 10**7
SEEDS = 5


def evaluate(judge: Judge, photos: Photos, truth: list[str], best: list[str], filed: list[str]) -> dict[str, Any]:
    """`best` is each photo's likeliest value, and `filed` its album."""
    wanted, albums = np.array(truth), np.array(filed)
    labels = np.unique(wanted, return_inverse=True)[1]
    is_filed = albums != UNSORTED
    raw, texts, transform = photos.vectors, judge.meaning.values, judge.learned.transform
    queries = queries_among(len(raw))

    profiles = likeness.profile(judge, photos, {})
    ranking = likeness.blend(raw[queries] @ raw.T, [(1, likeness.agreement(profiles[queries], profiles))])
    paper = of_space(transform.as_query(raw), raw, labels, transform.globally(raw))
    plain = softmax(SHARPNESS * raw @ texts.T)
    plain_hits = np.array(judge.values)[plain.argmax(1)] == wanted
    surest = np.argsort(-plain.max(1))[: is_filed.sum()]
    return {
        "photos": len(raw),
        "accuracy": measures.percent(np.where((wanted == UNSORTED) & ~is_filed, UNSORTED, best) == wanted),
        "precision": measures.percent((albums == wanted)[is_filed]),
        "coverage": measures.percent(is_filed),
        **paper,
        "query_mode_map": paper["map"],
        **measures.retrieval(ranking, labels, queries),
        "baselines": {
            **projections(raw, texts, labels),
            "zero_shot": {
                "accuracy": measures.percent(plain_hits),
                "precision": measures.percent(plain_hits[surest]),
                "coverage": measures.percent(is_filed),
                **measures.retrieval(plain[queries] @ plain.T, labels, queries),
            },
        },
    }


def projections(raw: Floats, texts: Floats, labels: Ints) -> dict[str, dict[str, float]]:
    """Raw features, and equations 6 (LCR) and 7 (CWP)."""
    spaces = {"raw": raw, "lcr": raw @ texts.T @ texts, "cwp": raw @ np.linalg.pinv(texts) @ texts}
    return {name: of_space(unit(space), raw, labels, unit(space)) for name, space in spaces.items()}


def of_space(as_queries: Floats, raw: Floats, labels: Ints, points: Floats) -> dict[str, float]:
    """The paper's measures: query mode against `raw`, then global mode and k-means among `points`."""
    queries = queries_among(len(raw))
    clusterings = (clustering.kmeans(points, int(labels.max()) + 1, seed=seed) for seed in range(SEEDS))
    accuracies = [measures.matched_accuracy((points @ centres.T).argmax(1), labels) for centres in clusterings]
    return {
        **measures.retrieval(as_queries[queries] @ raw.T, labels, queries),
        "global_map": measures.retrieval(points[queries] @ points.T, labels, queries)["map"],
        "kmeans_accuracy": round(float(np.mean(accuracies)), 1),
    }


def queries_among(count: int) -> Ints:
    """Every photo, or an even sample where that would take too long."""
    return np.arange(0, count, count**2 // MAX_COMPARISONS + 1)
