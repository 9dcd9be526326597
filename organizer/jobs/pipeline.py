"""The one way through. The command line, the gallery and the daemon all call `run`, each for the stages it needs.

A stage's module is imported when its turn comes, so that a command never waits for libraries that it does not use.
"""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from organizer.catalog import Catalog
from organizer.jobs import guarding, user_changes
from organizer.jobs.reach import Reach
from organizer.settings import choosing
from organizer.settings.schema import Configuration

if TYPE_CHECKING:
    from organizer.albums.writer import Changes
    from organizer.jobs.indexing import Tally
    from organizer.jobs.training import Report as Training


class Stage(enum.Flag):
    MOVES = enum.auto()
    """Take in the links that the user has moved. Every stage that depends on corrections implies it."""
    FIRST_ALBUMS = enum.auto()
    """Write albums early: before a large library is first scanned, and now and then during a long index."""
    SCAN = enum.auto()
    RETRY = enum.auto()
    """Queue the failed files again, even those that seem to be damaged for good."""
    EMBED = enum.auto()
    MEASURE = enum.auto()
    TRAIN = enum.auto()
    TRAIN_IF_CHANGED = enum.auto()
    ALBUMS = enum.auto()
    ALBUMS_IF_WANTED = enum.auto()
    """Update the albums, unless none have been written or `clean` has removed them."""

    INDEX = SCAN | EMBED | MEASURE


USES_CORRECTIONS = Stage.MOVES | Stage.TRAIN | Stage.TRAIN_IF_CHANGED | Stage.ALBUMS | Stage.ALBUMS_IF_WANTED
DESCRIBES = Stage.INDEX | Stage.ALBUMS | Stage.ALBUMS_IF_WANTED
"""With any of these, photos' dates, places and words are brought up to date."""


@dataclass
class Report:
    """A stage that did not run leaves None."""

    edited: int = 0
    """What `edit` returned."""
    indexed: "Tally | None" = None
    trained: "Training | None" = None
    albums: "Changes | None" = None

    def add_albums(self, changes: "Changes | None") -> None:
        self.albums = self.albums + changes if self.albums and changes else changes


def run(
    catalog: Catalog,
    settings: Configuration,
    stages: Stage,
    *,
    reach: Reach = Reach.EFFECTS,
    edit: Callable[[], int] | None = None,
    labels: Path | None = None,
) -> Report:
    """Run some stages, always in this order. Each takes its own lock, and resumes if it was killed.

    `edit` makes or undoes corrections. It follows the user's earlier moves, so that the later act wins.
    """
    report = Report()
    if stages & ~Stage.MOVES:
        guarding.check(catalog, settings)
        choosing.remember(settings)
    catalog.backups.catch_up()

    if edit or stages & USES_CORRECTIONS:
        with user_changes.taken_in(catalog, settings):
            report.edited = edit() if edit else 0

    if Stage.FIRST_ALBUMS in stages and _starts_with_a_few(catalog, settings):
        first = run(catalog, settings, Stage.EMBED | Stage.ALBUMS)
        report.indexed, report.albums = first.indexed, first.albums
    if Stage.SCAN in stages:
        from organizer.jobs import scanning

        scanning.scan_library(catalog, settings)
    if Stage.RETRY in stages:
        catalog.queue.retry_failed()
    if Stage.EMBED in stages:
        from organizer.jobs import indexing

        def show_albums() -> None:
            report.add_albums(run(catalog, settings, Stage.ALBUMS, reach=Reach.PHOTOS).albums)

        preview = show_albums if Stage.FIRST_ALBUMS in stages else None
        report.indexed = indexing.embed_waiting(catalog, settings, report.indexed, preview)
    if Stage.MEASURE in stages:
        from organizer.jobs import measuring

        if measuring.measure_library(catalog, settings):
            from organizer.jobs import indexing

            indexing.embed_waiting(catalog, settings)
    if stages & DESCRIBES and catalog.descriptions.last_mark():
        from organizer.jobs import describing

        describing.describe_library(catalog, settings)
    if stages & Stage.INDEX:
        catalog.backups.refresh()  # A backup knows a photo by its content and path, which may have changed.
    if stages & (Stage.EMBED | Stage.MEASURE):
        catalog.index.refresh_if_large()

    if stages & (Stage.TRAIN | Stage.TRAIN_IF_CHANGED):
        from organizer.jobs import training

        if Stage.TRAIN in stages or training.has_new_inputs(catalog, settings):
            report.trained = training.train(catalog, settings, labels)

    if Stage.ALBUMS in stages or (Stage.ALBUMS_IF_WANTED in stages and user_changes.wants_albums(catalog, settings)):
        from organizer.jobs import regrouping

        report.add_albums(regrouping.regroup(catalog, settings, reach))  # Classifies, plans and writes.
    return report


def _starts_with_a_few(catalog: Catalog, settings: Configuration) -> bool:
    """Queue a few photos of a new, large library. Where albums exist, that would take the other photos for deleted."""
    if catalog.photos.any_embedded() or user_changes.has_albums(catalog, settings):
        return False
    from organizer.jobs import scanning

    return scanning.glance(catalog, settings)
