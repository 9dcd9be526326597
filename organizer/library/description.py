"""Decides what is known about a photo, from all the sources that speak of it. `docs/metadata.md` gives their order."""

import calendar
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from organizer.library import dates, facts, places, xmp
from organizer.library.facts import Facts
from organizer.library.places import Place, Position
from organizer.settings.values import REJECTED, amended, joined, split

PROGRAMS_OWN = ("darktable", "_Digikam_Internal_Tags_")
"""The roots of the keywords in which programs keep their own notes, such as `darktable|format|jpg`."""
AFTER_SHORT_NAME = re.compile(r" (?:City|am|an|im|upon|on|de|del|di|sur)\b.*| ?[,(/].*")
"""People say New York and Frankfurt, where GeoNames has New York City and Frankfurt am Main."""
MONTHS = {f"{number:02}": name for number, name in enumerate(calendar.month_name)}
ALSO_CALLED = {"United States": ("USA", "America"), "United Kingdom": ("UK", "Britain"), "Netherlands": ("Holland",)}


class Sources(NamedTuple):
    """In each list the file that albums show comes first, then its copies, then the other half of a pair."""

    paths: Sequence[str]
    inside: Sequence[Facts]
    sidecars: Sequence[Facts] = ()
    takeout: Sequence[Facts] = ()


class Description(NamedTuple):
    """The columns of the catalog from which the recorded attributes are read."""

    taken: str | None
    latitude: float | None
    longitude: float | None
    place: str | None
    country: str | None
    camera: str | None
    lens: str | None
    rating: str | None
    people: str | None
    keyword: str | None


class Searchable(NamedTuple):
    """The texts by which a search finds a photo."""

    names: list[str]
    """Of its places, people and month. These match only as a whole."""
    date: str
    texts: list[str]
    folders: list[str]
    files: list[str]


def describe(sources: Sources) -> Description:
    return describe_for_search(sources, (), {})[0]


def describe_for_search(
    sources: Sources, roots: Sequence[str], corrections: Mapping[str, str]
) -> tuple[Description, Searchable]:
    """Folder names count from the library's `roots` down. The user's `corrections` change only what is searchable."""
    known = Facts.combined([*sources.sidecars, *sources.inside, *sources.takeout])
    taken = _taken(sources, known.position)
    town, region, country = places.lookup(known.position) if known.position else Place()
    keywords, parents = _keywords(Facts.combined(sources.sidecars).keywords)
    # A sidecar that repeats some of the photo's keywords was made from them, so the user has deleted any others.
    within, parents_within = _keywords(Facts.combined(sources.inside).keywords)
    if set(keywords).isdisjoint(within):
        keywords, parents = keywords + within, parents + parents_within
    latitude, longitude = known.position or (None, None)
    rating = REJECTED if known.rating == -1 else str(known.rating or "")
    values = (town, country, known.camera, known.lens, rating, joined(known.people), joined(keywords))

    described = Description(taken, latitude, longitude, *(value or None for value in values))
    folders = [name for path in sources.paths for name in _folders(path, roots)]
    names, date, texts = _searchable(described, region, corrections)
    return described, Searchable(
        names, date, [*texts, *parents, *known.texts], folders, list(map(os.path.basename, sources.paths))
    )


def _searchable(found: Description, region: str, corrections: Mapping[str, str]) -> tuple[list[str], str, list[str]]:
    """Names, date and texts."""
    town, country, camera, lens = (
        corrections.get(name) or getattr(found, name) or "" for name in ("place", "country", "camera", "lens")
    )
    people, keywords = (
        split(amended(getattr(found, name), corrections.get(name, ""))) for name in ("people", "keyword")
    )
    date = corrections.get("month") or corrections.get("year") or (found.taken or "")[: dates.DAY]
    names = [town, country, *ALSO_CALLED.get(country, ()), *people, "" if "place" in corrections else region]
    names += [AFTER_SHORT_NAME.sub("", name) for name in (town, country)]
    names += [part for person in people for part in person.split()]
    names += [MONTHS.get(date[5:7], "")]
    return names, date, [*keywords, camera, lens]


def _taken(sources: Sources, position: Position | None) -> str | None:
    beside, inside, takeout = map(Facts.combined, (sources.sidecars, sources.inside, sources.takeout))
    named = list(filter(None, map(dates.in_name, sources.paths)))
    # Most sidecars only repeat the camera's time. One that differs from it has been corrected.
    corrected = [time for time in beside.times if not (inside.times and inside.times[0].startswith(time))]
    ranked = [*corrected, *inside.times, *takeout.times, *named, *inside.fallback_times, *beside.fallback_times]
    latest = (datetime.now() + timedelta(days=2)).isoformat()
    times = (dates.local(time, position, next(iter(named), None)) for time in ranked if time < latest)
    best = next(times, None)
    # A source that gives only the year or the day is made more exact by a lesser one that agrees with it.
    for time in times if best and len(best) < dates.EXACT else ():
        best = time if time.startswith(best or "") else best
    return best


def _keywords(found: xmp.Keywords) -> tuple[list[str], list[str]]:
    """The keywords, and the words above them in paths such as `Places|Italy|Rome`."""
    paths = [item.split(mark) for field, mark in xmp.PATH_SEPARATORS.items() for item in found.get(field, ())]
    flat = found.get(xmp.SUBJECT, [])
    paths += [item.split("|") for item in flat if "|" in item]
    # In the fields that `/` separates, the keyword `AC/DC` looks like a path.
    paths = [path for path in paths if len(path) == 1 or "/".join(path) not in flat]
    users = [path for path in paths if path[0] not in PROGRAMS_OWN]
    notes = _words(paths) - _words(users)
    leaves = [*(item for item in flat if "|" not in item and item not in notes), *(path[-1] for path in users)]
    return list(filter(None, map(facts.name, leaves))), [word for path in users for word in path[:-1]]


def _words(paths: Iterable[list[str]]) -> set[str]:
    return {word for path in paths for word in path}


def _folders(path: str, roots: Sequence[str]) -> list[str]:
    root = next((root for root in roots if path.startswith(f"{root}/")), os.path.dirname(path))
    return os.path.dirname(path)[len(os.path.dirname(root)) :].split("/")
