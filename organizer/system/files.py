"""Writing and removing files so that neither a crash nor another program's save loses anything."""

import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = ".organizer-partial"
ASIDE = ".organizer-aside-"


@contextmanager
def replacing(path: Path, *, sync: bool = True) -> Iterator[Path]:
    """Yield a neighbouring path to fill, then rename it over `path`.

    A crash leaves the old file or the new one; without `sync`, a power cut may leave an empty one.
    The caller must hold a lock that keeps other writers out of the folder, because the neighbour has one fixed name.
    """
    partial = path.with_name(PARTIAL)
    try:
        partial.unlink(missing_ok=True)
        yield partial
        if sync:
            flush(partial)
        partial.replace(path)
        if sync:
            flush(path.parent)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def save(path: Path, content: bytes, *, sync: bool = True) -> None:
    with replacing(path, sync=sync) as partial:
        partial.write_bytes(content)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_if(path: str, is_expendable: Callable[[str], bool]) -> bool:
    """Remove a file if it passes a test, and return whether it did. Raises FileNotFoundError if it is not there.

    The file is renamed first and tested under its new name, so what is removed is what was tested, even if another
    program saves to `path` meanwhile. Only a write through a descriptor that is already open can still be lost.
    After a crash, `put_back` returns the file to its place.
    """
    os.rename(path, aside := aside_path(path))
    is_removed = False
    try:
        if is_removed := is_expendable(aside):
            os.unlink(aside)
    finally:
        if not is_removed:
            put_back(path)
    return is_removed


def aside_path(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{ASIDE}{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"


def put_back(path: str) -> None:
    """Return what `remove_if` set aside. If its name has been taken since, it gets one that ends in `~recovered`."""
    if os.path.lexists(aside := aside_path(path)):
        (folder, name), extension = os.path.split(path), os.path.splitext(path)[1][:9]
        others = (
            f"{folder}/{name.removesuffix(extension)[:50]}~recovered{n or ''}{extension}" for n in itertools.count()
        )
        os.rename(aside, next(free for free in itertools.chain([path], others) if not os.path.lexists(free)))


def digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def identity(path: str) -> str | None:
    """Inode, modification time and size, which outlast a rename but not a copy or an edit. None if there is no file."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{status.st_ino}:{status.st_mtime_ns}:{status.st_size}"


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def bundled(name: str) -> Path:
    """A file that ships with us: at the top of a checkout, or inside the installed package."""
    package = Path(__file__).parents[1]
    installed = package / "bundled"
    return (installed if installed.is_dir() else package.parent) / name
