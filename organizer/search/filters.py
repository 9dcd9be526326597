"""Narrows a search by album, folder and date."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from organizer.catalog import Catalog
from organizer.settings.vocabulary import fold
from organizer.system.arrays import Ints
from organizer.system.errors import UsageError, unknown


@dataclass
class Filters:
    where: list[tuple[str, str]] = field(default_factory=list)
    """Values of one attribute are alternatives; different attributes must all hold."""
    folders: list[str] = field(default_factory=list)
    since: str | None = None
    until: str | None = None


def select(
    catalog: Catalog, filters: Filters, albums: Callable[[str], tuple[dict[int, str], list[str]]]
) -> Ints | None:
    """The photos that pass, or None where all do. `albums` gives an attribute's assignments and its valid values."""
    passing: list[set[int]] = []
    for name in dict(filters.where):
        filed, valid = albums(name)
        known = {fold(value): value for value in (*valid, *set(filed.values()))}
        wanted = set()
        for value in (value for attribute, value in filters.where if attribute == name):
            if valid and fold(value) not in known:
                raise unknown(f"value of {name}:", value, known.values())
            wanted.add(known.get(fold(value)))
        passing.append({photo_id for photo_id, value in filed.items() if value in wanted})
    if filters.folders:
        passing.append({photo_id for folder in filters.folders for photo_id in _in_folder(catalog, folder)})
    if filters.since or filters.until:
        passing.append(set(catalog.photos.taken_between(_date(filters.since), _date(filters.until) + "~")))
    return np.array(sorted(set.intersection(*passing)), np.int64) if passing else None


def _in_folder(catalog: Catalog, folder: str) -> list[int]:
    held = (i for path in catalog.folders.spellings(folder) for i in catalog.files.within(path).values())
    if not ((ids := list(filter(None, held))) or os.path.isdir(folder)):
        raise UsageError(f"There is no folder at {folder}.")
    return ids


def _date(given: str | None) -> str:
    if not given:
        return ""
    try:
        if re.fullmatch(r"\d{4}(-\d\d){0,2}", given):
            date.fromisoformat((given + "-01-01")[:10])
            return given
    except ValueError:
        pass
    raise UsageError(f"'{given}' is not a date. Write 2024, 2024-06 or 2024-06-30.")
