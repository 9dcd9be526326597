"""Reads labels from a CSV file, or from folders laid out as ATTRIBUTE/VALUE/photo."""

import csv
import io
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from organizer.library import formats
from organizer.settings.values import fold
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError

log = logging.getLogger(__name__)

MAX_BYTES = 100_000_000
MAX_TITLE_ROWS = 20
FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")


class Cell(NamedTuple):
    path: str
    column: str
    text: str


class Label(NamedTuple):
    path: str
    attribute: str
    values: tuple[str, ...]
    """The acceptable albums, best first."""


def read(source: Path, attributes: Attributes) -> list[Label]:
    """Labels with absolute paths, and with names and known values in their standard spelling."""
    if not source.exists():
        raise UsageError(f"There are no labels at {source}.")
    values: dict[tuple[str, str], tuple[str, ...]] = {}
    spellings: dict[tuple[str, str], tuple[str, ...]] = {}
    names: dict[str, str | None] = {}
    for path, wording, given in _from_folders(source) if source.is_dir() else _from_csv(source):
        if wording not in names:
            names[wording] = attributes.find(wording)
        if (name := names[wording]) in attributes.vocabularies:
            if (name, given) not in spellings:
                spellings[name, given] = _read_cell(attributes, name, given)
            value = spellings[name, given]
            if value and values.setdefault((path, name), value) != value:
                first, second = "|".join(values[path, name]), "|".join(value)
                raise UsageError(f"{source} gives {path} two values of {name}: '{first}' and '{second}'.")
    if passed := [wording for wording, name in names.items() if name not in attributes.vocabularies]:
        log.warning("Passed over, as they name no attribute that the model judges: %s", ", ".join(passed))
    if not values:
        raise UsageError(f"{source} has no labels for any of: {', '.join(attributes.vocabularies)}.")
    return [Label(path, name, value) for (path, name), value in values.items()]


def _read_cell(attributes: Attributes, name: str, cell: str) -> tuple[str, ...]:
    """`a|b` lists two values, unless the attribute has a value of that very name."""
    parts = [cell] if attributes.find_value(name, cell) else cell.split("|")
    return tuple(dict.fromkeys(attributes.find_value(name, part) or fold(part) for part in parts if part.strip()))


def _from_folders(root: Path) -> Iterator[Cell]:
    for path in sorted(root.absolute().glob("*/*/**/*")):
        parts = path.relative_to(root.absolute()).parts
        if formats.extension(path.name) in formats.KNOWN and not any(part.startswith(".") for part in parts):
            yield Cell(os.path.realpath(path), parts[0], parts[1])


def _from_csv(source: Path) -> Iterator[Cell]:
    if source.stat().st_size > MAX_BYTES:
        raise UsageError(f"{source} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        if (text := source.read_text("utf-8-sig")).strip() == "path":  # An export of no corrections.
            return
        rows = _rows(text)
        header = next(rows, None)
        if header is None:
            raise UsageError(f"{source} has no header with a `path` column, or is not UTF-8. Save it as CSV UTF-8.")
        column = [fold(cell) for cell in header].index("path")
        for row in rows:
            if not any(row) or row == header or (row[0].startswith("#") and not any(row[1:])):
                continue
            if any(row[len(header) :]) or len(row) <= column or not row[column]:
                raise UsageError(f"{source}: the row {row} does not fit the header {header}.")
            path = _locate(source.absolute().parent, row[column])
            cells = (pair for number, pair in enumerate(zip(header, row, strict=False)) if number != column)
            yield from (Cell(path, wording, value) for wording, value in cells if value)
    except UnicodeDecodeError:
        raise UsageError(f"{source} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (csv.Error, ValueError) as error:
        raise UsageError(f"{source} is not valid CSV: {error}.") from None


def _rows(text: str) -> Iterator[list[str]]:
    """The header and what follows it. The separator is whichever sets `path` apart as a cell."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ([FORMULA_GUARD.sub("", cell.strip()) for cell in row] for row in reader)
        for _, row in zip(range(MAX_TITLE_ROWS), rows, strict=False):
            if len(row) > 1 and "path" in map(fold, row):
                yield row
                yield from rows
                return


def _locate(base: Path, cell: str) -> str:
    if cell.startswith("file:///"):
        return os.path.realpath(os.fsdecode(unquote_to_bytes(cell.removeprefix("file://"))))
    path = base / os.path.expanduser(cell)
    return os.path.realpath(path if "\\" not in cell or path.exists() else base / cell.replace("\\", "/"))
