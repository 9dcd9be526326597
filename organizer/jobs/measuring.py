"""Reads the tone and metadata of photos that were indexed without them. Their files are not embedded again."""

import logging
import os
from collections.abc import Mapping

from organizer.catalog import Catalog
from organizer.encoder import spec
from organizer.encoder.task import Embedded
from organizer.library.formats import Failure
from organizer.settings.schema import Settings
from organizer.system.files import is_within_any
from organizer.system.locks import exclusive
from organizer.system.terminal import progress

log = logging.getLogger(__name__)

SAVED_TOGETHER = 200


def measure_library(catalog: Catalog, settings: Settings) -> None:
    """An interrupted run resumes, and photos on a drive that is away wait for its return."""
    if not catalog.photos.unmeasured(limit=1):
        return
    with exclusive(catalog.folder, "measuring"):
        offline = catalog.state.offline
        waiting = catalog.photos.unmeasured().items()
        online = {path: photo for path, photo in waiting if not is_within_any(path, offline)}
        measure(catalog, settings, {path: photo for path, photo in online.items() if os.path.isfile(path)})


def measure(catalog: Catalog, settings: Settings, photo_ids: Mapping[str, int]) -> None:
    """Measure the photo at each path. One that cannot be read stays unmeasured, for the next run."""
    if not photo_ids:
        return
    from organizer.encoder.dispatch import Dispatcher

    measured: dict[int, Embedded] = {}
    with (
        Dispatcher(settings, spec.ensure(catalog.state.model), len(photo_ids), embeds=False) as workers,
        progress("Measuring tone and sharpness", len(photo_ids)) as report,
    ):
        for done, (path, outcome) in enumerate(workers.each(list(photo_ids)), 1):
            if isinstance(outcome, Failure):
                log.warning("Cannot measure %s: %s", path, outcome.reason)
            else:
                measured[photo_ids[path]] = outcome
            if measured and (len(measured) == SAVED_TOGETHER or done == len(photo_ids)):
                catalog.photos.store_measurements(measured)
                measured = {}
            report(done, len(photo_ids))
