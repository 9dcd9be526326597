"""What the commands share: finding the settings, opening the catalog, and printing."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from organizer.system.terminal import printable

if TYPE_CHECKING:
    from organizer.catalog import Catalog
    from organizer.settings.schema import Configuration

Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="The configuration file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Command(TyperCommand):
    """Its usage line has the arguments as they are written in the manual."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(each.metavar) for each in self.params if each.param_type_name == "argument")]


def argument(usage: str, **options: Any) -> Any:
    """The command's description explains it. Typer's own list of arguments would show Python's types."""
    return typer.Argument(metavar=usage, hidden=True, **options)


def whole_number(lowest: int, highest: int = 10**15) -> Callable[[str], int]:
    """A parser. Typer's own ranges would show in the help as formulas."""

    def parse(text: str) -> int:
        if not (str(text).isdecimal() and len(str(text)) < 20 and lowest <= int(text) <= highest):
            raise typer.BadParameter(f"it must be a whole number from {lowest} to {highest:,}.")
        return int(text)

    return parse


def read_settings(context: typer.Context, config: Path | None) -> "Configuration":
    """`--config` may stand before the command or after it."""
    from organizer.jobs import guarding
    from organizer.settings import choosing

    guarding.check_data_dir(settings := choosing.choose(config or context.obj))
    return settings


@contextmanager
def opened(context: typer.Context, config: Path | None) -> Iterator[tuple["Catalog", "Configuration"]]:
    from organizer.catalog import Catalog

    settings = read_settings(context, config)
    with Catalog(settings.data_dir) as catalog:
        yield catalog, settings


def say(text: object = "") -> None:
    print(printable(text))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    cells = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
