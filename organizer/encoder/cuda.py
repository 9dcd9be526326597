"""Runs the model on a GPU in half precision, while the next frames are decoded and copied."""

import itertools
import logging
import os
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from organizer.encoder import devices, probes, reference
from organizer.encoder.devices import GpuFailure
from organizer.encoder.spec import Spec
from organizer.system.arrays import Floats, Pixels

log = logging.getLogger(__name__)


class CudaEncoder:
    """Raises `GpuFailure` where the GPU cannot do the work."""

    def __init__(self, spec: Spec, device: str, precision: torch.dtype = torch.float16) -> None:
        """Some models overflow in half precision, on every picture or on a few. They go on in full precision."""
        self.spec, self.device, self.batch = spec, device, 64
        with devices.running_on(device):
            self._copies = None if device == "cpu" else torch.cuda.Stream(device)
            if not (self._load(precision) or self._load(torch.float32)):
                raise GpuFailure(f"{device}: the model gives wrong results there")

    def encode(self, frames: Iterable[Pixels]) -> Floats:
        arriving, kept = itertools.tee(frames)
        with devices.running_on(self.device):
            vectors = self._encode(arriving)
            if not np.isfinite(vectors).all() and self._precision != torch.float32 and self._load(torch.float32):
                log.warning("The model overflowed on %s, and now runs there in full precision.", self.device)
                vectors = self._encode(kept)
        if not np.isfinite(vectors).all():
            raise GpuFailure(f"{self.device}: the model gives wrong results there")
        return vectors

    def _load(self, precision: torch.dtype) -> bool:
        """Returns whether the model gives the CPU's results."""
        spec, pictures = self.spec, probes.pictures(self.spec.size)[-2:]
        weights = spec.weights if os.path.exists(spec.weights) else reference.fetch_weights(spec.model)[0]
        visual = reference.load_visual(spec.model, weights)
        merging = reference.Merging.patched(visual.trunk) if spec.merges else None
        # The check leaves out merging, in which rounding alone can tip the choice between two tokens.
        self.tower = reference.ImageTower(visual, spec.mean, spec.std)
        with torch.no_grad():
            expected = self.tower(torch.from_numpy(pictures)).numpy()
        self.tower, self._precision = self.tower.to(self.device, precision), precision
        is_faithful = probes.is_faithful(self._encode(pictures), expected)
        self.tower.visual = merging or visual
        return is_faithful

    @torch.inference_mode()
    def _encode(self, frames: Iterable[Pixels]) -> Floats:
        arriving, queued = iter(frames), []
        while chunk := list(itertools.islice(arriving, self.batch)):
            queued += self._queue(chunk)
        # Nothing above waits for the GPU. This is the one place that does.
        return torch.cat(queued).float().cpu().numpy() if queued else np.empty((0, 0))

    def _queue(self, chunk: list[Pixels]) -> list[Tensor]:
        try:
            return [self.tower(self._upload(chunk))]
        except torch.OutOfMemoryError:
            if len(chunk) == 1:
                raise
        torch.cuda.empty_cache()
        self.batch = min(self.batch, half := (len(chunk) + 1) // 2)
        log.warning("%s ran out of memory. Batches now hold %d photos.", self.device, self.batch)
        return self._queue(chunk[:half]) + self._queue(chunk[half:])

    def _upload(self, chunk: list[Pixels]) -> Tensor:
        staged = torch.empty((len(chunk), *chunk[0].shape), dtype=torch.uint8, pin_memory=bool(self._copies))
        np.stack(chunk, out=staged.numpy())
        if not self._copies:
            return staged
        with torch.cuda.stream(self._copies):
            pixels = staged.to(self.device, non_blocking=True)
        compute = torch.cuda.current_stream(self.device)
        compute.wait_stream(self._copies)
        pixels.record_stream(compute)
        return pixels
