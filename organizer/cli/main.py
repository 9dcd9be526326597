"""The `organizer` command."""

import logging
import sys
from typing import Annotated

import typer

from organizer import __version__
from organizer.cli import albums, correct, run, search, setup, state, train
from organizer.cli.common import Command, Config
from organizer.system.errors import EXPECTED, describe
from organizer.system.terminal import start_logging

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    *(run.run, run.index, albums.regroup, search.query, search.gallery, search.duplicates, correct.label),
    *(train.train, state.status, state.attributes, state.doctor, albums.clean, run.forget),
    *(setup.init, setup.prepare, setup.schema),
):
    app.command(cls=Command)(command)
app.command("eval", cls=Command)(train.evaluate)
app.add_typer(correct.corrections, name="corrections")
app.add_typer(setup.service, name="service")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"organizer {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    config: Config = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Sorts photos into albums by location, color, shot size or any attribute you name.

    Example: organizer run --once ~/Pictures
    """
    context.obj = config


def main() -> None:
    start_logging()
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    try:
        app(prog_name="organizer")
    except EXPECTED as error:
        logging.getLogger("organizer").error("%s", describe(error))
        sys.exit(getattr(error, "exit_status", 1))
