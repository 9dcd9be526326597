"""Copies of the corrections, which cannot be computed again, in files that outlive the catalog."""

import logging
import time
from pathlib import Path

import msgspec

from organizer.catalog.database import Subject
from organizer.catalog.identities import CORRECTION_FIELDS, Identities, Identity
from organizer.system import files
from organizer.system.errors import UsageError, describe
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

RECENT, DAILY = 10, 30


class Saved(Identity, kw_only=True):
    """A correction, with its photo's identity in place of an id."""

    id: int
    batch: int
    attribute: str
    value: str
    made: str
    source: str


class Backups(Subject):
    def paths(self) -> list[Path]:
        """Oldest first."""
        return sorted((self._db.folder / "backups").glob("corrections-*.json"))

    def refresh(self) -> None:
        """Write a backup if the corrections, or their photos' paths or content, differ from the last.

        The latest few are kept, and the last of each recent day on which something changed.
        """
        if self._db.is_rehearsing or self._db.state.last_batch is None:
            return
        with exclusive(self._db.folder, "backing up"):
            content, kept = msgspec.json.format(msgspec.json.encode(self._current())), self.paths()
            if kept and kept[-1].read_bytes() == content:
                return
            name = f"corrections-{time.strftime('%Y%m%d', time.gmtime())}-{time.time_ns()}.json"
            kept.append(path := self._db.folder / "backups" / name)
            path.parent.mkdir(exist_ok=True)
            files.save(path, content)
            daily = list({each.name.split("-")[1]: each for each in kept}.values())
            for stale in set(kept) - {*kept[-RECENT:], *daily[-DAILY:]}:
                stale.unlink()

    def restore(self, backup: Path) -> int:
        """Add a backup's corrections that the catalog lacks. Photos not yet indexed get theirs when they are."""
        count = self._add(_read(backup), self._db.state.last_batch or 0)
        self.refresh()
        return count

    def catch_up(self) -> None:
        """Make the catalog and its newest readable backup agree.

        A catalog that is new, or an old copy, lacks the backup's later batches. After a crash the backup may lag.
        """
        for backup in reversed(self.paths()):
            try:
                saved = _read(backup)
            except (UsageError, FileNotFoundError) as error:
                log.warning("%s", describe(error))
                continue
            last_batch = self._db.state.last_batch or 0
            if later := [each for each in saved if each.batch > last_batch]:
                log.info("Restored %d corrections from %s", self._add(later, 0), backup)
            break
        self.refresh()

    def _add(self, saved: list[Saved], batch_offset: int) -> int:
        is_present = "SELECT 1 FROM corrections WHERE (photo_id, attribute, value, made) = (?, ?, ?, ?)"
        with self._db.writing():
            batches = []
            for each in saved:
                photo_id = Identities(self._db).recall(each)
                if not self._db.value(is_present, photo_id, each.attribute, each.value, each.made):
                    row = {name: getattr(each, name) for name in CORRECTION_FIELDS}
                    batches.append(batch := batch_offset + each.batch)
                    self._db.add("corrections", row | {"photo_id": photo_id, "batch": batch})
                    self._db.note_undescribed([photo_id])
            self._db.state.last_batch = max([self._db.state.last_batch or 0, *batches])
            self._db.note_change()
        return len(batches)

    def _current(self) -> list[Saved]:
        names = ("id", *CORRECTION_FIELDS)
        rows = self._db.rows(f"SELECT photo_id, {', '.join(names)} FROM corrections ORDER BY id")
        identities = Identities(self._db).of({photo_id for photo_id, *_ in rows})
        return [
            Saved(**msgspec.structs.asdict(identities[i]), **dict(zip(names, row, strict=True))) for i, *row in rows
        ]


def _read(backup: Path) -> list[Saved]:
    try:
        return msgspec.json.decode(backup.read_bytes(), type=list[Saved])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{backup} is not a backup of corrections: {error}") from None
