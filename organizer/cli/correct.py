"""Commands that make and manage corrections."""

import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.common import AsJson, Config, opened, print_json, print_table, say
from organizer.system.errors import UsageError

if TYPE_CHECKING:
    from organizer.catalog.database import Catalog
    from organizer.settings.schema import Settings

corrections = typer.Typer(
    no_args_is_help=True,
    help="List, undo, export and restore corrections.\n\nExample: organizer corrections list",
)


def label(
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="PHOTO... ATTRIBUTE=VALUE...")],
    config: Config = None,
) -> None:
    """File photos under a value, for good.

    The value `unsorted` means "none of these". Similar photos follow.

    Example: organizer label IMG_2041.jpg location=beach
    """
    from organizer.jobs import correcting
    from organizer.settings.vocabulary import Attributes

    terms = [word for word in words[1:] if "=" in word and not os.path.isfile(word)]
    if not terms:
        raise UsageError("Give a photo and then ATTRIBUTE=VALUE, as in: organizer label IMG_2041.jpg location=beach")
    with opened(context, config) as (catalog, settings):
        pairs = Attributes(settings).conditions(terms)
        ids = {correcting.identify(catalog, word) for word in words if word not in terms}
        _learn_from_moves(catalog, settings)
        batch = correcting.correct(catalog, settings, ids, pairs, "label")
        say(f"Filed {len(ids)} photo{'s' * (len(ids) != 1)} under {', '.join(map('='.join, pairs))} (batch {batch}).")
        _update_albums(catalog, settings)


@corrections.command("list")
def list_corrections(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List corrections, oldest first.

    Example: organizer corrections list --json
    """
    from organizer.catalog.corrections import history

    names = ("id", "batch", "made", "source", "attribute", "value")
    with opened(context, config) as (catalog, settings):
        _learn_from_moves(catalog, settings)
        rows = [{name: getattr(each, name) for name in names} | {"path": each.file} for each in history(catalog)]
    if as_json:
        print_json(rows)
    else:
        print_table([(*names, "path"), *(list(row.values()) for row in rows)])


@corrections.command()
def undo(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(metavar="[ID]", max=2**62, help="One correction.")] = None,
    batch: Annotated[int | None, typer.Option(max=2**62, help="All that were made together.")] = None,
    config: Config = None,
) -> None:
    """Undo one correction, or a batch.

    Example: organizer corrections undo --batch 3
    """
    from organizer.catalog.corrections import undo

    if (number is None) == (batch is None):
        raise UsageError("Give either a correction's id or --batch. `organizer corrections list` shows both.")
    with opened(context, config) as (catalog, settings):
        count = undo(catalog, "batch" if number is None else "id", number or batch or 0)
        say(f"Undid {count} correction{'s' * (count != 1)}.")
        _update_albums(catalog, settings)


@corrections.command()
def export(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="A new file. Default: standard output.")] = None,
    config: Config = None,
) -> None:
    """Write the corrections in force as a labels CSV.

    Example: organizer corrections export labels.csv
    """
    from organizer.jobs import correcting

    with opened(context, config) as (catalog, settings):
        _learn_from_moves(catalog, settings)
        correcting.export(catalog, output := io.StringIO())
    if file:
        with file.open("x", encoding="utf-8", errors="surrogateescape", newline="") as target:
            target.write(output.getvalue())
    else:
        sys.stdout.write(output.getvalue())


@corrections.command()
def restore(context: typer.Context, backup: Path, config: Config = None) -> None:
    """Add the corrections of a backup that the catalog lacks.

    Example: organizer corrections restore old-data/backups/corrections-20270102-1.json
    """
    from organizer.catalog import corrections

    with opened(context, config) as (catalog, settings):
        say(f"Restored {corrections.restore(catalog, backup)} corrections.")
        corrections.back_up(catalog)
        _update_albums(catalog, settings)


def _learn_from_moves(catalog: "Catalog", settings: "Settings") -> None:
    from organizer.jobs.regrouping import learn_from_moves

    learn_from_moves(catalog, settings)


def _update_albums(catalog: "Catalog", settings: "Settings") -> None:
    from organizer.jobs.regrouping import regroup

    if catalog.get("tree"):
        regroup(catalog, settings)
