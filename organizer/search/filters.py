"""Finds the photos that pass filters on album, folder and date."""

import logging
import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from organizer.catalog import Catalog
from organizer.catalog.words import tokens
from organizer.settings import values
from organizer.settings.filters import COMPARISONS, Condition, Filters
from organizer.settings.schema import UNSORTED
from organizer.settings.values import REJECTED, fold
from organizer.system.errors import UsageError, suggestion, unknown

log = logging.getLogger(__name__)

MATCHED_BY_PART = ("camera", "lens", "event")
"""Nobody types these in full, so `camera=iPhone` takes in "Apple iPhone 12"."""
SYNONYMS = {("rating", "0"): UNSORTED, ("rating", "-1"): REJECTED}


class UnknownValue(UsageError):
    """A filter names an album that does not exist."""


class Albums(NamedTuple):
    """One attribute's."""

    filed: Mapping[str, set[int]]
    """For each value in the library, those of the photos in question that have it."""
    valid: list[str]
    """Empty where any value may occur, as for a place."""
    has_several: bool = False


def select(catalog: Catalog, filters: Filters, albums: Callable[[str, set[int]], Albums]) -> set[int] | None:
    """The shown photos that pass, or None where there are no filters."""
    if not filters:
        return None
    passing = set(catalog.photos.shown_ids())
    if filters.folders:
        passing &= {photo_id for folder in filters.folders for photo_id in _in_folder(catalog, folder)}
    if filters.since or filters.until:
        passing &= set(catalog.photos.taken_between(filters.since, f"{filters.until}~"))
    for name in dict.fromkeys(condition.name for condition in filters.conditions):
        own = albums(name, passing)
        accepted = _accepted(own, [condition for condition in filters.conditions if condition.name == name])
        passing = set[int]().union(*(photos for value, photos in own.filed.items() if value in accepted))
    return passing


def _accepted(albums: Albums, conditions: list[Condition]) -> set[str]:
    """The stored values that meet all the conditions on one attribute."""
    stored = {*albums.filed, UNSORTED}
    held = {each: set(values.listed(each, albums.has_several)) for each in stored}
    known = {*albums.valid, *(value for each in held.values() for value in each)}

    def meant(sign: str) -> list[set[str]]:
        return [_meant(each, known, is_closed=bool(albums.valid)) for each in conditions if each.sign == sign]

    wanted, unwanted = meant("="), set[str]().union(*meant("!="))
    comparisons = [condition for condition in conditions if condition.sign in COMPARISONS]
    return {
        each
        for each, own in held.items()
        if (not wanted or any(own & alternative for alternative in wanted))
        and not own & unwanted
        and all(comparison.compares_well(each) for comparison in comparisons)
    }


def _meant(condition: Condition, known: set[str], *, is_closed: bool) -> set[str]:
    """The values that a typed one stands for. `is_closed` says that no other can ever occur."""
    name, typed = condition.name, fold(SYNONYMS.get((condition.name, condition.value), condition.value))
    found = {value for value in known if fold(value) == typed}
    if is_closed and not found:
        raise UnknownValue(unknown(f"value of {name}:", condition.value, sorted(known)))
    if not found:
        words = " ".join(tokens(typed))
        plain = {value: " ".join(tokens(value.partition(", ")[0] if name == "place" else value)) for value in known}
        found = {value for value, own in plain.items() if words and own == words}
        if not found and name in MATCHED_BY_PART:
            found = {value for value, own in plain.items() if words and f" {words} " in f" {own} "}
    if not found:
        containing = sorted(value for value in known if typed in fold(value).split())
        hint = f" Did you mean '{containing[0]}'?" if containing else suggestion(condition.value, known)
        log.info("No photo has the %s '%s'.%s", name, condition.value, hint)
    return found


def _in_folder(catalog: Catalog, folder: str) -> list[int]:
    ids = [photo_id for path in catalog.folders.spellings(folder) for photo_id in catalog.photos.in_folder(path)]
    if not (ids or os.path.isdir(folder)):
        raise UsageError(f"There is no folder at {folder}.")
    return ids
