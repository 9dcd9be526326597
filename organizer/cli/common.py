"""What the commands share: finding the settings, opening the catalog, and printing."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.system.terminal import printable

if TYPE_CHECKING:
    from organizer.catalog.database import Catalog
    from organizer.settings.schema import Settings

Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="The configuration file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def config_file(context: typer.Context, config: Path | None) -> Path:
    """`--config` may stand before the command or after it."""
    from organizer.settings import load

    return load.locate(config or context.obj)


def read_settings(context: typer.Context, config: Path | None) -> "Settings":
    from organizer.settings import load

    return load.load(config_file(context, config))


@contextmanager
def opened(context: typer.Context, config: Path | None) -> Iterator[tuple["Catalog", "Settings"]]:
    from organizer.catalog.database import Catalog

    settings = read_settings(context, config)
    with Catalog(settings.data_dir) as catalog:
        yield catalog, settings


def say(text: object = "") -> None:
    print(printable(text))


def print_json(value: object) -> None:
    json.dump(value, sys.stdout, indent=2)
    print()


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    cells = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
