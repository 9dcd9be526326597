"""Logs and progress on standard error, for a person or for journald."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger(__name__)

SYSLOG_PRIORITY = {logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}
SECONDS_BETWEEN_LINES = 15


def printable(text: object) -> str:
    """Spell out control characters and undecodable bytes, so that a file name cannot drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def counted(count: int, noun: str = "photo") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def file_size(count: int) -> str:
    return f"{count / 10**6:.1f} MB" if count >= 10**6 else f"{count / 1000:.0f} kB"


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        lines = [printable(record.getMessage())]
        if record.exc_info:
            lines += logging.Formatter().formatException(record.exc_info).splitlines()
        prefix = f"<{SYSLOG_PRIORITY.get(record.levelno, 3)}>" if _is_journal() else ""
        for line in lines:
            # Looked up each time, because a progress bar swaps the stream to keep lines above itself.
            print(prefix + line, file=sys.stderr, flush=True)


def _is_journal() -> bool:
    return "JOURNAL_STREAM" in os.environ and not os.isatty(2)


def start_logging() -> None:
    logging.basicConfig(level=logging.ERROR, handlers=[_Handler()], force=True)
    logging.getLogger("organizer").setLevel(logging.INFO)


@contextmanager
def progress(task: str, total: int) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`: a bar on a terminal, and otherwise a line now and then."""
    if not sys.stderr.isatty():
        yield _progress_lines(task)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task(task, total=total)
        yield lambda done, total: bar.update(row, completed=done, total=total)


def _progress_lines(task: str) -> Callable[[int, int], None]:
    """The time left goes by the pace since the last line, which changes as a GPU starts or fails."""
    spoken, done_then = time.monotonic(), 0

    def report(done: int, total: int) -> None:
        nonlocal spoken, done_then
        now = time.monotonic()
        if done > done_then and now - spoken > SECONDS_BETWEEN_LINES:
            left = timedelta(seconds=round((now - spoken) * (total - done) / (done - done_then)))
            spoken, done_then = now, done
            log.info("%s: %d of %d, %s left", task, done, total, left)

    return report
