"""Exact search over a memory-mapped Faiss file plus the catalog's rows that are newer.

An arrival never rewrites the file, and losing the file costs only speed.
"""

import logging
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from organizer.catalog.database import Subject
from organizer.catalog.state import IndexFile
from organizer.catalog.vectors import Batch, Vectors
from organizer.library import features
from organizer.system import files
from organizer.system.arrays import Floats, Ints
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

WORTH_LOADING = 15_000
"""Fewer rows than this are read in less time than Faiss takes to load."""
NEWER_LIMIT = 3_000
BLOCK = 8192


class Index(Subject):
    def open(self, model: str) -> "Searcher":
        record = self._record(model)
        if record and record.count >= WORTH_LOADING:
            import faiss

            try:
                file = faiss.read_index(str(self._path(record)), faiss.IO_FLAG_MMAP_IFC)
                return Searcher(Vectors(self._db), model, file, record.last_vector)
            except (RuntimeError, MemoryError, OSError):
                log.warning("The Faiss index is missing or damaged, so this is slow. `regroup` rebuilds it.")
        return Searcher(Vectors(self._db), model, None, 0)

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

        _, dimensions = Vectors(self._db).any_one(model).shape
        flat = faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT)
        index = faiss.IndexIDMap(flat)
        # Sizing it once keeps growth from doubling the memory. Shrinking keeps the room.
        flat.codes.resize((record.count + BLOCK) * flat.code_size)
        flat.codes.resize(0)
        for record.last_vector, batch in Vectors(self._db).stored_after(model, 0, BLOCK):
            index.add_sa_codes(batch.features.astype(np.float16).view(np.uint8), batch.ids)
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


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


class Searcher:
    """The features of every photo that one model has embedded, whether or not it is still in the library."""

    def __init__(self, vectors: Vectors, model: str, file: Any, last_in_file: int) -> None:
        self._vectors, self._model, self._file, self._last_in_file = vectors, model, file, last_in_file

    def nearest(self, probes: Floats, count: int, among: Ints | None = None) -> Ints:
        """For each of the probes (Q, F), at least the `count` best photos by inner product, all in no order."""
        found: list[Ints] = [np.empty(0, np.int64)]
        if self._file:
            import faiss

            only = faiss.SearchParameters(sel=faiss.IDSelectorBatch(among)) if among is not None else None
            ids = self._file.search(probes.astype(np.float32), min(count, self._file.ntotal), params=only)[1]
            found.append(ids[ids >= 0])
        for ids, block in self._newer():
            rows = np.arange(len(ids)) if among is None else np.flatnonzero(np.isin(ids, among))
            if len(rows) > count:
                rows = rows[np.argsort((block @ -probes.T)[rows], axis=0)[:count].ravel()]
            found.append(ids[rows])
        return np.unique(np.concatenate(found))

    def blocks(self, wanted: Ints) -> Iterator[tuple[Ints, Floats]]:
        """The features of ids that are in order, a block at a time, with their positions in `wanted`.

        A photo that was embedded again comes a second time, with its newer vector.
        """
        for ids, block in self._all_blocks():
            positions = np.searchsorted(wanted, ids).clip(max=len(wanted) - 1)
            if len(wanted) and (present := wanted[positions] == ids).any():
                yield positions[present], block if present.all() else block[present]

    def _newer(self) -> Iterator[Batch]:
        return (batch for _, batch in self._vectors.stored_after(self._model, self._last_in_file, BLOCK))

    def _all_blocks(self) -> Iterator[tuple[Ints, Floats]]:
        if self._file:
            import faiss

            ids = faiss.vector_to_array(self._file.id_map)
            threads = faiss.omp_get_max_threads()
            for start in range(0, len(ids), BLOCK):
                # Faiss's threads and NumPy's each spin while they wait, so taking turns slows both severely.
                faiss.omp_set_num_threads(1)
                block = self._file.index.reconstruct_n(start, len(part := ids[start : start + BLOCK]))
                faiss.omp_set_num_threads(threads)
                yield part, block
        yield from self._newer()
