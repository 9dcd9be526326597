"""Goes through the features in the Faiss file, and then the catalog's rows that are newer."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from organizer.catalog import gpu
from organizer.catalog.state import IndexFile
from organizer.catalog.vectors import Batch, Vectors
from organizer.system.arrays import Floats, Ints

BLOCK = 8192
ALIGNMENT = 16
"""Faiss searches ten times as fast where the number of dimensions is a multiple of this."""


def padded(rows: Floats) -> Floats:
    return np.pad(rows, [(0, 0), (0, -rows.shape[1] % ALIGNMENT)])


class Searcher:
    """The features of every photo that one model has embedded, whether or not it is still in the library."""

    def __init__(
        self, vectors: Vectors, model: str, file: Any, record: IndexFile, copy: gpu.Copy | None = None
    ) -> None:
        self._vectors, self._model, self._file, self._record = vectors, model, file, record
        self._copy = copy

    def nearest(self, probes: Floats, count: int, among: Ints | None = None) -> Ints:
        """For each of the probes (Q, F), at least the `count` best photos by inner product, all in no order."""
        found = [
            self._nearest_in_file(probes.astype(np.float32), count, among) if self._file else np.empty(0, np.int64)
        ]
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
        for ids, block in itertools.chain(self._in_file() if self._file else (), self._newer()):
            positions = np.searchsorted(wanted, ids).clip(max=len(wanted) - 1)
            if len(wanted) and (present := wanted[positions] == ids).any():
                yield positions[present], block if present.all() else block[present]

    def products(self, wanted: Ints, rows: Floats, device: str) -> Iterator[tuple[Ints, Floats]]:
        """Like `blocks`, with `features @ rows.T` in place of the features. `device` is the setting."""
        found, rows = gpu.find(device, len(wanted)), np.ascontiguousarray(rows, np.float32)
        for positions, block in self.blocks(wanted):
            try:
                products = found.products(np.ascontiguousarray(block), rows) if found else block @ rows.T
            except RuntimeError as error:
                gpu.report(error)
                found, products = None, block @ rows.T
            yield positions, products

    def copy_to(self, target: gpu.Gpu) -> gpu.Copy:
        if not self._file:
            raise RuntimeError("The Faiss index is missing or damaged.")
        return gpu.Copy(target, self._record.dimensions, self._in_file())

    def _nearest_in_file(self, probes: Floats, count: int, among: Ints | None) -> Ints:
        import faiss

        if self._copy and among is None and count <= gpu.MOST_RESULTS:
            try:
                return self._copy.nearest(probes, count)
            except RuntimeError as error:
                gpu.report(error)
        only = faiss.SearchParameters(sel=faiss.IDSelectorBatch(among)) if among is not None else None
        ids: Ints = self._file.search(padded(probes), min(count, self._file.ntotal), params=only)[1].ravel()
        return ids[ids >= 0]

    def _newer(self) -> Iterator[Batch]:
        return (batch for _, batch in self._vectors.stored_after(self._model, self._record.last_vector, BLOCK))

    def _in_file(self) -> Iterator[Batch]:
        import faiss

        ids, threads = faiss.vector_to_array(self._file.id_map), faiss.omp_get_max_threads()
        for start in range(0, len(ids), BLOCK):
            # Faiss's threads and NumPy's each spin while they wait, so taking turns slows both severely.
            faiss.omp_set_num_threads(1)
            block = self._file.index.reconstruct_n(start, len(part := ids[start : start + BLOCK]))
            faiss.omp_set_num_threads(threads)
            yield Batch(part, block[:, : self._record.dimensions])
