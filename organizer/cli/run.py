"""Commands that bring photos in."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.common import Config, argument, opened, print_table, read_settings, say
from organizer.system.terminal import counted

if TYPE_CHECKING:
    from organizer.catalog import Catalog
    from organizer.jobs.indexing import Tally

Folders = Annotated[list[Path] | None, argument("[FOLDER]...")]


def run(
    context: typer.Context,
    folders: Folders = None,
    once: Annotated[bool, typer.Option("--once", help="Index, write the albums and exit.")] = False,
    config: Config = None,
) -> None:
    """Watch the library and keep its albums up to date.

    Each FOLDER joins the library for good.

    Example: organizer run --once ~/Pictures
    """
    from organizer.jobs import pipeline
    from organizer.jobs.pipeline import Stage

    if not once:
        from organizer.daemon.service import serve

        serve(read_settings(context, config), folders or [])
        return
    with opened(context, config) as (catalog, settings):
        catalog.roots.remember(settings, folders or [])
        report = pipeline.run(catalog, settings, Stage.FIRST_ALBUMS | Stage.INDEX | Stage.ALBUMS)
        tally, changes = report.indexed, report.albums
        assert tally and changes
        _print_tally(catalog, tally)
        _print_albums(catalog.ledger.album_sizes())
        say(f"Albums are in {settings.albums.path} ({changes}).")


def index(context: typer.Context, folders: Folders = None, config: Config = None) -> None:
    """Find and embed new photos, and retry failed files.

    Each FOLDER joins the library for good.

    Example: organizer index
    """
    from organizer.jobs import pipeline
    from organizer.jobs.pipeline import Stage

    with opened(context, config) as (catalog, settings):
        catalog.roots.remember(settings, folders or [])
        if tally := pipeline.run(catalog, settings, Stage.INDEX | Stage.RETRY).indexed:
            _print_tally(catalog, tally)


def forget(context: typer.Context, folder: Annotated[Path, argument("FOLDER")], config: Config = None) -> None:
    """Drop a remembered or offline folder from the library.

    Its files are not touched, and its corrections return if it does.

    Example: organizer forget /media/old-drive
    """
    from organizer.jobs import pipeline

    with opened(context, config) as (catalog, settings):
        catalog.roots.forget(settings, folder)
        pipeline.run(catalog, settings, pipeline.Stage.SCAN)
    say(f"Forgot {folder}. Its photos leave the albums at the next regroup.")


def _print_tally(catalog: "Catalog", tally: "Tally") -> None:
    count = catalog.files.count_indexed()
    say(f"{counted(count, 'photo')} indexed: {tally.embedded} embedded now, {tally.recognised} recognised as copies.")
    if waiting := catalog.queue.count(parked_too=True):
        say(f"{waiting} files are away or still being written, and wait for the next run.")
    if failures := catalog.queue.failures():
        say(f"{len(failures)} files could not be read:")
        print_table(failures.items(), "  ")


def _print_albums(sizes: dict[str, int]) -> None:
    from organizer.settings.schema import UNSORTED

    shelves: dict[str, Counter[str]] = defaultdict(Counter)
    for folder, size in sizes.items():
        shelf, album = folder.split("/")
        shelves[shelf][album] = size
    rows = []
    for shelf, albums in sorted(shelves.items()):
        unsorted = albums.pop(UNSORTED, 0)
        largest = [f"{album} {size}" for album, size in albums.most_common(6)] + ["..."] * (len(albums) > 6)
        rest = f"({unsorted} {UNSORTED})" * bool(unsorted)
        rows.append((shelf, counted(len(albums), "album"), f"{', '.join(largest)} {rest}".strip()))
    print_table(rows, "  ")
