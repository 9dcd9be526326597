"""Runs a chore in the background for the daemon or the gallery, in a process of its own."""

import logging
import threading
import time
from collections.abc import Callable

from organizer.settings.schema import Configuration
from organizer.system.errors import EXPECTED, describe
from organizer.system.processes import Pool

log = logging.getLogger(__name__)

RETRY_SECONDS = (10, 600)


class Lane:
    """Runs one chore whenever it is asked to. Requests made meanwhile count as one, and a failure is retried."""

    def __init__(self, chore: Callable[[Configuration], None], settings: Callable[[], Configuration]) -> None:
        self.chore, self._settings = chore, settings
        self._asked = threading.Event()
        self._working = self._is_cut_off = self._is_stopped = False
        self._pool = Pool(1)
        self.retry_at = 0.0
        threading.Thread(target=self._serve, daemon=True).start()

    def request(self) -> None:
        self._asked.set()

    def cut_off(self) -> None:
        """End the run in progress, whose settings or catalog are out of date, and have it start again."""
        if self._working:
            self._is_cut_off = True
            self.request()
            self._pool.kill()

    def stop(self) -> None:
        """From now on, a run that is killed is neither reported nor tried again."""
        self._is_stopped = True

    @property
    def is_busy(self) -> bool:
        return self._working or self._asked.is_set()

    @property
    def is_idle(self) -> bool:
        return not (self.is_busy or self.retry_at)

    def _serve(self) -> None:
        pause = RETRY_SECONDS[0]
        while True:
            self._asked.wait(max(0, self.retry_at - time.monotonic()) if self.retry_at else None)
            self._working, self._is_cut_off = True, False
            self._asked.clear()
            try:
                self._pool = Pool(1)
                self._pool.call_once(self.chore, self._settings())
                self.retry_at, pause = 0, RETRY_SECONDS[0]
            except Exception as error:
                if self._is_stopped:
                    return
                if self._is_cut_off:
                    continue
                is_bug = not isinstance(error, EXPECTED)
                log.error(
                    "Cannot %s: %s (next try in %d s)",
                    self.chore.__name__.replace("_", " "),
                    describe(error),
                    pause,
                    exc_info=is_bug,
                )
                self.retry_at, pause = time.monotonic() + pause, min(2 * pause, RETRY_SECONDS[1])
            self._working = False
