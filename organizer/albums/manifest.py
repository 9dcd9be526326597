"""The tree's own list of the links that we wrote in it.

It travels with the tree, so it proves what is ours after the tree has been copied or restored, or the catalog
lost. Each line of JSON gives all the links of one photo, and a later line for the photo replaces an earlier one.
A link is listed before it is made. The file is appended to, and written anew when it has doubled.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from organizer.albums.links import Source
from organizer.albums.tree import MANIFEST_NAME, Tree
from organizer.catalog.identities import Identity
from organizer.catalog.ledger import Entry, by_photo
from organizer.catalog.state import ManifestSize
from organizer.system import files

CHUNK = 2000
SLACK_BYTES = 1_000_000


class Link(msgspec.Struct, array_like=True):
    folder: str
    name: bytes
    mode: str
    proof: bytes
    kept: str | None
    identity: str | None
    """A hard link's, whose content changes with its original's."""


class Line(msgspec.Struct, array_like=True):
    photo_id: int
    """In the catalog that wrote the line."""
    identity: Identity
    links: list[Link]


def read(tree: Tree) -> list[Entry] | None:
    """The entries that it lists, for this catalog's photos, or None if there is no manifest."""
    lines: dict[int, Line] = {}
    try:
        with Path(tree.root, MANIFEST_NAME).open("rb") as file:
            for text in file:
                with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A crash can cut the last line short.
                    line = msgspec.json.decode(text, type=Line)
                    lines.pop(line.photo_id, None)
                    lines[line.photo_id] = line
    except FileNotFoundError:
        return None
    linked = [line for line in lines.values() if line.links]
    ids = tree.catalog.identities.recall_all(line.identity for line in linked)
    entries = [
        Entry(photo_id, link.folder, os.fsdecode(link.name), link.mode, link.proof, link.identity, link.kept)
        for photo_id, line in zip(ids, linked, strict=True)
        for link in line.links
        if b"/" not in link.name and b"\0" not in link.name and tree.is_real(link.folder)
    ]
    return entries if lines else None


def is_current(tree: Tree) -> bool:
    """Whether it is as this catalog left it."""
    size, path = tree.catalog.state.manifest_size, Path(tree.root, MANIFEST_NAME)
    return bool(size and path.is_file() and path.stat().st_size == size.now)


def needs_rewriting(tree: Tree) -> bool:
    size = tree.catalog.state.manifest_size
    return not (size and is_current(tree) and size.now <= 2 * size.when_rewritten + SLACK_BYTES)


def rewrite(tree: Tree) -> None:
    ledger, path = tree.catalog.ledger, Path(tree.root, MANIFEST_NAME)
    ids = ledger.linked_photos()
    with files.replacing(path) as partial, partial.open("wb") as file:
        for start in range(0, len(ids), CHUNK):
            file.writelines(_lines(tree, by_photo(ledger.of_photos(ids[start : start + CHUNK]))))
    tree.catalog.state.manifest_size = ManifestSize(size := path.stat().st_size, size)


def append(tree: Tree, entries: Mapping[int, Iterable[Entry]], *, is_first: bool = False) -> None:
    """List all the links that these photos are about to have. It is on disk when this returns.

    `is_first` says that the tree is being written for the first time, so that no line replaces another.
    """
    state, path = tree.catalog.state, Path(tree.root, MANIFEST_NAME)
    with path.open("ab") as file:
        file.writelines(_lines(tree, entries))
    files.flush(path)
    size, earlier = path.stat().st_size, state.manifest_size
    state.manifest_size = ManifestSize(size, size if is_first or not earlier else earlier.when_rewritten)


def amend(tree: Tree, *, drop: list[Entry], put: list[Entry]) -> None:
    """List changes that the ledger is about to get. A manifest that is out of date is left for the writer to renew."""
    if is_current(tree) and not tree.catalog.is_rehearsing:
        ids, dropped = {entry.photo_id for entry in (*drop, *put)}, set(drop)
        staying = [entry for entry in tree.catalog.ledger.of_photos(ids) if entry not in dropped]
        append(tree, {photo_id: [] for photo_id in ids} | by_photo([*staying, *put]))


def _hard_link_identity(tree: Tree, entry: Entry) -> str | None:
    if entry.mode != "hardlink":
        return None
    if entry.identity or os.path.lexists(tree.path(entry)):
        return entry.identity  # In a copy of the tree it may not be a link at all, and is known by its content.
    return files.identity(os.path.realpath(Source.of(entry).path))


def _lines(tree: Tree, entries: Mapping[int, Iterable[Entry]]) -> Iterator[bytes]:
    identities = tree.catalog.identities.of(entries)
    for photo_id, own in entries.items():
        links = [
            Link(e.folder, os.fsencode(e.name), e.mode, e.proof, e.kept, _hard_link_identity(tree, e)) for e in own
        ]
        yield msgspec.json.encode(Line(photo_id, identities[photo_id], links)) + b"\n"
