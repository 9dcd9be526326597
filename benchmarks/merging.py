"""What token merging and int8 cost the default model, in albums and in search.

python -m benchmarks.merging PHOTOS SCRATCH [--sources ...]
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.accuracy import EVERYDAY, FURTHER
from benchmarks.harness import report
from benchmarks.measured import Lab
from benchmarks.search import FEWEST_PHOTOS, QUALITIES
from organizer.search import words
from pretraining.concepts import ABSENT, PRESENT
from pretraining.corpus import TEST_SOURCES


def albums(lab, rows):
    scores = {
        name: lab.score(lab.classifier(lab.network, name), rows, lab.truth(name, rows))
        for name in (*EVERYDAY, *FURTHER)
    }
    figures = {name: np.array([each["precision"], each["found"]]) for name, each in scores.items()}
    return figures | {"mean of eight": np.mean([figures[name] for name in EVERYDAY], 0).round(2)}


def search(lab, rows):
    """The mean average precision of `query --text` over things. A photo that may or may not show one is left out."""
    tags = {tag.rstrip("?") for row in rows for tag in lab.photos[row].labels("tags")} - set(QUALITIES)
    precisions = []
    for tag in sorted(tags):
        if ((levels := lab.concepts.levels(tag)[rows]) == PRESENT).sum() >= FEWEST_PHOTOS:
            texts = lab.texts([*words.texts_for(tag), *words.background_texts()])
            ranked = levels[np.argsort(-words.Words.of(tag, lab.search_network, texts).fit(lab.features[rows]))]
            ranks = np.flatnonzero(ranked[np.isin(ranked, (PRESENT, ABSENT))] == PRESENT) + 1
            precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return f"{100 * np.mean(precisions):.1f} over {len(precisions)} words"


def main(lab, sources):
    rows = np.flatnonzero(np.isin(lab.sources, sources) & [not photo.alteration for photo in lab.photos])
    for title, features in (("whole, fp32", lab.whole_features), ("as shipped", lab.features)):
        lab.features = features
        for name, (precision, found) in albums(lab, rows).items():
            report(title, name, f"{precision} / {found}")
        report(title, "text search mAP", search(lab, rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="the labelled folders")
    parser.add_argument("scratch", type=Path, help="keeps the vectors and networks between runs")
    parser.add_argument("--sources", nargs="+", default=TEST_SOURCES, help="name others when choosing a recipe")
    given = parser.parse_args()
    main(Lab(given.photos.resolve(), given.scratch.resolve(), "balanced"), given.sources)
