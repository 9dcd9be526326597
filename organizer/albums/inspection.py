"""Compares the album folders on disk with the ledger."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from organizer.albums import links, sidecars
from organizer.albums.plan import UNDATED, album_of
from organizer.albums.tree import Tree
from organizer.catalog.ledger import AlbumFolder, Entry
from organizer.library.scan import Stamp
from organizer.system import files

CLOCK_SECONDS = 2
"""File times can be this coarse, so a folder that changed more recently may change again and look the same."""
ABSENT = Stamp(0, 0, 0, 0)
YEAR = re.compile(rf"\d{{4}}|{UNDATED}")
LARGE_TREE = 20_000
"""With more links than this, a look takes unverified folders on trust, and an edited sidecar is noticed only when its
photo moves or by `doctor`."""


class Stranger(NamedTuple):
    """A file in an album that the ledger does not list."""

    folder: str
    name: str

    @property
    def place(self) -> str:
        return f"{self.folder}/{self.name}"


@dataclass
class Findings:
    missing: list[Entry] = field(default_factory=list)
    strangers: list[Stranger] = field(default_factory=list)
    searched: set[str] = field(default_factory=set)
    """The folders whose strangers are listed."""
    taken_over: set[str] = field(default_factory=set)
    """The places that the ledger lists, but that hold the user's files."""
    disturbed: set[int] = field(default_factory=set)
    """Photos whose links need a look."""
    folders: dict[str, AlbumFolder] = field(default_factory=dict)
    """What the ledger should now say of the folders that were listed."""


def look(tree: Tree, *, expects_sidecars: bool, verify: bool = False) -> Findings:
    """Compare the folders that have changed with the ledger. `verify` includes all that are unverified."""
    found, folders = Findings(), tree.catalog.ledger.folders()
    changed = changed_folders(tree.root, folders)
    for folder in changed:
        _compare(tree, folder, folders[folder], found, expects_sidecars)
    # A moved link shows in two folders of one shelf, and one of them may have hidden the change among ours.
    stirred = {each.folder.partition("/")[0] for group in (found.missing, found.strangers) for each in group}
    verify = verify or not tree.catalog.ledger.has_more_than(LARGE_TREE)
    for folder, known in folders.items():
        if not known.is_verified and folder not in changed and (verify or folder.partition("/")[0] in stirred):
            _compare(tree, folder, known, found, expects_sidecars)
    for folder, names in _beside_year_folders(tree):
        found.strangers += [Stranger(folder, name) for name in names]
        found.searched.add(folder)
    return found


def changed_folders(root: str, folders: dict[str, AlbumFolder]) -> dict[str, Stamp]:
    """Those that no longer look as they did when they agreed with the ledger, each as it looks now."""
    stamps = ((folder, known, _stamp(f"{root}/{folder}")) for folder, known in folders.items())
    return {folder: now for folder, known, now in stamps if (now.inode, now.ctime_ns) != (known.inode, known.ctime_ns)}


@contextmanager
def changed_by_us(tree: Tree, names: Iterable[str]) -> Iterator[None]:
    """Those of the folders that agree with the ledger before the block are taken to agree after it, unverified.

    Otherwise each new link would have the next look list its whole album.
    """
    folders = tree.catalog.ledger.folders()
    touched = {name: folders[name] for name in names if name in folders}
    agreeing = touched.keys() - changed_folders(tree.root, touched)
    yield
    after = changed_folders(tree.root, {name: touched[name] for name in agreeing}).items()
    tree.catalog.ledger.put_folders(
        {name: touched[name]._replace(ctime_ns=now.ctime_ns, is_verified=False) for name, now in after}
    )


def _stamp(folder: str) -> Stamp:
    try:
        return Stamp.of(os.stat(folder))
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT


def _compare(tree: Tree, folder: str, known: AlbumFolder, found: Findings, expects_sidecars: bool) -> None:
    ledger, path, still_since = tree.catalog.ledger, f"{tree.root}/{folder}", time.time() - CLOCK_SECONDS
    try:
        now, on_disk = _stamp(path), _list(path)
    except (FileNotFoundError, NotADirectoryError):
        now, on_disk = ABSENT, {}
    is_plain = _holds_just_our_symlinks(tree, folder, on_disk, expects_sidecars) and known.inode in (None, now.inode)
    listed, on_disk = ({}, {}) if is_plain else (ledger.in_folder(folder), on_disk)
    if any(name.startswith(files.ASIDE) for name in on_disk):
        for name in (name + ending for name in listed for ending in ("", ".xmp")):
            files.put_back(f"{path}/{name}")
        on_disk = _list(path)
    missing = listed.keys() - on_disk.keys()
    untagged = {name for name in listed if f"{name}.xmp" not in on_disk} if expects_sidecars else set()
    replaced = {name for name, entry in listed.items() if name in on_disk and _is_replaced(on_disk[name], entry)}
    found.missing += [entry for name in missing | replaced for entry in ledger.at(folder, name)]
    # Another inode means a folder that the user made, renamed into place or restored.
    if known.inode in (None, now.inode):
        found.disturbed |= {listed[name].photo_id for name in missing | untagged | replaced}
        others = (name for name in on_disk.keys() - listed.keys() if not name.endswith(".xmp"))
        found.strangers += [Stranger(folder, name) for name in others]
        found.searched.add(folder)
        found.taken_over |= {f"{folder}/{name}" for name in replaced}
        found.taken_over |= {
            entry.place for entry in listed.values() if entry.kept == links.USERS_OWN and entry.name in on_disk
        }
    else:
        found.disturbed |= {entry.photo_id for entry in listed.values()}
    if missing or untagged or replaced:
        state = known._replace(ctime_ns=None)
    else:
        state = AlbumFolder(known.values, now.inode, now.ctime_ns, now.ctime_ns / 1e9 < still_since)
    if state != known:
        found.folders[folder] = state


def _holds_just_our_symlinks(
    tree: Tree, folder: str, on_disk: dict[str, os.DirEntry[str]], expects_sidecars: bool
) -> bool:
    """The usual case, in which there is nothing to compare. The names alone show it, and are read far faster."""
    if (
        not (tree.marker and tree.marker.mode == "symlink")
        or (names := tree.catalog.ledger.plain_names(folder)) is None
    ):
        return False
    return len(on_disk) == len(names) * (1 + expects_sidecars) and all(
        (item := on_disk.get(name)) and item.is_symlink() and (not expects_sidecars or f"{name}.xmp" in on_disk)
        for name in names
    )


def notice_edited_sidecars(tree: Tree) -> None:
    """An edit leaves the folder's time alone, so this reads every sidecar."""
    ledger = tree.catalog.ledger
    if not ledger.has_more_than(LARGE_TREE):
        entries = (entry for entry in ledger.entries() if not entry.kept)
        ledger.unsettle(e.photo_id for e in entries if sidecars.is_edited(sidecars.read(f"{tree.path(e)}.xmp")))


def _list(folder: str) -> dict[str, os.DirEntry[str]]:
    with os.scandir(folder) as items:
        return {item.name: item for item in items}


def _is_replaced(item: os.DirEntry[str], entry: Entry) -> bool:
    """Whether something was saved over a link. For a symbolic link, the folder's listing is enough to tell."""
    if entry.mode == "symlink":
        return not item.is_symlink()
    if not entry.identity:
        return False
    now = files.identity(item.path)
    # A hard link changes with its original. One that has no other name may be a new file on a reused inode.
    is_shared = entry.mode == "hardlink" and now and item.stat(follow_symlinks=False).st_nlink > 1
    return links.inode(now) != links.inode(entry.identity) if is_shared else now != entry.identity


def _beside_year_folders(tree: Tree) -> Iterator[tuple[str, list[str]]]:
    """Each album of year folders, and each year folder in it that we did not make, with the names in it."""
    known = tree.catalog.ledger.folders()
    for album in filter(tree.is_real, {album_of(folder) for folder in known if folder != album_of(folder)}):
        with suppress(FileNotFoundError, NotADirectoryError):
            years = [f"{album}/{name}" for name in os.listdir(f"{tree.root}/{album}") if YEAR.fullmatch(name)]
            for folder in (each for each in (album, *years) if each not in known and tree.is_real(each)):
                yield folder, os.listdir(f"{tree.root}/{folder}")
