"""Commands that make and manage corrections."""

import io
import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.common import AsJson, Command, Config, argument, opened, print_json, print_table, say, whole_number
from organizer.system.errors import UsageError

if TYPE_CHECKING:
    from organizer.catalog import Catalog
    from organizer.settings.schema import Configuration

corrections = typer.Typer(
    no_args_is_help=True,
    help="List, undo, export and restore corrections.\n\nExample: organizer corrections list",
)


def label(
    context: typer.Context,
    words: Annotated[list[str], argument("PHOTO... ATTRIBUTE=VALUE...")],
    new: Annotated[bool, typer.Option("--new", help="Make an album of a value that the attribute lacks.")] = False,
    config: Config = None,
) -> None:
    """File photos under a value, for good.

    The value `unsorted` means "none of these". Similar photos follow, in a large library at the next regroup.

    Example: organizer label IMG_2041.jpg location=beach
    """
    from organizer.jobs import correcting
    from organizer.settings.vocabulary import Attributes

    terms = [word for word in words[1:] if "=" in word and not os.path.isfile(word)]
    if not terms:
        raise UsageError("Give a photo and then ATTRIBUTE=VALUE, as in: organizer label IMG_2041.jpg location=beach")
    with opened(context, config) as (catalog, settings):
        pairs = Attributes(settings).pairs(terms)
        ids = {correcting.identify(catalog, word) for word in words if word not in terms}
        filed = f"{len(ids)} photo{'s' * (len(ids) != 1)} under {', '.join(map('='.join, pairs))}"
        filings = [correcting.Filing(photo_id, *pair) for photo_id in ids for pair in pairs]
        correct = partial(correcting.correct, catalog, settings, filings, "label", may_create=new)
        _edit(catalog, settings, correct, lambda batch: f"Filed {filed} (batch {batch}).")


@corrections.command("list")
def list_corrections(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List corrections, oldest first.

    Example: organizer corrections list --json
    """
    from organizer.catalog.corrections import Correction
    from organizer.jobs import pipeline

    with opened(context, config) as (catalog, settings):
        pipeline.run(catalog, settings, pipeline.Stage.MOVES)
        rows = [each._replace(made=re.sub(r"\.\d+", "", each.made)) for each in catalog.corrections.history()]
    if as_json:
        print_json([row._asdict() for row in rows])
    else:
        print_table([Correction._fields, *rows])


@corrections.command(cls=Command)
def undo(
    context: typer.Context,
    number: Annotated[int | None, argument("[ID]", parser=whole_number(0))] = None,
    batch: Annotated[
        int | None, typer.Option(parser=whole_number(0), metavar="N", help="All that were made together.")
    ] = None,
    config: Config = None,
) -> None:
    """Undo the correction with this ID, or a batch.

    Example: organizer corrections undo --batch 3
    """
    if (number is None) == (batch is None):
        raise UsageError("Give either a correction's id or --batch. `organizer corrections list` shows both.")
    with opened(context, config) as (catalog, settings):
        remove = catalog.corrections.undo_batch if number is None else catalog.corrections.undo_one
        _edit(
            catalog, settings, partial(remove, number or batch or 0), lambda n: f"Undid {n} correction{'s' * (n != 1)}."
        )


@corrections.command(cls=Command)
def export(
    context: typer.Context,
    file: Annotated[Path | None, argument("[FILE]")] = None,
    config: Config = None,
) -> None:
    """Write the corrections in force as a labels CSV.

    They go to FILE, which must be new, or else to standard output.

    Example: organizer corrections export labels.csv
    """
    from organizer.jobs import correcting, pipeline

    with opened(context, config) as (catalog, settings):
        pipeline.run(catalog, settings, pipeline.Stage.MOVES)
        correcting.export(catalog, output := io.StringIO())
    if file:
        with file.open("x", encoding="utf-8", newline="") as target:
            target.write(output.getvalue())
    else:
        sys.stdout.write(output.getvalue())


@corrections.command(cls=Command)
def restore(context: typer.Context, backup: Annotated[Path, argument("BACKUP")], config: Config = None) -> None:
    """Add the corrections of a backup that the catalog lacks.

    Example: organizer corrections restore old-data/backups/corrections-20270102-1.json
    """
    with opened(context, config) as (catalog, settings):
        _edit(catalog, settings, partial(catalog.backups.restore, backup), lambda n: f"Restored {n} corrections.")


def _edit(catalog: "Catalog", settings: "Configuration", edit: Callable[[], int], tell: Callable[[int], str]) -> None:
    """Change the corrections, say so at once, and have the albums follow."""
    from organizer.jobs import pipeline
    from organizer.jobs.reach import Reach

    def edit_and_tell() -> int:
        say(tell(result := edit()))
        return result

    pipeline.run(catalog, settings, pipeline.Stage.ALBUMS_IF_WANTED, reach=Reach.PHOTOS, edit=edit_and_tell)
