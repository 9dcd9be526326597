"""Embeds the files that are waiting."""

import logging
import multiprocessing
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

from organizer.catalog import Catalog
from organizer.catalog.queue import Fresh, Result, Waiting
from organizer.encoder import spec
from organizer.encoder.dispatch import Dispatcher
from organizer.encoder.task import Outcome
from organizer.jobs import embedding
from organizer.library import formats
from organizer.library.formats import Failure, Unreadable
from organizer.library.scan import Stamp
from organizer.settings.schema import Settings
from organizer.system.files import digest
from organizer.system.locks import exclusive
from organizer.system.terminal import progress

log = logging.getLogger(__name__)

SETTLE_SECONDS = 1.0
FIRST_PREVIEW_SECONDS = 12
SLOWEST_BYTES_PER_SECOND = 5 * 10**6


@dataclass
class Tally:
    embedded: int = 0
    recognised: int = 0
    failed: int = 0


def embed_waiting(
    catalog: Catalog, settings: Settings, tally: Tally | None = None, preview: Callable[[], object] | None = None
) -> Tally:
    """Counts on from `tally`. `preview` is called now and then during a long index, so that albums start to show."""
    tally = tally or Tally()
    with exclusive(catalog.folder, "indexing"):
        if catalog.state.embedding_model != settings.model:
            if catalog.state.embedding_model:
                spec.ensure(settings.model)
            catalog.queue.begin_model(settings.model)
        if not catalog.photos.any_embedded(catalog.state.model):
            catalog.state.model = settings.model
        if backlog := catalog.queue.count():
            encoder, is_untried = embedding.encoder(catalog, settings.model), catalog.state.gpu_problem is None
            with Dispatcher(settings, encoder, backlog, must_try_gpus=is_untried) as dispatcher:
                _Run(catalog, settings, dispatcher, tally).finish(backlog, preview)
        # Until now, an earlier model's vectors have gone on serving.
        catalog.state.model = settings.model
    return tally


class _Run:
    def __init__(self, catalog: Catalog, settings: Settings, dispatcher: Dispatcher, tally: Tally) -> None:
        self.catalog, self.settings, self.dispatcher, self.tally = catalog, settings, dispatcher, tally
        self.in_flight: dict[str, tuple[Waiting, bytes]] = {}
        """The files that the workers have, each with its digest."""
        self.twins: dict[bytes, list[Waiting]] = {}
        """For each content in flight, the other files that have it."""
        self.taken: set[str] = set()
        self.stalled: set[str] = set()
        self.retried: set[str] = set()
        self.done = 0
        self.readers = ThreadPool(8)

    def finish(self, backlog: int, preview: Callable[[], object] | None) -> None:
        started = counted = time.monotonic()
        total, next_preview = backlog, float(FIRST_PREVIEW_SECONDS)
        with progress("Indexing", total) as report, self.readers:
            while (was_fed := self._feed(total - self.done - len(self.taken))) or self.in_flight:
                self._store(self.dispatcher.collect(0 if was_fed else 0.25))
                self._note_devices()
                if (now := time.monotonic()) - counted > 2:
                    counted, total = now, self.done + self.catalog.queue.count()
                report(self.done, max(total, self.done))
                is_long = self.done and total - self.done > self.done * FIRST_PREVIEW_SECONDS / (now - started)
                if preview and is_long and now - started > next_preview:
                    preview()
                    next_preview = 4 * (time.monotonic() - started)

    def _note_devices(self) -> None:
        self.catalog.state.devices = self.dispatcher.devices
        if (problem := self.dispatcher.machine.problem) is not None:
            self.catalog.state.gpu_problem = problem

    def _feed(self, backlog: int) -> bool:
        """Take up the next few files if a worker has room. Returns whether there were any."""
        if not (count := self.dispatcher.appetite(backlog)):
            return False
        waiting = self.catalog.queue.first(len(self.taken) + count)
        batch = [file for file in waiting if file.path not in self.taken][:count]
        reads = [
            None if os.path.dirname(f.path) in self.stalled else self.readers.apply_async(_read, [f]) for f in batch
        ]
        results: list[Result] = []
        fresh = []
        for file, read in zip(batch, reads, strict=True):
            try:
                patience = self.settings.worker_timeout + file.stamp.size / SLOWEST_BYTES_PER_SECOND
                content = read.get(patience) if read else None
            except multiprocessing.TimeoutError:
                log.warning("%s is not answering. Its files will wait.", os.path.dirname(file.path))
                self.stalled.add(os.path.dirname(file.path))
                self.readers, content = ThreadPool(8), None
            if not isinstance(content, bytes):
                results.append(Result(file, content))
            elif photo_id := self.catalog.photos.with_digest(content, self.settings.model):
                results.append(Result(file, photo_id))
                self.tally.recognised += photo_id != file.photo_id
            elif content in self.twins:
                self.twins[content].append(file)
                self.taken.add(file.path)
            else:
                self.twins[content], self.in_flight[file.path] = [], (file, content)
                self.taken.add(file.path)
                fresh.append(file.path)
        if fresh:
            self.dispatcher.submit(fresh)
        self._resolve(results)
        return bool(batch)

    def _store(self, outcomes: list[tuple[str, Outcome]]) -> None:
        """A file's twins stay queued, and are recognised by their bytes when they next come up."""
        results = []
        for path, outcome in outcomes:
            file, content = self.in_flight.pop(path)
            self.taken -= {path, *(twin.path for twin in self.twins.pop(content))}
            if not _is_unchanged(file):
                results.append(Result(file, None))
            elif isinstance(outcome, Failure):
                results.append(Result(file, outcome))
            else:
                results.append(Result(file, Fresh(content, outcome)))
                self.tally.embedded += 1
        self._resolve(results)

    def _resolve(self, results: list[Result]) -> None:
        """A file with a passing error stays queued once, since opening it again often helps."""
        failed = {file.path: outcome for file, outcome in results if isinstance(outcome, Failure)}
        again = {path for path, failure in failed.items() if failure.is_passing} - self.retried
        self.retried |= again
        if final := [result for result in results if result.file.path not in again]:
            self.catalog.queue.resolve(self.settings.model, final)
        self.done += len(final)
        for path in failed.keys() - again:
            self.tally.failed += 1
            log.warning("Passed over %s: %s", path, failed[path].reason)


def _read(file: Waiting) -> bytes | Failure | None:
    """The file's digest, or why it cannot be read, or None if it is away or still changing."""
    if 0 <= (age := time.time() - file.stamp.mtime_ns / 1e9) < SETTLE_SECONDS:
        time.sleep(SETTLE_SECONDS - age)
    if not _is_unchanged(file):
        return None
    try:
        formats.check_size(file.path, file.stamp.size)
        return digest(file.path)
    except FileNotFoundError:
        return None
    except OSError as error:
        return Unreadable.because_of(error).failure
    except Unreadable as error:
        return error.failure


def _is_unchanged(file: Waiting) -> bool:
    try:
        return Stamp.of(os.stat(file.path)).has_same_times(file.stamp)
    except OSError:
        return False
