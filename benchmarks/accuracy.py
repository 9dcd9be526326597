"""Makes the figures of docs/accuracy.md. Each section prints one line for each figure."""

import argparse
import copy
import csv
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image, ImageEnhance
from scipy.optimize import minimize

from benchmarks.harness import Site, report
from benchmarks.measured import LEFT_OUT_ATTRIBUTE, LEFT_OUT_VALUES, SETS, TYPED, Lab, vocabulary
from organizer.attributes import adaptation, conditioning, evaluation, likeness, measures, prompts, teaching, weights
from organizer.attributes.classifier import NONE, Classifier, condition
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.likeness import Measure
from organizer.attributes.measures import percent
from organizer.attributes.reference import Reference
from organizer.jobs import evaluating, indexing, regrouping, scanning, training
from organizer.jobs.reach import Reach
from organizer.library.features import PIXEL_COLUMNS, VECTOR
from organizer.settings.vocabulary import built_in
from organizer.system.arrays import softmax
from organizer.system.processes import call
from pretraining import corpus
from pretraining.concepts import ABSENT, PRESENT

EVERYDAY = ("location", "color", "shot size", "count", "lighting", "camera angle", "subject", "weather")
FURTHER = ("look", "season", "time of day", "sport", "action", "mood")
PILES = [
    *(("dog", "car"), ("food", "mountain"), ("cat", "boat"), ("baby", "building"), ("bird", "computer")),
    *(("location/kitchen", "ball game"), ("sunset", "location/bedroom"), ("horse", "phone"), ("flower", "snow")),
]
WRONG_ALBUMS = [("animal", "bird"), ("animal", "dog"), ("person", "child"), ("vehicle", "boat"), ("food", "fruit")]
"""A word whose album is broad, and the part of that album which the user is taken to have meant."""
SEPIA = (0.393, 0.769, 0.189, 0, 0.349, 0.686, 0.168, 0, 0.272, 0.534, 0.131, 0)
LOOKS = {
    "grey": lambda photo: photo.convert("L"),
    "sepia": lambda photo: photo.convert("RGB", SEPIA),
    "faded": lambda photo: enhance(photo, Color=0.6, Contrast=0.6, Brightness=1.15),
    "vivid": lambda photo: enhance(photo, Color=2, Contrast=1.2),
}


def enhance(photo, **factors):
    for name, factor in factors.items():
        photo = getattr(ImageEnhance, name)(photo).enhance(factor)
    return photo


def brief(scores, keys=("precision", "found", "mean_found")):
    return " / ".join(str(scores[key]) for key in keys)


def everyday(lab):
    """The product's own jobs, on a library of the test photos, with the measured network in place of the shipped."""
    shutil.rmtree(home := lab.scratch / "everyday", ignore_errors=True)
    site = Site(home, home / "photos", model=lab.model, attributes=[*EVERYDAY, *FURTHER], albums={"path": "albums"})
    (home / "photos").mkdir()
    with (home / "photos/labels.csv").open("w") as file:
        table = csv.writer(file)
        table.writerow(["path", *site.settings.attributes])
        for photo in (lab.photos[row] for row in lab.test):
            shutil.copy2(photo.path, home / "photos")
            table.writerow([photo.path.name, *(photo.cells[name] for name in site.settings.attributes)])
    # Starting from the catalog that pretraining filled, no photo is embedded again.
    shutil.copytree(lab.catalog, site.settings.data_dir)
    with site.catalog() as catalog:
        scanning.scan_library(catalog, site.settings)
        indexing.embed_waiting(catalog, site.settings)
        measured = weights.shipped(site.settings.model)._replace(network=lab.network)
        for title, saved in (("text scores", None), ("network", measured), ("after train", measured)):
            with mock.patch.object(weights, "shipped", lambda _, saved=saved: saved):
                if title == "after train":
                    training.train(catalog, site.settings)
                regrouping.regroup(catalog, site.settings, Reach.LIBRARY)
                results = evaluating.evaluate(catalog, site.settings, home / "photos/labels.csv")
            for name, scores in results.items():
                report(title, name, brief(scores), f"mAP {scores['map']}")
            report(
                title, "mean of eight", np.mean([[results[n][k] for k in ("precision", "found")] for n in EVERYDAY], 0)
            )


def ablation(lab):
    figures = []
    for name in EVERYDAY:
        asked = prompts.of(built_in()[name])
        texts = lab.texts(prompts.built_in_texts())
        shuffled = dict(zip(texts, np.random.default_rng(0).permutation(list(texts.values())), strict=True))
        scores = lab.score(Classifier.generate(lab.network, asked, shuffled), lab.test, lab.truth(name, lab.test))
        figures.append([scores["precision"], scores["found"]])
    report("shuffled texts", "mean of eight", np.mean(figures, 0))
    figures = [linear_map(lab, name) for name in EVERYDAY]
    report("linear map", "mean of eight", np.mean(figures, 0), dict(zip(EVERYDAY, figures, strict=True)))

    networks = {"text scores": lab.text_scores(lab.test), "left out": lab.sparse_network, "trained": lab.network}
    for title, network in networks.items():
        scores = lab.score(
            lab.classifier(network, LEFT_OUT_ATTRIBUTE), lab.test, lab.truth(LEFT_OUT_ATTRIBUTE, lab.test)
        )
        report(LEFT_OUT_ATTRIBUTE, title, brief(scores))
        report("values", title, "precision, found, mAP, raw mAP", left_out_values(lab, network, title == "left out"))


def linear_map(lab, name):
    """The simplest rival: a softmax over text scores plus a linear map, fitted to one attribute's everyday labels.

    It files as many photos as the network does.
    """
    classifier, reference = lab.classifier(lab.network, name), lab.network.reference
    rows = np.flatnonzero([p.is_everyday and not p.alteration for p in lab.photos] & ~lab.is_test)
    is_acceptable = np.array([[album in cell for album in classifier.albums] for cell in lab.truth(name, rows)])
    rows, is_acceptable = rows[is_acceptable.any(1)], is_acceptable[is_acceptable.any(1)]
    photos = reference.standardise(lab.features)
    photos[:, -PIXEL_COLUMNS - 1 :] *= [0.05] * PIXEL_COLUMNS + [3]
    asked = prompts.of(built_in()[name])
    texts = conditioning.own_vectors(asked, lab.texts(asked.texts())) - reference.text_mean
    start = np.pad(1.5 * texts / reference.text_spread, [(0, 1), (0, PIXEL_COLUMNS + 1)])

    def loss(flat):
        chances = softmax(photos[rows] @ (start + flat.reshape(start.shape)).T)
        right = (chances * is_acceptable).sum(1, keepdims=True)
        gradient = (chances - chances * is_acceptable / right).T @ photos[rows]
        return -np.log(right).sum() + 0.1 * flat @ flat, gradient.ravel() + 0.2 * flat

    fitted = start + minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B").x.reshape(start.shape)
    chances, albums = softmax(photos[lab.test] @ fitted.T)[:, :-1], np.array(classifier.albums, object)
    chosen = chances.argmax(1)
    chosen[np.argsort(-chances.max(1))[(lab.file(classifier, lab.test).chosen != NONE).sum() :]] = NONE
    scores = measures.albums(lab.truth(name, lab.test), albums[chosen], albums[chosen], classifier.albums)
    return scores["precision"], scores["found"], scores["mean_found"]


def left_out_values(lab, network, is_added):
    """The means over the values. One that is left out comes back as a bare word, as under `add`."""
    figures, photos = [], lab.features[lab.test]
    for name, value in LEFT_OUT_VALUES:
        attribute = vocabulary(name, list(built_in()[name].values))
        if is_added:
            attribute.values |= {each: [] for other, each in LEFT_OUT_VALUES if other == name}
        classifier, truth = lab.classifier(network, attribute), lab.truth(name, lab.test)
        is_filed = lab.file(classifier, lab.test).chosen == classifier.values.index(value)
        is_fair = np.array([value in each for each in truth])
        queries = np.flatnonzero([each[0] == value and "unsorted" not in each for each in truth])
        profiles = (measure := Measure(classifier)).profile(photos)
        rankings = measure.compare(profiles.take(queries), profiles), photos[queries, VECTOR] @ photos[:, VECTOR].T
        maps = [measures.retrieval(scores, truth, queries)["map"] for scores in rankings]
        figures.append([percent(is_fair[is_filed]), percent(is_filed[queries]), *maps])
    return np.mean(figures, 0).round(1)


def precision_and_found(chosen, levels):
    """`levels` (N, K) says how plainly each photo shows each value."""
    is_right = (chosen != NONE) & (levels[np.arange(len(chosen)), chosen] != ABSENT)
    return percent(is_right[chosen != NONE]), percent(is_right[(levels == PRESENT).any(1)])


def typed(lab):
    """Of a yes-or-no attribute only "yes" is scored, since "no" is nearly always right."""
    for section, network in zip(TYPED, (lab.sparse_network, lab.network, lab.network), strict=True):
        figures = []
        for attribute in TYPED[section]:
            levels = np.stack([lab.concepts.levels(each)[lab.test] for each in attribute.concepts.values()], 1)
            chosen = lab.file(lab.classifier(network, attribute.vocabulary), lab.test).chosen
            figures.append(precision_and_found(chosen, levels))
            report(section, attribute.name, f"{(levels == PRESENT).any(1).sum()} photos", *figures[-1])
        passed = sum(precision >= 80 and found >= 70 for precision, found in figures)
        report(section, "mean", np.mean(figures, 0).round(1), f"{passed} of {len(figures)} reach 80 / 70")


def taught(lab, classifier, rows, albums):
    """Each test photo's value after corrections to some of them, and which were not corrected."""
    classifier, photos, rest = copy.deepcopy(classifier), lab.features[lab.test], ~np.isin(range(len(lab.test)), rows)
    teaching.teach(classifier, photos[rows], np.array(albums), photos[rest])
    return lab.file(classifier, lab.test).chosen, rest


def corrections(lab):
    random, figures = np.random.default_rng(0), []
    piles = lab.classifier(lab.network, vocabulary("pile", ["alpha", "beta"]))
    for pair in PILES:
        levels = np.stack([lab.concepts.levels(concept)[lab.test] for concept in pair], 1)
        pools = [np.flatnonzero((levels[:, k] == PRESENT) & (levels[:, 1 - k] == ABSENT)) for k in (0, 1)]
        for _ in range(3 * (min(map(len, pools)) > 10)):
            rows = np.concatenate([random.choice(pool, 10, replace=False) for pool in pools])
            chosen, rest = taught(lab, piles, rows, [0] * 10 + [1] * 10)
            figures.append(precision_and_found(chosen[rest], levels[rest]))
    passed = sum(min(each) >= 75 for each in figures)
    report("ten examples each", np.mean(figures, 0).round(1), f"{passed} of {len(figures)} draws reach 75 / 75")

    figures = []
    for word, meant in WRONG_ALBUMS * 3:
        classifier, levels = (
            lab.classifier(lab.network, vocabulary(word, ["yes"])),
            lab.concepts.levels(meant)[lab.test],
        )
        was_in = lab.file(classifier, lab.test).chosen == 0
        rows = random.choice(np.flatnonzero(was_in & (levels == ABSENT)), 15, replace=False)
        chosen, rest = taught(lab, classifier, rows, [NONE] * 15)
        wrong, right = (chosen[rest & was_in & (levels == level)] for level in (ABSENT, PRESENT))
        figures.append((percent(wrong == NONE), percent(right == 0)))
    report("15 rejections: wrong cleared, right kept", np.mean(figures, 0).round(1), "least", np.min(figures, 0))


def looks(lab):
    """The alterations here are not those of pretraining. A real black and white photo counts as grey."""
    (folder := lab.scratch / "looks").mkdir(exist_ok=True)
    order = np.random.default_rng(0).permutation(lab.test)
    names, altered = np.repeat(list(LOOKS), 15), []
    for name, row in zip(names, order, strict=False):
        LOOKS[name](Image.open(lab.photos[row].path).convert("RGB")).save(
            path := folder / f"{name}{row}.jpg", quality=90
        )
        altered.append(corpus.Photo(path, name, {}))
    others = order[60:800]
    photos = np.vstack([lab.embed(altered), lab.features[others]])
    names = np.array([*names, *("grey" * ("black and white" in each) for each in lab.truth("look", others))])
    for attribute, share in likeness.NUANCE_SHARE_BY_LOOK.items():
        measure = Measure(lab.classifier(lab.network, attribute), lab.classifier(lab.network, "look"), share)
        profiles = measure.profile(photos)
        scores = measure.compare(profiles, profiles) - 9 * np.eye(len(photos))
        hits = names[np.argsort(-scores)[:60, :10]] == names[:60, None]
        report(f"--attr {attribute}", dict(zip(LOOKS, map(percent, hits.reshape(4, -1)), strict=True)))


def sets(lab):
    random = np.random.default_rng(0)
    for name in SETS:
        rows, truth = lab.benchmark_set(name)
        network = lab.sparse_network if name == "action" else lab.network
        attribute = vocabulary(name, sorted(set(truth))) if name == "action" else built_in()[name]
        classifier, is_unseen = lab.classifier(network, attribute), lab.is_even[rows]
        rows, truth, albums = rows[is_unseen], truth[is_unseen], np.array(classifier.albums, object)
        profiles, cells = (measure := Measure(classifier)).profile(lab.features[rows]), [[value] for value in truth]
        ranking = measures.retrieval(measure.compare(profiles, profiles), cells, np.arange(len(rows)))
        scores = lab.score(classifier, rows, cells) | ranking
        report(
            name,
            len(rows),
            "accuracy, precision, coverage, mAP",
            brief(scores, ("accuracy", "precision", "coverage", "map")),
        )

        values = random.permutation(np.unique(truth))
        for count in (1, 2):
            parts = [np.isin(truth, np.roll(values, -start)[:count]) for start in range(len(values))]
            filed = np.concatenate([albums[lab.file(classifier, rows[part]).chosen] for part in parts])
            wanted = np.concatenate([truth[part] for part in parts])
            report(
                name,
                f"{count} values present",
                percent((filed == wanted)[filed != "unsorted"]),
                percent(filed != "unsorted"),
            )

        report(name, "first photos, text scores", *first_photos(lab, network, attribute, rows, truth))


def first_photos(lab, network, attribute, rows, truth):
    """Accuracy on a value's first two photos, in a library that holds half of the values and was trained on those."""
    values, asked, right = np.unique(truth), prompts.of(attribute), []
    for present in (values[::2], values[1::2]):
        library = rows[np.isin(truth, present)]
        classifier = lab.classifier(adapt(lab, network, attribute, lab.features[library]), attribute)
        for value in np.setdiff1d(values, present):
            for arrivals in np.array_split(rows[truth == value], max((truth == value).sum() // 2, 1)):
                best = lab.file(classifier, np.concatenate([arrivals, library])).best[: len(arrivals)]
                right += list(best == classifier.values.index(value))
    plain = lab.features[rows][:, VECTOR] @ conditioning.own_vectors(asked, lab.texts(asked.texts())).T
    return percent(right), percent(np.array(classifier.values)[plain.argmax(1)] == truth)


def adapt(lab, network, attribute, photos, labels=None, texts=None):
    asked = prompts.of(attribute)
    texts = texts or lab.texts(asked.texts())
    nearest, start = adaptation.neighbours(photos, network.reference), Classifier.generate(network, asked, texts)
    targets = adaptation.targets(start, condition(network, asked, texts), photos, nearest, labels or [()] * len(photos))
    return call("organizer.attributes.training:train", network, photos, [targets], adaptation.SCHEDULE, "cpu")


def settling(lab):
    for name in ("location", "color", "shot size"):
        filed, moved = np.full(len(lab.test), NONE), np.zeros(len(lab.test), bool)
        for count in range(len(lab.test) - 80, len(lab.test) + 1, 8):
            network = adapt(lab, lab.network, built_in()[name], lab.features[lab.test[:count]])
            now = lab.file(lab.classifier(network, name), lab.test[:count], filed[:count]).chosen
            moved[:count] |= (filed[:count] != NONE) & (now != filed[:count])
            filed[:count] = now
        report(name, "moved in ten rounds of adding 1% and training", percent(moved[filed != NONE]))


def paper(lab):
    """`train --labels` on the paper's backbone, which has no shipped weights."""
    data = np.load(lab.source / "stanford40-clip-l14.npz")
    photos = np.pad(data["embedding"].astype(np.float32), [(0, 0), (0, PIXEL_COLUMNS)])
    classes, is_train = data["class_text"].astype(np.float32), data["split"] == "train"
    attribute, truth = vocabulary("deed", data["classes"].tolist()), [[action] for action in data["action"].tolist()]
    (group,) = (asked := prompts.of(attribute)).groups
    texts = {group.name: data["attribute_text"].astype(np.float32).ravel()}
    texts |= {
        t: vector
        for each, named, vector in zip(group.prompts, group.named, classes, strict=True)
        for t in (*each, named)
    }
    start = Hypernetwork.untrained(Reference.of_library(photos[is_train], classes))
    told, tested = (
        [each for each, flag in zip(truth, is_train, strict=True) if flag == wanted] for wanted in (True, False)
    )
    classifier = Classifier.generate(adapt(lab, start, attribute, photos[is_train], told, texts), asked, texts)
    shares = Measure(classifier).profile(test := photos[~is_train]).shares
    scores = classifier.transform.as_query(shares[:, :-1]) @ test.T
    report("paper", evaluation.of_space(scores, np.sqrt(shares), tested))
    report("paper's baselines", evaluation.projections(test[:, VECTOR], classes, tested))


if __name__ == "__main__":
    sections = {f.__name__: f for f in (everyday, ablation, typed, corrections, looks, sets, settling, paper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="the labelled folders")
    parser.add_argument("scratch", type=Path, help="keeps the vectors and networks between runs")
    parser.add_argument("--model", default="balanced", choices=weights.PRETRAINED)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    given = parser.parse_args()
    laboratory = Lab(given.photos.resolve(), given.scratch.resolve(), given.model)
    for section in given.only:
        sections[section](laboratory)
