"""Sidecar files, in the albums and beside the originals."""

import errno
import hashlib
import json
import os
import shutil
import stat
from pathlib import Path

from organizer.albums import tags
from organizer.albums.plan import Tags
from organizer.library import xmp
from organizer.system import files

NOT_A_FILE = b"\0"


def read(path: str) -> bytes | None:
    """The content, cut just past the size limit. A link, pipe or folder is never read."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            return None
        if error.errno in (errno.ELOOP, errno.EACCES, errno.ENXIO, errno.ENAMETOOLONG):
            return NOT_A_FILE
        raise
    try:
        status = os.fstat(descriptor)
        is_file = stat.S_ISREG(status.st_mode)
        return os.read(descriptor, min(status.st_size, xmp.MAX_BYTES) + 1) if is_file else NOT_A_FILE
    finally:
        os.close(descriptor)


def is_edited(content: bytes | None) -> bool:
    """An empty file is what a crash leaves of a new sidecar, and holds nobody's work."""
    return bool(content and not tags.is_sealed(content))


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


def set_in_album(path: str, content: bytes | None) -> bool:
    """Write or, for None, remove a sidecar unless somebody has edited it. Returns whether anything changed."""
    existing = read(path)
    if existing == content or is_edited(existing):
        return False
    if existing is not None:
        os.unlink(path)
    if content:
        create(path, content)
    return True


def set_beside_original(photo: str, wanted: Tags, keywords: str | None, backups: Path) -> None:
    """Merge our tags into `photo.jpg.xmp`. With no tags, take out what we put in.

    Raises ValueError with the reason if the sidecar must be left alone.
    """
    path = f"{photo}.xmp"
    existing = read(path)
    if existing == NOT_A_FILE:
        raise ValueError("it is not a plain, readable file")
    if existing is None:
        if wanted:
            # The new file will hide the photo's keywords, and everything in a Lightroom-style `photo.xmp`.
            stem = os.path.splitext(photo)[0]
            base = read(f"{stem}.xmp") or read(f"{stem}.XMP") or tags.BLANK
            create(path, tags.seal(tags.merge(base, wanted, json.loads(keywords or "{}"), rewrite=True)))
        return
    is_ours = not is_edited(existing)
    if is_ours and not wanted:
        os.unlink(path)
        return
    merged = tags.merge(existing or tags.BLANK, wanted, json.loads(keywords or "{}") if is_ours else {})
    if merged == existing:
        return
    backup = backups / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}-{os.path.basename(path)[-50:]}"
    if not is_ours and not backup.exists():
        backups.mkdir(parents=True, exist_ok=True)
        files.save(backup, existing)
    with files.replacing(Path(path), sync=not is_ours) as partial:
        partial.write_bytes(tags.seal(merged) if is_ours else merged)
        shutil.copymode(path, partial)
        if read(path) != existing:
            raise ValueError("another program changed it meanwhile")
