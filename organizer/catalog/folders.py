"""The library's folders as the last scan saw them, by which a drive that is away is told from a deletion."""

import os
from collections.abc import Mapping

from organizer.catalog.database import Subject, beneath
from organizer.catalog.photos import Photos
from organizer.library.scan import Folder
from organizer.system.files import is_within, is_within_any


class Folders(Subject):
    def all(self) -> dict[str, Folder]:
        rows = self._db.rows("SELECT path, inode, is_mount, target FROM folders")
        return {os.fsdecode(p): Folder(inode, bool(mount), to and os.fsdecode(to)) for p, inode, mount, to in rows}

    def record(self, seen: Mapping[str, Folder], offline: list[str]) -> None:
        """What is known of the offline folders stays."""
        before = self.all()
        now = {**seen, **{p: folder for p, folder in before.items() if is_within_any(p, offline)}}
        rows = [
            folder._asdict() | {"path": os.fsencode(path), "target": folder.target and os.fsencode(folder.target)}
            for path, folder in now.items()
            if before.get(path) != folder
        ]
        self._db.delete("folders", [{"path": os.fsencode(path)} for path in before.keys() - now.keys()])
        self._db.put("folders", rows)
        if offline != self._db.state.offline:
            with_several_files = "SELECT photo_id FROM files WHERE photo_id NOT NULL GROUP BY 1 HAVING count(*) > 1"
            with self._db.writing():
                self._db.state.offline = offline
                Photos(self._db).choose_shown_files(self._db.column(with_several_files))
                self._db.note_change()

    def spellings(self, folder: str) -> set[str]:
        """The paths under which a folder's files may be listed, whichever links lead to it or lie inside it."""
        real, (parent, name) = os.path.realpath(folder), os.path.split(os.path.abspath(folder))
        found = {real, os.path.join(os.path.realpath(parent), name)}
        for row in self._db.rows("SELECT path, target FROM folders WHERE target IS NOT NULL"):
            link, target = map(os.fsdecode, row)
            if is_within(real, target):
                found.add(link + real.removeprefix(target))
            elif is_within(target, real):
                found.add(link)
        return found

    def forget(self, folder: str) -> None:
        query = "SELECT path FROM folders WHERE path = ? OR (path > ? AND path < ?)"
        gone = self._db.column(query, os.fsencode(folder), *beneath(folder))
        self._db.delete("folders", [{"path": path} for path in gone])
