"""How many of the photos that show something `query --text` finds, and how many of its results are right.

python -m benchmarks.search PHOTOS SCRATCH [--model fast]
"""

import argparse
import random
import shutil
import string
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.harness import Site, report
from benchmarks.measured import Lab
from organizer.attributes import weights
from organizer.attributes.measures import percent
from organizer.jobs import finding, pipeline
from organizer.jobs.pipeline import Stage
from organizer.settings.vocabulary import built_in
from pretraining.concepts import ABSENT, PRESENT

FEWEST_PHOTOS = 5
QUALITIES = (
    *("outdoors", "indoors", "candid", "posed", "standing", "sitting", "lying", "flying", "smiling", "serious", "wild"),
    *("urban", "rural", "modern", "historic", "dark", "colourful", "tidy", "messy", "wet", "crowded", "symmetrical"),
)
"""The tags that are not things."""


def nonsense():
    """Keys hit at random, and made-up words that can be pronounced."""
    chance = random.Random(6)
    typed = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 10))) for _ in range(30)]
    spoken = ["".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4)) for _ in range(20)]
    return {"random letters": typed[:20] + [f"{a} {b}" for a, b in zip(typed[20:25], typed[25:], strict=True)]} | {
        "made-up words": spoken
    }


def measure(lab, rows, groups):
    """`groups` has, for each word of each group, a level for each of the rows."""
    shutil.rmtree(home := lab.scratch / "search", ignore_errors=True)
    (home / "photos").mkdir(parents=True)
    site = Site(home, home / "photos", model=lab.model, albums={"path": "albums", "tags": "none"})
    for number, row in enumerate(rows):
        shutil.copy2(lab.photos[row].path, home / f"photos/{number}.jpg")
    # Starting from the catalog that pretraining filled, no photo is embedded again.
    shutil.copytree(lab.catalog, site.settings.data_dir)
    measured = weights.shipped(site.settings.model)._replace(network=lab.search_network)
    with site.catalog() as catalog, mock.patch.object(weights, "shipped", lambda _: measured):
        pipeline.run(catalog, site.settings, Stage.INDEX | Stage.ALBUMS)

        def found(words):
            results = finding.find(catalog, site.settings, finding.Request(text=words, top=len(rows)))
            return np.isin(range(len(rows)), [int(Path(result.path).stem) for result in results])

        for group, words in groups.items():
            levels = np.array([each for each in words.values() if (each == PRESENT).sum() >= FEWEST_PHOTOS])
            hits = np.array([found(word) for word, each in words.items() if (each == PRESENT).sum() >= FEWEST_PHOTOS])
            right, clear = hits & (levels != ABSENT), levels == PRESENT
            precisions, shares = (
                right.sum(1)[hits.any(1)] / hits.sum(1)[hits.any(1)],
                (hits & clear).sum(1) / clear.sum(1),
            )
            by_word = f"{percent(precisions)} / {percent(shares)}"
            report(group, f"{len(levels)} words", by_word, f"pooled {percent(right[hits])} / {percent(hits[clear])}")
        for group, words in nonsense().items():
            counts = [found(word).sum() for word in words]
            report(group, f"{np.count_nonzero(counts)} of {len(words)} find something", f"at most {max(counts)} photos")


def main(lab):
    def of_concepts(concepts):
        return {word: lab.concepts.levels(concept)[lab.test] for word, concept in concepts.items()}

    tags = {tag.rstrip("?") for row in lab.test for tag in lab.photos[row].labels("tags")} - set(QUALITIES)
    groups = {
        name: of_concepts({value: f"{name}/{value}" for value in built_in()[name].values})
        for name in ("subject", "location", "color")
    }
    measure(lab, lab.test, groups | {"things": of_concepts({tag: tag for tag in sorted(tags)})})
    rows, truth = lab.benchmark_set("action")
    measure(lab, rows, {"action": {action: np.where(truth == action, PRESENT, ABSENT) for action in set(truth)}})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="the labelled folders")
    parser.add_argument("scratch", type=Path, help="keeps the vectors and networks between runs")
    parser.add_argument("--model", default="balanced", choices=weights.PRETRAINED)
    given = parser.parse_args()
    main(Lab(given.photos.resolve(), given.scratch.resolve(), given.model))
