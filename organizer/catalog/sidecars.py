"""The XMP files beside the originals: which there are, and what we have added to them."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from organizer.catalog.database import Subject
from organizer.catalog.ledger import Ledger
from organizer.library.scan import Stamp


class Additions(msgspec.Struct, omit_defaults=True):
    """What we put into somebody else's sidecar, so that exactly that can be taken out again."""

    tags: list[tuple[str, str]] = []
    fields: dict[str, list[str]] = {}
    """The keyword fields that we created, each with the user's keywords that we repeated in it."""
    saw_darktable_history: bool = False
    keywords: list[str] = []
    """The user's flat keywords as we left them."""
    deleted: list[str] = []
    """Those that the user has since deleted there. They may still be inside the photo, and must not come back."""


class Tagged(NamedTuple):
    path: str
    """The original's. Its sidecar adds `.xmp`."""
    photo_id: int
    additions: Additions
    kept: str | None = None
    """Why the sidecar has to be left alone."""


class Sidecars(Subject):
    def stamps(self) -> dict[str, Stamp]:
        """These have no inode, since a sidecar that has only been renumbered is the same."""
        rows = self._db.sqlite.execute("SELECT path, size, mtime_ns, ctime_ns FROM sidecars")
        return {os.fsdecode(path): Stamp(size, mtime, 0, ctime) for path, size, mtime, ctime in rows}

    def among(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._db.value("SELECT 1 FROM sidecars WHERE path = ?", os.fsencode(path))]

    def record(self, changed: Mapping[str, Stamp | None], *, are_ours: bool = False) -> None:
        """None means gone. Unless the changes are our own, the photos' tags are written anew."""
        if not changed:
            return
        rows = [
            {"path": os.fsencode(path), "size": stamp.size, "mtime_ns": stamp.mtime_ns, "ctime_ns": stamp.ctime_ns}
            for path, stamp in changed.items()
            if stamp
        ]
        with self._db.writing():
            if not are_ours:
                news = (path for path, stamp in changed.items() if not (stamp and self._is_listed(path, stamp)))
                query = "SELECT photo_id FROM files WHERE (path = ?1 OR stem = ?1) AND photo_id IS NOT NULL"
                described = (os.fsencode(os.path.splitext(path)[0]) for path in news)
                Ledger(self._db).unsettle([photo for name in described for photo in self._db.column(query, name)])
            self._db.delete("sidecars", [{"path": os.fsencode(path)} for path, stamp in changed.items() if not stamp])
            self._db.put("sidecars", rows)

    def tagged(self) -> list[Tagged]:
        return self._select("1")

    def tagged_paths(self) -> list[str]:
        return list(map(os.fsdecode, self._db.column("SELECT path FROM tagged")))

    def tagged_at(self, path: str) -> Tagged | None:
        return next(iter(self._select("path = ?", os.fsencode(path))), None)

    def orphaned(self) -> list[Tagged]:
        """Those whose original is no longer in the library."""
        return self._select("NOT EXISTS (SELECT 1 FROM files WHERE files.path = tagged.path)")

    def kept(self) -> list[Tagged]:
        return self._select("kept IS NOT NULL")

    def put_tagged(self, tagged: Iterable[Tagged]) -> None:
        rows = [
            each._asdict() | {"path": os.fsencode(each.path), "additions": msgspec.json.encode(each.additions).decode()}
            for each in tagged
        ]
        self._db.put("tagged", rows)

    def drop_tagged(self, paths: Iterable[str]) -> None:
        self._db.delete("tagged", [{"path": os.fsencode(path)} for path in paths])

    def _is_listed(self, path: str, stamp: Stamp) -> bool:
        query = "SELECT 1 FROM sidecars WHERE (path, size, mtime_ns, ctime_ns) = (?, ?, ?, ?)"
        return bool(self._db.value(query, os.fsencode(path), stamp.size, stamp.mtime_ns, stamp.ctime_ns))

    def _select(self, condition: str, *parameters: object) -> list[Tagged]:
        rows = self._db.rows(f"SELECT path, photo_id, additions, kept FROM tagged WHERE {condition}", *parameters)
        return [Tagged(os.fsdecode(p), i, msgspec.json.decode(added, type=Additions), why) for p, i, added, why in rows]
