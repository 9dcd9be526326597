"""Gathers photos, labels and corrections, trains, and decides whether the result becomes current."""

import hashlib
import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from organizer.attributes import checkpoint, labels, likeness, meanings
from organizer.attributes.checkpoint import Checkpoint, Summary
from organizer.attributes.judge import Judge
from organizer.attributes.lesson import Lesson, learn
from organizer.attributes.likeness import Photos
from organizer.attributes.measures import percent
from organizer.attributes.targets import UNKNOWN
from organizer.catalog import corrections, files, vectors
from organizer.catalog.database import LISTED, Catalog, listed
from organizer.encoder import devices, spec, text
from organizer.jobs import examples
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes, Vocabulary
from organizer.system.arrays import Floats, Ints
from organizer.system.errors import OrganizerError, UsageError
from organizer.system.locks import exclusive
from organizer.system.processes import isolated

log = logging.getLogger(__name__)

SAMPLE = 6000
"""The most photos that training draws from the library, and the most labelled ones that it adds."""
GROWTH = 1.5
HELD_OUT_FROM = 20


class Known(NamedTuple):
    photo_id: int
    path: str
    attribute: str
    value: str


@dataclass
class Report:
    current: Checkpoint
    accepted: bool = True
    photos: int = 0
    labels: int = 0
    held_out: dict[str, tuple[float | None, float]] = field(default_factory=dict)
    """Accuracy before and after."""
    changed: dict[str, float] = field(default_factory=dict)
    """The share of photos whose likeliest value is another than before."""


def ready(catalog: Catalog, settings: Settings, needed: list[str] | None = None) -> Checkpoint:
    """The current checkpoint, trained first if it cannot judge the attributes that are needed."""
    vocabularies = Attributes(settings).vocabularies
    wanted = {name: each for name, each in vocabularies.items() if needed is None or name in needed}
    latest, current = catalog.get("last_checkpoint"), checkpoint.current(catalog)
    if current and current.serves(catalog.get("model"), wanted):
        return current
    with exclusive(catalog.folder, "training"):
        if catalog.get("last_checkpoint") != latest:  # Another process trained while we waited.
            current = checkpoint.current(catalog)
        if current and current.serves(catalog.get("model"), wanted):
            return current
        return _train(catalog, settings, current, []).current


def is_outgrown(catalog: Catalog) -> bool:
    """Whether the library has grown enough that training should not wait for its schedule."""
    count, was_provisional, changes = catalog.get("trained", [0, False, 0])[:3]
    if not count or changes == catalog.get("changes"):
        return False
    now = catalog.value("SELECT count(*) FROM photos WHERE path IS NOT NULL")
    return bool(now >= GROWTH * count or (was_provisional and now > count and not files.count_waiting(catalog)))


def is_unchanged(catalog: Catalog, settings: Settings) -> bool:
    return bool(catalog.get("trained", [None])[-1] == _inputs_digest(catalog, settings))


def train(catalog: Catalog, settings: Settings, source: Path | None = None) -> Report:
    given = _read_labels(catalog, settings, source) if source else []
    with exclusive(catalog.folder, "training"):
        return _train(catalog, settings, checkpoint.current(catalog), given)


def roll_back(catalog: Catalog) -> int:
    with exclusive(catalog.folder, "training"):
        return checkpoint.roll_back(catalog)


def _train(catalog: Catalog, settings: Settings, current: Checkpoint | None, given: list[Known]) -> Report:
    model, vocabularies = examples.serving_model(catalog), Attributes(settings).vocabularies
    inputs, changes = _inputs_digest(catalog, settings), catalog.get("changes")
    library = vectors.shown_ids(catalog, model)
    if not len(library):
        raise OrganizerError("The library has no photos to learn from.")
    is_provisional = files.count_waiting(catalog) > len(library) / 20
    known = _with_earlier_labels(catalog, settings, given)
    taught, held_out = _split(catalog, known, vocabularies)
    labelled = np.array(sorted({photo for values in taught.values() for photo in values}), np.int64)
    ids, sample = vectors.fetch(catalog, model, np.union1d(_draw(library), _draw(labelled)).tolist())

    log.info("Training on %d photos", len(ids))
    judges, network = _fit(model, settings, vocabularies, ids, sample, taught)
    before = current.judges if current and current.summary.model == model else {}
    comparable = {n: j for n, j in before.items() if n in judges and j.values == judges[n].values}
    scores = _score(catalog, model, held_out, comparable, judges)
    is_worse = sum(len(held_out[n]) * (new - old) for n, (old, new) in scores.items() if old is not None) < 0
    is_replaceable = current is not None and current.serves(model, vocabularies)
    catalog.set("trained", [len(library), is_provisional, changes, inputs])
    if current and is_replaceable and is_worse:
        return Report(current, False, len(ids), len(known), scores)

    labels_digest = hashlib.sha256(ascii(sorted(known)).encode()).hexdigest()[:16]
    summary = Summary(model, len(library), is_provisional, labels_digest, vocabularies)
    seen = Photos(sample, vectors.palettes(catalog, ids))
    changed = {n: percent(_best(old, seen) != _best(judges[n], seen)) for n, old in comparable.items()}
    published = checkpoint.publish(catalog, summary, judges, network, known)
    return Report(published, True, len(ids), len(known), scores, changed)


def _fit(
    model: str,
    settings: Settings,
    vocabularies: dict[str, Vocabulary],
    ids: Ints,
    sample: Floats,
    taught: dict[str, dict[int, str]],
) -> tuple[dict[str, Judge], dict[str, Floats]]:
    texts = isolated(text.cached, spec.ensure(model), meanings.texts(vocabularies.values()))
    everyday, lessons, bars = meanings.everyday(texts), [], {}
    for name, vocabulary in vocabularies.items():
        # A wording that the user has taken for an attribute of their own no longer means this one.
        own = [wording for wording in vocabulary.wordings if wording == name or wording not in vocabularies]
        meaning = meanings.of(msgspec.structs.replace(vocabulary, wordings=own), texts)
        numbers: dict[str | None, int] = {value: number for number, value in enumerate(vocabulary.values)}
        told = [taught[name].get(photo) for photo in ids.tolist()]
        bars[name] = meanings.bar_for(vocabulary, meaning, sample, everyday)
        fits = meanings.applies(meaning, sample, everyday, bars[name])
        fits &= np.array([value != UNSORTED for value in told])
        lessons.append(Lesson(meaning, fits, np.array([numbers.get(value, UNKNOWN) for value in told])))
    network, learned = isolated(learn, sample, lessons, devices.choose(settings.device)[0])
    parts = zip(vocabularies.items(), lessons, learned, strict=True)
    return {name: Judge(v, lesson.meaning, each, everyday, bars[name]) for (name, v), lesson, each in parts}, network


def _draw(ids: Ints) -> Ints:
    """A sample that hardly changes as the library grows."""
    return ids[np.argsort(ids * 2654435761 % 2**32)[:SAMPLE]]


def _read_labels(catalog: Catalog, settings: Settings, source: Path) -> list[Known]:
    attributes = Attributes(settings)
    read = labels.read(source, attributes)
    strange = Counter((a, value) for _, a, value in read if not attributes.find_value(a, value))
    names = ", ".join(f"{attribute}={value}" for attribute, value in list(strange)[:10])
    advice = f"{strange.total()} labels have values that their attribute lacks ({names}). List them under its `values`."
    if strange.total() == len(read):
        raise UsageError(advice)
    if strange:
        log.warning("Passed over: %s", advice)
    usable = [label for label in read if (label.attribute, label.value) not in strange]
    ids = examples.catalogue(catalog, settings, (label.path for label in usable))
    if not ids:
        raise UsageError(f"None of the photos in {source} can be read.")
    return [Known(ids[label.path], *label) for label in usable if label.path in ids]


def _with_earlier_labels(catalog: Catalog, settings: Settings, given: list[Known]) -> list[Known]:
    """Labels stay in use from one training to the next, and through a change of model."""
    earlier = [Known(*row) for row in catalog.get(f"labels/{catalog.get('checkpoints', [0])[-1]}", [])]
    query = f"SELECT photo_id FROM vectors WHERE photo_id IN {LISTED} AND model = ?"
    embedded = set(catalog.column(query, listed(k.photo_id for k in earlier), catalog.get("model")))
    examples.catalogue(catalog, settings, (k.path for k in earlier if k.photo_id not in embedded))
    return list({(k.photo_id, k.attribute): k for k in (*earlier, *given)}.values())


def _split(
    catalog: Catalog, known: list[Known], vocabularies: dict[str, Vocabulary]
) -> tuple[dict[str, dict[int, str]], dict[str, dict[int, str]]]:
    """What to learn from, and the fifth of the labels that no checkpoint ever sees. Corrections always teach."""
    taught, held_out = {}, {}
    for name in vocabularies:
        values = {k.photo_id: k.value for k in known if k.attribute == name}
        corrected = corrections.in_force(catalog, name)
        spare = values.keys() - corrected.keys() if len(values) >= HELD_OUT_FROM else ()
        held = {p: values[p] for p in spare if hashlib.sha256(str(p).encode()).digest()[0] % 5 == 0}
        taught[name] = {photo: value for photo, value in values.items() if photo not in held} | corrected
        if held:
            held_out[name] = held
    return taught, held_out


def _score(
    catalog: Catalog,
    model: str,
    held_out: dict[str, dict[int, str]],
    old: dict[str, Judge],
    new: dict[str, Judge],
) -> dict[str, tuple[float | None, float]]:
    scores = {}
    for name, truth in held_out.items():
        ids, found = vectors.fetch(catalog, model, truth)
        if len(ids):
            photos = Photos(found, vectors.palettes(catalog, ids))
            wanted, values = np.array([truth[i] for i in ids.tolist()]), np.array(new[name].values)
            before = percent(values[_best(old[name], photos)] == wanted) if name in old else None
            scores[name] = before, percent(values[_best(new[name], photos)] == wanted)
    return scores


def _best(judge: Judge, photos: Photos) -> Ints:
    best: Ints = likeness.profile(judge, photos, {})[:, :-1].argmax(1)
    return best


def _inputs_digest(catalog: Catalog, settings: Settings) -> str:
    inputs = (
        catalog.rows("SELECT count(*), total(id * id % 1000003) FROM photos WHERE path IS NOT NULL"),
        catalog.rows("SELECT count(*), max(id) FROM corrections"),
        catalog.get("model"),
        [vocabulary.digest() for vocabulary in Attributes(settings).vocabularies.values()],
    )
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]
