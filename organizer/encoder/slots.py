"""How many workers this machine gets and on which devices, which changes as GPUs fail and recover."""

import logging
import time
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import NamedTuple

import psutil

from organizer.encoder import devices
from organizer.encoder.task import Outcome
from organizer.system.processes import Pool, cores

log = logging.getLogger(__name__)

CPU_BATCH, GPU_BATCH, CLUSTER_BATCH = 6, 256, 32
MAX_CPU_WORKERS = 16
WORTH_A_GPU = 64
"""Fewer photos than this are done on the CPU before torch would have loaded."""
GPU_PAUSE_SECONDS = (60, 3600)
"""After a failure. The pause doubles with each further one."""


class Batch(NamedTuple):
    paths: list[str]
    strikes: int = 0


class Running(NamedTuple):
    future: Future[list[Outcome]]
    batch: Batch
    started: float


@dataclass
class Slot:
    """Room for one batch. A local slot has a process of its own, so a crash touches no other batch."""

    device: str
    threads: int
    size: int
    is_remote: bool = False
    executor: Executor | None = None
    running: Running | None = None

    def is_hung(self, timeout: float) -> bool:
        """A local worker gives a sign of life after each file. A cluster's cannot, so it has that long for each."""
        if not self.running:
            return False
        if isinstance(self.executor, Pool):
            return time.monotonic() > max(self.running.started, self.executor.last_sign_of_life) + timeout
        return time.monotonic() > self.running.started + timeout * max(5, len(self.running.batch.paths))


class Machine:
    """Chooses between this machine's GPUs and its CPU."""

    def __init__(self, setting: str, *, must_try: bool = False) -> None:
        """`must_try` has `auto` try the GPUs however few photos there are."""
        self._setting, self._must_try = setting, must_try or setting != "auto"
        self._next_try, self._pause = 0.0, GPU_PAUSE_SECONDS[0]
        self._gpus: list[str] = []
        self.problem: str | None = None
        """Why a GPU is not in use. It is empty if there is no such GPU, and None until they have been tried."""

    def slots(self, backlog: int) -> list[Slot]:
        if self._must_try or self.should_try_gpus(backlog):
            self._must_try = False
            self._use(*devices.find(self._setting))
        return self._slots(backlog)

    def should_try_gpus(self, backlog: int) -> bool:
        return not self._gpus and backlog >= WORTH_A_GPU and time.monotonic() >= self._next_try

    def give_up(self, gpu: str, problem: str) -> list[Slot]:
        """The slots that are left without it."""
        self._use([other for other in self._gpus if other != gpu], "; ".join(filter(None, (self.problem, problem))))
        return self._slots(GPU_BATCH)

    def _slots(self, backlog: int) -> list[Slot]:
        if self._gpus:
            # With two workers to a GPU, one computes while the other waits for its next batch.
            return [Slot(gpu, max(1, cores() // len(self._gpus)), GPU_BATCH) for gpu in self._gpus * 2]
        count = max(1, min(cores(), MAX_CPU_WORKERS, backlog, psutil.virtual_memory().available // 10**9))
        return [Slot("cpu", cores() // count, CPU_BATCH) for _ in range(count)]

    def _use(self, gpus: list[str], problem: str) -> None:
        if problem and problem != self.problem:
            log.warning("Indexing on %s. GPU not used: %s", ", ".join(gpus) or "the CPU", problem)
        self._gpus, self.problem = gpus, problem
        if not gpus:
            self._next_try = time.monotonic() + (self._pause if problem else float("inf"))
            self._pause = min(2 * self._pause, GPU_PAUSE_SECONDS[1])
