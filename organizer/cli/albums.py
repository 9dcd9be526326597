"""Commands that write and remove albums."""

import sys
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.common import Config, opened, print_table, say
from organizer.system.terminal import counted

if TYPE_CHECKING:
    from organizer.jobs.regrouping import Preview

KEPT_SHOWN = 10


def regroup(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")] = False,
    whole: Annotated[bool, typer.Option("--all", help="Look at every photo, as the daemon does on schedule.")] = False,
    config: Config = None,
) -> None:
    """Classify the indexed photos and update the albums.

    Example: organizer regroup --dry-run
    """
    from organizer.jobs import pipeline, regrouping
    from organizer.jobs.pipeline import Stage
    from organizer.jobs.reach import Reach

    reach = Reach.LIBRARY if whole else Reach.EFFECTS
    with opened(context, config) as (catalog, settings):
        if dry_run:
            pipeline.run(catalog, settings, Stage.MEASURE)
            _print_preview(regrouping.preview(catalog, settings, reach))
        elif changes := pipeline.run(catalog, settings, Stage.MEASURE | Stage.ALBUMS, reach=reach).albums:
            say(f"Albums are in {settings.albums.path} ({changes}).")


def clean(
    context: typer.Context,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
    each: Annotated[bool, typer.Option("--list", help="Name every file first.")] = False,
    config: Config = None,
) -> None:
    """Remove the links and tags that organizer wrote.

    It counts them and asks first. Photos, your own files, the catalog and corrections all stay.

    Example: organizer clean --list
    """
    from organizer.jobs import cleaning, status

    with opened(context, config) as (catalog, settings):
        if each:
            _print_preview(cleaning.preview(catalog, settings))
        elif not yes:
            counts = cleaning.counts(catalog)
            print_table(((f"{count:,}", place) for place, count in counts.items()), "  ")
            say("Files that you have edited stay, as does the last copy of a photo. --list checks and names each file.")
        if not (yes or (sys.stdin.isatty() and typer.confirm("Remove these?", err=True))):
            say("Nothing was removed. `organizer clean --yes` removes these.")
            return
        changes = cleaning.clean(catalog, settings)
        beside = f", and our tags beside {counted(changes.retagged, 'original')}" if changes.retagged else ""
        say(f"Removed {counted(changes.removed, 'link')}{beside}.")
        if not each:
            _print_kept(status.kept(catalog))


def _print_kept(kept: dict[str, str]) -> None:
    for path, reason in islice(kept.items(), KEPT_SHOWN):
        say(f"= {path} (kept: {reason})")
    if len(kept) > KEPT_SHOWN:
        say(f"= and {len(kept) - KEPT_SHOWN:,} more")


def _print_preview(preview: "Preview") -> None:
    for sign, paths in (("+", preview.added), ("-", preview.removed)):
        for path in sorted(paths):
            say(f"{sign} {path}")
    for path, reason in preview.kept.items():
        say(f"= {path} (kept: {reason})")
    say(f"{len(preview.added)} to add, {len(preview.removed)} to remove, {len(preview.kept)} to keep.")
