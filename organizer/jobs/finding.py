"""Searches, as the command line, the gallery and saved searches ask for them."""

import itertools
import logging
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from organizer.attributes import clustering, wordings
from organizer.catalog import Catalog
from organizer.encoder import spec, text
from organizer.jobs import classifying, embedding, recorded
from organizer.jobs.classifiers import Classifiers, text_vectors
from organizer.search import terms, words
from organizer.search.filters import Albums, select
from organizer.search.query import Query, QueryPhoto, Result, search
from organizer.search.text import Matches, match
from organizer.search.words import Words
from organizer.settings import filters
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError

log = logging.getLogger(__name__)

MAX_WORDS_LENGTH = 2000


@dataclass
class Request:
    like: list[QueryPhoto] = field(default_factory=list)
    attr: list[str] = field(default_factory=list)
    text: str | None = None
    where: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    since: str | None = None
    until: str | None = None
    top: int | None = 10
    """None for all that match. A search by example needs a number."""
    weaker: int = 0
    """How many photos that fall short of the cut-off for words may follow."""


def find(catalog: Catalog, settings: Settings, request: Request, floor: float = float("-inf")) -> list[Result]:
    """Best first, or by date where there is nothing to be better at. `floor` is the least likeness to an example."""
    attributes, typed = Attributes(settings), (request.text or "").strip()
    weights = attributes.weights(request.attr)
    if not (request.like or typed or request.where or request.folders or request.since or request.until):
        raise UsageError("Name a photo, give words with --text, or give filters such as --where year=2024.")
    if weights and not request.like:
        raise UsageError("--attr needs a photo to compare with. To narrow a search, use --where.")
    classifiers, (among, matches) = Classifiers(catalog, settings), narrow(catalog, settings, request)
    if request.like:
        query = Query(request.like, weights, matches.vector if matches else None, floor=floor, top=request.top or 10)
        query.among = None if among is None else np.array(sorted(among), np.int64)
        return _by_example(classifiers, settings, query)
    assert among is not None
    if not matches:
        return [Result(photo_id, path, 1.0) for photo_id, path in catalog.photos.by_date(among, request.top).items()]
    ids, scores = (each[: request.top].tolist() for each in (matches.ids, matches.scores))
    paths = catalog.photos.paths(ids)
    return [Result(i, paths[i], round(score, 5)) for i, score in zip(ids, scores, strict=True) if i in paths]


def narrow(catalog: Catalog, settings: Settings, request: Request) -> tuple[set[int] | None, Matches | None]:
    """The photos that pass the filters and match the words, or None for all, and any ranking by the model."""
    if len(typed := (request.text or "").strip()) > MAX_WORDS_LENGTH:
        raise UsageError(f"The text is longer than the limit of {MAX_WORDS_LENGTH} characters.")
    narrowing = filters.read(Attributes(settings), request.where, request.folders, request.since, request.until)
    among = select(catalog, narrowing, partial(albums, catalog, settings))
    if not typed:
        return among, None
    if not (reading := terms.read(catalog, typed)).phrase():
        return (reading.required or set()).intersection(catalog.photos.shown_ids() if among is None else among), None
    classifiers = Classifiers(catalog, settings)
    matches = match(catalog, classifiers.model, reading, partial(_words, classifiers)).within(among, request.weaker)
    return set(matches.ids.tolist()), matches


def albums(catalog: Catalog, settings: Settings, name: str, wanted: set[int]) -> Albums:
    """Where the wanted photos are filed, or would be if the attribute had albums."""
    filed: dict[str, set[int]] = defaultdict(set)
    if name in (attributes := Attributes(settings)).recorded:
        for photo, value in recorded.values(catalog, settings, name).items():
            filed[value].add(photo)
        return Albums(_among(filed, wanted), [], name in attributes.several)
    classifiers = Classifiers(catalog, settings)
    filed |= catalog.assignments.by_value(name)
    if wanted.difference(*filed.values()):
        unfiled = catalog.vectors.shown_ids(classifiers.model)
        unfiled = unfiled[~np.isin(unfiled, list(itertools.chain(*filed.values())))]
        if len(unfiled):
            chosen = clustering.by_value(
                classifiers[name], classifying.transform(classifiers, [name], unfiled)[name]
            ).chosen
            for index in np.unique(chosen).tolist():
                filed[classifiers[name].albums[index]].update(unfiled[chosen == index].tolist())
    corrected = classifiers.corrected(name)
    for photos in filed.values():
        photos.difference_update(corrected)
    for photo, value in corrected.items():
        filed[value].add(photo)
    return Albums(_among(filed, wanted), [*classifiers.vocabularies[name].values, UNSORTED])


def _among(filed: dict[str, set[int]], wanted: set[int]) -> dict[str, set[int]]:
    """A photo that has no value is unsorted."""
    own = {value: photos & wanted for value, photos in filed.items() if photos and value != UNSORTED}
    return own | {UNSORTED: wanted.difference(*own.values())}


def reword(catalog: Catalog, settings: Settings, terms: list[str]) -> list[str]:
    """Replace descriptions of attributes, such as "where it was taken:0.5", by their names, and say so."""
    attributes, reworded = Attributes(settings), []
    for term in terms:
        wording, weight = attributes.split_weight(term)
        if not (name := attributes.find(wording)):
            model = embedding.serving_model(catalog)
            name = wordings.interpret(
                wording,
                attributes,
                lambda words: text.encode(spec.ensure(model), [words])[0],  # noqa: B023 (called at once)
                lambda texts: text_vectors(model, texts),  # noqa: B023
            )
            log.info("Taking '%s' to mean %s.", wording, name)
        reworded.append(f"{name}:{weight}")
    return reworded


def _words(classifiers: Classifiers, phrases: list[str]) -> list[Words]:
    """What a user searches for is encoded afresh, and kept nowhere."""
    own = list(dict.fromkeys(each for phrase in phrases for each in words.texts_for(phrase)))
    vectors = text_vectors(classifiers.model, words.background_texts())
    vectors |= zip(own, text.encode(spec.ensure(classifiers.model), own), strict=True)
    return [Words.of(phrase, classifiers.starting_network, vectors) for phrase in phrases]


def _by_example(classifiers: Classifiers, settings: Settings, query: Query) -> list[Result]:
    catalog = classifiers.catalog
    query.excluded = [i for e in query.examples if e.photo_id for i in catalog.photos.companions(e.photo_id)]
    measures = {name: classifiers.measure(name) for name in query.weights if name in classifiers.vocabularies}
    for name, measure in measures.items():
        if measure.classifier.waiting == measure.classifier.values:
            raise UsageError(f"The values of {name} mean nothing to the model. Give examples with `label`.")
    if any(measure.look for measure in measures.values()) and (count := len(catalog.photos.unmeasured_ids())):
        log.warning("The tone of %d photos is not measured yet, so they rank poorly. `organizer index` does it.", count)
    records = {name: recorded.values(catalog, settings, name) for name in query.weights if name not in measures}
    return search(catalog, classifiers.model, measures, records, query)
