"""The catalog's record of the album tree.

An entry is listed before its link is made, and dropped after the link is removed. So whatever a crash
leaves is known to be ours, and a file that is not listed can only be the user's.
A photo is settled while all its entries are on disk as planned, which lets a regroup pass over it.
Each album folder is listed with how it looked when it last agreed with its entries.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from organizer.catalog.database import LISTED, Subject, listed

Values = dict[str, str]
"""The value of each attribute that a folder stands for. It is empty for a saved search."""


class Entry(NamedTuple):
    photo_id: int
    folder: str
    name: str
    mode: str
    proof: bytes
    """A symbolic link's target. For other modes, a packed `links.Source`."""
    identity: str | None = None
    """Its `files.identity`, which survives a move within the tree. None while that is not known."""
    kept: str | None = None
    """Why it has to be left alone."""

    @property
    def place(self) -> str:
        """Its path within the tree."""
        return f"{self.folder}/{self.name}"


def by_photo(entries: Iterable[Entry]) -> dict[int, list[Entry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.photo_id].append(entry)
    return grouped


class AlbumFolder(NamedTuple):
    values: Values
    inode: int | None = None
    ctime_ns: int | None = None


class Ledger(Subject):
    def entries(self) -> list[Entry]:
        return self._select("1")

    def has_more_than(self, count: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM entries LIMIT 1 OFFSET ?", count))

    def of_photos(self, ids: Iterable[int]) -> list[Entry]:
        return self._select(f"photo_id IN {LISTED}", listed(ids))

    def at(self, folder: str, name: str) -> list[Entry]:
        """More than one only while a name passes from one photo to another."""
        return self._select("folder = ? AND name = ?", folder, os.fsencode(name))

    def in_folder(self, folder: str) -> dict[str, Entry]:
        """By name."""
        return {entry.name: entry for entry in self._select("folder = ?", folder)}

    def kept(self) -> list[Entry]:
        return self._select("kept IS NOT NULL")

    def linked_photos(self) -> list[int]:
        return self._db.column("SELECT DISTINCT photo_id FROM entries")

    def link_counts(self, ids: Iterable[int], mode: str) -> dict[int, int]:
        query = f"SELECT photo_id, count(*) FROM entries WHERE photo_id IN {LISTED} AND mode = ? GROUP BY 1"
        return dict(self._db.rows(query, listed(ids), mode))

    def photos_in(self, album: str) -> list[int]:
        """The shown photos in a folder or its year folders, newest first."""
        query = """SELECT id FROM entries JOIN photos ON id = photo_id AND path IS NOT NULL
            WHERE folder = ?1 OR folder BETWEEN ?1 || '/' AND ?1 || '/~' ORDER BY taken DESC, id"""
        return self._db.column(query, album)

    def update(
        self, *, drop: Iterable[Entry] = (), put: Iterable[Entry] = (), settle: Mapping[int, int] | None = None
    ) -> None:
        """`settle` gives photos the signature of the plan that their entries now match."""
        keys = [{"photo_id": e.photo_id, "folder": e.folder, "name": os.fsencode(e.name)} for e in drop]
        with self._db.writing():
            self._db.delete("entries", keys)
            self._db.put("entries", [entry._asdict() | {"name": os.fsencode(entry.name)} for entry in put])
            self._db.put("settled", [{"photo_id": i, "signature": each} for i, each in (settle or {}).items()])

    def signatures(self) -> dict[int, int]:
        """Those of the settled photos."""
        return dict(self._db.sqlite.execute("SELECT photo_id, signature FROM settled"))

    def unsettle(self, ids: Iterable[int]) -> None:
        if rows := [{"photo_id": photo_id} for photo_id in set(ids)]:
            with self._db.writing():
                self._db.delete("settled", rows)
                self._db.note_change()

    def unsettle_all(self) -> None:
        """Have the next regroup look at every link and folder."""
        with self._db.writing():
            self._db.delete("settled", [{}])
            self.put_folders({name: AlbumFolder(folder.values) for name, folder in self.folders().items()})
            self._db.note_change()

    def start_over(self, root: str | None, entries: Iterable[Entry] = (), folders: Mapping[str, Values] = {}) -> None:
        """Describe another tree, or none."""
        with self._db.writing():
            for table in ("entries", "albums", "settled"):
                self._db.delete(table, [{}])
            self.update(put=entries)
            self.put_folders({name: AlbumFolder(values) for name, values in folders.items()})
            self._db.state.tree, self._db.state.marker_identity, self._db.state.manifest_size = root, "", None
            self._db.note_change()

    def folders(self) -> dict[str, AlbumFolder]:
        rows = self._db.rows("SELECT folder, meaning, inode, ctime_ns FROM albums")
        return {name: AlbumFolder(json.loads(values), inode, ctime) for name, values, inode, ctime in rows}

    def empty_folders(self) -> list[str]:
        query = "SELECT folder FROM albums WHERE NOT EXISTS (SELECT 1 FROM entries WHERE folder = albums.folder)"
        return self._db.column(query)

    def put_folders(self, folders: Mapping[str, AlbumFolder]) -> None:
        rows = [
            {"folder": name, "meaning": json.dumps(each.values), "inode": each.inode, "ctime_ns": each.ctime_ns}
            for name, each in folders.items()
        ]
        self._db.put("albums", rows)

    def note_new_folder(self, name: str) -> None:
        """We are about to make it, so its new inode is no sign that the user has replaced it."""
        self._db.update("albums", "folder", [{"folder": name, "inode": None, "ctime_ns": None}])

    def doubt_folders(self, names: Iterable[str]) -> None:
        """Have the next look list them, whether or not they seem to have changed."""
        self._db.update("albums", "folder", [{"folder": name, "ctime_ns": None} for name in set(names)])

    def drop_folders(self, names: Iterable[str]) -> None:
        self._db.delete("albums", [{"folder": name} for name in names])

    def _select(self, condition: str, *parameters: object) -> list[Entry]:
        rows = self._db.rows(f"SELECT {', '.join(Entry._fields)} FROM entries WHERE {condition}", *parameters)
        return [Entry(photo_id, folder, os.fsdecode(name), *rest) for photo_id, folder, name, *rest in rows]
