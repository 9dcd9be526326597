"""The three kinds of link: making one, recognising it later, and knowing when it can be spared."""

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from organizer.catalog.ledger import Entry
from organizer.catalog.photos import Photo
from organizer.system import files
from organizer.system.errors import OrganizerError

EDITED = "its sidecar was edited"
LAST_COPY = "it may be the last copy of the photo"
USERS_OWN = "you put it there yourself"
"""The reasons for which a link is kept. With the last, it serves in place of ours, and is never removed."""


class Source(NamedTuple):
    """The original that a hard link or a copy was made from."""

    digest: bytes
    fingerprint: bytes
    path: str

    def pack(self) -> bytes:
        return self.digest + self.fingerprint + os.fsencode(self.path)

    @classmethod
    def of(cls, entry: Entry) -> "Source":
        return cls(entry.proof[:32], entry.proof[32:48], os.fsdecode(entry.proof[48:]))


class Spare(NamedTuple):
    """A link and the file that makes it spare, as they were before they were compared."""

    identity: str | None
    twin: str
    twin_identity: str | None


def proof(mode: str, folder: str, photo: Photo) -> bytes:
    if mode != "symlink":
        return Source(photo.digest, photo.fingerprint, photo.path).pack()
    up = ""
    while not photo.path.startswith(folder + "/"):
        folder, up = folder.rpartition("/")[0], up + "../"
    return os.fsencode(up + photo.path[len(folder) + 1 :])


def inode(identity: str | None) -> str:
    return (identity or "").partition(":")[0]


def create(path: str, entry: Entry) -> None:
    """Raises FileExistsError rather than overwrite, and FileNotFoundError if the original is needed and away."""
    if entry.mode == "symlink":
        os.symlink(entry.proof, path)
    elif entry.mode == "hardlink":
        os.link(os.path.realpath(Source.of(entry).path), path)
    else:
        source = Source.of(entry)
        with files.replacing(Path(path), sync=False) as partial:
            shutil.copyfile(source.path, partial)
            status = os.stat(source.path)
            os.utime(partial, ns=(status.st_atime_ns, status.st_mtime_ns))
            if files.digest(str(partial)) != source.digest:
                raise FileNotFoundError(errno.ENOENT, "The original changed since it was indexed")
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))


def matches(path: str, entry: Entry) -> bool:
    """Whether the file at `path`, which exists, is the one that the entry describes.

    Where the entry's identity is not known, as in a copy of the tree, the same bytes have to do.
    """
    status = os.lstat(path)
    if entry.mode == "symlink":
        return stat.S_ISLNK(status.st_mode) and os.readlink(os.fsencode(path)) == entry.proof
    if not stat.S_ISREG(status.st_mode):
        return False
    if not entry.identity:
        source = Source.of(entry)
        if _is_same_file(path, source.path) or files.digest(path) == source.digest:
            return True
        # A hard link changes with its original, so the digest may have been out of date when the tree was copied.
        return (
            entry.mode == "hardlink" and os.path.isfile(source.path) and files.digest(path) == files.digest(source.path)
        )
    now = files.identity(path)
    return now == entry.identity or (entry.mode == "hardlink" and inode(now) == inode(entry.identity))


def shows(path: str, photo: Photo) -> bool:
    """Whether any file is as good as a link to the photo."""
    if _is_same_file(path, photo.path):
        return True
    is_plain = os.path.isfile(path) and not os.path.islink(path)
    return is_plain and files.digest(path) == photo.digest


def is_current(path: str, entry: Entry, mode: str, photo: Photo) -> bool:
    if entry.mode != mode:
        return False
    if mode == "symlink":
        return entry.proof == proof(mode, os.path.dirname(path), photo)
    if mode == "hardlink" and os.path.exists(photo.path):
        return _is_same_file(path, photo.path)  # Copying the tree turns hard links into copies.
    return entry.identity in (None, files.identity(path)) and Source.of(entry).digest == photo.digest


def find_spare(path: str, entry: Entry, photo: Photo | None, elsewhere: Iterable[str], root: str) -> Spare | None:
    """Show that removing a hard link or copy loses nothing: its bytes, or its pixels retagged, lie outside the tree."""
    source, own_identity = Source.of(entry), files.identity(path)
    others = dict.fromkeys(map(os.path.realpath, (source.path, *elsewhere)))
    spares = [
        Spare(own_identity, p, files.identity(p)) for p in others if os.path.isfile(p) and not files.is_within(p, root)
    ]
    if same := next((spare for spare in spares if _is_same_file(path, spare.twin)), None):
        return same
    acceptable = {files.digest(path)} if spares else set()
    if photo and source.digest in acceptable and source.fingerprint == photo.fingerprint:
        acceptable.add(photo.digest)
    return next((spare for spare in spares if files.digest(spare.twin) in acceptable), None)


def remove(path: str, entry: Entry, spare: Spare | None) -> bool:
    """Remove a link if it is still as it was when it was found spare, and return whether it did."""

    def is_unchanged(aside: str) -> bool:
        if spare is None:
            return entry.mode == "symlink" and matches(aside, entry)
        return (files.identity(aside), files.identity(spare.twin)) == (spare.identity, spare.twin_identity)

    try:
        return files.remove_if(path, is_unchanged)
    except FileNotFoundError:
        return False


def _is_same_file(one: str, other: str) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def check_possible(root: str, mode: str, wanted: Mapping[str, int]) -> None:
    """Refuse what the album drive cannot hold. `wanted` has each original and its number of new links."""
    space = os.statvfs(root)
    count = sum(wanted.values())
    if space.f_files and space.f_favail < 2 * count:
        raise OrganizerError(f"{root} has {space.f_favail:,} free inodes, and needs {2 * count:,}. Free some.")
    present = [(os.stat(path), n) for path, n in wanted.items() if os.path.exists(path)] if mode != "symlink" else []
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
