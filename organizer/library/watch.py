"""File events. They only nominate paths for a look; a scan is the truth."""

import logging
import os
import threading
import time
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer

from organizer.library.scan import Rules, is_listed
from organizer.system.errors import describe

log = logging.getLogger(__name__)

QUIET_SECONDS = 1.0
CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._last_event: dict[str, float] = {}
        self._guard = threading.Lock()
        self._observer = Observer()
        self._observer.start()

    def watch(self, root: str) -> None:
        try:
            self._observer.schedule(self, root, recursive=True, event_filter=CHANGES)
        except OSError as error:
            log.warning("Cannot watch %s (%s). Scans will find its photos.", root, describe(error))

    def stop(self) -> None:
        with suppress(OSError):
            self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            if (event.is_directory or is_listed(path)) and self.rules.admits(path):
                with self._guard:
                    self._last_event[path] = time.monotonic()

    def on_events_lost(self, event: events.EventsLostEvent) -> None:
        """`on_any_event` has nominated the folder, which calls for a scan."""
        log.warning("Too many files changed at once in %s to follow them. Scanning it.", os.fsdecode(event.src_path))

    def take_quiet(self) -> list[str]:
        """The nominated paths that have had no event for a moment."""
        with self._guard:
            before = time.monotonic() - QUIET_SECONDS
            quiet = [path for path, last in self._last_event.items() if last < before]
            for path in quiet:
                del self._last_event[path]
        return quiet
