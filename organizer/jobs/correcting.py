"""Records the user's corrections, and exports them as labels."""

import csv
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from organizer.catalog import Catalog
from organizer.catalog.corrections import Change
from organizer.jobs import recorded
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.values import REJECTED, SEPARATOR, amendment, fold, split
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError, unknown

RATINGS = (*"12345", REJECTED, UNSORTED)


def choices(catalog: Catalog, settings: Settings, name: str) -> list[str]:
    """The albums that a photo can be filed under."""
    vocabulary = Attributes(settings).vocabularies.get(name)
    values = list(vocabulary.values) if vocabulary else []
    if not vocabulary or (name in settings.attributes and settings.attributes[name].clusters):
        values = catalog.assignments.values(name) + values
    return list(dict.fromkeys([*values, UNSORTED]))


def identify(catalog: Catalog, path: str) -> int:
    """The photo that albums show for a file, or for a link or copy in an album."""
    if not os.path.isfile(path):
        raise UsageError(f"There is no file at {path}.")
    photo_id = catalog.photos.at_path(path)
    if not (photo_id and (shown := catalog.photos.paths(catalog.photos.companions(photo_id)))):
        raise UsageError(f"{path} is not in the library yet. Add its folder, and run `organizer index`.")
    return next(iter(shown))


def correct(catalog: Catalog, settings: Settings, ids: Iterable[int], pairs: list[tuple[str, str]], source: str) -> int:
    """File photos under (attribute, value) pairs, and return the batch's number."""
    checked = []
    for name, given in pairs:
        known = {fold(value): value for value in choices(catalog, settings, name)}
        if fold(given) not in known and name in Attributes(settings).vocabularies:
            raise unknown(f"value of {name}:", given, known.values())
        if name == "rating" and name not in Attributes(settings).vocabularies and fold(given) not in RATINGS:
            raise unknown("rating", given, RATINGS)
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in given):
            raise UsageError(f"The value '{given}' has a control character, or is not valid text.")
        checked.append((name, known.get(fold(given), given)))
    ids, several = list(ids), Attributes(settings).several
    changes = [Change(photo_id, name, value) for photo_id in ids for name, value in checked if name not in several]
    for name in several.intersection(dict(checked)):
        added = [each for attribute, value in checked if attribute == name for each in value.split(SEPARATOR) if each]
        changes += _amendments(catalog, settings, ids, name, added)
    return catalog.corrections.add(changes, source)


def _amendments(catalog: Catalog, settings: Settings, ids: list[int], name: str, added: list[str]) -> Iterator[Change]:
    """A value joins those that a photo has, and `unsorted` takes those away."""
    present = recorded.values(catalog, settings, name) if UNSORTED in added else {}
    for photo_id in ids:
        earlier = catalog.corrections.latest(photo_id, name)
        yield Change(photo_id, name, amendment(earlier, added, split(present.get(photo_id))))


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
