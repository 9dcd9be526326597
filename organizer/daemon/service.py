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
from organizer.daemon import chores, schedule, systemd
from organizer.jobs import guarding, scanning
from organizer.library.watch import Watcher
from organizer.settings import choosing
from organizer.settings.following import Follower
from organizer.settings.schema import Configuration
from organizer.system.errors import EXPECTED, OrganizerError, describe
from organizer.system.locks import attempt
from organizer.system.processes import Pool

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
RETRY_SECONDS = (10, 600)


class Lane:
    """Runs one chore whenever it is asked to. Requests made meanwhile count as one, and a failure is retried."""

    def __init__(self, daemon: "Daemon", chore: Callable[[Configuration], None]) -> None:
        self.daemon, self.chore = daemon, chore
        self._asked = threading.Event()
        self._working = self._is_cut_off = False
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

    @property
    def is_idle(self) -> bool:
        return not (self._working or self._asked.is_set() or self.retry_at)

    def _serve(self) -> None:
        pause = RETRY_SECONDS[0]
        while True:
            self._asked.wait(max(0, self.retry_at - time.monotonic()) if self.retry_at else None)
            self._working, self._is_cut_off = True, False
            self._asked.clear()
            try:
                self._pool = Pool(1)
                self._pool.call_once(self.chore, self.daemon.settings)
                self.retry_at, pause = 0, RETRY_SECONDS[0]
            except Exception as error:
                if self.daemon.stopping.is_set():
                    return
                if self._is_cut_off:
                    continue
                is_bug = not isinstance(error, EXPECTED)
                log.error(
                    "Cannot %s: %s (next try in %d s)",
                    self.chore.__name__,
                    describe(error),
                    pause,
                    exc_info=is_bug,
                )
                self.retry_at, pause = time.monotonic() + pause, min(2 * pause, RETRY_SECONDS[1])
            self._working = False


class Daemon:
    catalog: Catalog
    watcher: Watcher
    _last_mark: int

    def __init__(self, settings: Configuration, folders: list[Path]) -> None:
        self.settings, self._held = settings, ExitStack()
        self.stopping = threading.Event()
        self._open(folders)
        self._follower = Follower(settings, self._check)
        self.scan, self.index, self.measure, self.regroup, self.train = (
            Lane(self, chore) for chore in (chores.scan, chores.index, chores.measure, chores.regroup, chores.train)
        )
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
        if (paths := self.watcher.take_quiet()) and not scanning.admit(self.catalog, paths):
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
        # Albums follow at once on a new checkpoint or model, and from time to time during a long index.
        state = self.catalog.state
        cue = state.checkpoints, state.model, state.albums_requested_at
        is_caught_up = is_indexed and self.measure.is_idle
        has_photos = self.catalog.photos.any_embedded()
        if has_photos and ((self._owes_albums and is_caught_up) or self._albums_cue not in (None, cue)):
            self.regroup.request()
            self._owes_albums &= not is_caught_up
        self._albums_cue = cue

    def _open(self, folders: Sequence[str | Path]) -> None:
        """Take the data folder for this daemon alone. What was held before is let go."""
        self._is_open = False
        self._last_mark = 0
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
        for lane in (self.scan, self.index, self.measure, self.regroup, self.train):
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

    def _folders(self) -> object:
        """A drive that returns needs new watches, as does a folder that another command has added."""
        return self.catalog.roots.current(self.settings), self.catalog.state.offline


def serve(settings: Configuration, folders: list[Path]) -> None:
    Daemon(settings, folders).run()
