"""The daemon's jobs. Each runs in a process of its own, so the daemon itself stays small."""

import logging
import time

from organizer.catalog import Catalog
from organizer.jobs import pipeline
from organizer.jobs.pipeline import Stage
from organizer.settings.schema import Configuration

log = logging.getLogger(__name__)


def scan(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        pipeline.run(catalog, settings, Stage.SCAN)


def index(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:

        def request_albums() -> None:
            catalog.state.albums_requested_at = time.time()

        tally = pipeline.run(catalog, settings, Stage.EMBED, on_partial_index=request_albums).indexed
    if tally and (tally.embedded or tally.recognised):
        log.info("Indexed %d new photos, and recognised %d", tally.embedded, tally.recognised)


def measure(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        pipeline.run(catalog, settings, Stage.MEASURE)


def regroup(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        if changes := pipeline.run(catalog, settings, Stage.ALBUMS).albums:
            log.info("Regrouped: %d links added, %d removed", changes.added, changes.removed)


def train(settings: Configuration) -> None:
    with Catalog(settings.data_dir) as catalog:
        if not (report := pipeline.run(catalog, settings, Stage.TRAIN_IF_CHANGED).trained):
            log.info("Nothing has changed, so training is skipped")
        elif report.accepted:
            log.info("Trained checkpoint %d", report.checkpoint)
        else:
            log.info("Training did worse on the held-out labels. The network stays as it was.")
        catalog.state.last_training = time.time()
