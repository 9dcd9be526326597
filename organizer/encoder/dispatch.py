"""Hands batches to workers, and copes with workers that die or hang and with a cluster that goes away."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from organizer.encoder import cluster, devices
from organizer.encoder.spec import Spec
from organizer.encoder.task import Outcome, Task
from organizer.library.formats import Failure, Unreadable
from organizer.settings.schema import Settings
from organizer.system.errors import OrganizerError, describe
from organizer.system.processes import Pool, call_here, cores

log = logging.getLogger(__name__)

CPU_BATCH, GPU_BATCH, CLUSTER_BATCH = 6, 256, 32
MAX_CPU_WORKERS = 16
WORTH_A_GPU = 64
"""Fewer photos than this are done on the CPU before torch would have loaded."""
SHIPPED_BYTES = 256 * 10**6
STRIKES = 3
WORK = "organizer.encoder.worker:work"


class Batch(NamedTuple):
    paths: list[str]
    strikes: int = 0


class Running(NamedTuple):
    future: Future[list[Outcome]]
    batch: Batch
    deadline: float


@dataclass
class Slot:
    """Room for one batch. A local slot has a process of its own, so a crash touches no other batch."""

    device: str
    threads: int
    size: int
    is_remote: bool = False
    executor: Executor | None = None
    running: Running | None = None


def local_slots(device: str, backlog: int) -> list[Slot]:
    chosen = ["cpu"] if device == "auto" and backlog < WORTH_A_GPU else devices.choose(device)
    if chosen != ["cpu"]:
        # With two workers to a GPU, one computes while the other waits for its next batch.
        return [Slot(gpu, max(1, cores() // len(chosen)), GPU_BATCH) for gpu in chosen * 2]
    count = max(1, min(cores(), MAX_CPU_WORKERS, backlog, psutil.virtual_memory().available // 10**9))
    return [Slot("cpu", cores() // count, CPU_BATCH) for _ in range(count)]


class Dispatcher:
    def __init__(self, settings: Settings, spec: Spec, backlog: int, *, embeds: bool = True) -> None:
        """Without `embeds`, files are only decoded and measured, which is work for this machine's CPU."""
        self.settings, self.spec, self.embeds = settings, spec, embeds
        self._queue: deque[Batch] = deque()
        self._results: list[tuple[str, Outcome]] = []
        self._cluster = cluster.connect(settings.cluster) if settings.cluster.scheduler and embeds else None
        self._slots = local_slots(settings.device if embeds else "cpu", 1 if self._cluster else backlog)
        if self._cluster:
            remote = (Slot("auto", 1, CLUSTER_BATCH, True, self._cluster.executor) for _ in range(self._cluster.room))
            self._slots += remote

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for slot in self._slots:
            self._retire(slot)
        if self._cluster:
            self._cluster.close()

    @property
    def devices(self) -> list[str]:
        return [str(self.settings.cluster.scheduler)] if self._cluster else sorted({s.device for s in self._slots})

    def appetite(self, backlog: int) -> int:
        """How many files to submit now. Near the end batches shrink, so that all workers finish together."""
        slots = [slot for slot in self._slots if slot.is_remote == bool(self._cluster)]
        if self._queue or all(slot.running for slot in slots):
            return 0
        return max(1, min(slots[0].size, math.ceil(backlog / len(slots) / 2)))

    def submit(self, paths: list[str]) -> None:
        self._queue.append(Batch(paths))
        self._start_queued()

    def collect(self, patience: float) -> list[tuple[str, Outcome]]:
        """The results that arrive within some seconds."""
        futures.wait([s.running.future for s in self._slots if s.running], patience, futures.FIRST_COMPLETED)
        for slot in list(self._slots):
            if slot.running and (slot.running.future.done() or time.monotonic() > slot.running.deadline):
                self._finish(slot, slot.running.future, slot.running.batch)
        if self._cluster and not self._cluster.is_connected():
            self._leave_cluster("the connection was lost")
        self._start_queued()
        results, self._results = self._results, []
        return results

    def each(self, paths: list[str]) -> Iterator[tuple[str, Outcome]]:
        """Work through a fixed list of files, and yield their results in any order."""
        queue, left = list(paths), len(paths)
        while left:
            while queue and (count := self.appetite(len(queue))):
                self.submit(queue[-count:])
                del queue[-count:]
            results = self.collect(1)
            left -= len(results)
            yield from results

    def _start_queued(self) -> None:
        while self._queue:
            batch = self._queue.popleft()
            is_remote = bool(self._cluster) and batch.strikes == 0
            ships = is_remote and not self.settings.cluster.shared_files
            if ships and sum(os.path.getsize(p) for p in batch.paths if os.path.exists(p)) > SHIPPED_BYTES:
                if len(batch.paths) > 1:
                    self._queue.extendleft(Batch(half) for half in (batch.paths[::2], batch.paths[1::2]))
                    continue
                is_remote = ships = False
            slot = next((s for s in self._slots if not s.running and s.is_remote == is_remote), None)
            if slot is None:
                self._queue.appendleft(batch)
                return
            self._start(slot, batch, ships)

    def _start(self, slot: Slot, batch: Batch, ships: bool) -> None:
        files: dict[str, bytes | None] = {}
        for path in batch.paths:
            try:
                files[path] = Path(path).read_bytes() if ships else None
            except OSError as error:
                self._results.append((path, Unreadable.because_of(error).failure))
        is_small = slot.device == "cpu"
        model, digest = self.spec.model, self.spec.weights_digest
        task = Task(model, digest, slot.device, slot.threads, [*files.items()], is_small, self.embeds)
        slot.executor = slot.executor or Pool(1, {"OPENBLAS_NUM_THREADS": "1"})
        future: Future[list[Outcome]] = Future()
        try:
            future = slot.executor.submit(call_here, WORK, task)
        except Exception as error:  # A pool that broke while idle, or a cluster that has gone.
            future.set_exception(error)
        patience = self.settings.worker_timeout * (5 if slot.is_remote else 1)
        slot.running = Running(future, batch._replace(paths=list(files)), time.monotonic() + patience)

    def _finish(self, slot: Slot, future: Future[list[Outcome]], batch: Batch) -> None:
        slot.running = None
        try:
            outcomes = future.result(0)
        except OrganizerError:
            raise
        except Exception as error:
            if slot.is_remote and not cluster.is_worker_death(error):
                self._queue.append(batch)
                self._leave_cluster(describe(error))
            elif slot.is_remote or isinstance(error, BrokenExecutor | TimeoutError | MemoryError):
                self._retire(slot)
                self._retry(batch, "hung" if isinstance(error, TimeoutError) else "died")
            else:
                raise OrganizerError(f"A worker on {slot.device} failed: {describe(error)}") from None
        else:
            for path, outcome in zip(batch.paths, outcomes, strict=True):
                if slot.is_remote and isinstance(outcome, Failure):
                    self._queue.append(Batch([path], 1))  # The fault may be that worker's, so look here too.
                else:
                    self._results.append((path, outcome))

    def _retry(self, batch: Batch, fate: str) -> None:
        """Try the files one at a time, and blame a file only if it keeps taking its worker with it."""
        if batch.strikes + 1 == STRIKES:
            self._results += [(p, Failure(f"the worker that read it {fate}, {STRIKES} times")) for p in batch.paths]
        else:
            log.warning("A worker %s. Starting another, and trying its %d files again.", fate, len(batch.paths))
            self._queue.extend(Batch([path], batch.strikes + 1) for path in batch.paths)

    def _leave_cluster(self, reason: str) -> None:
        assert self._cluster
        cluster.report_fallback(self.settings.cluster, reason)
        for slot in self._slots:
            if slot.running:
                self._queue.append(slot.running.batch)
                slot.running = None
            self._retire(slot)
        self._cluster.close()
        self._cluster = None
        self._slots = local_slots(self.settings.device, WORTH_A_GPU)

    def _retire(self, slot: Slot) -> None:
        if isinstance(slot.executor, Pool):
            slot.executor.kill()
            slot.executor = None
