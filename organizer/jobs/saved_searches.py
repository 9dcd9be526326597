"""The albums that `searches` in the configuration describes."""

import logging
import os

from organizer.catalog import Catalog
from organizer.jobs import embedding, finding
from organizer.search.query import QueryPhoto
from organizer.settings.schema import SavedSearch, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError

log = logging.getLogger(__name__)

LIMIT = 10_000
"""For a search by example. Words and filters have a clear edge, and need none."""
BY_LOOK = 50
"""The size of a search by `look`, in which likeness fades with no edge between matches and the rest."""
SHARING, ALIKE = 0.8, 0.75
"""The least score for a place in the album: with attributes, and alike overall."""


def members(catalog: Catalog, settings: Settings) -> tuple[dict[str, set[int]], list[str]]:
    """Each album's photos, and a line about each album that stays empty. None holds up the others."""
    albums, advice = {}, []
    for name, search in settings.searches.items():
        try:
            albums[name] = _find(catalog, settings, search)
        except UsageError as error:
            advice.append(f"The saved search '{name}' stays empty for now. {error}")
        else:
            advice += [] if albums[name] else [f"The saved search '{name}' matches no photo, so it has no album."]
    return albums, advice


def _find(catalog: Catalog, settings: Settings, search: SavedSearch) -> set[int]:
    """An album of photos like some examples includes those."""
    like = list(filter(None, (_example(catalog, path) for path in search.like)))
    if search.like and not (like or search.text):
        return set()
    top = search.top or (BY_LOOK if like and "look" in Attributes(settings).weights(search.attr) else None)
    request = finding.Request(like, search.attr if like else [], search.text, search.where, search.folder)
    request.since, request.until, request.top = search.since, search.until, top or (LIMIT if like else None)
    floor = float("-inf") if top else SHARING if search.attr else ALIKE
    found = {result.photo_id for result in finding.find(catalog, settings, request, floor)}
    is_narrowed = any((search.top, search.text, search.where, search.folder, search.since, search.until))
    return found | {example.photo_id for example in like if example.photo_id and not is_narrowed}


def _example(catalog: Catalog, path: str) -> QueryPhoto | None:
    if (known := catalog.files.at(path).photo_id) and (example := embedding.query_photo(catalog, known)):
        return example
    if os.path.isfile(path):
        return embedding.query_photo_from_file(catalog, path)
    log.warning("The example %s of a saved search is missing.", path)
    return None
