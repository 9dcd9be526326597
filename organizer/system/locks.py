"""File locks, which the kernel releases when their holder dies."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

log = logging.getLogger(__name__)

QUIET_WAIT_SECONDS = 5


@contextmanager
def attempt(folder: Path, name: str) -> Iterator[bool]:
    """Take the lock if it is free, and yield whether it was."""
    lock = FileLock(folder / f"{name}.lock")
    with suppress(Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextmanager
def exclusive(folder: Path, activity: str) -> Iterator[None]:
    """Wait for our turn at an activity, and say so if the wait is long."""
    lock = FileLock(folder / f"{activity}.lock")
    try:
        lock.acquire(timeout=QUIET_WAIT_SECONDS)
    except Timeout:
        log.info("Waiting for another process to finish %s", activity)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
