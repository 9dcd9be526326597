"""Reads the tone and metadata of photos that were indexed without them.

Their vectors stay, unless the file now decodes to another picture than the one that the model saw.
"""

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


def measure_library(catalog: Catalog, settings: Settings) -> int:
    """Returns how many photos must be embedded again. Those on a drive that is away wait for its return."""
    if not catalog.photos.unmeasured(limit=1):
        return 0
    with exclusive(catalog.folder, "measuring"):
        offline = catalog.state.offline
        waiting = catalog.photos.unmeasured().items()
        online = {path: photo for path, photo in waiting if not is_within_any(path, offline)}
        return measure(catalog, settings, {path: photo for path, photo in online.items() if os.path.isfile(path)})


def measure(catalog: Catalog, settings: Settings, photo_ids: Mapping[str, int]) -> int:
    """Measure the photo at each path. One that cannot be read stays unmeasured, for the next run."""
    if not photo_ids:
        return 0
    from organizer.encoder.dispatch import Dispatcher

    measured: dict[int, Embedded] = {}
    misread: list[int] = []
    with (
        Dispatcher(settings, spec.ensure(catalog.state.model), len(photo_ids), embeds=False) as workers,
        progress("Reading photos again for their tone and metadata", len(photo_ids)) as report,
    ):
        for done, (path, outcome) in enumerate(workers.each(list(photo_ids)), 1):
            if isinstance(outcome, Failure):
                log.warning("Cannot measure %s: %s", path, outcome.reason)
            else:
                measured[photo_ids[path]] = outcome
            if measured and (len(measured) == SAVED_TOGETHER or done == len(photo_ids)):
                misread += (wrong := catalog.photos.misread(measured))
                catalog.queue.embed_again(wrong)
                catalog.photos.store_measurements(measured)
                measured = {}
            report(done, len(photo_ids))
    return len(misread)
