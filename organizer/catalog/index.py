"""The Faiss file: a memory-mapped copy of the photos' features, for going through them quickly.

An arrival never rewrites the file, and losing the file costs only speed.
"""

import logging
import mmap
import zlib
from pathlib import Path

import numpy as np

from organizer.catalog import gpu
from organizer.catalog.database import Subject
from organizer.catalog.searcher import ALIGNMENT, BLOCK, Searcher, padded
from organizer.catalog.state import IndexFile
from organizer.catalog.vectors import Vectors
from organizer.library import features
from organizer.system import files
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

WORTH_LOADING = 15_000
"""Fewer rows than this are read in less time than Faiss takes to load."""
NEWER_LIMIT = 3_000
_on_gpu: dict[int, gpu.Copy] = {}
"""By the checksum of the file. It holds one at most."""


class Index(Subject):
    def open(self, model: str) -> Searcher:
        record = self._record(model)
        if record and record.count >= WORTH_LOADING:
            import faiss

            try:
                _read_ahead(self._path(record))
                file = faiss.read_index(str(self._path(record)), faiss.IO_FLAG_MMAP_IFC)
                return Searcher(Vectors(self._db), model, file, record, _on_gpu.get(record.checksum))
            except (RuntimeError, MemoryError, OSError, ValueError):
                log.warning("The Faiss index is missing or damaged, so this is slow. `regroup` rebuilds it.")
        return Searcher(Vectors(self._db), model, None, IndexFile(model, features.LAYOUT, 0))

    def keep_on_gpu(self, model: str, device: str) -> None:
        """For a process that searches again and again. Call it now and then, since the file gets replaced."""
        record = self._record(model)
        if record and record.checksum not in _on_gpu and (found := gpu.find(device, record.count)):
            _on_gpu.clear()
            try:
                _on_gpu[record.checksum] = self.open(model).copy_to(found)
            except RuntimeError as error:
                gpu.report(error)

    def is_whole(self, model: str) -> bool:
        record = self._record(model)
        try:
            return bool(record and _checksum(self._path(record)) == record.checksum)
        except OSError:
            return False

    def refresh(self, model: str, *, verify: bool = False) -> None:
        """Rebuild the file if it is missing, damaged or far behind. Only `verify` reads it through."""
        if self._db.is_rehearsing:
            return
        with exclusive(self._db.folder, "building the index"):
            if record := self._record(model):
                path, newer = self._path(record), "SELECT count(*) FROM vectors WHERE id > ? AND +model = ?"
                if not path.is_file() or path.stat().st_size != record.size or (verify and not self.is_whole(model)):
                    log.warning("The Faiss index is missing or damaged. Rebuilding it from the catalog.")
                elif self._db.value(newer, record.last_vector, model) < NEWER_LIMIT:
                    return
            self._build(model)

    def refresh_if_large(self) -> None:
        """Keep queries quick without waiting for the next regroup. A small library is searched without the file."""
        if (self._db.value("SELECT max(id) FROM vectors") or 0) >= WORTH_LOADING:
            self.refresh(self._db.state.model)

    def _record(self, model: str) -> IndexFile | None:
        """What the catalog knows of the Faiss file, or nothing where the file holds other features than today's."""
        record, today = self._db.state.index_file, (model, features.LAYOUT, self._db.state.measured_photos)
        return record if record and (record.model, record.layout, record.measured_photos) == today else None

    def _path(self, record: IndexFile) -> Path:
        return self._db.folder / "index" / f"{record.last_vector}.faiss"

    def _build(self, model: str) -> None:
        record = IndexFile(model, features.LAYOUT, self._db.state.measured_photos)
        record.count = self._db.value("SELECT count(*) FROM vectors WHERE model = ?", model)
        if not record.count:
            return
        import faiss

        _, record.dimensions = Vectors(self._db).any_one(model).shape
        flat = faiss.IndexScalarQuantizer(
            record.dimensions + -record.dimensions % ALIGNMENT,
            faiss.ScalarQuantizer.QT_fp16,
            faiss.METRIC_INNER_PRODUCT,
        )
        index = faiss.IndexIDMap(flat)
        # Sizing it once keeps growth from doubling the memory. Shrinking keeps the room.
        flat.codes.resize((record.count + BLOCK) * flat.code_size)
        flat.codes.resize(0)
        for record.last_vector, batch in Vectors(self._db).stored_after(model, 0, BLOCK):
            index.add_sa_codes(padded(batch.features.astype(np.float16)).view(np.uint8), batch.ids)
        path = self._path(record)
        path.parent.mkdir(exist_ok=True)
        with files.replacing(path) as partial:
            try:
                faiss.write_index(index, str(partial))
            except RuntimeError as error:
                raise OSError(f"Cannot write {path}: {str(error).rpartition('failed')[2].strip(': ')}") from None
        record.size, record.checksum = path.stat().st_size, _checksum(path)
        self._db.state.index_file = record
        for stale in set(path.parent.iterdir()) - {path}:
            stale.unlink()


def _read_ahead(path: Path) -> None:
    """Have the file in memory. Faiss would fetch it a page at a time, which takes twenty times as long."""
    with path.open("rb") as file:
        mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0), mmap.PROT_READ).close()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
