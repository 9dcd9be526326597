"""Commands that bring photos in."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.common import Config, opened, print_table, read_settings, say

if TYPE_CHECKING:
    from organizer.catalog import Catalog
    from organizer.jobs.indexing import Tally

Folders = Annotated[list[Path] | None, typer.Argument(metavar="[FOLDER]...", help="Added to the library for good.")]


def run(
    context: typer.Context,
    folders: Folders = None,
    once: Annotated[bool, typer.Option("--once", help="Index, write the albums and exit.")] = False,
    config: Config = None,
) -> None:
    """Watch the library and keep its albums up to date.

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
        show_albums = partial(pipeline.run, catalog, settings, Stage.ALBUMS)
        report = pipeline.run(catalog, settings, Stage.INDEX | Stage.ALBUMS, on_partial_index=show_albums)
        tally, changes = report.indexed, report.albums
        assert tally and changes
        _print_tally(catalog, tally)
        _print_albums(catalog.state.album_sizes)
        say(f"Albums are in {settings.albums.path} ({changes.added} links added, {changes.removed} removed).")


def index(context: typer.Context, folders: Folders = None, config: Config = None) -> None:
    """Scan the library, embed new photos, and try failed files again.

    Example: organizer index
    """
    from organizer.jobs import pipeline
    from organizer.jobs.pipeline import Stage

    with opened(context, config) as (catalog, settings):
        catalog.roots.remember(settings, folders or [])
        if tally := pipeline.run(catalog, settings, Stage.INDEX | Stage.RETRY).indexed:
            _print_tally(catalog, tally)


def forget(context: typer.Context, folder: Path, config: Config = None) -> None:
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
    say(f"{count} photos indexed: {tally.embedded} embedded now, {tally.recognised} recognised as copies.")
    if waiting := catalog.queue.count(parked_too=True):
        say(f"{waiting} files are away or still being written, and wait for the next run.")
    if failures := catalog.queue.failures():
        say(f"{len(failures)} files could not be read:")
        print_table(failures.items(), "  ")


def _print_albums(sizes: dict[str, int]) -> None:
    groups: dict[str, list[str]] = {}
    for folder, size in Counter(sizes).most_common():
        group, album = folder.split("/")
        groups.setdefault(group, []).append(f"{album} {size}")
    rows = [(g, f"{len(a)} albums", ", ".join(a[:6] + ["..."] * (len(a) > 6))) for g, a in sorted(groups.items())]
    print_table(rows, "  ")
