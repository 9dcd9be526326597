"""Exact search over a memory-mapped Faiss file plus the catalog's rows that are newer.

An arrival never rewrites the file, and losing the file costs only speed.
"""

import logging
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from organizer.catalog import vectors
from organizer.catalog.database import Catalog
from organizer.library import features
from organizer.system import files
from organizer.system.arrays import Floats, Ints
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

WORTH_LOADING = 15_000
"""Fewer rows than this are read in less time than Faiss takes to load."""
NEWER_LIMIT = 3_000
BLOCK = 8192


def _newer(catalog: Catalog, model: str, after: int) -> Iterator[tuple[int, Ints, Floats]]:
    """Blocks of rows: the last row's id, the photos' ids and their features."""
    query = f"{vectors.FEATURE_ROWS} WHERE vectors.id > ? AND +model = ? ORDER BY vectors.id LIMIT ?"
    while rows := catalog.rows(query, after, model, BLOCK):
        after = rows[-1][-1]
        yield after, *vectors.stack(rows)


def _path(catalog: Catalog, record: dict[str, Any]) -> Path:
    return catalog.folder / "index" / f"{record['last']}.faiss"


def _record(catalog: Catalog, model: str) -> dict[str, Any]:
    """What the catalog knows of the Faiss file, or nothing where the file holds other features than today's."""
    record: dict[str, Any] = catalog.get("index", {})
    return record if _contents(catalog, model).items() <= record.items() else {}


def _contents(catalog: Catalog, model: str) -> dict[str, Any]:
    return {"model": model, "layout": features.LAYOUT, "tones_added": catalog.get("tones_added", 0)}


def is_whole(catalog: Catalog, model: str) -> bool:
    record = _record(catalog, model)
    try:
        return bool(record and _checksum(_path(catalog, record)) == record["checksum"])
    except OSError:
        return False


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def refresh(catalog: Catalog, model: str, *, verify: bool = False) -> None:
    """Rebuild the file if it is missing, damaged or far behind."""
    with exclusive(catalog.folder, "building the index"):
        record = _record(catalog, model)
        count = "SELECT count(*) FROM vectors WHERE id > ? AND +model = ?"
        if record:
            path = _path(catalog, record)
            if not path.is_file() or path.stat().st_size != record["size"] or (verify and not is_whole(catalog, model)):
                log.warning("The Faiss index is missing or damaged. Rebuilding it from the catalog.")
            elif catalog.value(count, record["last"], model) < NEWER_LIMIT:
                return
        _build(catalog, model)


def _build(catalog: Catalog, model: str) -> None:
    count = catalog.value("SELECT count(*) FROM vectors WHERE model = ?", model)
    if not count:
        return
    import faiss

    dimensions = catalog.value("SELECT length(vector) / 2 FROM vectors WHERE model = ? LIMIT 1", model)
    dimensions += features.PIXEL_COLUMNS
    flat = faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT)
    index = faiss.IndexIDMap(flat)
    # Sizing it once keeps growth from doubling the memory. Shrinking keeps the room.
    flat.codes.resize((count + BLOCK) * flat.code_size)
    flat.codes.resize(0)
    record = _contents(catalog, model)
    for record["last"], ids, block in _newer(catalog, model, 0):
        index.add_sa_codes(block.astype(np.float16).view(np.uint8), ids)
    path = _path(catalog, record)
    path.parent.mkdir(exist_ok=True)
    with files.replacing(path) as partial:
        try:
            faiss.write_index(index, str(partial))
        except RuntimeError as error:
            raise OSError(f"Cannot write {path}: {str(error).rpartition('failed')[2].strip(': ')}") from None
    catalog.set("index", record | {"size": path.stat().st_size, "checksum": _checksum(path), "count": count})
    for stale in set(path.parent.iterdir()) - {path}:
        stale.unlink()


class Index:
    """The features of every photo that one model has embedded, whether or not it is still in the library."""

    def __init__(self, catalog: Catalog, model: str) -> None:
        self.catalog, self.model = catalog, model
        self._file: Any = None
        self._last = 0
        record = _record(catalog, model)
        if record and record["count"] >= WORTH_LOADING:
            import faiss

            try:
                self._file = faiss.read_index(str(_path(catalog, record)), faiss.IO_FLAG_MMAP_IFC)
                self._last = record["last"]
            except (RuntimeError, MemoryError):
                log.warning("The Faiss index is missing or damaged, so this is slow. `regroup` rebuilds it.")

    def nearest(self, probes: Floats, count: int, among: Ints | None = None) -> Ints:
        """For each of the probes (Q, F), at least the `count` best photos by inner product, all in no order."""
        found: list[Ints] = [np.empty(0, np.int64)]
        if self._file:
            import faiss

            only = faiss.SearchParameters(sel=faiss.IDSelectorBatch(among)) if among is not None else None
            ids = self._file.search(probes.astype(np.float32), min(count, self._file.ntotal), params=only)[1]
            found.append(ids[ids >= 0])
        for _, ids, block in _newer(self.catalog, self.model, self._last):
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

    def _all_blocks(self) -> Iterator[tuple[Ints, Floats]]:
        if self._file:
            import faiss

            ids = faiss.vector_to_array(self._file.id_map)
            for start in range(0, len(ids), BLOCK):
                yield (part := ids[start : start + BLOCK]), self._file.index.reconstruct_n(start, len(part))
        for _, ids, block in _newer(self.catalog, self.model, self._last):
            yield ids, block
