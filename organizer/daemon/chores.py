"""The daemon's jobs. Each runs in a process of its own, so the daemon itself stays small."""

import logging
import time

from organizer.catalog import photos
from organizer.catalog.database import Catalog
from organizer.settings.schema import Settings

log = logging.getLogger(__name__)


def scan(settings: Settings) -> None:
    from organizer.jobs import scanning

    with Catalog(settings.data_dir) as catalog:
        scanning.scan_library(catalog, settings)


def index(settings: Settings) -> None:
    from organizer.jobs import indexing

    with Catalog(settings.data_dir) as catalog:
        tally = indexing.embed_waiting(catalog, settings, lambda: catalog.set("wants_albums", time.time()))
        indexing.refresh_if_large(catalog)
        if tally.embedded or tally.recognised:
            log.info("Indexed %d new photos, and recognised %d", tally.embedded, tally.recognised)


def measure(settings: Settings) -> None:
    from organizer.jobs import indexing, measuring

    with Catalog(settings.data_dir) as catalog:
        measuring.measure_library(catalog, settings)
        indexing.refresh_if_large(catalog)


def regroup(settings: Settings) -> None:
    from organizer.jobs import regrouping

    with Catalog(settings.data_dir) as catalog:
        changes = regrouping.regroup(catalog, settings)
    log.info("Regrouped: %d links added, %d removed", changes.added, changes.removed)


def train(settings: Settings) -> None:
    from organizer.jobs import regrouping, training

    with Catalog(settings.data_dir) as catalog:
        regrouping.learn_from_moves(catalog, settings)
        if not photos.any_shown(catalog) or training.is_unchanged(catalog, settings):
            log.info("Nothing new to learn, so training is skipped")
        elif (report := training.train(catalog, settings)).accepted:
            log.info("Trained checkpoint %d", report.checkpoint)
        else:
            log.info("Training did worse on the held-out labels. The network stays as it was.")
        catalog.set("last_training", time.time())
