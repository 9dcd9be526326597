"""What goes to a worker, and what comes back."""

from dataclasses import dataclass
from typing import NamedTuple


class Task(NamedTuple):
    model: str
    weights_digest: str
    device: str
    threads: int
    files: list[tuple[str, bytes | None]]
    """Each file's path, and its content where the worker cannot reach the path."""
    limit_memory: bool
    embeds: bool = True
    """If not, the files are only decoded and measured, and their vectors are empty."""


@dataclass
class Embedded:
    vector: bytes
    """Unit length, in float16."""
    columns: dict[str, object]
    """Everything else that was learnt from the file, by the catalog's column names."""


Outcome = Embedded | str
"""The result for one file, or the reason that it could not be read."""


def run(task: Task) -> list[Outcome]:
    """`worker.work` under a name that can be sent to a worker without loading the decoders here."""
    from organizer.encoder.worker import work

    return work(task)
