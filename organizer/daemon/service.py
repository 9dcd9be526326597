"""The daemon: turns file events, the schedule and edits to the configuration into chores."""

import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path

from organizer.catalog import files, photos, roots
from organizer.catalog.database import Catalog
from organizer.daemon import chores, schedule, systemd
from organizer.jobs import scanning
from organizer.library.watch import Watcher
from organizer.settings import load
from organizer.settings.schema import Settings
from organizer.system.errors import EXPECTED, OrganizerError, UsageError, describe
from organizer.system.locks import attempt
from organizer.system.processes import Pool

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
RETRY_SECONDS = (10, 600)


class Lane:
    """Runs one chore whenever it is asked to. Requests made meanwhile count as one, and a failure is retried."""

    def __init__(self, daemon: "Daemon", chore: Callable[[Settings], None]) -> None:
        self.daemon, self.chore = daemon, chore
        self._asked = threading.Event()
        self._working = self._is_cut_off = False
        self._pool = Pool(1)
        self.retry_at = 0.0
        threading.Thread(target=self._serve, daemon=True).start()

    def request(self) -> None:
        self._asked.set()

    def restart(self) -> None:
        """Cut off the run in progress, whose settings are out of date."""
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
    def __init__(self, config: Path, settings: Settings, catalog: Catalog) -> None:
        self.config, self.settings, self.catalog = config, settings, catalog
        self.stopping = threading.Event()
        self.scan, self.index, self.measure, self.regroup, self.train = (
            Lane(self, chore) for chore in (chores.scan, chores.index, chores.measure, chores.regroup, chores.train)
        )
        self._config_seen = self._config_stamp()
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
        last_training = self.catalog.get("last_training")
        if last_training is None:
            self.catalog.set("last_training", time.time())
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
        log.info("Stopped")

    def _tick(self) -> None:
        if (stamp := self._config_stamp()) != self._config_seen:
            time.sleep(TICK_SECONDS)  # An editor may be halfway through saving.
            if stamp == self._config_stamp():
                self._config_seen = stamp
                self._reload()
        if self._watched != self._folders():
            self._apply()
        if (paths := self.watcher.take_quiet()) and not scanning.admit(self.catalog, paths):
            self.scan.request()
        is_waiting = bool(files.waiting(self.catalog, 1))
        if self.index.is_idle and (is_waiting or self.catalog.get("model") != self.settings.model):
            self.index.request()
        # A scan or an index may bring back photos from before tones were measured.
        is_indexed = self.scan.is_idle and self.index.is_idle and not is_waiting
        if is_indexed and not self._was_indexed and photos.unmeasured(self.catalog, limit=1):
            self.measure.request()
        self._was_indexed = is_indexed
        # Albums follow at once on a new checkpoint or model, and from time to time during a long index.
        cue = [self.catalog.get(key) for key in ("checkpoints", "model", "wants_albums")]
        is_caught_up = is_indexed and self.measure.is_idle
        has_photos = self.catalog.value("SELECT 1 FROM vectors LIMIT 1")
        if has_photos and ((self._owes_albums and is_caught_up) or self._albums_cue not in (None, cue)):
            self.regroup.request()
            self._owes_albums &= not is_caught_up
        self._albums_cue = cue

    def _reload(self) -> None:
        try:
            if not self.config.exists():
                raise UsageError(f"{self.config} is missing.")
            settings = load.load(self.config)
            if settings.data_dir != self.settings.data_dir:
                raise UsageError("A change of `data_dir` needs a restart.")
            roots.rules(self.catalog, settings)
        except (UsageError, OSError) as error:
            log.error("%s The last good configuration stays in force.", describe(error))
            return
        if settings != self.settings:
            log.info("Applying the new configuration")
            earlier, self.settings = self.settings, settings
            if (earlier.model, earlier.device, earlier.cluster) != (
                settings.model,
                settings.device,
                settings.cluster,
            ):
                self.index.restart()
            self._apply()

    def _apply(self) -> None:
        rules = roots.rules(self.catalog, self.settings)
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
        return roots.current(self.catalog, self.settings), self.catalog.get("offline", [])

    def _config_stamp(self) -> tuple[int, int] | None:
        status = self.config.stat() if self.config.exists() else None
        return status and (status.st_mtime_ns, status.st_size)


def serve(config: Path, settings: Settings, catalog: Catalog) -> None:
    for _ in range(5):  # `status` takes this lock for an instant, to see whether we hold it.
        with attempt(catalog.folder, "daemon") as is_ours:
            if is_ours:
                return Daemon(config, settings, catalog).run()
        time.sleep(0.05)
    raise OrganizerError(f"Another organizer daemon is already running on {catalog.folder}.")
