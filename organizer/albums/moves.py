"""Finds what the user has done in the album tree, and tells a correction from an accident.

A correction is one of our links that has left its album and lies in another album of the same attributes.
Deleting or copying a link is none, and nor is moving it into a folder that the user made.
"""

import os
import time
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import NamedTuple

from organizer.albums import links, manifest
from organizer.albums.inspection import Findings, Stranger, look
from organizer.albums.plan import album_of
from organizer.albums.tree import Tree
from organizer.catalog.corrections import Change
from organizer.catalog.ledger import AlbumFolder, Entry, Values
from organizer.library import formats
from organizer.settings.values import amendment
from organizer.system import files

TICK_SECONDS = 0.01
"""On a local disk, file times lag the clock by up to this."""


class Move(NamedTuple):
    before: Entry
    to: Stranger
    made: float


class TakenIn(NamedTuple):
    missing: set[str]
    """The places of the links that were found gone, whether moved, deleted or replaced."""
    corrections: int = 0


def take_in(tree: Tree, *, expects_sidecars: bool, several: Container[str], verify: bool) -> TakenIn:
    """Record moved links as corrections, each dated when it was made, and mark what needs repair.

    `several` names the attributes of which a photo can have more than one value. `look` explains `verify`.
    """
    ledger, started = tree.catalog.ledger, time.time()
    found = look(tree, expects_sidecars=expects_sidecars, verify=verify)
    albums: dict[str, Values] = defaultdict(dict)
    for name, folder in ledger.folders().items() if found.missing else ():
        albums[album_of(name)] |= folder.values
    moves = sorted(_match(tree, found, albums, expects_sidecars) if found.missing else (), key=lambda move: move.made)
    # A backup may hold moves that were taken in long ago, and perhaps undone.
    known_until = tree.catalog.state.moves_known_until if tree.was_restored else 0
    if changes := _corrections(tree, [move for move in moves if move.made >= known_until], albums, several):
        tree.catalog.corrections.add(changes, "moved")
    # A link that was renamed or edited as well is the user's from then on.
    followed = [
        before._replace(folder=to.folder, name=to.name)
        for before, to, _ in moves
        if to.name == before.name and links.matches(f"{tree.root}/{to.place}", before)
    ]
    ledger.unsettle(found.disturbed)
    ledger.put_folders(
        found.folders | {entry.folder: AlbumFolder(albums[album_of(entry.folder)]) for entry in followed}
    )
    # What has left its album is struck off at once, so that it cannot be matched a second time.
    left = [before for before, to, _ in moves if album_of(before.folder) != album_of(to.folder)]
    if not tree.catalog.is_rehearsing:
        for entry in left:
            tree.remove_sidecar(entry)
    if followed or left:
        manifest.amend(tree, drop=left, put=followed)
        ledger.update(drop=left, put=followed)
    with suppress(OSError):  # Corrections can be read from a tree that cannot be written.
        _note_users_files(tree, found, {entry.place for entry in followed}, started)
    return TakenIn({entry.place for entry in found.missing}, len(changes))


def _note_users_files(tree: Tree, found: Findings, followed: set[str], started: float) -> None:
    """A file that arrived during the look may be a moved link whose absence the look missed, so it waits."""
    known = tree.users_files()
    places = {each.place for each in found.strangers if formats.extension(each.name) in formats.KNOWN} - followed
    places |= found.taken_over
    settled = {p for p in places if p in known or os.lstat(f"{tree.root}/{p}").st_ctime < started - TICK_SECONDS}
    tree.note_users_files({place for place in known if os.path.dirname(place) not in found.searched} | settled)


def _match(tree: Tree, found: Findings, albums: dict[str, Values], expects_sidecars: bool) -> Iterator[Move]:
    by_clue: dict[object, list[Entry]] = defaultdict(list)
    for entry in found.missing:
        by_clue[entry.name].append(entry)
        by_clue[links.inode(entry.identity) or entry.proof].append(entry)
    names, theirs, matched = {entry.name for entry in found.missing}, tree.users_files(), set()
    # A second look finds a link that moved, during the first, into a folder already passed.
    strangers = {*found.strangers, *look(tree, expects_sidecars=expects_sidecars).strangers}
    for stranger in sorted(strangers, key=lambda each: (each.name not in names, each.place)):
        path, values = f"{tree.root}/{stranger.place}", albums[album_of(stranger.folder)]
        with suppress(FileNotFoundError):
            target = os.readlink(os.fsencode(path)) if os.path.islink(path) else None
            for entry in (
                e for clue in (stranger.name, links.inode(files.identity(path)), target) for e in by_clue[clue]
            ):
                is_candidate = (
                    entry not in matched and values and values.keys() == albums[album_of(entry.folder)].keys()
                )
                if is_candidate and _is_same_link(tree, path, entry, was_there=stranger.place in theirs):
                    matched.add(entry)
                    yield Move(entry, stranger, _when(tree, path, entry))
                    break


def _is_same_link(tree: Tree, path: str, entry: Entry, *, was_there: bool) -> bool:
    """`was_there` says that the user had a file at this place already."""
    if files.identity(path) == entry.identity:
        return not (was_there and entry.mode == "hardlink")  # All the hard links to a file are alike.
    if was_there:
        return False
    if not entry.identity and links.matches(path, entry):
        return True
    if os.path.basename(path) != entry.name or os.path.islink(path) or not os.path.isfile(path):
        return False
    if entry.mode != "symlink" and links.inode(files.identity(path)) == links.inode(entry.identity):
        return True
    # It has the name of our link and other bytes, so it was moved and then saved over. A plain copy is no move.
    unedited = {tree.catalog.identities.of([entry.photo_id])[entry.photo_id].digest}
    return files.digest(path) not in (
        unedited if entry.mode == "symlink" else {*unedited, links.Source.of(entry).digest}
    )


def _when(tree: Tree, path: str, entry: Entry) -> float:
    """Moving a file sets its change time and its new folder's modification time. Later acts may raise either."""
    moved = min(os.lstat(path).st_ctime, os.stat(os.path.dirname(path)).st_mtime, time.time())
    # A file server's clock may be behind ours. But in a restored tree, the move may really be that old.
    return max(moved, tree.catalog.state.moves_known_until) if entry.identity else moved


def _corrections(tree: Tree, moves: list[Move], albums: dict[str, Values], several: Container[str]) -> list[Change]:
    """Only the values that differ between the two albums, and that the photo has not been given already."""
    latest, changes = tree.catalog.corrections.latest, dict[tuple[int, str], Change]()
    for before, to, made in moves:
        for attribute, value in albums[album_of(to.folder)].items():
            if value != (left := albums[album_of(before.folder)][attribute]):
                key = before.photo_id, attribute
                if attribute in several:
                    value = amendment(changes[key].value if key in changes else latest(*key), [value], [left])
                changes[key] = Change(*key, value, made)
    return [change for key, change in changes.items() if latest(*key) != change.value]
