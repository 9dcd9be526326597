"""Reads sidecar files, and writes those in the albums."""

import errno
import os
import stat
import time
from contextlib import suppress

from organizer.albums import tags
from organizer.library import xmp
from organizer.system import files

UNREADABLE = b"\0"
"""Stands for the content of a link, a pipe or a folder, and of a file that a program is still saving."""
SAVING_SECONDS = 600


def read(path: str) -> bytes | None:
    """The content, cut just past the size limit, or None if there is no file."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            return None
        if error.errno in (errno.ELOOP, errno.EACCES, errno.ENXIO):
            return UNREADABLE
        raise
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or (not status.st_size and time.time() - status.st_mtime < SAVING_SECONDS):
            return UNREADABLE
        return os.read(descriptor, min(status.st_size, xmp.MAX_BYTES) + 1)
    finally:
        os.close(descriptor)


def is_edited(content: bytes | None) -> bool:
    """A file that has long been empty is what a power cut leaves of a new sidecar, and holds nobody's work."""
    return bool(content and not tags.is_sealed(content))


def beside(photo: str) -> list[str]:
    """Where a photo's sidecars may be: first as digiKam and darktable name them, then as Lightroom does."""
    stem, _ = os.path.splitext(photo)
    return [f"{photo}.xmp", f"{photo}.XMP", f"{stem}.xmp", f"{stem}.XMP"]


def create(path: str, content: bytes) -> None:
    """Raises FileExistsError rather than overwrite."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    except OSError as error:
        os.unlink(path)
        error.filename = path
        raise
    finally:
        os.close(descriptor)


def remove(path: str, expected: bytes) -> bool:
    """Remove a sidecar unless it has changed since it was read. Returns whether it is gone."""
    try:
        return files.remove_if(path, lambda aside: read(aside) == expected)
    except FileNotFoundError:
        return True


def set_in_album(path: str, content: bytes | None) -> bool:
    """Write or, for None, remove a sidecar unless somebody has edited it. Returns whether anything changed."""
    existing = read(path)
    if existing == content or is_edited(existing) or (existing is not None and not remove(path, existing)):
        return False
    if content:
        with suppress(FileExistsError):  # Somebody has just saved their own.
            create(path, content)
    return True


def remove_if_empty(path: str) -> None:
    """For after a crash, which can fall between creating a sidecar and filling it."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if not os.lstat(path).st_size:
            files.remove_if(path, lambda aside: not os.lstat(aside).st_size)
