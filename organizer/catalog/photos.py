"""The photos, and the one file that albums and results show for each."""

import hashlib
import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from organizer.catalog.database import LISTED, Subject, beneath, listed
from organizer.catalog.outdated import Need, Outdated
from organizer.encoder.task import Embedded
from organizer.library import dates, edits
from organizer.library.scan import Stamp
from organizer.system.files import digest, is_within_any

PAIR_SECONDS = 5


class Photo(NamedTuple):
    id: int
    path: str
    digest: bytes
    """Of the file's bytes."""
    fingerprint: bytes
    """Of its pixels, so that it outlasts a change of metadata."""
    kind: str
    taken: str | None


class _File(NamedTuple):
    photo_id: int
    path: bytes
    kind: str
    own_time: str | None
    stem: bytes


class Photos(Subject):
    def shown(self, ids: Iterable[int]) -> dict[int, Photo]:
        """Those of the photos that albums and results show."""
        query = f"SELECT id, path, digest, fingerprint, kind, taken FROM photos WHERE id IN {LISTED} AND path NOT NULL"
        rows = self._db.rows(query, listed(ids))
        return {photo_id: Photo(photo_id, os.fsdecode(path), *rest) for photo_id, path, *rest in rows}

    def paths(self, ids: Iterable[int]) -> dict[int, str]:
        rows = self._db.rows(f"SELECT id, path FROM photos WHERE id IN {LISTED} AND path IS NOT NULL", listed(ids))
        return {photo_id: os.fsdecode(path) for photo_id, path in rows}

    def shown_ids(self) -> list[int]:
        return self._db.ids("SELECT id FROM photos INDEXED BY ix_photos_shown WHERE path IS NOT NULL")

    def any_shown(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM photos WHERE path IS NOT NULL LIMIT 1"))

    def any_embedded(self, model: str | None = None) -> bool:
        """Whether this model, or any, has embedded some photo, shown or not."""
        return bool(self._db.value("SELECT 1 FROM vectors WHERE ?1 IS NULL OR model = ?1 LIMIT 1", model))

    def last_id(self) -> int:
        """It tells the library's size at no cost, though it counts photos that have left."""
        return self._db.value("SELECT max(id) FROM photos") or 0

    def years(self, ids: Iterable[int] | None) -> dict[int, str | None]:
        """Of these photos or all, those that are shown."""
        return dict(self._db.among("SELECT id, substr(taken, 1, 4) FROM photos WHERE path IS NOT NULL", "id", ids))

    def content_keys(self, ids: Iterable[int] | None) -> Iterator[tuple[int, bytes]]:
        """For the shown photos among these or all, bytes that change with the content or the path."""
        rows = self._db.among("SELECT id, digest, path FROM photos WHERE path IS NOT NULL", "id", ids)
        return ((photo_id, content + path) for photo_id, content, path in rows)

    def checksum(self) -> str:
        """Changes when photos come or go."""
        return str(self._db.rows("SELECT count(*), total(id * id % 1000003) FROM photos WHERE path IS NOT NULL"))

    def with_digest(self, content_digest: bytes, embedded_by: str | None = None) -> int | None:
        query = """SELECT id FROM photos WHERE digest = ?1
            AND (?2 IS NULL OR EXISTS (SELECT 1 FROM vectors WHERE photo_id = photos.id AND model = ?2))"""
        photo_id: int | None = self._db.value(query, content_digest, embedded_by)
        return photo_id

    def with_content(self, content: bytes) -> int | None:
        return self.with_digest(hashlib.sha256(content).digest())

    def at_path(self, path: str) -> int | None:
        """The photo that is at a path or behind a link right now, or the one that has the same bytes."""
        now = Stamp.of(os.stat(path))
        query = "SELECT photo_id FROM files WHERE (path, size, mtime_ns, ctime_ns) = (?, ?, ?, ?) AND queued IS NULL"
        name = os.fsencode(os.path.realpath(path))
        photo_id: int | None = self._db.value(query, name, now.size, now.mtime_ns, now.ctime_ns)
        return photo_id or self.with_digest(digest(path))

    def by_date(self, ids: Iterable[int], limit: int | None = None) -> dict[int, str]:
        """The paths of those that are shown: the oldest first, and the undated last."""
        query = f"""SELECT id, path FROM photos WHERE id IN {LISTED} AND path IS NOT NULL
            ORDER BY taken NULLS LAST, path LIMIT ?"""
        return {photo_id: os.fsdecode(path) for photo_id, path in self._db.rows(query, listed(ids), limit or -1)}

    def newest_first(self, ids: Collection[int] | None) -> dict[str, list[int]]:
        """Of these photos or all, those that are shown, by month or by as much of that as is known."""
        is_many = ids is None or len(ids) > self.last_id() / 20
        query = "SELECT coalesce(substr(taken, 1, 7), ''), id FROM photos WHERE path IS NOT NULL"
        if not is_many:
            query += f" AND id IN {LISTED}"
        months = defaultdict(list)
        for month, photo_id in self._db.sqlite.execute(
            f"{query} ORDER BY taken DESC, path", () if is_many else (listed(ids or ()),)
        ):
            if ids is None or photo_id in ids:
                months[month].append(photo_id)
        return months

    def in_folder(self, folder: str) -> list[int]:
        """The shown photos that have a file in it or below it."""
        query = """SELECT DISTINCT id FROM files JOIN photos ON id = photo_id
            WHERE files.path > ? AND files.path < ? AND photos.path IS NOT NULL"""
        return self._db.column(query, *beneath(folder))

    def videos(self) -> list[int]:
        return self._db.column("SELECT id FROM photos WHERE kind = 'video'")

    def taken_between(self, start: str, end: str) -> list[int]:
        """The bounds are ISO times or their beginnings, and the end is exclusive."""
        return self._db.column("SELECT id FROM photos WHERE taken >= ? AND taken < ?", start, end)

    def own_metadata(self, ids: Iterable[int]) -> dict[int, bytes]:
        """`xmp.OwnMetadata.pack` for those of the photos whose metadata has been read."""
        rows = self._db.rows(f"SELECT photo_id, packed FROM own_metadata WHERE photo_id IN {LISTED}", listed(ids))
        return {photo_id: zlib.decompress(packed) for photo_id, packed in rows}

    def store_own_metadata(self, photo_id: int, found: Embedded) -> None:
        row = {"photo_id": photo_id, "packed": zlib.compress(found.own_metadata), "facts": found.facts}
        self._db.put("own_metadata", [row])

    def unmeasured(self, limit: int = -1) -> dict[str, int]:
        """A path and the id of each photo that lacks its tone and metadata. A changed file is left to indexing."""
        query = """SELECT files.path, id FROM photos INDEXED BY ix_photos_unmeasured CROSS JOIN files ON photo_id = id
            WHERE tone IS NULL AND queued IS NULL AND files.path = coalesce(photos.path, files.path) LIMIT ?"""
        return {os.fsdecode(path): photo_id for path, photo_id in self._db.rows(query, limit)}

    def unmeasured_ids(self) -> list[int]:
        query = "SELECT id FROM photos INDEXED BY ix_photos_unmeasured WHERE tone IS NULL AND path NOT NULL"
        return self._db.column(query)

    def is_measured(self, photo_id: int) -> bool:
        return bool(self._db.value("SELECT tone IS NOT NULL FROM photos WHERE id = ?", photo_id))

    def misread(self, measured: Mapping[int, Embedded]) -> list[int]:
        """The photos that now decode to another picture, such as HDR video that an earlier release took for dull."""
        query = f"SELECT id, fingerprint, layout, palette FROM photos WHERE id IN {LISTED}"
        return [
            photo_id
            for photo_id, fingerprint, layout, palette in self._db.rows(query, listed(measured))
            if fingerprint != (now := measured[photo_id]).fingerprint
            and not edits.look_alike(layout, palette, now.layout, now.palette)
        ]

    def store_measurements(self, measured: Mapping[int, Embedded]) -> None:
        with self._db.writing():
            # A photo that was retouched and indexed meanwhile has newer ones already.
            lacking = {photo_id: found for photo_id, found in measured.items() if not self.is_measured(photo_id)}
            for photo_id, found in lacking.items():
                row = {name: getattr(found, name) for name in ("tone", "own_time", "width", "height")}
                self._db.update("photos", "id", [row | {"id": photo_id}])
                self.store_own_metadata(photo_id, found)
            self.choose_shown_files(lacking)  # A time that was not found before may make a pair.
            self._db.state.measured_photos += len(lacking)

    def companions(self, photo_id: int) -> list[int]:
        """This photo and those paired with it, such as a RAW file and its JPEG."""
        mates = self._files_sharing_stems([photo_id])
        own = [file for file in mates if file.photo_id == photo_id]
        return [photo_id, *(mate.photo_id for mate in mates if any(_are_paired(mate, file) for file in own))]

    def files_with_companions(self, ids: Iterable[int]) -> dict[int, dict[str, int]]:
        """For each photo that has a file: the shown one, its copies and their companions, each with its photo."""
        by_stem, own = defaultdict(list), defaultdict(list)
        for file in self._files_sharing_stems(ids := set(ids)):
            by_stem[file.stem].append(file)
            own[file.photo_id].append(file)
        shown, found = set(map(os.fsencode, self.paths(ids).values())), {}
        for photo_id in ids & own.keys():
            files = sorted(own[photo_id], key=lambda file: (file.path not in shown, file.path))
            files += [mate for file in files for mate in by_stem[file.stem] if _are_paired(mate, file)]
            found[photo_id] = {os.fsdecode(file.path): file.photo_id for file in files}
        return found

    def prefer(self, kind: str) -> None:
        """Show this half, `jpeg` or `raw`, of every pair."""
        if self._db.state.prefer != kind:
            with self._db.writing():
                self._db.state.prefer = kind
                self.choose_shown_files(self._db.column("SELECT id FROM photos WHERE kind = 'raw'"))

    def choose_shown_files(self, changed: Iterable[int | None]) -> None:
        """Choose the one file that stands for each of these photos, and for those that share a name with them.

        A photo has none when its files are gone, or when it is the lesser half of a pair.
        """
        if not (ids := {photo_id for photo_id in changed if photo_id}):
            return
        ids |= {file.photo_id for file in self._files_sharing_stems(ids)}
        by_stem = defaultdict(list)
        for file in self._files_sharing_stems(ids):
            by_stem[file.stem].append(file)
        order = ("raw", "image", "video") if self._db.state.prefer == "raw" else ("image", "raw", "video")
        offline = self._db.state.offline
        shown = dict(self._db.rows(f"SELECT id, path FROM photos WHERE id IN {LISTED}", listed(ids)))
        candidates, lesser = defaultdict(list), set()
        for files in by_stem.values():
            for file in files:
                candidates[file.photo_id].append(file.path)
                if any(_are_paired(file, mate) and order.index(mate.kind) < order.index(file.kind) for mate in files):
                    lesser.add(file.photo_id)

        def best(photo_id: int) -> bytes | None:
            def rank(path: bytes) -> tuple[object, ...]:
                is_away = is_within_any(os.fsdecode(path), offline)
                return is_away, path != shown[photo_id], len(path), path

            return None if photo_id in lesser else min(candidates[photo_id], key=rank, default=None)

        with self._db.writing():
            self._db.update("photos", "id", [{"id": i, "path": path} for i in ids if (path := best(i)) != shown[i]])
            self._db.note_undescribed(ids)
            Outdated(self._db).mark(ids, Need.CLASSIFYING)

    def _files_sharing_stems(self, ids: Iterable[int]) -> list[_File]:
        query = f"""SELECT id, files.path, kind, own_time, stem FROM files JOIN photos ON id = photo_id
            WHERE stem IN (SELECT stem FROM files WHERE photo_id IN {LISTED})"""
        return [_File(*row) for row in self._db.rows(query, listed(ids))]


def _are_paired(one: _File, other: _File) -> bool:
    if one.kind == other.kind or one.stem != other.stem:
        return False
    times = [datetime.fromisoformat(t) for t in (one.own_time, other.own_time) if t and len(t) == dates.EXACT]
    if len(times) < 2:
        return False
    apart = abs((times[0] - times[1]).total_seconds())
    # Videos are often stamped in UTC, and time zones differ by quarter hours.
    return apart < 15 * 3600 and (apart + PAIR_SECONDS) % 900 <= 2 * PAIR_SECONDS
