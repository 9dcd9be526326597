"""Which photo a file is. A photo keeps its id, and so its corrections, through moves, copies and edits.

A file is recognised by its bytes, then by the bytes that a photo once had, then by resembling a photo that
its path has held, and last by its pixels. An edit that is saved under a new name beside its original is a
new photo. Where one photo becomes two, as when one of two copies is edited, both keep the corrections.
"""

import os
from collections.abc import Iterable

import msgspec

from organizer.catalog.database import LISTED, Subject, listed
from organizer.catalog.outdated import Need, Outdated
from organizer.catalog.photos import Photos
from organizer.encoder.task import Embedded
from organizer.library.edits import Appearance, is_same_picture

IDENTITY_COLUMNS = {name: name for name in ("digest", "fingerprint", "layout", "palette")} | {"taken": "own_time"}
"""The column for each field of `Identity` that describes the picture."""
CORRECTION_FIELDS = ("batch", "attribute", "value", "made", "source")


class Version(msgspec.Struct, array_like=True):
    digest: bytes
    fingerprint: bytes


class Identity(msgspec.Struct, kw_only=True, omit_defaults=True):
    """All that another catalog needs in order to know a photo again. Backups and album trees carry it."""

    digest: bytes
    fingerprint: bytes
    path: bytes | None = None
    """Where it is, or where it was last seen."""
    layout: bytes | None = None
    taken: str | None = None
    palette: bytes | None = None
    earlier: list[Version] = []


class Identities(Subject):
    def store(self, model: str, path: str | None, content_digest: bytes, found: Embedded) -> int:
        """Record what a worker found in a file, and return the photo's id. `path` is None outside the library."""
        read = ("fingerprint", "kind", "own_time", "width", "height", "palette", "tone", "layout")
        row = {name: getattr(found, name) for name in read} | {"digest": content_digest}
        with self._db.writing():
            photo_id = Photos(self._db).with_digest(content_digest)
            earlier = self._earlier_version(model, path, content_digest, found) if path and not photo_id else None
            elsewhere = "SELECT 1 FROM files WHERE photo_id = ? AND path != ?"
            if earlier and not self._db.value(elsewhere, earlier, os.fsencode(path or "")):
                photo_id = earlier
                self._inherit_versions(earlier, photo_id)
                self._db.delete("restored", [{"photo_id": photo_id}])
            if photo_id:
                self._db.update("photos", "id", [row | {"id": photo_id}])
            else:
                photo_id = self._db.add("photos", row)
                if earlier:
                    self._inherit_versions(earlier, photo_id)
                    self._inherit_corrections(earlier, photo_id, overrule=True)
            self._db.put("vectors", [{"photo_id": photo_id, "model": model, "vector": found.vector}])
            Photos(self._db).store_own_metadata(photo_id, found)
        return photo_id

    def note_predecessors(self, held: Iterable[tuple[str, int | None]]) -> None:
        """Record, for each (path, photo), that the next file at the path may be a version of the photo."""
        self._db.put("predecessors", [{"path": os.fsencode(path), "photo_id": i} for path, i in held if i])

    def succeed(self, path: str, photo_id: int) -> None:
        """Pass on to the photo now at a path the corrections of those before it that show the same picture."""
        name, model = os.fsencode(path), self._db.state.embedding_model
        for earlier in self._db.column("SELECT photo_id FROM predecessors WHERE path = ?", name):
            if earlier != photo_id:
                is_kin = bool(self._fingerprints(earlier).keys() & self._fingerprints(photo_id))
                if not (is_kin or is_same_picture(self._appearance(earlier, model), self._appearance(photo_id, model))):
                    continue
                # Two shots of a burst can swap names, so likeness alone never overrules a photo's own correction.
                self._inherit_corrections(earlier, photo_id, overrule=is_kin)
            self._db.delete("predecessors", [{"path": name, "photo_id": earlier}])

    def of(self, ids: Iterable[int]) -> dict[int, Identity]:
        wanted = listed(ids)
        query = f"""SELECT id, {", ".join(IDENTITY_COLUMNS.values())}, coalesce(path,
            (SELECT path FROM files WHERE photo_id = id), (SELECT path FROM predecessors WHERE photo_id = id))
            FROM photos WHERE id IN {LISTED}"""
        found = {
            photo_id: Identity(**dict(zip((*IDENTITY_COLUMNS, "path"), row, strict=True)))
            for photo_id, *row in self._db.rows(query, wanted)
        }
        versions = f"SELECT photo_id, digest, fingerprint FROM versions WHERE photo_id IN {LISTED}"
        for photo_id, *version in self._db.rows(versions, wanted):
            found[photo_id].earlier.append(Version(*version))
        return found

    def recall(self, identity: Identity) -> int:
        """The photo that another catalog described. If it is not indexed yet, a placeholder waits for its file."""
        with self._db.writing():
            photo_id = Photos(self._db).with_digest(identity.digest) or self._indexed_version(identity)
            if not photo_id:
                row = {column: getattr(identity, name) for name, column in IDENTITY_COLUMNS.items()}
                photo_id = self._db.add("photos", row)
                self.note_predecessors([(os.fsdecode(identity.path), photo_id)] if identity.path else [])
            self._db.put("versions", [msgspec.structs.asdict(v) | {"photo_id": photo_id} for v in identity.earlier])
        return photo_id

    def recall_all(self, identities: Iterable[Identity]) -> list[int]:
        with self._db.writing():
            return list(map(self.recall, identities))

    def awaited(self) -> dict[int, str]:
        """The placeholders, each with the path at which its file was last seen."""
        query = "SELECT id, predecessors.path FROM predecessors CROSS JOIN photos ON id = photo_id WHERE kind IS NULL"
        return {photo_id: os.fsdecode(path) for photo_id, path in self._db.rows(query)}

    def _earlier_version(self, model: str, path: str, content_digest: bytes, found: Embedded) -> int | None:
        name = os.fsencode(path)
        held = self._db.column("SELECT photo_id FROM files WHERE path = ? AND photo_id IS NOT NULL", name)
        held += self._db.column("SELECT photo_id FROM predecessors WHERE path = ? ORDER BY 1 DESC", name)
        had_these_bytes = self._db.column("SELECT photo_id FROM versions WHERE digest = ? ORDER BY 1", content_digest)
        if had_these_bytes:
            return int(min(had_these_bytes, key=lambda photo_id: photo_id not in held))
        appearance = Appearance(found.fingerprint, found.layout, found.own_time, found.palette, found.vector)
        for photo_id in held:
            if is_same_picture(self._appearance(photo_id, model), appearance):
                return int(photo_id)
        same_pixels = "SELECT id FROM photos WHERE fingerprint = ? ORDER BY path IS NOT NULL LIMIT 1"
        had_these_pixels = "SELECT photo_id FROM versions WHERE fingerprint = ?"
        earlier: int | None = self._db.value(same_pixels, found.fingerprint)
        return earlier or self._db.value(had_these_pixels, found.fingerprint)

    def _indexed_version(self, identity: Identity) -> int | None:
        appearance = Appearance(identity.fingerprint, identity.layout, identity.taken, identity.palette)
        in_place = self._db.value("SELECT photo_id FROM files WHERE path = ? AND queued IS NULL", identity.path)
        if in_place and is_same_picture(appearance, self._appearance(in_place, "")):
            return int(in_place)
        query = """SELECT photo_id FROM versions JOIN photos ON id = photo_id
            WHERE versions.digest = ? AND kind NOT NULL
            UNION ALL SELECT id FROM photos WHERE fingerprint = ? AND kind NOT NULL"""
        photo_id: int | None = self._db.value(query, identity.digest, identity.fingerprint)
        return photo_id

    def _appearance(self, photo_id: int, model: str) -> Appearance:
        query = """SELECT fingerprint, layout, own_time, palette, vector FROM photos
            LEFT JOIN vectors ON photo_id = photos.id AND model = ? WHERE photos.id = ?"""
        return Appearance(*self._db.rows(query, model, photo_id)[0])

    def _fingerprints(self, photo_id: int) -> dict[bytes, bytes]:
        """By digest, for the photo as it is and as it has been."""
        query = """SELECT digest, fingerprint FROM photos WHERE id = ?1
            UNION SELECT digest, fingerprint FROM versions WHERE photo_id = ?1"""
        return dict(self._db.rows(query, photo_id))

    def _inherit_versions(self, earlier: int, photo_id: int) -> None:
        versions = self._fingerprints(earlier).items()
        self._db.put("versions", [{"photo_id": photo_id, "digest": d, "fingerprint": f} for d, f in versions])

    def _inherit_corrections(self, earlier: int, photo_id: int, *, overrule: bool) -> None:
        query = f"""SELECT {", ".join(CORRECTION_FIELDS)} FROM corrections theirs WHERE photo_id = ?1 AND NOT EXISTS
            (SELECT 1 FROM corrections WHERE photo_id = ?2 AND attribute = theirs.attribute
                AND (NOT ?3 OR (value, made) = (theirs.value, theirs.made))) ORDER BY id"""
        rows = self._db.rows(query, earlier, photo_id, overrule)
        self._db.put("corrections", [dict(zip(CORRECTION_FIELDS, row, strict=True), photo_id=photo_id) for row in rows])
        Outdated(self._db).mark([photo_id] if rows else [], Need.FILING)
