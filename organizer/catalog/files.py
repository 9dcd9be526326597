"""The library's picture files, as scans and file events last saw them."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from organizer.catalog.database import Subject, beneath
from organizer.catalog.identities import Identities
from organizer.catalog.photos import Photos
from organizer.library.formats import stem
from organizer.library.scan import Stamp

CHUNK = 20_000
STAMP = "size, mtime_ns, inode, ctime_ns"
BEHIND_ARRIVALS = 0
"""In place of a queue time, for a file that is probably known already."""


class File(NamedTuple):
    stamp: Stamp | None = None
    photo_id: int | None = None
    queued: int | None = None
    error: str | None = None


class Files(Subject):
    def at(self, path: str) -> File:
        """A file that is not listed has no stamp."""
        query = f"SELECT photo_id, queued, error, {STAMP} FROM files WHERE path = ?"
        for photo_id, queued, error, *stamp in self._db.rows(query, os.fsencode(path)):
            return File(Stamp(*stamp), photo_id, queued, error)
        return File()

    def stamps(self, paths: Iterable[str] | None = None) -> dict[str, Stamp]:
        if paths is not None:
            return {path: stamp for path in paths if (stamp := self.at(path).stamp)}
        rows = self._db.sqlite.execute(f"SELECT path, {STAMP} FROM files")
        return {os.fsdecode(path): Stamp(size, mtime, inode, ctime) for path, size, mtime, inode, ctime in rows}

    def count_indexed(self) -> int:
        return int(self._db.value("SELECT count(*) FROM files WHERE photo_id IS NOT NULL"))

    def of_photo(self, photo_id: int) -> list[str]:
        return list(map(os.fsdecode, self._db.column("SELECT path FROM files WHERE photo_id = ?", photo_id)))

    def by_photo(self) -> dict[int, list[str]]:
        """The files of one photo have the same bytes. One that waits to be read again is left out, as it may not."""
        paths = defaultdict(list)
        for photo_id, path in self._db.rows(
            "SELECT photo_id, path FROM files WHERE photo_id NOT NULL AND queued IS NULL"
        ):
            paths[photo_id].append(os.fsdecode(path))
        return paths

    def any_within(self, folder: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM files WHERE path > ? AND path < ? LIMIT 1", *beneath(folder)))

    def within(self, folder: str) -> dict[str, int | None]:
        """The files in a folder and below it, each with its photo."""
        rows = self._db.rows("SELECT path, photo_id FROM files WHERE path > ? AND path < ?", *beneath(folder))
        return {os.fsdecode(path): photo_id for path, photo_id in rows}

    def record(self, known: Mapping[str, Stamp], seen: Mapping[str, Stamp], gone: Sequence[str] = ()) -> None:
        """Queue the files that are new or changed, follow those that moved, and drop those that are gone.

        `known` is what was listed when the look began. A long list takes several transactions.
        """
        differing = [(path, known.get(path), now) for path, now in seen.items() if known.get(path) != now]
        changed = [path for path, was, now in differing if not (was and now.has_same_times(was))]
        replaced = [path for path, was, now in differing if was and now.has_same_times(was)]
        # Some file systems number all their inodes afresh at each mount, which is no change.
        if len(replaced) < len(known) / 2 or len(replaced) < 100:
            changed += replaced
        origins = _Origins({path: known[path] for path in gone})
        for start in range(0, len(changed), CHUNK):
            self._admit({path: seen[path] for path in changed[start : start + CHUNK]}, origins)
        for start in range(0, len(gone), CHUNK):
            self.drop({path: known[path] for path in gone[start : start + CHUNK]})

    def drop(self, gone: Mapping[str, Stamp]) -> None:
        """A file that has come back since it was missed has another stamp, and stays."""
        with self._db.writing():
            held = {path: file.photo_id for path, stamp in gone.items() if (file := self.at(path)).stamp == stamp}
            names = list(map(os.fsencode, held))
            sharing_stem = "SELECT photo_id FROM files WHERE stem = ?"
            affected = [photo_id for name in names for photo_id in self._db.column(sharing_stem, stem(name))]
            Identities(self._db).note_predecessors(held.items())
            self._db.delete("files", [{"path": name} for name in names])
            Photos(self._db).choose_shown_files(affected)

    def excuse(self, touched: Iterable[tuple[str, Stamp, Stamp]]) -> None:
        """Note, for each (path, before, after), that we changed the file's change time by linking to it."""
        with self._db.writing():
            ours = [(path, after) for path, before, after in touched if self.at(path).stamp == before]
            self._db.update("files", "path", [{"path": os.fsencode(p), "ctime_ns": s.ctime_ns} for p, s in ours])

    def _admit(self, seen: Mapping[str, Stamp], origins: "_Origins") -> None:
        rows, affected, held, arrival = [], [], [], time.time_ns()
        with self._db.writing():
            for path, stamp in seen.items():
                if (here := self.at(path)).stamp == stamp:
                    continue
                moved = self.at(origins.moved_from(stamp))
                before = moved if moved.stamp else here
                if before.stamp == stamp:
                    after = before
                elif before.stamp and (before.stamp.size, before.stamp.mtime_ns) == (stamp.size, stamp.mtime_ns):
                    after = File(stamp, before.photo_id, max(before.queued or 0, BEHIND_ARRIVALS))
                else:
                    after = File(stamp, before.photo_id, arrival)
                if moved.stamp:
                    held.append((path, here.photo_id))
                elif not here.stamp:
                    held += [(path, self.at(old).photo_id) for old in origins.perhaps_edited_from(path, stamp)]
                name = os.fsencode(path)
                state = {"photo_id": after.photo_id, "queued": after.queued, "error": after.error}
                rows.append({"path": name, "stem": stem(name)} | stamp._asdict() | state)
                affected += [here.photo_id, after.photo_id]
            Identities(self._db).note_predecessors(held)
            self._db.put("files", rows)
            Photos(self._db).choose_shown_files(affected)


class _Origins:
    """The files that one scan missed, from which its new files may have come."""

    def __init__(self, gone: Mapping[str, Stamp]) -> None:
        self._gone = gone
        self._by_inode = {stamp.inode: path for path, stamp in gone.items()}
        self._by_name = {os.path.basename(path): path for path in gone}

    def moved_from(self, stamp: Stamp) -> str:
        path = self._by_inode.get(stamp.inode, "")
        was = self._gone.get(path)
        return path if was and (was.size, was.mtime_ns) == (stamp.size, stamp.mtime_ns) else ""

    def perhaps_edited_from(self, path: str, stamp: Stamp) -> set[str]:
        return {self._by_inode.get(stamp.inode, ""), self._by_name.get(os.path.basename(path), "")} - {""}
