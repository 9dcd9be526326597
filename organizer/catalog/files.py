"""Keeps the catalog's list of files equal to what is on disk."""

import errno
import os
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from organizer.catalog import photos
from organizer.catalog.database import Catalog
from organizer.library.scan import Folder, Stamp, Survey
from organizer.system.files import is_within

CHUNK = 20_000
PARKED = -1
"""In place of a queue time: the file was away or still changing, and waits for the next scan or event."""
PASSING_ERRORS = [os.strerror(code) for code in (errno.EACCES, errno.EPERM, errno.EIO)]
"""These can end with no change to the file, so each scan tries again."""


class Waiting(NamedTuple):
    path: str
    stamp: Stamp


def stamps(catalog: Catalog, paths: Iterable[str] | None = None) -> dict[str, Stamp]:
    query = "SELECT path, size, mtime_ns, inode FROM files"
    if paths is None:
        rows: Iterable[tuple[bytes, int, int, int]] = catalog.sqlite.execute(query)
    else:
        rows = (row for path in paths for row in catalog.rows(f"{query} WHERE path = ?", os.fsencode(path)))
    return {os.fsdecode(path): Stamp(size, mtime, inode) for path, size, mtime, inode in rows}


def record_survey(catalog: Catalog, known: dict[str, Stamp], survey: Survey, roots: list[str]) -> None:
    """Record a whole scan, given the files that were known when it began."""
    remembered = {os.fsdecode(p): Folder(i, bool(m)) for p, i, m in catalog.rows("SELECT * FROM folders")}
    offline = survey.offline(roots, remembered)
    missing = known.keys() - survey.files.keys()
    away = {folder: {path for path in missing if is_within(path, folder)} for folder in offline}
    offline = [f for f in offline if away[f] or f in survey.unreachable]
    record(catalog, known, survey.files, sorted(missing.difference(*away.values())))

    parked = catalog.column("SELECT path FROM files WHERE queued = ?", PARKED)
    catalog.update("files", "path", [{"path": p, "queued": 0} for p in parked if os.fsdecode(p) in survey.files])
    requeue(catalog, "error IN (?, ?, ?)", *PASSING_ERRORS)

    folders = survey.folders | {p: f for p, f in remembered.items() if any(is_within(p, o) for o in offline)}
    changed = {path: folder for path, folder in folders.items() if remembered.get(path) != folder}
    catalog.delete("folders", [{"path": os.fsencode(path)} for path in remembered.keys() - folders.keys()])
    catalog.put("folders", [{"path": os.fsencode(p)} | folder._asdict() for p, folder in changed.items()])
    if offline != catalog.get("offline", []):
        with catalog.writing():
            catalog.set("offline", offline)
            photos.elect(catalog, catalog.column(photos.WITH_SEVERAL_FILES))
            catalog.note_change()


def record(catalog: Catalog, known: dict[str, Stamp], seen: dict[str, Stamp], gone: Sequence[str] = ()) -> None:
    """Queue the files that are new or changed, follow those that moved, and drop those that are gone."""
    changed = [p for p, now in seen.items() if (was := known.get(p)) != now and (not was or was[:2] != now[:2])]
    replaced = [p for p, now in seen.items() if (was := known.get(p)) and was != now and was[:2] == now[:2]]
    # Some file systems number all their inodes afresh at each mount, which is no change.
    if len(replaced) < len(known) / 2 or len(replaced) < 100:
        changed += replaced
    left_from = {known[path]: path for path in gone}
    queued = time.time_ns()
    for start in range(0, len(changed), CHUNK):
        with catalog.writing():
            rows, affected = [], []
            for path in changed[start : start + CHUNK]:
                here, origin = _row(catalog, path), _row(catalog, left_from.get(seen[path], ""))
                if here.stamp != seen[path]:
                    state = origin if origin.stamp else _Row(None, here.photo_id, queued, None)
                    name = os.fsencode(path)
                    row = {
                        "path": name,
                        "stem": photos.stem(name),
                        "queued": state.queued,
                        "error": state.error,
                    }
                    rows.append(row | seen[path]._asdict() | {"photo_id": state.photo_id})
                    affected += [here.photo_id, state.photo_id]
            catalog.put("files", rows)
            photos.elect(catalog, affected)
    for start in range(0, len(gone), CHUNK):
        with catalog.writing():
            # A file that came back while the scan ran has a newer row, which stays.
            names = [os.fsencode(p) for p in gone[start : start + CHUNK] if _row(catalog, p).stamp == known[p]]
            affected = [photo for name in names for photo in photos.sharing_stem(catalog, name)]
            catalog.delete("files", [{"path": name} for name in names])
            photos.elect(catalog, affected)


class _Row(NamedTuple):
    stamp: Stamp | None = None
    photo_id: int | None = None
    queued: int | None = None
    error: str | None = None


def _row(catalog: Catalog, path: str) -> _Row:
    query = "SELECT size, mtime_ns, inode, photo_id, queued, error FROM files WHERE path = ?"
    rows = catalog.rows(query, os.fsencode(path))
    return _Row(Stamp(*rows[0][:3]), *rows[0][3:]) if rows else _Row()


def waiting(catalog: Catalog, limit: int) -> list[Waiting]:
    """The latest arrivals first, so that they jump any backlog."""
    query = "SELECT path, size, mtime_ns, inode FROM files WHERE queued >= 0 ORDER BY queued DESC LIMIT ?"
    return [Waiting(os.fsdecode(path), Stamp(*stamp)) for path, *stamp in catalog.rows(query, limit)]


def count_waiting(catalog: Catalog, *, parked_too: bool = False) -> int:
    return int(catalog.value("SELECT count(*) FROM files WHERE queued >= ?", PARKED if parked_too else 0))


def failures(catalog: Catalog) -> list[tuple[str, str]]:
    rows = catalog.rows("SELECT path, error FROM files WHERE error IS NOT NULL")
    return sorted((os.fsdecode(path), reason) for path, reason in rows)


def resolve(catalog: Catalog, results: list[tuple[Waiting, int | str | None]]) -> None:
    """Record each file's photo, or the reason that it has none. None parks it."""
    with catalog.writing():
        rows, affected = [], []
        for file, result in results:
            if (row := _row(catalog, file.path)).stamp == file.stamp:
                photo_id = row.photo_id if result is None else result if isinstance(result, int) else None
                error = result if isinstance(result, str) else None
                queued = PARKED if result is None else None
                rows.append({"path": os.fsencode(file.path), "photo_id": photo_id, "error": error, "queued": queued})
                affected += [row.photo_id, photo_id]
        catalog.update("files", "path", rows)
        photos.elect(catalog, affected)


def requeue(catalog: Catalog, condition: str, *parameters: object) -> int:
    """Queue the files that meet an SQL condition, behind any new arrival."""
    paths = catalog.column(f"SELECT path FROM files WHERE queued IS NULL AND {condition}", *parameters)
    catalog.update("files", "path", [{"path": path, "queued": 0, "error": None} for path in paths])
    return len(paths)


def requeue_unembedded(catalog: Catalog, model: str) -> int:
    has_vector = "SELECT 1 FROM vectors WHERE vectors.photo_id = files.photo_id AND model = ?"
    return requeue(catalog, f"photo_id IS NOT NULL AND NOT EXISTS ({has_vector})", model)
