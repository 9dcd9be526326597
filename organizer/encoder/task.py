"""What goes to a worker, and what comes back."""

from dataclasses import dataclass
from typing import NamedTuple

from organizer.library.formats import Failure


class Task(NamedTuple):
    model: str
    weights_digest: str
    merges: bool
    device: str
    threads: int
    files: list[tuple[str, bytes | None]]
    """Each file's path, and its content where the worker cannot reach the path."""
    limit_memory: bool
    embeds: bool = True
    """If not, the files are only decoded and measured, and their vectors are empty."""


@dataclass
class Embedded:
    """All that is read from one file."""

    vector: bytes
    """Unit length, in float16."""
    fingerprint: bytes
    """A hash of the pixels."""
    palette: bytes
    tone: bytes
    layout: bytes
    own_metadata: bytes
    """From `xmp.OwnMetadata.pack`."""
    facts: bytes
    """From `facts.Facts.pack`."""
    own_time: str | None
    kind: str
    width: int
    height: int


Outcome = Embedded | Failure
