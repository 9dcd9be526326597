"""The daemon: turns file events, the schedule and edits to the configuration into chores."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from organizer.catalog import Catalog
from organizer.daemon import chores, lookout, schedule, systemd
from organizer.jobs import guarding, scanning
from organizer.jobs.lanes import Lane
from organizer.library.watch import Watcher
from organizer.settings import choosing
from organizer.settings.following import Follower
from organizer.settings.schema import Configuration
from organizer.system.errors import EXPECTED, OrganizerError, describe
from organizer.system.locks import attempt

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
ALBUM_PAUSE_SECONDS = (8, 60)
"""During a long index, between updates of the albums: just after a photo has arrived, and otherwise."""
ARRIVAL_SECONDS = 30


class Daemon:
    catalog: Catalog
    watcher: Watcher
    _last_mark: int
    _last_album_mark: int

    def __init__(self, settings: Configuration, folders: list[Path]) -> None:
        self.settings, self._held = settings, ExitStack()
        self.stopping = threading.Event()
        self._open(folders)
        self._follower = Follower(settings, self._check)
        work = (chores.scan, chores.index, chores.measure, chores.update_albums, chores.regroup, chores.train)
        self._lanes = [Lane(chore, lambda: self.settings) for chore in work]
        self.scan, self.index, self.measure, self.update_albums, self.regroup, self.train = self._lanes
        self._albums = lookout.Lookout(lambda: lookout.at_albums(self.catalog))
        self._drives = lookout.Lookout(lambda: lookout.at_drives(*self._folders()))
        self._last_arrival = self._last_update = float("-inf")
        self._undo: list[Callable[[], object]] = []
        self._watched: object = None
        self._albums_cue: object = None
        self._owes_albums = True
        self._was_indexed = False
        self._last_error = ""

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stopping.set())
        self._apply()
        if (last_training := self.catalog.state.last_training) is None:
            self.catalog.state.last_training = time.time()
        if schedule.was_missed(self.settings.schedule.train, last_training):
            self.train.request()
        systemd.notify("READY=1")
        while not self.stopping.is_set():
            time.sleep(TICK_SECONDS)
            try:
                self._tick()
                self._last_error = ""
            except EXPECTED as error:
                if describe(error) != self._last_error:
                    self._last_error = describe(error)
                    log.error("%s", self._last_error)
                    self.scan.request()
        systemd.notify("STOPPING=1")
        self._unapply()
        # Every chore is safe to cut off at any moment, and resumes at the next start.
        for lane in self._lanes:
            lane.stop()
        for child in multiprocessing.active_children():
            child.kill()
        self._held.close()
        log.info("Stopped")

    def _tick(self) -> None:
        if not self._is_open or self.catalog.integrity.is_deleted():
            self._start_over()
        if (settings := self._follower.current()) != self.settings:
            self._reconfigure(settings)
        if self._watched != self._folders():
            self._apply()
        if self._drives.has_news():
            self.scan.request()
        if paths := self.watcher.take_quiet():
            self._last_arrival = time.monotonic()
            if not scanning.admit(self.catalog, paths):
                self.scan.request()
        is_waiting = bool(self.catalog.queue.first(1))
        if self.index.is_idle and (is_waiting or self.catalog.state.model != self.settings.model):
            self.index.request()
        # A scan or an index may bring back photos from before tones were measured.
        is_indexed = self.scan.is_idle and self.index.is_idle and not is_waiting
        if is_indexed and not self._was_indexed and self.catalog.photos.unmeasured(limit=1):
            self.measure.request()
        self._was_indexed = is_indexed
        # That chore also describes the photos whose sidecars have changed.
        if is_indexed and (mark := self.catalog.descriptions.last_mark()) and mark > self._last_mark:
            self._last_mark = mark
            self.measure.request()
        self._tend_albums(is_caught_up=is_indexed and self.measure.is_idle)

    def _tend_albums(self, *, is_caught_up: bool) -> None:
        """The whole library follows at once on new settings, a new checkpoint or a new model."""
        cue, now = (self.catalog.state.checkpoints, self.catalog.state.model), time.monotonic()
        has_photos = self.catalog.photos.any_embedded()
        if has_photos and ((self._owes_albums and is_caught_up) or self._albums_cue not in (None, cue)):
            self.regroup.request()
            self._owes_albums &= not is_caught_up
        self._albums_cue = cue
        # Until a scan is done, a new catalog cannot tell which of the tree's links belong to photos that are gone.
        if self.scan.is_busy or self.regroup.is_busy or not self.update_albums.is_idle:
            return
        pause = 0 if is_caught_up else ALBUM_PAUSE_SECONDS[now > self._last_arrival + ARRIVAL_SECONDS]
        mark = self.catalog.outdated.last_urgent()
        if (mark > self._last_album_mark and now > self._last_update + pause) or self._albums.has_news():
            self._last_album_mark, self._last_update = mark, now
            self.update_albums.request()

    def _open(self, folders: Sequence[str | Path]) -> None:
        """Take the data folder for this daemon alone. What was held before is let go."""
        self._is_open = False
        self._last_mark = self._last_album_mark = 0
        self._held.close()
        self.catalog = self._held.enter_context(Catalog(self.settings.data_dir))
        self.catalog.roots.remember(self.settings, folders)
        for _ in range(5):  # `status` takes this lock for an instant, to see whether we hold it.
            if self._held.enter_context(attempt(self.catalog.folder, "daemon")):
                self._check(self.settings)
                choosing.remember(self.settings)
                self._is_open = True
                return
            time.sleep(0.05)
        self.stopping.set()
        raise OrganizerError(f"Another organizer daemon is already running on {self.catalog.folder}.")

    def _start_over(self) -> None:
        log.warning("The catalog in %s was deleted or replaced. Going on with a new one.", self.catalog.folder)
        for lane in self._lanes:
            lane.cut_off()
        self._open([folder for folder in self._remembered if os.path.isdir(folder)])
        self._apply()

    def _check(self, settings: Configuration) -> None:
        guarding.check(self.catalog, settings)
        self.catalog.roots.rules(settings)

    def _reconfigure(self, settings: Configuration) -> None:
        log.info("Applying the new configuration")
        earlier, self.settings = self.settings, settings
        if (earlier.model, earlier.device, earlier.cluster) != (settings.model, settings.device, settings.cluster):
            self.index.cut_off()
            self.index.request()
        self._apply()

    def _apply(self) -> None:
        rules = self.catalog.roots.rules(self.settings)
        self._remembered = self.catalog.roots.remembered()
        self._unapply()
        self._watched = self._folders()
        self.watcher = watcher = Watcher(rules)
        times = self.settings.schedule
        lanes = [(times.scan, self.scan), (times.regroup, self.regroup), (times.train, self.train)]
        scheduler = schedule.start([(expression, lane.request) for expression, lane in lanes])
        self._undo = [watcher.stop, lambda: scheduler.shutdown(wait=False)]

        def watch(root: str) -> None:
            watcher.watch(root)
            self.scan.request()  # For whatever arrived while the watches were being set.

        for root in rules.roots:
            threading.Thread(target=watch, args=(root,), daemon=True).start()
        self.scan.request()
        self._was_indexed = False
        self._owes_albums = True
        log.info("Watching %s", ", ".join(rules.roots) or "no folders")

    def _unapply(self) -> None:
        while self._undo:
            self._undo.pop()()

    def _folders(self) -> tuple[list[str], list[str]]:
        """A drive that returns needs new watches, as does a folder that another command has added."""
        return self.catalog.roots.current(self.settings), self.catalog.state.offline


def serve(settings: Configuration, folders: list[Path]) -> None:
    Daemon(settings, folders).run()
