"""The catalog's record of the album tree.

An entry is listed before its link is made, and dropped after the link is removed. So whatever a crash
leaves is known to be ours, and a file that is not listed can only be the user's.
A photo is settled while all its entries are on disk as planned, which lets a regroup pass over it.
Each album folder is listed with how it looked when it last agreed with its entries, and is not listed again
while it looks the same.
"""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from organizer.catalog.database import LISTED, Subject, listed
from organizer.catalog.outdated import Need, Outdated

IN_ALBUM = "(folder = ?1 OR folder BETWEEN ?1 || '/' AND ?1 || '/~')"
"""SQL for an album's own folder and its year folders."""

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
    is_verified: bool = True
    """If not, it probably agreed. But it was changing just then, and a change by the user could have gone unseen."""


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

    def plain_names(self, folder: str) -> list[str] | None:
        """The names in a folder, or None if any of its links is kept."""
        if self._db.value(
            "SELECT 1 FROM entries INDEXED BY ix_entries_kept WHERE kept NOT NULL AND folder = ?", folder
        ):
            return None
        joined = self._db.value("SELECT CAST(group_concat(name, '/') AS BLOB) FROM entries WHERE folder = ?", folder)
        return os.fsdecode(joined).split("/") if joined else []

    def kept(self) -> list[Entry]:
        return self._select("kept IS NOT NULL")

    def linked_photos(self, ids: Iterable[int] | None = None) -> list[int]:
        rows = self._db.among("SELECT DISTINCT photo_id FROM entries WHERE 1", "photo_id", ids)
        return [photo_id for (photo_id,) in rows]

    def album_sizes(self) -> dict[str, int]:
        """An album's year folders count together."""
        sizes = Counter[str]()
        query = "SELECT folder, (SELECT count(*) FROM entries WHERE folder = albums.folder) FROM albums"
        for folder, count in self._db.rows(query):
            sizes["/".join(folder.split("/")[:2])] += count
        return dict(+sizes)

    def holds_others(self, album: str, ids: Collection[int], count: int) -> bool:
        """Whether so many photos besides these belong in the album, going by their links."""
        rows = self._db.sqlite.execute(f"SELECT photo_id FROM entries WHERE {IN_ALBUM} AND kept IS NULL", (album,))
        with closing(rows):
            return len(list(islice((photo_id for (photo_id,) in rows if photo_id not in ids), count))) == count

    def link_counts(self, ids: Iterable[int], mode: str) -> dict[int, int]:
        query = f"SELECT photo_id, count(*) FROM entries WHERE photo_id IN {LISTED} AND mode = ? GROUP BY 1"
        return dict(self._db.rows(query, listed(ids), mode))

    def photos_in(self, album: str) -> list[int]:
        """The shown photos in a folder or its year folders, newest first."""
        query = f"""SELECT id FROM entries JOIN photos ON id = photo_id AND path IS NOT NULL
            WHERE {IN_ALBUM} ORDER BY taken DESC, id"""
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

    def signatures(self, ids: Iterable[int] | None) -> dict[int, int]:
        """Those of the settled photos among these, or among all."""
        return dict(self._db.among("SELECT photo_id, signature FROM settled WHERE 1", "photo_id", ids))

    def unsettle(self, ids: Iterable[int]) -> None:
        """Have a regroup look at these photos' links."""
        if ids := set(ids):
            with self._db.writing():
                self.begin_work(ids)
                Outdated(self._db).mark(ids, Need.REPAIR)

    def begin_work(self, ids: Iterable[int]) -> None:
        """Unsettle photos that a regroup is looking at already."""
        self._db.execute(f"DELETE FROM settled WHERE photo_id IN {LISTED}", listed(ids))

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
        rows = self._db.rows("SELECT folder, meaning, inode, ctime_ns, is_verified FROM albums")
        return {name: AlbumFolder(json.loads(values), *rest) for name, values, *rest in rows}

    def empty_folders(self) -> list[str]:
        query = "SELECT folder FROM albums WHERE NOT EXISTS (SELECT 1 FROM entries WHERE folder = albums.folder)"
        return self._db.column(query)

    def put_folders(self, folders: Mapping[str, AlbumFolder]) -> None:
        rows = [
            {"folder": name, "meaning": json.dumps(each.values), "inode": each.inode, "ctime_ns": each.ctime_ns}
            | {"is_verified": each.is_verified}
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
