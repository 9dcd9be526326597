"""The XMP and JSON files beside the originals: which there are, what they say, and what we have added to them."""

import os
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

import msgspec

from organizer.catalog.database import LISTED, Subject, beneath, listed
from organizer.catalog.ledger import Ledger
from organizer.library import formats, takeout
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


class Listed(NamedTuple):
    path: str
    ctime_ns: int
    facts: bytes | None
    """Packed, or None if it has not been read since it changed."""


class Sidecars(Subject):
    def stamps(self) -> dict[str, Stamp]:
        """These have no inode, since a sidecar that has only been renumbered is the same."""
        rows = self._db.sqlite.execute("SELECT path, size, mtime_ns, ctime_ns FROM sidecars")
        return {os.fsdecode(path): Stamp(size, mtime, 0, ctime) for path, size, mtime, ctime in rows}

    def among(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._db.value("SELECT 1 FROM sidecars WHERE path = ?", os.fsencode(path))]

    def any_within(self, folder: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM sidecars WHERE path > ? AND path < ? LIMIT 1", *beneath(folder)))

    def in_folder(self, folder: str) -> dict[str, Listed]:
        """By path, without those of its subfolders."""
        query = """SELECT path, ctime_ns, facts FROM sidecars WHERE path > ?1 AND path < ?2
            AND NOT instr(substr(path, length(?1) + 1), x'2f')"""
        found = (Listed(os.fsdecode(path), *rest) for path, *rest in self._db.rows(query, *beneath(folder)))
        return {each.path: each for each in found}

    def store_facts(self, read: list[Listed]) -> None:
        """What was read from a file that has changed again is dropped."""
        query = "SELECT 1 FROM sidecars WHERE path = ? AND ctime_ns = ?"
        with self._db.writing():
            current = (each for each in read if self._db.value(query, os.fsencode(each.path), each.ctime_ns))
            self._db.update("sidecars", "path", [{"path": os.fsencode(s.path), "facts": s.facts} for s in current])

    def record(self, changed: Mapping[str, Stamp | None]) -> None:
        """Note what other programs have done. None means gone. The photos are described, and tagged, anew."""
        if news := {path: stamp for path, stamp in changed.items() if not (stamp and self._is_listed(path, stamp))}:
            with self._db.writing():
                Ledger(self._db).unsettle(self._photos_beside(news))
                self.record_ours(news, news)

    def record_ours(self, changed: Mapping[str, Stamp | None], shared: Container[str]) -> None:
        """Note what we have done. Those that are `shared` with other programs may hold news that no scan will see."""
        if not changed:
            return
        rows = [
            {"path": os.fsencode(path), "size": stamp.size, "mtime_ns": stamp.mtime_ns, "ctime_ns": stamp.ctime_ns}
            for path, stamp in changed.items()
            if stamp
        ]
        with self._db.writing():
            self._db.delete("sidecars", [{"path": os.fsencode(path)} for path, stamp in changed.items() if not stamp])
            self._db.put("sidecars", rows)
            telling = [path for path in changed if path in shared]
            self._db.note_undescribed([*self._photos_beside(telling), *self._photos_exported_with(telling)])

    def tagged(self) -> list[Tagged]:
        return self._select("1")

    def tagged_paths(self) -> list[str]:
        return list(map(os.fsdecode, self._db.column("SELECT path FROM tagged")))

    def tagged_at(self, path: str) -> Tagged | None:
        return next(iter(self._select("path = ?", os.fsencode(path))), None)

    def orphaned(self, ids: Iterable[int] | None) -> list[Tagged]:
        """Of these photos or all, those whose original is no longer in the library."""
        is_gone = "NOT EXISTS (SELECT 1 FROM files WHERE files.path = tagged.path)"
        return (
            self._select(is_gone) if ids is None else self._select(f"{is_gone} AND photo_id IN {LISTED}", listed(ids))
        )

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

    def _photos_beside(self, paths: Iterable[str]) -> list[int]:
        """Those that these XMP files may describe, with their companions."""
        names = (os.fsencode(path) for path in paths if formats.extension(path) == "xmp")
        stems = ((formats.stem(name), formats.stem(os.path.splitext(name)[0])) for name in names)
        query = "SELECT photo_id FROM files WHERE stem IN (?, ?) AND photo_id IS NOT NULL"
        return [photo_id for both in stems for photo_id in self._db.column(query, *both)]

    def _photos_exported_with(self, paths: Iterable[str]) -> list[int]:
        """Those that these JSON files may describe."""
        beginnings = {os.fsencode(takeout.shared_beginning(p)) for p in paths if formats.extension(p) == "json"}
        query = """SELECT photo_id FROM files WHERE path >= ?1 AND path < ?2 AND photo_id IS NOT NULL
            AND NOT instr(substr(path, length(?1) + 1), x'2f')"""
        return [photo_id for start in beginnings for photo_id in self._db.column(query, start, start + b"\xff")]

    def _is_listed(self, path: str, stamp: Stamp) -> bool:
        query = "SELECT 1 FROM sidecars WHERE (path, size, mtime_ns, ctime_ns) = (?, ?, ?, ?)"
        return bool(self._db.value(query, os.fsencode(path), stamp.size, stamp.mtime_ns, stamp.ctime_ns))

    def _select(self, condition: str, *parameters: object) -> list[Tagged]:
        rows = self._db.rows(f"SELECT path, photo_id, additions, kept FROM tagged WHERE {condition}", *parameters)
        return [Tagged(os.fsdecode(p), i, msgspec.json.decode(added, type=Additions), why) for p, i, added, why in rows]
