"""Commands that write and remove albums."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.common import Config, opened, say

if TYPE_CHECKING:
    from organizer.jobs.regrouping import Preview


def regroup(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")] = False,
    config: Config = None,
) -> None:
    """Classify the indexed photos and update the albums.

    Example: organizer regroup --dry-run
    """
    from organizer.jobs import describing, guarding, measuring, pipeline, regrouping
    from organizer.jobs.pipeline import Stage

    with opened(context, config) as (catalog, settings):
        if dry_run:
            guarding.check(catalog, settings)
            measuring.measure_library(catalog, settings)
            describing.describe_library(catalog, settings)
            _print_preview(regrouping.preview(catalog, settings))
        elif changes := pipeline.run(catalog, settings, Stage.MEASURE | Stage.ALBUMS).albums:
            say(f"Albums are in {settings.albums.path} ({changes.added} links added, {changes.removed} removed).")


def clean(
    context: typer.Context,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
    config: Config = None,
) -> None:
    """Remove the links and tags that organizer wrote.

    It shows them first. Photos, your own files, the catalog and corrections all stay.

    Example: organizer clean --yes
    """
    from organizer.jobs import cleaning

    with opened(context, config) as (catalog, settings):
        preview = cleaning.preview(catalog, settings)
        _print_preview(preview)
        if yes or (preview.removed and sys.stdin.isatty() and typer.confirm("Remove these?", err=True)):
            changes = cleaning.clean(catalog, settings)
            beside = f", and our tags beside {changes.retagged} originals" if changes.retagged else ""
            say(f"Removed {changes.removed} links{beside}.")
        elif preview.removed:
            say("Nothing was removed. `organizer clean --yes` removes these.")


def _print_preview(preview: "Preview") -> None:
    for sign, paths in (("+", preview.added), ("-", preview.removed)):
        for path in sorted(paths):
            say(f"{sign} {path}")
    for path, reason in preview.kept.items():
        say(f"= {path} (kept: {reason})")
    say(f"{len(preview.added)} to add, {len(preview.removed)} to remove, {len(preview.kept)} to keep.")
