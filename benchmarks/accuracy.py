"""Makes the figures of docs/accuracy.md.

`main` runs the real commands with each labelled folder as its own library. The other sections
need hundreds of trainings, so they call the same code on one attribute at a time.
"""

import argparse
import csv
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Site, report
from organizer.attributes import evaluation, filing, likeness, meanings, measures
from organizer.attributes.judge import Judge
from organizer.attributes.lesson import Lesson, learn
from organizer.attributes.likeness import Photos
from organizer.attributes.meanings import Meaning
from organizer.attributes.measures import percent
from organizer.catalog import photos, vectors
from organizer.encoder import spec, text
from organizer.library.colors import COLORS, NEUTRALS
from organizer.settings.vocabulary import Attributes
from organizer.system.processes import Pool

FOLDERS = {"action": "action", "style": "style", "color": "color", "location": "location", "shot size": "shot-size"}


class Labelled(NamedTuple):
    ids: np.ndarray
    vectors: np.ndarray
    truth: np.ndarray

    def only(self, rows):
        return Labelled(*(part[rows] for part in self))


class Lab:
    def __init__(self, source, scratch, model):
        self.source, self.scratch, self.model = source, scratch, model
        self.attributes = {"action": self.classes("action", "action"), "object": self.classes("style", "object")}
        self.site = Site(
            scratch / "all", source, model=model, attributes=self.attributes | {"pet": ["cat", "dog", "rabbit"]}
        )
        self.site.time("index")
        self.catalog, self.trainer = self.site.catalog(), Pool(1)
        self.vocabularies = Attributes(self.site.settings).vocabularies
        self.texts = text.cached(spec.ensure(self.site.settings.model), meanings.texts(self.vocabularies.values()))

    def rows(self, folder):
        return list(csv.DictReader((self.source / folder / "labels.csv").read_text().splitlines()))

    def classes(self, folder, column):
        return sorted({row[column] for row in self.rows(folder)})

    def load(self, name, folder=None):
        folder = folder or FOLDERS[name]
        paths = {str(self.source / folder / row["path"]): row.get(name, "") for row in self.rows(folder)}
        truth = {photos.at_path(self.catalog, path): value for path, value in paths.items()}
        ids, found = vectors.fetch(self.catalog, self.site.settings.model, truth)
        return Labelled(ids, found, np.array([truth[i] for i in ids]))

    def train(self, name, data, told=()):
        vocabulary, everyday = self.vocabularies[name], meanings.everyday(self.texts)
        meaning, values = meanings.of(vocabulary, self.texts), list(vocabulary.values)
        labels = np.array([values.index(v) if i in told else -1 for i, v in zip(data.ids, data.truth, strict=True)])
        bar = meanings.bar_for(vocabulary, meaning, data.vectors, everyday)
        lesson = Lesson(meaning, meanings.applies(meaning, data.vectors, everyday, bar), labels)
        return Judge(
            vocabulary, meaning, self.trainer.submit(learn, data.vectors, [lesson], "cpu").result()[1][0], everyday, bar
        )

    def file(self, judge, data, previous=None):
        """Each photo's album, and its likeliest value."""
        space = filing.Space(data.ids, judge.learned.transform.globally(data.vectors), judge.applies(data.vectors))
        verdicts = filing.by_value(self.catalog, judge, space, previous or {})
        return np.array(verdicts.values), np.array(judge.values)[verdicts.best]

    def photos(self, data):
        return Photos(data.vectors, vectors.palettes(self.catalog, data.ids))


def plain(judge, data):
    return np.array(judge.values)[(data.vectors @ judge.meaning.values.T).argmax(1)]


def main(lab):
    for name, folder in FOLDERS.items():
        shutil.rmtree(home := lab.scratch / folder, ignore_errors=True)
        attributes = {"attributes": {name: lab.attributes[name]}} if name == "action" else {}
        site = Site(home, lab.source / folder, model=lab.model, **attributes)
        (home / "data").mkdir()
        with site.catalog() as catalog:  # The vectors carry over; nothing learnt does.
            lab.catalog.sqlite.backup(catalog.sqlite)
            for table in ("state", "filings", "entries", "settled", "albums"):
                catalog.sqlite.execute(f"DELETE FROM {table}" + " WHERE key != 'id'" * (table == "state"))
        site.time("index")
        report(name, "train", site.time("train"))
        result = site.json("eval", "--labels", lab.source / folder / "labels.csv")[name]
        for method, scores in ({"organizer": result} | result.pop("baselines")).items():
            report(name, method, scores)


def lopsided(lab):
    random = np.random.default_rng(0)
    for name in FOLDERS:
        data = lab.load(name)
        for count in (1, 2):
            order, outcomes = random.permutation(np.unique(data.truth)), []
            for start in range(min(5, len(order))):
                part = data.only(np.isin(data.truth, np.roll(order, -start * count)[:count]))
                judge = lab.train(name, part)
                outcomes.append((*lab.file(judge, part), plain(judge, part), part.truth))
            filed, best, zero_shot, truth = np.hstack(outcomes)
            scores = (filed == truth)[filed != "unsorted"], filed != "unsorted", best == truth, zero_shot == truth
            report(name, f"{count} values: precision, coverage, accuracy, zero-shot", *map(percent, scores))
    everyday = lab.load("action")
    report(
        "styles of everyday photos", *np.unique(lab.file(lab.train("style", everyday), everyday)[0], return_counts=True)
    )


def small(lab):
    random = np.random.default_rng(0)
    for name in FOLDERS:
        data, hits = lab.load(name), []
        for rows in random.permutation(len(data.ids))[:100].reshape(-1, 10):
            judge = lab.train(name, part := data.only(np.sort(rows)))
            hits.append((lab.file(judge, part)[1] == part.truth, plain(judge, part) == part.truth))
        report(name, "ten photos, zero-shot", *map(percent, np.hstack(hits)))
        halves = {"arrivals": np.arange(len(data.ids)) % 2 == 0}
        halves["arrivals of unseen values"] = np.isin(data.truth, np.unique(data.truth)[::2])
        for title, early in halves.items():
            judge = lab.train(name, data.only(early))
            hits = (lab.file(judge, data)[1] == data.truth, plain(judge, data) == data.truth)
            report(name, f"{title}, zero-shot", *(percent(each[~early]) for each in hits))


def settling(lab):
    data = lab.load("action")
    for name in ("location", "color", "shot size"):
        albums, moved = {}, set()
        for count in range(900, 1000, 9)[:11]:
            part = data.only(slice(count))
            now = dict(zip(part.ids.tolist(), lab.file(lab.train(name, part), part, albums)[0], strict=True))
            moved |= {i for i, value in albums.items() if value != "unsorted" and now[i] != value}
            albums = now
        report(name, "moved in ten rounds", f"{100 * len(moved) / sum(v != 'unsorted' for v in albums.values()):.1f}")


def colour(lab):
    data = lab.load("action")
    filed, shares = lab.file(lab.train("color", data), data)[0], lab.photos(data).palettes[:, 0]
    own = shares[np.arange(len(filed)), np.searchsorted(COLORS, filed).clip(max=10)]
    is_hue, is_neutral = ~np.isin(filed, [*NEUTRALS, "unsorted"]), np.isin(filed, NEUTRALS)
    report("everyday: filed, under a hue, visible", *map(percent, (filed != "unsorted", is_hue, own[is_hue] >= 0.05)))
    report("neutral albums: median share of pixels", np.median(own[is_neutral]))


def scope(lab):
    places, styles = lab.load("location"), lab.load("object", "style")
    report("pet on places: unsorted", percent(lab.file(lab.train("pet", places), places)[0] == "unsorted"))
    filed = lab.file(lab.train("pet", styles), styles)[0]
    report(
        "dogs found, others unsorted",
        *map(percent, ((filed == "dog")[styles.truth == "dog"], (filed == "unsorted")[styles.truth != "dog"])),
    )


def blend(lab):
    data, objects = lab.load("style"), lab.load("object", "style")
    both, queries = np.unique(data.truth + objects.truth, return_inverse=True)[1], np.arange(len(data.ids))
    profiles = {name: likeness.profile(lab.train(name, data), lab.photos(data), {}) for name in ("style", "object")}
    for names in ((), ("style",), ("object",), ("style", "object")):
        agreements = [(1, likeness.agreement(profiles[name], profiles[name])) for name in names]
        scores = likeness.blend(data.vectors @ data.vectors.T, agreements)
        report("mAP for both", names, measures.retrieval(scores, both, queries)["map"])


def corrections(lab):
    data, random, gains = lab.load("shot size"), np.random.default_rng(0), []
    before = lab.file(lab.train("shot size", data), data)[1] == data.truth
    for _ in range(5):
        told = random.choice(data.ids[~before], 25, replace=False)
        after, others = lab.file(lab.train("shot size", data, told), data)[1] == data.truth, ~np.isin(data.ids, told)
        gains.append(percent(after[others]) - percent(before[others]))
    report("gain from 25 corrections", np.round(gains, 1), f"mean {np.mean(gains):.1f}")


def paper(lab):
    data = np.load(lab.source / "stanford40-clip-l14.npz")
    stored, texts, name = (data[key].astype(np.float32) for key in ("embedding", "class_text", "attribute_text"))
    truth, train = np.array([list(data["classes"]).index(a) for a in data["action"]]), data["split"] == "train"
    lesson = Lesson(Meaning(name.reshape(1, -1), texts, texts[:0]), train[train], truth[train])
    transform, test = lab.trainer.submit(learn, stored[train], [lesson], "cpu").result()[1][0].transform, stored[~train]
    report("paper", evaluation.of_space(transform.as_query(test), test, truth[~train], transform.globally(test)))
    report("paper's baselines", evaluation.projections(test, texts, truth[~train]))

    colors, scores = lab.load("color"), []
    meaning, labels = meanings.of(lab.vocabularies["color"], lab.texts), np.searchsorted(COLORS, colors.truth)
    for withheld in range(len(COLORS)):
        seen, queries = labels != withheld, np.flatnonzero(labels == withheld)
        rest = Meaning(meaning.wordings, np.delete(meaning.values, withheld, 0), meaning.otherwise)
        lesson = Lesson(rest, seen[seen], (labels - (labels > withheld))[seen])
        transform = lab.trainer.submit(learn, colors.vectors[seen], [lesson], "cpu").result()[1][0].transform
        asked = (transform.as_query(colors.vectors[queries]), colors.vectors[queries])
        scores.append([measures.retrieval(each @ colors.vectors.T, labels, queries)["map"] for each in asked])
    report("withheld colour: ours, raw", *np.mean(scores, 0).round(1))


if __name__ == "__main__":
    sections = {f.__name__: f for f in (main, lopsided, small, settling, colour, scope, blend, corrections, paper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="the labelled folders")
    parser.add_argument("scratch", type=Path, help="keeps the vectors between runs")
    parser.add_argument("--model", default="balanced")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    given = parser.parse_args()
    laboratory = Lab(given.photos.resolve(), given.scratch.resolve(), given.model)
    for section in given.only:
        sections[section](laboratory)
