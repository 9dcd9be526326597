"""Has the album folders follow the corrections made in the gallery, without holding up the browser."""

import logging
import os
import threading
import time
from collections.abc import Callable

from organizer.catalog import Catalog
from organizer.jobs import pipeline
from organizer.settings.schema import Configuration
from organizer.system.errors import EXPECTED, describe
from organizer.system.processes import Pool

log = logging.getLogger(__name__)

PAUSE_SECONDS = 1.0
"""So that a run of corrections shares one regroup."""
NICENESS = 10


class Regrouper:
    def __init__(self, settings: Callable[[], Configuration]) -> None:
        self._settings, self._asked = settings, threading.Event()
        self._is_working = False
        threading.Thread(target=self._serve, daemon=True).start()

    def request(self) -> None:
        self._asked.set()

    @property
    def is_busy(self) -> bool:
        return self._asked.is_set() or self._is_working

    def _serve(self) -> None:
        while self._asked.wait():
            time.sleep(PAUSE_SECONDS)
            self._is_working = True
            self._asked.clear()
            try:
                Pool(1).call_once(_regroup, self._settings())
            except Exception as error:
                is_bug = not isinstance(error, EXPECTED)
                log.error(
                    "Corrections are saved, but the albums could not follow: %s", describe(error), exc_info=is_bug
                )
            self._is_working = False


def _regroup(settings: Configuration) -> None:
    os.nice(NICENESS)
    with Catalog(settings.data_dir) as catalog:
        pipeline.run(catalog, settings, pipeline.Stage.ALBUMS_IF_WANTED)
