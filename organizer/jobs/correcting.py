"""Records the user's corrections, and exports them as labels."""

import csv
import logging
import os
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TextIO

from organizer.catalog import Catalog
from organizer.catalog.corrections import Change
from organizer.jobs import recorded
from organizer.library.facts import MAX_NAME_LENGTH
from organizer.settings.schema import MAX_VALUES, UNSORTED, Settings
from organizer.settings.values import REJECTED, SEPARATOR, amended, amendment, fold, split
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError, suggestion, unknown

log = logging.getLogger(__name__)

RATINGS = (*"12345", REJECTED, UNSORTED)
DATES = {"year": ("[12][0-9]{3}", "1987"), "month": ("[12][0-9]{3}-(0[1-9]|1[0-2])", "1987-07")}
"""The form of each, and an example."""


class Filing(NamedTuple):
    photo_id: int
    attribute: str
    value: str
    """As it was typed."""
    leaving: str | None = None
    """Where a photo can have several values, the one that this replaces. Otherwise the value joins the others."""


def choices(catalog: Catalog, settings: Settings, name: str) -> list[str]:
    """The albums that a photo can be filed under."""
    attributes = Attributes(settings, catalog.corrections.own_albums())
    if name in attributes.recorded:
        # A place stays a choice after its only photo has been moved away.
        stored = {*catalog.descriptions.values(name).values(), *catalog.assignments.values(name)}
        corrected = catalog.corrections.in_force(name).values()
        stored.update(amended(None, change) if name in attributes.several else change for change in corrected)
        each = {value for text in stored for value in (split(text) if name in attributes.several else [text])}
        return [*(RATINGS[:-1] if name == "rating" else sorted(each - {UNSORTED}, key=fold)), UNSORTED]
    groups = (
        catalog.assignments.values(name) if name in settings.attributes and settings.attributes[name].clusters else []
    )
    return list(dict.fromkeys([*groups, *attributes.vocabularies[name].values, UNSORTED]))


def identify(catalog: Catalog, path: str) -> int:
    """The photo that albums show for a file, or for a link or copy in an album."""
    if not os.path.isfile(path):
        raise UsageError(f"There is no file at {path}.")
    photo_id = catalog.photos.at_path(path)
    if not (photo_id and (shown := catalog.photos.paths(catalog.photos.companions(photo_id)))):
        raise UsageError(f"{path} is not in the library yet. Add its folder, and run `organizer index`.")
    return next(iter(shown))


def correct(
    catalog: Catalog, settings: Settings, filings: Sequence[Filing], source: str, *, may_create: bool = False
) -> int:
    """Record one batch, and return its number. With `may_create`, a value that is not known becomes a new album."""
    attributes, made_up = Attributes(settings), catalog.corrections.own_albums()
    named = {(filing.attribute, filing.value) for filing in filings}
    albums = {pair: _album(catalog, settings, *pair, may_create=may_create) for pair in named}
    present = cache(lambda name: recorded.values(catalog, settings, name))
    changes: dict[tuple[int, str], Change] = {}
    for photo_id, name, typed, leaving in filings:
        value, is_new = albums[name, typed]
        if name in attributes.several:
            earlier = changes.get((photo_id, name))
            removed = [leaving] if leaving else split(present(name).get(photo_id)) if value == UNSORTED else []
            added = filter(None, value.split(SEPARATOR))
            value = amendment(earlier.value if earlier else catalog.corrections.latest(photo_id, name), added, removed)
        is_own = is_new or (value in made_up.get(name, ()) and not attributes.find_value(name, value))
        changes[photo_id, name] = Change(photo_id, name, value, is_own_album=is_own)
    return catalog.corrections.add(list(changes.values()), source)


def _album(catalog: Catalog, settings: Settings, name: str, typed: str, *, may_create: bool) -> tuple[str, bool]:
    """The album that a typed value stands for, and whether it is a new one that the model must learn."""
    attributes, known = Attributes(settings), {fold(value): value for value in choices(catalog, settings, name)}
    if album := known.get(fold(typed)) or attributes.find_value(name, typed):
        return album, False
    if not (album := " ".join(typed.split())) or not fold(album) or len(album) > MAX_NAME_LENGTH:
        raise UsageError(f"An album's name needs 1 to {MAX_NAME_LENGTH} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in typed):
        raise UsageError(f"The value '{typed}' has a control character, or is not valid text.")
    if name in attributes.recorded:
        if name == "rating":
            raise unknown("rating", typed, RATINGS)
        if name in DATES and not re.fullmatch(DATES[name][0], album):
            raise UsageError(f"'{typed}' is no {name}. Write it as in {name}={DATES[name][1]}.")
        # Ana may be a slip for Anna, or another person, so it is taken as typed.
        if name not in DATES and not may_create and (question := suggestion(album, known.values())):
            log.warning("'%s' is a new value of %s.%s", album, name, question)
        return album, False
    if not may_create:
        raise UsageError(f"{unknown(f'value of {name}:', typed, known.values())} --new makes an album of that name.")
    if len(known) > MAX_VALUES:
        raise UsageError(f"{name} has {MAX_VALUES} albums, which is the limit.")
    return album, True


def export(catalog: Catalog, output: TextIO) -> None:
    rows: dict[str, dict[str, str]] = {}
    for correction in catalog.corrections.history():
        if correction.path:
            rows.setdefault(_path_cell(correction.path), {})[correction.attribute] = correction.value
    names = sorted({name for row in rows.values() for name in row})
    writer = csv.writer(output)
    writer.writerow(["path", *map(_inert, names)])
    writer.writerows([path, *(_inert(row.get(name, "")) for name in names)] for path, row in rows.items())


def _path_cell(path: str) -> str:
    """A name that CSV text cannot carry exactly, such as one that is not UTF-8, goes as a `file:` address."""
    return path if path.isprintable() and path == path.strip() else Path(path).as_uri()


def _inert(cell: str) -> str:
    """A spreadsheet would run such a cell as a formula. `labels.read` takes the apostrophe off again."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
