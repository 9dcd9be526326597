"""The catalog's record of the album tree.

`entries` lists each link before it is made, so whatever a crash leaves is known to be ours.
`settled` says that a photo's entries are all on disk as planned. It is withdrawn before any of
them is touched, so a missing link of a settled photo can only be the user's doing.
`albums` lists our folders, and how each looked when it last agreed with `entries`.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple

from organizer.catalog.database import LISTED, Catalog, listed

ORIGINALS = ""
"""In place of a folder: the entry's name is an original, whose own sidecar has our tags."""


class Entry(NamedTuple):
    photo_id: int
    folder: str
    name: str
    mode: str
    proof: bytes
    """A symbolic link's target. For other modes, the original's digest, fingerprint and path."""
    identity: str | None = None
    """Survives a move within the tree, but not a copy or a restore. None until the link is made."""
    kept: str | None = None
    """Why it has to be left alone."""

    @property
    def label(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else f"{self.name}.xmp"


def select(catalog: Catalog, condition: str, *parameters: object) -> list[Entry]:
    rows = catalog.rows(f"SELECT * FROM entries WHERE {condition}", *parameters)
    return [Entry(photo, folder, os.fsdecode(name), *rest) for photo, folder, name, *rest in rows]


def of_photos(catalog: Catalog, ids: Iterable[int]) -> list[Entry]:
    return select(catalog, f"photo_id IN {LISTED}", listed(ids))


def put(catalog: Catalog, entries: Iterable[Entry]) -> None:
    catalog.put("entries", [entry._asdict() | {"name": os.fsencode(entry.name)} for entry in entries])


def drop(catalog: Catalog, entries: Iterable[Entry]) -> None:
    keys = [{"photo_id": e.photo_id, "folder": e.folder, "name": os.fsencode(e.name)} for e in entries]
    catalog.delete("entries", keys)


def unsettle(catalog: Catalog, ids: Iterable[int]) -> None:
    if rows := [{"photo_id": photo_id} for photo_id in set(ids)]:
        with catalog.writing():
            catalog.delete("settled", rows)
            catalog.note_change()


def unsettle_all(catalog: Catalog) -> None:
    with catalog.writing():
        catalog.delete("settled", [{}])
        catalog.note_change()
