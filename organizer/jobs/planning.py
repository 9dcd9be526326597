"""Works out from the assignments where the links of some photos belong, or those of all."""

import itertools
from collections.abc import Collection, Iterator, Mapping

from organizer.albums import plan
from organizer.albums.plan import SEARCHES, Plan, Tags
from organizer.catalog import Catalog
from organizer.jobs import recorded
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.values import listed
from organizer.settings.vocabulary import Attributes


def for_library(catalog: Catalog, settings: Settings, searches: Mapping[str, set[int]]) -> Plan:
    return _make(catalog, settings, None, searches, set())


def for_photos(catalog: Catalog, settings: Settings, ids: set[int], searches: Mapping[str, set[int]]) -> Plan:
    """The plan also covers the photos that these have a bearing on.

    A combined album is written only from a minimum size, so one photo's coming or going can decide it for the others.
    """
    ids, large = set(ids), set[Tags]()
    for name, members in searches.items():
        ids |= members.symmetric_difference(catalog.ledger.photos_in(f"{SEARCHES}/{plan.safe(name)}"))
    arriving, seen = set(ids), set[Tags]()
    small = _too_small(catalog, settings)
    while touched := (small | set(_combined_albums(catalog, settings, arriving))) - seen:
        seen, arriving = seen | touched, set()
        for album in touched:
            if catalog.ledger.holds_others(plan.folder_of(album), ids, settings.albums.min_combined):
                large.add(album)
            else:
                arriving.update(catalog.assignments.photos_in_all(album))
        arriving -= ids
        ids |= arriving
    return _make(catalog, settings, ids, searches, large)


def _too_small(catalog: Catalog, settings: Settings) -> set[Tags]:
    """The combined albums that are short of links, as when the user has moved one out."""
    albums = {tuple(folder.values.items()) for folder in catalog.ledger.folders().values()}
    combined = (album for album in albums if len(album) > 1 and [name for name, _ in album] in settings.combine)
    return {
        each
        for each in combined
        if not catalog.ledger.holds_others(plan.folder_of(each), (), settings.albums.min_combined)
    }


def _combined_albums(catalog: Catalog, settings: Settings, ids: set[int]) -> Iterator[Tags]:
    """Those that the photos are in now, and those that they belong in."""
    several, folders = Attributes(settings).several, catalog.ledger.folders()
    linked = [
        folders[name].values for name in {entry.folder for entry in catalog.ledger.of_photos(ids)} & folders.keys()
    ]
    for names in (names for names in settings.combine if len(names) > 1):
        yield from (tuple(values.items()) for values in linked if list(values) == names)
        columns = [catalog.assignments.of(name, ids) for name in names]
        for cell in {tuple(column.get(photo, UNSORTED) for column in columns) for photo in ids}:
            if UNSORTED not in cell:
                each = (listed(stored, name in several) for name, stored in zip(names, cell, strict=True))
                yield from (tuple(zip(names, values, strict=True)) for values in itertools.product(*each))


def _make(
    catalog: Catalog,
    settings: Settings,
    scope: set[int] | None,
    searches: Mapping[str, set[int]],
    large: Collection[Tags],
) -> Plan:
    attributes, years = Attributes(settings), catalog.photos.years(scope)
    corrected = recorded.corrected_years(catalog)
    years |= {photo: None if year == UNSORTED else year for photo, year in corrected.items() if photo in years}
    stored = {name: catalog.assignments.of(name, scope) for name in attributes.in_albums}
    # A photo that only a new model has embedded has no values yet, and waits until that model serves.
    placed = sorted(years.keys() & set().union(*stored.values()) if stored else years)
    values = {name: [each.get(photo, UNSORTED) for photo in placed] for name, each in stored.items()}
    wanted = plan.make(settings, placed, values, searches, years, attributes.several, large)
    wanted.scope = scope
    return wanted
