"""Notices what file events do not tell: a link that is moved between albums, and a drive that comes or goes.

Watching the albums would bring floods of events whenever we write there, and none at all from a file server.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from organizer.albums.inspection import changed_folders
from organizer.catalog import Catalog
from organizer.library import scan

PAUSE_SECONDS = 2

Look = Callable[[], object]
"""Returns how the disk differs from the catalog, which is empty if it does not."""


class Lookout:
    """Looks every few seconds, on a thread, so that a stalled drive does not hold up the daemon."""

    def __init__(self, prepare: Callable[[], Look]) -> None:
        """`prepare` is called on the daemon's own thread, and so may read its catalog."""
        self._prepare, self._looking, self._next_look = prepare, threading.Thread(), 0.0
        self._seen: object = None
        self._reported: object = None
        self._has_news = False

    def has_news(self) -> bool:
        """True once for each difference, when two looks in a row have seen it."""
        if not self._looking.is_alive() and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + PAUSE_SECONDS
            self._looking = threading.Thread(target=self._look, args=(self._prepare(),), daemon=True)
            self._looking.start()
        if has_news := self._has_news:
            self._has_news = False
        return has_news

    def _look(self, look: Look) -> None:
        with suppress(OSError):  # The scheduled chore reports it.
            earlier, self._seen = self._seen, look()
            if self._seen == earlier != self._reported:
                self._reported, self._has_news = self._seen, bool(self._seen)


def at_albums(catalog: Catalog) -> Look:
    return partial(changed_folders, catalog.state.tree or "", catalog.ledger.folders())


def at_drives(roots: list[str], offline: list[str]) -> Look:
    return lambda: {
        (each, is_there) for each in {*roots, *offline} if (is_there := scan.has_entries(each)) == (each in offline)
    }
