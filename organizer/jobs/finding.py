"""Searches, as the command line, the gallery and saved searches ask for them."""

import logging
import os
from dataclasses import dataclass, field

from organizer.attributes import clustering, wordings
from organizer.catalog import Catalog
from organizer.encoder import spec, text
from organizer.jobs import classifying, embedding
from organizer.jobs.classifiers import Classifiers, text_vectors
from organizer.search import filters
from organizer.search.filters import Filters
from organizer.search.query import Query, QueryPhoto, Result, search
from organizer.search.words import Words, background_texts
from organizer.settings.schema import UNSORTED, SavedSearch, Settings
from organizer.settings.vocabulary import RECORDED, Attributes
from organizer.system.errors import UsageError

log = logging.getLogger(__name__)

MAX_WORDS_LENGTH = 2000
SAVED_LIMIT = 10_000
SAVED_BY_LOOK = 50
"""The size of a saved search by `look`, in which likeness fades with no edge between matches and the rest."""
SAVED_SHARING, SAVED_ALIKE = 0.8, 0.75
"""The least score for a saved search's album: with attributes, and alike overall."""


class NeedsExamples(UsageError):
    """An attribute's values mean nothing to the model yet."""


@dataclass
class Request:
    like: list[QueryPhoto] = field(default_factory=list)
    attr: list[str] = field(default_factory=list)
    text: str | None = None
    where: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    since: str | None = None
    until: str | None = None
    top: int = 10
    cut_off: bool = True


def find(catalog: Catalog, settings: Settings, request: Request, floor: float = float("-inf")) -> list[Result]:
    attributes = Attributes(settings)
    query = Query(request.like, attributes.weights(request.attr), floor=floor, top=request.top)
    words = (request.text or "").strip()
    if not (request.like or words):
        raise UsageError("Name a photo, or give words with --text.")
    if query.weights and not request.like:
        raise UsageError("--attr needs a photo to compare with. To narrow a text search, use --where.")
    if len(words) > MAX_WORDS_LENGTH:
        raise UsageError(f"The text is longer than the limit of {MAX_WORDS_LENGTH} characters.")
    classifiers = Classifiers(catalog, settings)
    model = classifiers.model
    narrowing = Filters(attributes.conditions(request.where), request.folders, request.since, request.until)
    query.among = filters.select(catalog, narrowing, lambda name: _albums(classifiers, name))
    query.excluded = [i for e in request.like if e.photo_id for i in catalog.photos.companions(e.photo_id)]
    if words:
        vector, background = text.encode(spec.ensure(model), [words])[0], text_vectors(model, background_texts())
        query.words = Words.of(vector, background, cut_off=request.cut_off)
    measures = {name: classifiers.measure(name) for name in query.weights if name not in RECORDED}
    for name, measure in measures.items():
        if measure.classifier.waiting == measure.classifier.values:
            raise NeedsExamples(f"The values of {name} mean nothing to the model. Give examples with `label`.")
    if any(measure.look for measure in measures.values()) and (count := len(catalog.photos.unmeasured_ids())):
        log.warning("The tone of %d photos is not measured yet, so they rank poorly. `organizer index` does it.", count)
    return search(catalog, model, measures, query)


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


def saved(catalog: Catalog, settings: Settings, search: SavedSearch) -> set[int]:
    """The members of a saved search's album, which include its examples."""
    like = []
    for path in search.like:
        known = catalog.files.at(path).photo_id
        example = (known and embedding.query_photo(catalog, known)) or (
            os.path.isfile(path) and embedding.query_photo_from_file(catalog, path)
        )
        if example:
            like.append(example)
        else:
            log.warning("The example %s of a saved search is missing.", path)
    if not (like or search.text):
        return set()
    top = search.top or (SAVED_BY_LOOK if "look" in Attributes(settings).weights(search.attr) else None)
    request = Request(like, search.attr if like else [], search.text, search.where, top=top or SAVED_LIMIT)
    floor = float("-inf") if top else SAVED_SHARING if search.attr else SAVED_ALIKE
    try:
        found = {result.photo_id for result in find(catalog, settings, request, floor)}
    except NeedsExamples as error:
        log.warning("A saved search stays empty for now. %s", error)
        return set()
    return found | {e.photo_id for e in like if e.photo_id and not (search.top or search.where or search.text)}


def _albums(classifiers: Classifiers, name: str) -> tuple[dict[int, str], list[str]]:
    """Where each photo is filed, or would be if the attribute had albums."""
    catalog = classifiers.catalog
    if name in RECORDED:
        return catalog.assignments.recorded(name), []
    filed, ids = catalog.assignments.of(name), catalog.vectors.shown_ids(classifiers.model)
    if unfiled := [photo for photo in ids.tolist() if photo not in filed]:
        scores = classifying.transform(classifiers, [name], ids[ids.searchsorted(unfiled)])[name]
        albums, chosen = classifiers[name].albums, clustering.by_value(classifiers[name], scores).chosen
        filed |= dict(zip(unfiled, (albums[index] for index in chosen.tolist()), strict=True))
    return {**filed, **classifiers.corrected(name)}, [*classifiers.vocabularies[name].values, UNSORTED]
