"""Searches, as the command line, the gallery and saved searches ask for them."""

import logging
import os
from dataclasses import dataclass, field

from organizer.attributes import filing
from organizer.catalog import corrections, photos, vectors
from organizer.catalog.database import Catalog
from organizer.catalog.index import Index
from organizer.encoder import spec
from organizer.jobs import examples, training
from organizer.search import filters
from organizer.search.filters import Filters
from organizer.search.query import Example, Query, Result, search
from organizer.search.words import Words
from organizer.settings.schema import UNSORTED, SavedSearch, Settings
from organizer.settings.vocabulary import RECORDED, Attributes
from organizer.system.errors import UsageError

log = logging.getLogger(__name__)

MAX_WORDS_LENGTH = 2000
SAVED_LIMIT = 10_000
SAVED_SHARING, SAVED_ALIKE = 0.8, 0.75
"""The least score for a saved search's album: with attributes, and alike overall."""


@dataclass
class Request:
    like: list[Example] = field(default_factory=list)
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
    model = examples.serving_model(catalog)
    narrowing = Filters(attributes.conditions(request.where), request.folders, request.since, request.until)
    query.among = filters.select(catalog, narrowing, lambda name: _albums(catalog, settings, name))
    query.excluded = [i for e in request.like if e.photo_id for i in photos.companions(catalog, e.photo_id)]
    if words:
        query.words = Words.of(spec.ensure(model), words, cut_off=request.cut_off)
    judged = [name for name in query.weights if name not in RECORDED]
    return search(catalog, model, training.ready(catalog, settings, judged).judges if judged else {}, query)


def saved(catalog: Catalog, settings: Settings, search: SavedSearch) -> set[int]:
    """The members of a saved search's album, which include its examples."""
    like = []
    for path in search.like:
        known = catalog.value("SELECT photo_id FROM files WHERE path = ?", os.fsencode(path))
        example = (known and examples.of_photo(catalog, known)) or (
            os.path.isfile(path) and examples.of_file(catalog, path)
        )
        if example:
            like.append(example)
        else:
            log.warning("The example %s of a saved search is missing.", path)
    if not (like or search.text):
        return set()
    request = Request(like, search.attr if like else [], search.text, search.where, top=search.top or SAVED_LIMIT)
    floor = float("-inf") if search.top else SAVED_SHARING if search.attr else SAVED_ALIKE
    found = {result.photo_id for result in find(catalog, settings, request, floor)}
    return found | {e.photo_id for e in like if e.photo_id and not (search.top or search.where or search.text)}


def _albums(catalog: Catalog, settings: Settings, name: str) -> tuple[dict[int, str], list[str]]:
    """Where each photo is filed, or would be if the attribute had albums."""
    if name in RECORDED:
        return filing.recorded(catalog, name), []
    judge = training.ready(catalog, settings, [name]).judges[name]
    filed, model = filing.stored(catalog, name), examples.serving_model(catalog)
    ids = vectors.shown_ids(catalog, model)
    if unfiled := [photo for photo in ids.tolist() if photo not in filed]:
        (space,) = filing.transform(Index(catalog, model), ids[ids.searchsorted(unfiled)], [judge])
        filed |= dict(zip(unfiled, filing.by_value(catalog, judge, space, {}).values, strict=True))
    return filed | corrections.in_force(catalog, name), [*judge.values, UNSORTED]
