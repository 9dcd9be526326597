"""Writing files so that a crash leaves the old version or the new one, and finding our own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = ".organizer-partial"


@contextmanager
def replacing(path: Path, *, sync: bool = True) -> Iterator[Path]:
    """Yield a neighbouring path to fill, then rename it over `path`.

    The caller holds the folder's lock, so one fixed name is enough, and each write
    clears whatever a crash left under it.
    """
    partial = path.with_name(PARTIAL)
    try:
        partial.unlink(missing_ok=True)
        yield partial
        if sync:
            _sync(partial)
        partial.replace(path)
        if sync:
            _sync(path.parent)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def save(path: Path, content: bytes, *, sync: bool = True) -> None:
    with replacing(path, sync=sync) as partial:
        partial.write_bytes(content)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def bundled(name: str) -> Path:
    """A file that ships with us: at the top of a checkout, or inside the installed package."""
    package = Path(__file__).parents[1]
    installed = package / "bundled"
    return (installed if installed.is_dir() else package.parent) / name
