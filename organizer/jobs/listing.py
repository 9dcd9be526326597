"""The photos of one grid in the gallery, and the counts by which it can be narrowed."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from organizer.catalog import Catalog
from organizer.jobs import browsing, finding
from organizer.search.filters import UnknownValue
from organizer.search.query import QueryPhoto
from organizer.search.text import Matches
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
    try:
        passing, matches = _narrow(catalog, settings, view, depth)
    except UnknownValue:  # An album of the user's own goes with its last photo, perhaps while it is open.
        return Listing([], 0)
    if matches:
        weak = int(matches.is_weak.sum())
        return Listing(matches.ids.tolist(), len(matches.ids) - weak, weak == depth)
    months = catalog.photos.newest_first(passing)
    ids = list(itertools.chain(*months.values()))
    return Listing(ids, len(ids), months=[(month, len(own)) for month, own in months.items()])


def counts(catalog: Catalog, settings: Settings, view: View, name: str) -> list[tuple[str, int]]:
    """How many of the view's photos have each value, leaving aside the filters on this attribute itself."""
    wider = replace(view, where=[term for term in view.where if not term.startswith(f"{name}=")])
    passing, _ = _narrow(catalog, settings, wider, 0)
    ids = set(catalog.photos.shown_ids()) if passing is None else passing
    albums, counted = finding.albums(catalog, settings, name, ids), Counter[str]()
    for each, photos in albums.filed.items():
        if photos:
            counted.update(dict.fromkeys(values.listed(each, albums.has_several), len(photos)))
    is_ordered = not albums.valid and name in (*browsing.BY_TIME, "rating")
    return sorted(counted.items(), key=lambda pair: (pair[0] != UNSORTED, pair[not is_ordered]), reverse=True)


def _narrow(catalog: Catalog, settings: Settings, view: View, weaker: int) -> tuple[set[int] | None, Matches | None]:
    passing, matches = finding.narrow(catalog, settings, replace(view.request(), weaker=weaker))
    if not view.saved:
        return passing, matches
    members = set(browsing.saved_search(catalog, view.saved))
    return members if passing is None else members & passing, None
