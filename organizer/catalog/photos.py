"""A photo's identity: it keeps its id through moves, copies, rewritten metadata and retouching."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from organizer.catalog.database import LISTED, Catalog, listed
from organizer.encoder.task import Embedded
from organizer.system.files import is_within

WITH_SEVERAL_FILES = "SELECT photo_id FROM files WHERE photo_id IS NOT NULL GROUP BY 1 HAVING count(*) > 1"
RETOUCHED_COSINE = 0.9
PAIR_SECONDS = 5


def digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def stem(path: bytes) -> bytes:
    return path.rpartition(b".")[0]


def sharing_stem(catalog: Catalog, path: bytes) -> list[int | None]:
    return catalog.column("SELECT photo_id FROM files WHERE stem = ?", stem(path))


def with_digest(catalog: Catalog, content_digest: bytes, model: str) -> int | None:
    """The photo with these bytes, if the model has embedded it."""
    query = "SELECT photo_id FROM photos JOIN vectors ON photo_id = photos.id WHERE digest = ? AND model = ?"
    photo_id: int | None = catalog.value(query, content_digest, model)
    return photo_id


def at_path(catalog: Catalog, path: str) -> int | None:
    """The photo at a path or behind a link, or the one that has the same bytes."""
    status = os.stat(path)
    query = "SELECT photo_id FROM files WHERE path = ? AND size = ? AND mtime_ns = ? AND queued IS NULL"
    photo_id: int | None = catalog.value(query, os.fsencode(os.path.realpath(path)), status.st_size, status.st_mtime_ns)
    return photo_id or catalog.value("SELECT id FROM photos WHERE digest = ?", digest(path))


def with_content(catalog: Catalog, content: bytes) -> int | None:
    photo_id: int | None = catalog.value("SELECT id FROM photos WHERE digest = ?", hashlib.sha256(content).digest())
    return photo_id


def paths(catalog: Catalog, ids: Iterable[int]) -> dict[int, str]:
    rows = catalog.rows(f"SELECT id, path FROM photos WHERE id IN {LISTED} AND path IS NOT NULL", listed(ids))
    return {photo_id: os.fsdecode(path) for photo_id, path in rows}


def any_shown(catalog: Catalog) -> bool:
    return bool(catalog.value("SELECT 1 FROM photos WHERE path IS NOT NULL LIMIT 1"))


def companions(catalog: Catalog, photo_id: int) -> list[int]:
    """This photo and those paired with it, such as a RAW file and its JPEG."""
    mates = _members(catalog, [photo_id])
    own = [member for member in mates if member[0] == photo_id]
    return [photo_id, *(mate[0] for mate in mates if any(_are_paired(mate, member) for member in own))]


def store(catalog: Catalog, model: str, path: str | None, content_digest: bytes, embedded: Embedded) -> int:
    """Record what a worker found in a file, and return the photo's id. `path` is None outside the library."""
    columns = embedded.columns | {"digest": content_digest}
    with catalog.writing():
        photo_id: int | None = catalog.value("SELECT id FROM photos WHERE digest = ?", content_digest)
        name = os.fsencode(path or "")
        earlier = _earlier_version(catalog, model, name, embedded) if path and not photo_id else None
        elsewhere = "SELECT 1 FROM files WHERE photo_id = ? AND path != ?"
        if earlier and not catalog.value(elsewhere, earlier, name):
            photo_id = earlier
        if photo_id:
            catalog.update("photos", "id", [columns | {"id": photo_id, "place": None, "country": None}])
        else:
            photo_id = catalog.add("photos", columns)
            if earlier:
                _inherit_corrections(catalog, earlier, photo_id)
        catalog.put("vectors", [{"photo_id": photo_id, "model": model, "vector": embedded.vector}])
    return photo_id


def unmeasured(catalog: Catalog, limit: int = -1) -> dict[str, int]:
    """The path and id of each shown photo that has no tone yet. A changed file is left to indexing."""
    query = """SELECT photos.path, id FROM photos INDEXED BY ix_photos_unmeasured
        JOIN files ON files.path = photos.path WHERE tone IS NULL AND queued IS NULL LIMIT ?"""
    return {os.fsdecode(path): photo_id for path, photo_id in catalog.rows(query, limit)}


def count_unmeasured(catalog: Catalog) -> int:
    return int(
        catalog.value(
            "SELECT count(*) FROM photos INDEXED BY ix_photos_unmeasured WHERE tone IS NULL AND path NOT NULL"
        )
    )


def has_tone(catalog: Catalog, photo_id: int) -> bool:
    return bool(catalog.value("SELECT tone IS NOT NULL FROM photos WHERE id = ?", photo_id))


def store_tones(catalog: Catalog, tones: Mapping[int, object]) -> None:
    with catalog.writing():
        # A photo that was retouched and indexed meanwhile has a newer tone already.
        rows = [{"id": photo, "tone": tone} for photo, tone in tones.items() if not has_tone(catalog, photo)]
        catalog.update("photos", "id", rows)
        catalog.set("tones_added", catalog.get("tones_added", 0) + len(rows))
        catalog.note_change()


def _earlier_version(catalog: Catalog, model: str, path: bytes, embedded: Embedded) -> int | None:
    import numpy as np

    fingerprint = embedded.columns["fingerprint"]
    here = """SELECT photos.id, fingerprint, vector FROM files JOIN photos ON photos.id = files.photo_id
        LEFT JOIN vectors ON vectors.photo_id = photos.id AND model = ? WHERE files.path = ?"""
    for photo_id, old_fingerprint, vector in catalog.rows(here, model, path):
        old, new = (np.frombuffer(each, np.float16) for each in (vector or b"", embedded.vector))
        if old_fingerprint == fingerprint or (vector and old @ new > RETOUCHED_COSINE):
            return int(photo_id)
    same_pixels = "SELECT id FROM photos WHERE fingerprint = ? ORDER BY path IS NOT NULL LIMIT 1"
    found: int | None = catalog.value(same_pixels, fingerprint)
    return found


def _inherit_corrections(catalog: Catalog, earlier: int, photo_id: int) -> None:
    names = ("batch", "attribute", "value", "made", "source")
    rows = catalog.rows(f"SELECT {', '.join(names)} FROM corrections WHERE photo_id = ? ORDER BY id", earlier)
    catalog.put("corrections", [dict(zip(names, row, strict=True), photo_id=photo_id) for row in rows])


def elect(catalog: Catalog, changed: Iterable[Any]) -> None:
    """Choose the one file that stands for each of these photos, and for those that share a name with them.

    A photo has none when its files are gone, or when it is the lesser half of a pair.
    """
    if not (ids := {photo_id for photo_id in changed if photo_id}):
        return
    ids |= {member[0] for member in _members(catalog, ids)}
    by_stem = defaultdict(list)
    for member in _members(catalog, ids):
        by_stem[stem(member[1])].append(member)
    order = ("raw", "image", "video") if catalog.get("prefer") == "raw" else ("image", "raw", "video")
    offline = catalog.get("offline", [])
    shown = dict(catalog.rows(f"SELECT id, path FROM photos WHERE id IN {LISTED}", listed(ids)))
    candidates, lesser = defaultdict(list), set()
    for members in by_stem.values():
        for member in members:
            photo_id, path, kind, _ = member
            is_away = any(is_within(os.fsdecode(path), folder) for folder in offline)
            candidates[photo_id].append((is_away, path != shown.get(photo_id), len(path), path))
            if any(_are_paired(member, o) and order.index(o[2]) < order.index(kind) for o in members):
                lesser.add(photo_id)
    chosen = {i: min(candidates[i])[-1] if candidates[i] and i not in lesser else None for i in ids}
    with catalog.writing():
        catalog.update("photos", "id", [{"id": i, "path": p} for i, p in chosen.items() if p != shown[i]])
        catalog.note_change()


def _members(catalog: Catalog, ids: Iterable[int]) -> list[tuple[int, bytes, str, str | None]]:
    """Id, path, kind and time of every file that shares a folder and stem with one of these photos'."""
    query = f"""SELECT id, files.path, kind, taken FROM files JOIN photos ON id = photo_id
        WHERE stem IN (SELECT stem FROM files WHERE photo_id IN {LISTED})"""
    return catalog.rows(query, listed(ids))


def _are_paired(one: tuple[int, bytes, str, str | None], other: tuple[int, bytes, str, str | None]) -> bool:
    if one[2] == other[2] or stem(one[1]) != stem(other[1]) or not (one[3] and other[3]):
        return False
    apart = abs((datetime.fromisoformat(one[3]) - datetime.fromisoformat(other[3])).total_seconds())
    # Videos are often stamped in UTC, and time zones differ by quarter hours.
    return apart < 15 * 3600 and (apart + PAIR_SECONDS) % 900 <= 2 * PAIR_SECONDS
