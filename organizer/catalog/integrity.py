"""Whether the catalog is sound, and the repairs that need nothing but the catalog."""

import time
from pathlib import Path

from organizer.catalog.database import FILE_NAME, Subject
from organizer.catalog.photos import Photos
from organizer.catalog.queue import Queue


class Integrity(Subject):
    def is_sound(self) -> bool:
        return bool(self._db.value("PRAGMA integrity_check(1)") == "ok")

    def is_deleted(self) -> bool:
        """Whether the open file has been deleted or replaced, so that no other process sees what is written to it."""
        try:
            return self._db.path.stat().st_ino != self._db.inode
        except FileNotFoundError:
            return True

    def repair(self, model: str) -> int:
        """Drop malformed vectors, and mend which files are shown. Returns how many files must be embedded again."""
        import numpy as np

        vectors = self._db.sqlite.execute("SELECT id, vector FROM vectors WHERE length(vector) % 2 = 0")
        not_finite = [{"id": i} for i, vector in vectors if not np.isfinite(np.frombuffer(vector, np.float16)).all()]
        usual = "SELECT length(vector) FROM vectors WHERE model = ?1 GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
        malformed = f"SELECT id FROM vectors WHERE model = ?1 AND length(vector) != ({usual})"
        wrongly_shown = """SELECT id FROM photos WHERE (path IS NOT NULL)
            != EXISTS (SELECT 1 FROM files WHERE photo_id = id AND files.path = coalesce(photos.path, files.path))"""
        with self._db.writing():
            self._db.delete("vectors", [{"id": vector_id} for vector_id in self._db.column(malformed, model)])
            self._db.delete("vectors", not_finite)
            if not_finite:
                self._db.state.index_file = None
            Photos(self._db).choose_shown_files(self._db.column(wrongly_shown))
            return Queue(self._db).add_unembedded(model) if self._db.state.model == model else 0


def set_aside(folder: Path) -> Path:
    """Rename a damaged catalog, which nothing may have open, and return its new path."""
    kept = folder / f"damaged-{time.strftime('%Y%m%d-%H%M%S')}.sqlite"
    for ending in ("-wal", "-shm", ""):
        if (part := folder / f"{FILE_NAME}{ending}").exists():
            part.rename(f"{kept}{ending}")
    return kept
