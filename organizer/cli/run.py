"""Commands that bring photos in."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.common import Config, config_file, opened, print_table, say

if TYPE_CHECKING:
    from organizer.catalog.database import Catalog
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
    from organizer.catalog import roots

    with opened(context, config) as (catalog, settings):
        roots.remember(catalog, settings, folders or [])
        if not once:
            from organizer.daemon.service import serve

            serve(config_file(context, config), settings, catalog)
            return
        from organizer.jobs import indexing, measuring, regrouping, scanning

        scanning.scan_library(catalog, settings)
        tally = indexing.embed_waiting(catalog, settings, lambda: regrouping.regroup(catalog, settings))
        measuring.measure_library(catalog, settings)
        changes = regrouping.regroup(catalog, settings)
        _print_tally(catalog, tally)
        _print_albums(catalog.get("album_sizes", {}))
        say(f"Albums are in {settings.albums.path} ({changes.added} links added, {changes.removed} removed).")


def index(context: typer.Context, folders: Folders = None, config: Config = None) -> None:
    """Scan the library and embed new photos.

    Example: organizer index
    """
    from organizer.catalog import roots
    from organizer.jobs import indexing, measuring, scanning

    with opened(context, config) as (catalog, settings):
        roots.remember(catalog, settings, folders or [])
        scanning.scan_library(catalog, settings)
        tally = indexing.embed_waiting(catalog, settings)
        measuring.measure_library(catalog, settings)
        indexing.refresh_if_large(catalog)
        _print_tally(catalog, tally)


def forget(context: typer.Context, folder: Path, config: Config = None) -> None:
    """Drop a remembered or offline folder from the library.

    Its files are not touched, and its corrections return if it does.

    Example: organizer forget /media/old-drive
    """
    from organizer.catalog import roots
    from organizer.jobs import scanning

    with opened(context, config) as (catalog, settings):
        roots.forget(catalog, settings, folder)
        scanning.scan_library(catalog, settings)
    say(f"Forgot {folder}. Its photos leave the albums at the next regroup.")


def _print_tally(catalog: "Catalog", tally: "Tally") -> None:
    from organizer.catalog import files

    count = catalog.value("SELECT count(*) FROM files WHERE photo_id IS NOT NULL")
    say(f"{count} photos indexed: {tally.embedded} embedded now, {tally.recognised} recognised as copies.")
    if waiting := files.count_waiting(catalog, parked_too=True):
        say(f"{waiting} files are away or still being written, and wait for the next run.")
    if failures := files.failures(catalog):
        say(f"{len(failures)} files could not be read:")
        print_table(failures, "  ")


def _print_albums(sizes: dict[str, int]) -> None:
    groups: dict[str, list[str]] = {}
    for folder, size in sorted(sizes.items(), key=lambda item: -item[1]):
        group, album = folder.split("/")
        groups.setdefault(group, []).append(f"{album} {size}")
    rows = [(g, f"{len(a)} albums", ", ".join(a[:6] + ["..."] * (len(a) > 6))) for g, a in sorted(groups.items())]
    print_table(rows, "  ")
