"""The photos of one grid in the gallery, and the counts by which it can be narrowed."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from organizer.catalog import Catalog
from organizer.jobs import browsing, finding
from organizer.search.query import QueryPhoto
from organizer.settings import values
from organizer.settings.schema import UNSORTED, Settings


@dataclass
class View:
    """Filters, and what they narrow: a search, a saved search, or else the whole library."""

    where: list[str] = field(default_factory=list)
    folder: str | None = None
    saved: str | None = None
    words: str | None = None
    example: QueryPhoto | None = None
    attr: list[str] = field(default_factory=list)

    def request(self) -> finding.Request:
        like, folders = [self.example] if self.example else [], [self.folder] if self.folder else []
        return finding.Request(like, self.attr, self.words, self.where, folders, top=None)


class Listing(NamedTuple):
    ids: list[int]
    matches: int
    """How many of them, from the first on, are more than weak matches."""
    has_more: bool = False
    months: list[tuple[str, int]] = []  # noqa: RUF012 (a tuple's default is never changed)
    """Where the photos are in order of date: each month, and how many it has."""


def photos(catalog: Catalog, settings: Settings, view: View, depth: int) -> Listing:
    """Likeness and weak matches have no end short of the whole library, so `depth` says how many to list."""
    if view.example:
        found = finding.find(catalog, settings, replace(view.request(), top=depth))
        return Listing([result.photo_id for result in found], len(found), len(found) == depth)
    if view.words:
        found = finding.find(catalog, settings, replace(view.request(), weaker=depth))
        weak = sum(result.is_weak for result in found)
        return Listing([result.photo_id for result in found], len(found) - weak, weak == depth)
    dated = catalog.photos.newest_first(_passing(catalog, settings, view))
    months = [(month, len(list(group))) for month, group in itertools.groupby(dated.values())]
    return Listing(list(dated), len(dated), months=months)


def counts(catalog: Catalog, settings: Settings, view: View, name: str) -> list[tuple[str, int]]:
    """How many of the view's photos have each value, leaving aside the filters on this attribute itself."""
    wider = replace(view, where=[term for term in view.where if not term.startswith(f"{name}=")])
    ids = _passing(catalog, settings, wider)
    if view.words and not view.example:
        ids = {result.photo_id for result in finding.find(catalog, settings, wider.request())}
    albums, counted = finding.albums(catalog, settings, name), Counter[str]()
    stored = Counter(
        albums.filed.get(photo, UNSORTED) for photo in (catalog.photos.shown_ids() if ids is None else ids)
    )
    for each, count in stored.items():
        counted.update(dict.fromkeys((albums.has_several and values.split(each)) or [each], count))
    is_ordered = not albums.valid and name in (*browsing.BY_TIME, "rating")
    return sorted(counted.items(), key=lambda pair: (pair[0] != UNSORTED, pair[not is_ordered]), reverse=True)


def _passing(catalog: Catalog, settings: Settings, view: View) -> set[int] | None:
    passing = finding.passing(catalog, settings, view.request())
    if not view.saved:
        return passing
    members = set(browsing.saved_search(catalog, view.saved))
    return members if passing is None else members & passing
