"""Runs the model on a GPU in half precision, while the next frames are decoded and copied."""

import itertools
import logging
import os
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from organizer.encoder import probes, reference
from organizer.encoder.spec import Spec
from organizer.system.arrays import Floats, Pixels
from organizer.system.errors import OrganizerError

log = logging.getLogger(__name__)

PRECISIONS = (torch.float16, torch.float32)
"""The first that agrees with the reference is used. Some models overflow in half precision."""


class CudaEncoder:
    def __init__(self, spec: Spec, device: str) -> None:
        self.device = torch.device(device)
        self.batch = 64
        self._copies = torch.cuda.Stream(self.device) if self.device.type == "cuda" else None
        weights = spec.weights if os.path.exists(spec.weights) else reference.fetch_weights(spec.model)[0]
        for precision in PRECISIONS:
            visual = reference.load(spec.model, weights).visual
            try:
                self.tower = reference.ImageTower(visual, spec.mean, spec.std).to(self.device, precision)
            except torch.OutOfMemoryError:
                raise self._no_room() from None
            if probes.is_faithful(self.encode(probes.pictures(spec.size)), np.load(spec.folder / "probes.npy")):
                return
        raise OrganizerError(f"The model gives wrong results on {device}. Set `device: cpu`.")

    @torch.inference_mode()
    def encode(self, frames: Iterable[Pixels]) -> Floats:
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
                raise self._no_room() from None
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

    def _no_room(self) -> OrganizerError:
        return OrganizerError(f"{self.device} has no free memory for the model. Free some, or set `device: cpu`.")
