"""Faiss on a GPU, for the two jobs that repay it: transforming a large library, and searching one again and again.

Faiss has a CUDA build of its own, and aborts the process on many errors. So a GPU is first proved in another process.
Callers catch `RuntimeError`, and go on with the CPU.
"""

import functools
import logging
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from organizer.catalog.vectors import Batch
from organizer.encoder import devices
from organizer.system.arrays import Floats, Ints
from organizer.system.errors import OrganizerError
from organizer.system.processes import call

log = logging.getLogger(__name__)

WORTH_A_GPU = 100_000
"""The CPU gets through fewer photos than this before a GPU would have been proved."""
MOST_RESULTS = 2048
"""Faiss's limit for a search on a GPU."""
SCRATCH_BYTES = 256 * 2**20


class Gpu:
    def __init__(self, number: int) -> None:
        import faiss

        self.number, self.resources = number, faiss.StandardGpuResources()
        self.resources.setTempMemory(SCRATCH_BYTES)
        self.turn = threading.Lock()
        """Faiss's resources serve one thread at a time."""

    def products(self, features: Floats, rows: Floats) -> Floats:
        """`features @ rows.T`."""
        import faiss

        with self.turn:
            products: Floats = faiss.pairwise_distance_gpu(
                self.resources, features, rows, metric=faiss.METRIC_INNER_PRODUCT, device=self.number
            )
        return products


class Copy:
    """Features that stay in a GPU's memory, in half precision as in the Faiss file."""

    def __init__(self, gpu: Gpu, dimensions: int, blocks: Iterable[Batch]) -> None:
        import faiss

        options = faiss.GpuIndexFlatConfig()
        options.device, options.useFloat16 = gpu.number, True
        self._gpu, ids = gpu, []
        with gpu.turn:
            self._index: Any = faiss.GpuIndexFlatIP(gpu.resources, dimensions, options)
            for block in blocks:
                self._index.add(block.features)
                ids.append(block.ids)
        self._ids: Ints = np.concatenate(ids)

    def nearest(self, probes: Floats, count: int) -> Ints:
        with self._gpu.turn:
            rows = self._index.search(probes, count)[1]
        found: Ints = self._ids[rows[rows >= 0]]
        return found


def find(setting: str, photos: int) -> Gpu | None:
    """The GPU that the `device` setting stands for, if so many photos are worth one and it works."""
    if setting == "cpu" or photos < WORTH_A_GPU or not devices.has_driver():
        return None
    return _proved(int(setting.partition(":")[2] or 0))


def report(error: Exception) -> None:
    log.warning("Faiss cannot use the GPU, and goes on with the CPU. %s", str(error).strip().partition("\n")[0][:300])


def prove(number: int) -> bool:
    """Returns False if Faiss sees no such GPU. With a broken driver, even counting them aborts."""
    import faiss

    if number >= faiss.get_num_gpus():
        return False
    ones = np.ones((8, 8), np.float32)
    Copy(gpu := Gpu(number), 8, [Batch(np.arange(8), ones)]).nearest(ones, 1)
    if (gpu.products(ones, ones) != 8).any():
        raise RuntimeError("Its results there are wrong.")
    return True


@functools.cache
def _proved(number: int) -> Gpu | None:
    try:
        return Gpu(number) if call("organizer.catalog.gpu:prove", number) else None
    except (OrganizerError, RuntimeError) as error:
        report(error if isinstance(error, RuntimeError) else RuntimeError("It crashed when it tried the GPU."))
        return None
