"""What the user has told us. This cannot be computed again, so every change is also backed up."""

import logging
import os
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from organizer.catalog import photos
from organizer.catalog.database import Catalog
from organizer.system import files
from organizer.system.errors import UsageError
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

RECENT_BACKUPS, DAILY_BACKUPS = 10, 30


class Correction(msgspec.Struct):
    id: int
    batch: int
    attribute: str
    value: str
    made: str
    source: str
    digest: bytes
    fingerprint: bytes
    path: bytes | None

    @property
    def file(self) -> str:
        return os.fsdecode(self.path or b"")


def history(catalog: Catalog) -> list[Correction]:
    query = """SELECT corrections.id, batch, attribute, value, made, source, digest, fingerprint,
        coalesce(path, (SELECT path FROM files WHERE files.photo_id = photos.id))
        FROM corrections JOIN photos ON photos.id = photo_id ORDER BY 1"""
    return [Correction(*row) for row in catalog.rows(query)]


def in_force(catalog: Catalog, attribute: str) -> dict[int, str]:
    """Each photo's latest correction. One made on either half of a pair, such as RAW and JPEG, holds for both."""
    query = "SELECT photo_id, value FROM corrections WHERE attribute = ? COLLATE NOCASE ORDER BY made, id"
    rows = catalog.rows(query, attribute)
    hidden = {photo_id for photo_id, _ in rows} - photos.paths(catalog, (row[0] for row in rows)).keys()
    return {i: value for p, value in rows for i in (photos.companions(catalog, p) if p in hidden else [p])}


def add(catalog: Catalog, changes: Iterable[tuple[int, str, str]], source: str) -> int:
    """Record (photo, attribute, value) as one batch, and return its number. Call `back_up` once committed."""
    with catalog.writing():
        batch: int = catalog.get("last_batch", 0) + 1
        shared = {"batch": batch, "made": datetime.now(UTC).isoformat(timespec="seconds"), "source": source}
        catalog.put("corrections", [shared | {"photo_id": p, "attribute": a, "value": v} for p, a, v in changes])
        catalog.set("last_batch", batch)
        catalog.note_change()
    return batch


def undo(catalog: Catalog, column: str, number: int) -> int:
    """Remove the corrections with this `id` or `batch`, and return how many there were."""
    with catalog.writing():
        rows = catalog.rows(f"SELECT photo_id, attribute FROM corrections WHERE {column} = ?", number)
        if not rows:
            raise UsageError(f"No correction has {column} {number}. `organizer corrections list` shows them.")
        catalog.delete("corrections", [{column: number}])
        # Otherwise the photo would stay where it is, as filed photos do.
        catalog.delete("filings", [{"photo_id": photo_id, "attribute": name} for photo_id, name in rows])
        catalog.note_change()
    back_up(catalog)
    return len(rows)


def backups(data_dir: Path) -> list[Path]:
    """Oldest first."""
    return sorted((data_dir / "backups").glob("corrections-*.json"))


def back_up(catalog: Catalog) -> None:
    """Keep the latest few states, and the last of each recent day on which something changed."""
    with exclusive(catalog.folder, "backing up"):
        content = msgspec.json.format(msgspec.json.encode(history(catalog)))
        (catalog.folder / "backups").mkdir(exist_ok=True)
        name = f"corrections-{time.strftime('%Y%m%d', time.gmtime())}-{time.time_ns()}.json"
        files.save(catalog.folder / "backups" / name, content)
        kept = backups(catalog.folder)
        daily = list({path.name.split("-")[1]: path for path in kept}.values())
        for path in set(kept) - {*kept[-RECENT_BACKUPS:], *daily[-DAILY_BACKUPS:]}:
            path.unlink()


def restore(catalog: Catalog, backup: Path) -> int:
    """Add a backup's corrections that the catalog lacks. Photos not yet indexed get theirs when they are."""
    try:
        saved = msgspec.json.decode(backup.read_bytes(), type=list[Correction])
    except msgspec.DecodeError as error:
        raise UsageError(f"{backup} is not a backup of corrections: {error}") from None
    with catalog.writing():
        present = {(c.fingerprint, c.attribute, c.value, c.made) for c in history(catalog)}
        missing = [c for c in saved if (c.fingerprint, c.attribute, c.value, c.made) not in present]
        first_batch = catalog.get("last_batch", 0)
        for each in missing:
            photo_id = (
                catalog.value("SELECT id FROM photos WHERE digest = ?", each.digest)
                or catalog.value("SELECT id FROM photos WHERE fingerprint = ?", each.fingerprint)
                or catalog.add("photos", {"digest": each.digest, "fingerprint": each.fingerprint})
            )
            row = {name: getattr(each, name) for name in ("attribute", "value", "made", "source")}
            catalog.add("corrections", row | {"photo_id": photo_id, "batch": first_batch + each.batch})
        catalog.set("last_batch", first_batch + max((each.batch for each in missing), default=0))
        catalog.note_change()
    return len(missing)


def restore_if_new(catalog: Catalog) -> None:
    """A catalog that has never had a correction takes those in its folder's newest readable backup."""
    if catalog.get("last_batch") is None:
        for backup in reversed(backups(catalog.folder)):
            try:
                log.info("Restored %d corrections from %s", restore(catalog, backup), backup)
            except UsageError as error:
                log.warning("%s", error)
            else:
                return
