"""Hands batches to workers, and copes with workers that die or hang, a GPU that fails and a cluster that goes away."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Self

from organizer.encoder import cluster
from organizer.encoder.devices import GpuFailure
from organizer.encoder.slots import CLUSTER_BATCH, WORTH_A_GPU, Batch, Machine, Running, Slot
from organizer.encoder.spec import Spec
from organizer.encoder.task import Outcome, Task
from organizer.library.formats import Failure, Unreadable
from organizer.settings.schema import Settings
from organizer.system.errors import OrganizerError, describe
from organizer.system.processes import Pool, call_here

log = logging.getLogger(__name__)

SHIPPED_BYTES = 256 * 10**6
STRIKES = 3
WORK = "organizer.encoder.worker:work"


class Dispatcher:
    def __init__(
        self, settings: Settings, spec: Spec, backlog: int, *, embeds: bool = True, must_try_gpus: bool = False
    ) -> None:
        """Without `embeds`, files are only decoded and measured, which is work for this machine's CPU."""
        self.settings, self.spec, self.embeds = settings, spec, embeds
        self._queue: deque[Batch] = deque()
        self._results: list[tuple[str, Outcome]] = []
        self._cluster = cluster.connect(settings.cluster) if settings.cluster.scheduler and embeds else None
        self.machine = Machine(settings.device if embeds else "cpu", must_try=must_try_gpus and not self._cluster)
        self._slots = self.machine.slots(1 if self._cluster else backlog)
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
        # A GPU may have come free, or a few photos may have been the first of thousands.
        if not self._cluster and self.machine.should_try_gpus(backlog):
            self._change_slots(self.machine.slots(backlog))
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
            if slot.running and (slot.running.future.done() or slot.is_hung(self.settings.worker_timeout)):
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
            if rest := batch.paths[slot.size :]:  # It was made for a GPU or a cluster.
                self._queue.appendleft(batch._replace(paths=rest))
            self._start(slot, batch._replace(paths=batch.paths[: slot.size]), ships)

    def _start(self, slot: Slot, batch: Batch, ships: bool) -> None:
        files: dict[str, bytes | None] = {}
        for path in batch.paths:
            try:
                files[path] = Path(path).read_bytes() if ships else None
            except OSError as error:
                self._results.append((path, Unreadable.because_of(error).failure))
        is_small = slot.device == "cpu"
        model, digest = self.spec.model, self.spec.weights_digest
        task = Task(model, digest, self.spec.merges, slot.device, slot.threads, [*files.items()], is_small, self.embeds)
        slot.executor = slot.executor or Pool(1, {"OPENBLAS_NUM_THREADS": "1"})
        future: Future[list[Outcome]] = Future()
        try:
            future = slot.executor.submit(call_here, WORK, task)
        except Exception as error:  # A pool that broke while idle, or a cluster that has gone.
            future.set_exception(error)
        slot.running = Running(future, batch._replace(paths=list(files)), time.monotonic())

    def _finish(self, slot: Slot, future: Future[list[Outcome]], batch: Batch) -> None:
        slot.running = None
        try:
            outcomes = future.result(0)
        except GpuFailure as error:
            self._leave_gpu(slot, batch, str(error))
        except OrganizerError:
            raise
        except Exception as error:
            if slot.is_remote and not cluster.is_worker_death(error):
                self._queue.append(batch)
                self._leave_cluster(describe(error))
            elif slot.device.startswith("cuda"):
                # A file is blamed only on the CPU, where nothing else can be at fault.
                self._leave_gpu(slot, batch, f"{slot.device}: its worker crashed or hung ({describe(error)})")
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

    def _leave_gpu(self, slot: Slot, batch: Batch, problem: str) -> None:
        self._queue.append(batch)
        self._change_slots(self.machine.give_up(slot.device, problem))

    def _leave_cluster(self, reason: str) -> None:
        assert self._cluster
        cluster.report_fallback(self.settings.cluster, reason)
        lost, self._cluster = self._cluster, None
        self._change_slots(self.machine.slots(WORTH_A_GPU))
        lost.close()

    def _change_slots(self, slots: list[Slot]) -> None:
        """The batches that are under way start again."""
        if [slot.device for slot in slots] == [slot.device for slot in self._slots]:
            return
        for slot in self._slots:
            if slot.running:
                self._queue.append(slot.running.batch)
                slot.running = None
            self._retire(slot)
        self._slots = slots
        self._start_queued()

    def _retire(self, slot: Slot) -> None:
        if isinstance(slot.executor, Pool):
            slot.executor.kill()
            slot.executor = None
