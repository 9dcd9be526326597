"""Follows edits to the configuration file while a process runs, and passes over those that look like accidents."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from organizer.settings import load
from organizer.settings.schema import Configuration
from organizer.system import files
from organizer.system.errors import UsageError, describe

log = logging.getLogger(__name__)

STILL_SECONDS = 0.5
CUT_SHORT_SECONDS = 15.0


class Follower:
    """A file that is missing, faulty or sets nothing is never applied.

    One that has lost its end or a whole key may be half saved. It waits a while and, if it would change the
    library, the album tree or the model, until it is saved a second time.
    """

    def __init__(self, configuration: Configuration, check: Callable[[Configuration], None] = lambda _: None) -> None:
        """`check` may refuse a new configuration by raising UsageError."""
        self._current, self._check = configuration, check
        self._path = Path(configuration.source.path)
        self._seen: str | None = ""
        self._held: Configuration | None = None
        self._held_until = 0.0
        self._guard = threading.Lock()

    def current(self) -> Configuration:
        """The configuration in force, after a look at the file."""
        with self._guard:
            if (stamp := self._stamp()) != self._seen:
                if self._seen != "":
                    time.sleep(STILL_SECONDS)
                if stamp == self._stamp():
                    self._seen = stamp
                    self._reload()
            elif self._held and time.monotonic() > self._held_until:
                self._current, self._held = self._held, None
            return self._current

    def _stamp(self) -> str | None:
        return files.identity(str(self._path.resolve()))

    def _reload(self) -> None:
        old, held, self._held = self._current, self._held, None
        try:
            if (new := load.load(self._path)) == old:
                return
            if old.source.keys and not new.source.keys:
                raise UsageError(f"{self._path} is missing or sets nothing.")
            if new.data_dir != old.data_dir:
                raise UsageError("A change of `data_dir` needs a restart.")
            self._check(new)
        except (UsageError, OSError) as error:
            log.error("%s The last good configuration stays in force.", describe(error))
            return
        is_beginning = new.source.is_beginning_of(old.source)
        if new == held or not (is_beginning or set(old.source.keys) - set(new.source.keys)):
            self._current = new
        elif (new.library, new.albums, new.model) == (old.library, old.albums, old.model):
            self._held, self._held_until = new, time.monotonic() + CUT_SHORT_SECONDS
        else:
            self._held, self._held_until = new, float("inf")
            log.warning("%s looks half saved, so it is not applied. If it is meant, save it again.", self._path)
