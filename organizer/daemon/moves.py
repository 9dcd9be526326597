"""Notices that somebody has changed an album folder, so that a moved link need not wait for the schedule.

It looks at the folders' times. File events would come in floods whenever we write, and not at all from a file server.
"""

import threading
import time
from contextlib import suppress

from organizer.albums.inspection import changed_folders
from organizer.catalog import Catalog
from organizer.catalog.ledger import AlbumFolder
from organizer.library.scan import Stamp

PAUSE_SECONDS = 2


class Lookout:
    def __init__(self) -> None:
        self._looking, self._next_look = threading.Thread(), 0.0
        self._seen: dict[str, Stamp] = {}
        self._reported: dict[str, Stamp] = {}
        self._has_news = False

    def has_news(self, catalog: Catalog) -> bool:
        """True once for each change, when the folders have come to rest. A stalled drive does not hold it up."""
        if self._looking.is_alive() or time.monotonic() < self._next_look or not (root := catalog.state.tree):
            has_news, self._has_news = self._has_news, False
            return has_news
        self._next_look = time.monotonic() + PAUSE_SECONDS
        self._looking = threading.Thread(target=self._look, args=(root, catalog.ledger.folders()), daemon=True)
        self._looking.start()
        return False

    def _look(self, root: str, folders: dict[str, AlbumFolder]) -> None:
        with suppress(OSError):  # The scheduled regroup reports it.
            earlier, self._seen = self._seen, changed_folders(root, folders)
            if self._seen and self._seen == earlier != self._reported:
                self._reported, self._has_news = self._seen, True
