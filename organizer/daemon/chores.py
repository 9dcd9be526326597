"""The daemon's jobs. Each runs in a process of its own, so the daemon itself stays small."""

import logging
import time

from organizer.catalog import Catalog
from organizer.jobs import pipeline, user_changes
from organizer.jobs.pipeline import Stage
from organizer.jobs.reach import Reach
from organizer.settings.schema import Configuration
from organizer.system.terminal import counted

log = logging.getLogger(__name__)


def scan(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        pipeline.run(catalog, settings, Stage.FIRST_ALBUMS | Stage.SCAN)


def index(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        tally = pipeline.run(catalog, settings, Stage.EMBED).indexed
    if tally and (tally.embedded or tally.recognised):
        log.info("Indexed %s, and recognised %d as copies", counted(tally.embedded, "new photo"), tally.recognised)


def measure(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        pipeline.run(catalog, settings, Stage.MEASURE)


def update_albums(settings: Configuration) -> None:
    """A tree that the user has cleaned, deleted or moved away is left to the schedule."""
    with Catalog(settings.data_dir) as catalog:
        if user_changes.has_albums(catalog, settings) or not (catalog.state.tree or catalog.state.is_cleaned):
            changes = pipeline.run(catalog, settings, Stage.ALBUMS, reach=Reach.PHOTOS).albums
            if changes and (changes.added or changes.removed):
                log.info("Updated the albums: %s", changes)


def regroup(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        if changes := pipeline.run(catalog, settings, Stage.ALBUMS, reach=Reach.LIBRARY).albums:
            log.info("Regrouped: %s", changes)


def train(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        if not (report := pipeline.run(catalog, settings, Stage.TRAIN_IF_CHANGED).trained):
            log.info("Nothing has changed, so training is skipped")
        elif report.accepted:
            log.info("Trained checkpoint %d", report.checkpoint)
        else:
            log.info("Training did worse on the held-out labels. The network stays as it was.")
        catalog.state.last_training = time.time()
