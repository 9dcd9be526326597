"""The three kinds of link: making one, recognising it later, and knowing when it can be spared."""

import errno
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from organizer.albums.ledger import Entry
from organizer.catalog.photos import digest
from organizer.system import files
from organizer.system.errors import OrganizerError

DIGEST, FINGERPRINT, SOURCE = slice(32), slice(32, 48), slice(48, None)


class Original(NamedTuple):
    path: str
    digest: bytes
    fingerprint: bytes
    taken: str | None
    keywords: str | None


def proof(mode: str, folder: str, original: Original) -> bytes:
    if mode != "symlink":
        return original.digest + original.fingerprint + os.fsencode(original.path)
    up = ""
    while not original.path.startswith(folder + "/"):
        folder, up = folder.rpartition("/")[0], up + "../"
    return os.fsencode(up + original.path[len(folder) + 1 :])


def identity(path: str) -> str | None:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{status.st_ino}:{status.st_mtime_ns}:{status.st_size}"


def create(path: str, entry: Entry) -> None:
    """Raises FileExistsError rather than overwrite, and FileNotFoundError if the original is needed and away."""
    if entry.mode == "symlink":
        os.symlink(entry.proof, path)
    elif entry.mode == "hardlink":
        os.link(os.path.realpath(entry.proof[SOURCE]), path)
    else:
        with files.replacing(Path(path), sync=False) as partial:
            shutil.copyfile(entry.proof[SOURCE], partial)
            source = os.stat(entry.proof[SOURCE])
            os.utime(partial, ns=(source.st_atime_ns, source.st_mtime_ns))
            if digest(str(partial)) != entry.proof[DIGEST]:
                raise FileNotFoundError(errno.ENOENT, "The original changed since it was indexed")
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))


def is_ours(path: str, entry: Entry) -> bool:
    """Whether the file at `path`, which exists, is what we put there."""
    status = os.lstat(path)
    if entry.mode == "symlink":
        return stat.S_ISLNK(status.st_mode) and os.readlink(os.fsencode(path)) == entry.proof
    if not stat.S_ISREG(status.st_mode):
        return False
    if entry.mode == "hardlink" and (entry.identity or "").startswith(f"{status.st_ino}:"):
        return True
    return identity(path) == entry.identity or digest(path) == entry.proof[DIGEST]


def is_current(path: str, entry: Entry, mode: str, original: Original) -> bool:
    if entry.mode != mode:
        return False
    if mode == "symlink":
        return entry.proof == proof(mode, os.path.dirname(path), original)
    return entry.proof[DIGEST] == original.digest or _is_same_file(path, original.path)


def is_spare(path: str, entry: Entry, original: Original | None, elsewhere: Iterable[str], root: str) -> bool:
    """Whether removing it loses nothing: the same bytes, or the same pixels retagged, exist outside the tree."""
    if entry.mode == "symlink":
        return True
    sources = [os.fsdecode(entry.proof[SOURCE]), *elsewhere]
    sources = [s for s in sources if os.path.isfile(s) and not files.is_within(os.path.realpath(s), root)]
    if any(_is_same_file(path, source) for source in sources):
        return True
    acceptable = {digest(path)}
    if original and entry.proof[DIGEST] in acceptable and entry.proof[FINGERPRINT] == original.fingerprint:
        acceptable.add(original.digest)
    return any(digest(source) in acceptable for source in sources)


def _is_same_file(one: str, other: str) -> bool:
    return os.path.exists(other) and os.path.samefile(one, other)


def check_possible(root: str, mode: str, wanted: list[tuple[str, int]]) -> None:
    """Refuse what the album drive cannot hold. `wanted` has each original and its number of new links."""
    space = os.statvfs(root)
    count = sum(links for _, links in wanted)
    if space.f_files and space.f_favail < 2 * count:
        raise OrganizerError(f"{root} has {space.f_favail:,} free inodes, and needs {2 * count:,}. Free some.")
    present = [(os.stat(path), n) for path, n in wanted if os.path.exists(path)] if mode != "symlink" else []
    needed = count * space.f_frsize + sum(status.st_size * n for status, n in present if mode == "copy")
    if needed > (free := space.f_bavail * space.f_frsize):
        hint = ", or set `albums.link: symlink`" if mode == "copy" else ""
        raise OrganizerError(
            f"No space for the albums: {root} has {free / 1e6:,.1f} MB free, and needs {needed / 1e6:,.1f} MB. "
            f"Free some{hint}."
        )
    if mode == "hardlink" and {status.st_dev for status, _ in present} - {os.stat(root).st_dev}:
        raise OrganizerError(
            f"Hard links cannot cross drives, and {root} is not on the same one as all the photos. "
            "Move `albums.path` to their drive, or set `albums.link: symlink`."
        )


def explain(error: OSError, mode: str) -> Exception:
    if mode != "copy" and error.errno in (errno.EPERM, errno.EXDEV, errno.EOPNOTSUPP, errno.ENOSYS):
        return OrganizerError(
            f"Cannot make a {mode} at {os.fsdecode(error.filename2)} ({error.strerror}). If that drive has no "
            "such links, as on exFAT, move `albums.path` or choose another `albums.link`."
        )
    return error
