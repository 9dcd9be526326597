"""Adapts the hypernetwork to the library, labels and corrections, and decides whether the result becomes current."""

import hashlib
import logging
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from organizer.attributes import adaptation, labels, prompts
from organizer.attributes.classifier import Classifier, condition
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.measures import percent
from organizer.catalog import Catalog
from organizer.catalog.checkpoints import Labelled
from organizer.encoder import devices
from organizer.jobs import checkpoints, embedding
from organizer.jobs.checkpoints import Adapted, Summary
from organizer.jobs.classifiers import Classifiers, digest, text_vectors
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.arrays import Floats
from organizer.system.errors import OrganizerError, UsageError
from organizer.system.locks import exclusive
from organizer.system.processes import call

log = logging.getLogger(__name__)

SAMPLE = 6000
"""The most photos that training draws from the library, and the most labelled ones that it adds."""
HELD_OUT_FROM = 20
TOLERATED_LOSS = 1.0
"""In points of accuracy on the held-out labels."""

Answers = dict[int, tuple[str, ...]]
"""Each photo's acceptable albums, best first."""


@dataclass
class Report:
    checkpoint: int | None
    """The number of the one that is now current."""
    accepted: bool = True
    photos: int = 0
    labels: int = 0
    corrections: int = 0
    held_out: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Accuracy before and after."""
    changed: dict[str, float] = field(default_factory=dict)
    """The share of photos whose likeliest album is another than before."""


def train(catalog: Catalog, settings: Settings, source: Path | None = None) -> Report:
    given = _read_labels(catalog, settings, source) if source else []
    with exclusive(catalog.folder, "training"):
        return _train(catalog, settings, given)


def renew(catalog: Catalog, settings: Settings) -> bool:
    """Replace a checkpoint that can no longer serve the labels that it was given. Returns whether it had to.

    That happens after damage, an upgrade, or a change of model or values. Without labels nothing needs training.
    """
    if not _needs_renewal(catalog, settings):
        return False
    with exclusive(catalog.folder, "training"):
        if not _needs_renewal(catalog, settings):  # Another process did it while we waited.
            return False
        if catalog.checkpoints.labels():
            _train(catalog, settings, [])
        else:
            catalog.checkpoints.keep_only([])
    return True


def has_new_inputs(catalog: Catalog, settings: Settings) -> bool:
    return catalog.photos.any_shown() and catalog.state.trained_on != _inputs_digest(catalog, settings)


def roll_back(catalog: Catalog) -> int | None:
    with exclusive(catalog.folder, "training"):
        return checkpoints.roll_back(catalog)


def _needs_renewal(catalog: Catalog, settings: Settings) -> bool:
    if not catalog.checkpoints.current():
        return False
    classifiers = Classifiers(catalog, settings)
    if not (current := classifiers.checkpoint):
        return True
    names = {label.attribute for label in catalog.checkpoints.labels()} & classifiers.vocabularies.keys()
    return not all(current.adapted(classifiers.vocabularies[name], classifiers.corrected(name)) for name in names)


def _train(catalog: Catalog, settings: Settings, given: list[Labelled]) -> Report:
    inputs, must_replace = _inputs_digest(catalog, settings), _needs_renewal(catalog, settings)
    before = Classifiers(catalog, settings)
    model, known = before.model, _with_earlier_labels(catalog, settings, given)
    library = catalog.vectors.sample(model, SAMPLE).ids
    if not len(library):
        raise OrganizerError("The library has no photos to learn from.")
    in_use = {*Attributes(settings).in_albums, *(label.attribute for label in known)}
    names = [name for name in before.vocabularies if name in in_use or before.corrected(name)] or ["style"]
    splits = {name: _split(before, name, known) for name in names}
    told = sorted({photo for taught, _ in splits.values() for photo in taught}, key=_shuffled)[:SAMPLE]
    ids, photos = catalog.vectors.fetch(model, {*library.tolist(), *told})

    log.info("Training on %d photos", len(ids))
    present = set(ids.tolist())
    answers = {name: {p: taught[p] for p in taught if p in present} for name, (taught, _) in splits.items()}
    network = _fit(before, ids.tolist(), photos, answers, settings.device)
    adapted = {name: _describe(before, name, known, answers[name]) for name in names}
    after = {name: before.build(name, network, adapted[name].values) for name in names}

    report = Report(catalog.checkpoints.current(), photos=len(ids), labels=len(known))
    report.corrections = sum(len(before.corrected(name)) for name in names)
    gains = []
    for name, (_, held_out) in splits.items():
        report.changed[name] = percent(np.array(_likeliest(before[name], photos)) != _likeliest(after[name], photos))
        held_ids, held_photos = catalog.vectors.fetch(model, held_out)
        if len(held_ids):
            truth = [held_out[photo] for photo in held_ids.tolist()]
            old, new = (_accuracy(each, held_photos, truth) for each in (before[name], after[name]))
            report.held_out[name] = old, new
            gains += [new - old] * len(truth)
    report.accepted = must_replace or float(np.mean(gains or 0)) >= -TOLERATED_LOSS
    if report.accepted:
        summary = Summary(model, checkpoints.shipped_checksum(model), adapted)
        # A renewal takes the old one's place. Otherwise a rollback would lead back to it, and to another renewal.
        report.checkpoint = checkpoints.publish(catalog, summary, network, known, replace=must_replace and not given)
    catalog.state.trained_on = inputs
    return report


def _fit(
    classifiers: Classifiers, ids: list[int], photos: Floats, answers: dict[str, Answers], device_setting: str
) -> Hypernetwork:
    """Every training starts from the shipped network, so errors cannot build up from one week to the next."""
    start, targets = classifiers.starting_network, []
    neighbours = adaptation.neighbours(photos, start.reference)
    for name, told in answers.items():
        asked = prompts.of(classifiers.vocabularies[name])
        given = condition(start, asked, text_vectors(classifiers.model, asked.texts()))
        # Labels seldom show what does not belong. Teaching them first gives the unlabelled photos sound targets.
        taught = classifiers.build(name, start, filed={photo: albums[0] for photo, albums in told.items()})
        targets.append(adaptation.targets(taught, given, photos, neighbours, [told.get(photo, ()) for photo in ids]))
    descend = partial(call, "organizer.attributes.training:train", start, photos, targets, adaptation.SCHEDULE)
    network: Hypernetwork | None = None
    gpus, problem = devices.find(device_setting)
    for gpu in gpus[:1]:
        try:
            network = descend(gpu)
        except OrganizerError as error:
            problem = str(error).rstrip(".")
    classifiers.catalog.state.gpu_problem = problem
    if problem and not network:
        log.warning("Training on the CPU. GPU not used: %s", problem)
    return network or descend("cpu")


def _read_labels(catalog: Catalog, settings: Settings, source: Path) -> list[Labelled]:
    attributes = Attributes(settings, catalog.corrections.own_albums())
    read = labels.read(source, attributes)
    usable = [label for label in read if any(attributes.find_value(label.attribute, v) for v in label.values)]
    strange = Counter(f"{label.attribute}={label.values[0]}" for label in set(read) - set(usable))
    names = ", ".join(sorted(strange)[:10])
    advice = f"{strange.total()} labels have values that their attribute lacks ({names}). List them under its `add`."
    if not usable:
        raise UsageError(advice)
    if strange:
        log.warning("Passed over: %s", advice)
    ids = embedding.embed_labelled(
        catalog, settings, embedding.serving_model(catalog), (label.path for label in usable)
    )
    if not ids:
        raise UsageError(f"None of the photos in {source} can be read.")
    return [Labelled(ids[label.path], *label) for label in usable if label.path in ids]


def _with_earlier_labels(catalog: Catalog, settings: Settings, given: list[Labelled]) -> list[Labelled]:
    """Labels stay in use from one training to the next, and through a change of model."""
    earlier, model = catalog.checkpoints.labels(), embedding.serving_model(catalog)
    embedded = catalog.vectors.embedded(model, (label.photo_id for label in earlier))
    embedding.embed_labelled(
        catalog, settings, model, (label.path for label in earlier if label.photo_id not in embedded)
    )
    return list({(label.photo_id, label.attribute): label for label in (*earlier, *given)}.values())


def _split(classifiers: Classifiers, name: str, known: list[Labelled]) -> tuple[Answers, Answers]:
    """What to learn from, and the fifth of the labels that no checkpoint ever sees. Corrections always teach."""
    answers = {label.photo_id: label.values for label in known if label.attribute == name}
    corrected = {photo: (album,) for photo, album in classifiers.corrected(name).items()}
    spare = answers.keys() - corrected.keys() if len(answers) >= HELD_OUT_FROM else ()
    held_out = {photo: answers[photo] for photo in spare if _shuffled(photo)[0] % 5 == 0}
    return {photo: values for photo, values in answers.items() if photo not in held_out} | corrected, held_out


def _shuffled(photo_id: int) -> bytes:
    return hashlib.sha256(str(photo_id).encode()).digest()


def _describe(classifiers: Classifiers, name: str, known: list[Labelled], told: Answers) -> Adapted:
    own = sorted(label for label in known if label.attribute == name)
    values = sorted({value for values in told.values() for value in values})
    vocabulary = classifiers.vocabularies[name].digest()
    return Adapted(vocabulary, dict(classifiers.corrected(name)), values, digest(own) if own else "")


def _likeliest(classifier: Classifier, photos: Floats) -> list[str]:
    albums = classifier.albums
    return [albums[index] for index in classifier.shares(classifier.score(photos)).argmax(1)]


def _accuracy(classifier: Classifier, photos: Floats, truth: list[tuple[str, ...]]) -> float:
    pairs = zip(_likeliest(classifier, photos), truth, strict=True)
    return percent([album in values or (album == classifier.rest and UNSORTED in values) for album, values in pairs])


def _inputs_digest(catalog: Catalog, settings: Settings) -> str:
    return digest(
        (
            catalog.photos.checksum(),
            catalog.corrections.checksum(),
            catalog.state.model,
            [vocabulary.digest() for vocabulary in Attributes(settings).vocabularies.values()],
        )
    )
