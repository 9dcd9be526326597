"""Finds what the user has done in the album tree, and tells a correction from an accident.

A correction is one of our links that has left its album and lies in another album of the same attributes.
Deleting or copying a link is none, and nor is moving it into a folder that the user made.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from organizer.albums import links, sidecars
from organizer.albums.plan import UNDATED
from organizer.albums.tree import Tree
from organizer.catalog.corrections import Change
from organizer.catalog.ledger import AlbumFolder, Entry, Values
from organizer.library.scan import Stamp
from organizer.system import files

CLOCK_SECONDS = 2
"""File times can be this coarse, so a folder that changed more recently may change again and look the same."""
YEAR = re.compile(rf"\d{{4}}|{UNDATED}")
SIDECAR_CHECK_LIMIT = 20_000
"""In a tree with more links than this, an edited sidecar is noticed when its photo moves, or by `doctor`."""


class Stranger(NamedTuple):
    """A file in an album that the ledger does not list."""

    folder: str
    name: str


class Move(NamedTuple):
    before: Entry
    to: Stranger
    made: float


class TakenIn(NamedTuple):
    missing: set[str]
    """The places of the links that were found gone, whether moved or deleted."""
    corrections: int = 0


@dataclass
class _Findings:
    missing: list[Entry] = field(default_factory=list)
    strangers: list[Stranger] = field(default_factory=list)
    disturbed: set[int] = field(default_factory=set)
    """Photos whose links need a look."""
    agreeing: dict[str, AlbumFolder] = field(default_factory=dict)


def take_in(tree: Tree, *, expects_sidecars: bool) -> TakenIn:
    """Record moved links as corrections, each dated when it was made, and mark what needs repair."""
    ledger, tree.looked_at = tree.catalog.ledger, time.time()
    found = _look(tree, expects_sidecars=expects_sidecars)
    albums = {_album(name): folder.values for name, folder in ledger.folders().items()} if found.missing else {}
    moves = sorted(_match(tree, found.missing, albums), key=lambda move: move.made) if found.missing else []
    if changes := _corrections(tree, moves, albums):
        tree.catalog.corrections.add(changes, "moved")
    # A link that was renamed or edited as well is the user's from then on.
    followed = [
        before._replace(folder=to.folder, name=to.name)
        for before, to, _ in moves
        if to.name == before.name and links.matches(f"{tree.root}/{to.folder}/{to.name}", before)
    ]
    ledger.unsettle(found.disturbed)
    ledger.put_folders(found.agreeing | {entry.folder: AlbumFolder(albums[_album(entry.folder)]) for entry in followed})
    if followed:
        ledger.update(put=followed)
    return TakenIn({entry.place for entry in found.missing}, len(changes))


def notice_edited_sidecars(tree: Tree) -> None:
    """An edit leaves the folder's time alone, so this reads every sidecar."""
    ledger = tree.catalog.ledger
    if not ledger.has_more_than(SIDECAR_CHECK_LIMIT):
        entries = (entry for entry in ledger.entries() if not entry.kept)
        ledger.unsettle(e.photo_id for e in entries if sidecars.is_edited(sidecars.read(f"{tree.path(e)}.xmp")))


def _album(folder: str) -> str:
    """The album that a folder is, or is a year of."""
    return "/".join(folder.split("/")[:2])


def _look(tree: Tree, *, expects_sidecars: bool) -> _Findings:
    """Compare the folders that have changed with the ledger."""
    found, ledger, still_since = _Findings(), tree.catalog.ledger, time.time() - CLOCK_SECONDS
    for folder, known in ledger.folders().items():
        path = f"{tree.root}/{folder}"
        try:
            now = Stamp.of(os.stat(path))
            if (now.inode, now.ctime_ns) == (known.inode, known.ctime_ns):
                continue
            on_disk = set(os.listdir(os.fsencode(path)))
        except (FileNotFoundError, NotADirectoryError):
            now, on_disk = Stamp(0, 0, 0, 0), set()
        listed = ledger.names_in(folder)
        others = [os.fsdecode(name) for name in on_disk - listed.keys() if not name.endswith(b".xmp")]
        if any(name.startswith(files.ASIDE) for name in others):
            for name in (os.fsdecode(name) + ending for name in listed for ending in ("", ".xmp")):
                files.put_back(f"{path}/{name}")
            on_disk, others = set(os.listdir(os.fsencode(path))), [n for n in others if not n.startswith(files.ASIDE)]
        missing = listed.keys() - on_disk
        untagged = {name for name in listed if name + b".xmp" not in on_disk} if expects_sidecars else set()
        found.missing += [entry for name in missing for entry in ledger.at(folder, os.fsdecode(name))]
        # Another inode means a folder that the user made, renamed into place or restored.
        if known.inode in (None, now.inode):
            found.disturbed |= {listed[name] for name in missing | untagged}
            found.strangers += [Stranger(folder, name) for name in others]
        else:
            found.disturbed |= set(listed.values())
        if not (missing or untagged):
            ctime = now.ctime_ns if now.ctime_ns / 1e9 < still_since else None
            if (agreeing := AlbumFolder(known.values, now.inode, ctime)) != known:
                found.agreeing[folder] = agreeing
    return found


def _match(tree: Tree, missing: list[Entry], albums: dict[str, Values]) -> Iterator[Move]:
    by_clue: dict[object, list[Entry]] = defaultdict(list)
    for entry in missing:
        by_clue[links.inode(entry.identity) or (entry.proof if entry.mode == "symlink" else entry.name)].append(entry)
    # A second look finds a link that moved, during the first, into a folder already passed.
    for stranger in (*_look(tree, expects_sidecars=False).strangers, *_beside_year_folders(tree)):
        path, values = f"{tree.root}/{stranger.folder}/{stranger.name}", albums[_album(stranger.folder)]
        with suppress(FileNotFoundError):
            content_clue = os.readlink(os.fsencode(path)) if os.path.islink(path) else stranger.name
            for entries in (by_clue[links.inode(files.identity(path))], by_clue[content_clue]):
                alike = (e for e in entries if values and values.keys() == albums[_album(e.folder)].keys())
                if moved := next((each for each in alike if _is_same_link(tree, path, each)), None):
                    entries.remove(moved)
                    yield Move(moved, stranger, _when(tree, path, moved))
                    break


def _beside_year_folders(tree: Tree) -> Iterator[Stranger]:
    """The files that lie directly in an album of year folders, or in a year folder that the album did not have."""
    known = tree.catalog.ledger.folders()
    for album in filter(tree.is_real, {_album(folder) for folder in known if folder != _album(folder)}):
        with suppress(FileNotFoundError, NotADirectoryError):
            years = [f"{album}/{name}" for name in os.listdir(f"{tree.root}/{album}") if YEAR.fullmatch(name)]
            for folder in (each for each in (album, *years) if each not in known and tree.is_real(each)):
                yield from (Stranger(folder, name) for name in os.listdir(f"{tree.root}/{folder}"))


def _is_same_link(tree: Tree, path: str, entry: Entry) -> bool:
    if not entry.identity:
        # Only its content can tell, so a copy that was already there when we last looked does not count.
        is_new = tree.marker and os.lstat(path).st_ctime > tree.marker.looked_at - 0.02
        return bool(is_new and links.matches(path, entry))
    if files.identity(path) == entry.identity:
        return True
    # The inode is the same, so it was edited or touched, unless the inode has gone to a new file.
    return entry.mode != "symlink" and not os.path.islink(path) and os.path.basename(path) == entry.name


def _when(tree: Tree, path: str, entry: Entry) -> float:
    """Moving a file sets its change time and its new folder's modification time. Later acts may raise either."""
    moved = min(os.lstat(path).st_ctime, os.stat(os.path.dirname(path)).st_mtime, time.time())
    # A file server's clock may be behind ours. But in a restored tree, the move may really be that old.
    return max(moved, tree.catalog.state.moves_known_until) if entry.identity else moved


def _corrections(tree: Tree, moves: list[Move], albums: dict[str, Values]) -> list[Change]:
    """Only the values that differ between the two albums, and that the photo has not been given already."""
    changes = {
        (before.photo_id, attribute): Change(before.photo_id, attribute, value, made)
        for before, to, made in moves
        for attribute, value in albums[_album(to.folder)].items()
        if value != albums[_album(before.folder)][attribute]
    }
    return [c for c in changes.values() if tree.catalog.corrections.latest(c.photo_id, c.attribute) != c.value]
