"""Child processes. They keep torch and Faiss apart, and give their memory back when they end."""

import multiprocessing
import os
import pkgutil
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, ParamSpec, TypeVar

from organizer.system.errors import OrganizerError
from organizer.system.terminal import start_logging

P = ParamSpec("P")
T = TypeVar("T")

_pulse: Any = None
"""In a pool's worker, the time that it shares with its parent."""


class Pool(ProcessPoolExecutor):
    """Spawned workers that never outlive their parent."""

    def __init__(self, workers: int, environment: dict[str, str] | None = None) -> None:
        # A killed worker's semaphores are cleaned up by a helper process, which need not say so.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:::multiprocessing.resource_tracker")
        context = multiprocessing.get_context("spawn")
        self._pulse = context.RawValue("d")
        super().__init__(workers, context, initializer=_start_child, initargs=(environment or {}, self._pulse))

    @property
    def last_sign_of_life(self) -> float:
        """When a worker last called `give_sign_of_life`, by `time.monotonic`."""
        return float(self._pulse.value)

    def kill(self) -> None:
        for process in list((self._processes or {}).values()):
            process.kill()
        self.shutdown(cancel_futures=True)

    def call_once(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return self.submit(function, *args, **kwargs).result()
        except BrokenExecutor:
            raise OrganizerError("A worker process was killed, perhaps for lack of memory.") from None
        finally:
            self.kill()


def call(name: str, *args: object) -> Any:
    """Call a function, named as `module:function`, in a process of its own. This process never loads the module."""
    return Pool(1).call_once(call_here, name, *args)


def call_here(name: str, *args: object) -> Any:
    """What a pool or a cluster is given in place of the named function."""
    return pkgutil.resolve_name(name)(*args)


def give_sign_of_life() -> None:
    """Tell the pool, if this is a pool's worker, that a long task is getting on."""
    if _pulse is not None:
        _pulse.value = time.monotonic()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_child(environment: dict[str, str], pulse: Any) -> None:
    global _pulse
    _pulse = pulse
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging()
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
