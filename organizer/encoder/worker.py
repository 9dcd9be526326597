"""The work of one worker, the same on this machine and on a cluster: files in, vectors out."""

import functools
import hashlib
import logging
import resource
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

import numpy as np
from PIL import Image, ImageOps

from organizer.encoder import devices
from organizer.encoder.devices import GpuFailure, Gpus
from organizer.encoder.spec import Spec, find
from organizer.encoder.task import Embedded, Outcome, Task
from organizer.library import embedded, palette, pictures, tone
from organizer.library.formats import Failure, Unreadable
from organizer.system.arrays import Floats, Pixels, unit
from organizer.system.errors import OrganizerError
from organizer.system.processes import give_sign_of_life

log = logging.getLogger(__name__)

MEMORY_LIMIT = 3_800_000_000
GPU_PAUSE_SECONDS = 600
_loading = threading.Lock()
_gpu_failures: list[float] = []
"""When a cluster's worker met them. On this machine, the dispatcher chooses the device."""


class Encoder(Protocol):
    def encode(self, frames: Iterable[Pixels]) -> Floats: ...


def work(task: Task) -> list[Outcome]:
    with _loading:
        spec = _prepared(task.model).merging(task.merges)
        if spec.weights_digest != task.weights_digest:
            raise OrganizerError(f"A worker's copy of {task.model} has other weights than the catalog's.")
        device = _cluster_workers_device() if task.device == "auto" else task.device
    if task.limit_memory:
        limit = max(MEMORY_LIMIT, 3 * spec.file_sizes["image.onnx.data"])
        with suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    if not task.embeds:
        return [_measure(spec, *file) for file in task.files]
    try:
        return embed(spec, _encoder(task, device), task.files, task.threads)
    except GpuFailure as error:
        if task.device != "auto":
            raise
        log.warning("Embedding on the CPU for a while. GPU not used: %s", error)
        _gpu_failures.append(time.monotonic())
        return embed(spec, _encoder(task, "cpu"), task.files, task.threads)


def _cluster_workers_device() -> str:
    is_resting = _gpu_failures and time.monotonic() < _gpu_failures[-1] + GPU_PAUSE_SECONDS
    return "cpu" if is_resting else _first_usable_device()


@functools.cache
def _first_usable_device() -> str:
    gpus = devices.prove("auto") if devices.has_driver() else Gpus([])
    if gpus.problem:
        log.warning("GPU not used: %s", gpus.problem)
    return next(iter(gpus.usable), "cpu")


def _encoder(task: Task, device: str) -> Encoder:
    with _loading:
        return _load(task.model, task.merges, device, task.threads)


def _prepared(model: str) -> Spec:
    """A cluster's worker may not start processes, so it prepares the model itself."""
    if spec := find(model):
        return spec
    from organizer.encoder import prepare

    return prepare.ensure(model)


@functools.lru_cache(maxsize=2)
def _load(model: str, merges: bool, device: str, threads: int) -> Encoder:
    spec = _prepared(model).merging(merges)
    if device == "cpu":
        from organizer.encoder.cpu import CpuEncoder

        return CpuEncoder(spec, threads)
    from organizer.encoder.cuda import CudaEncoder

    return CudaEncoder(spec, device)


def embed(spec: Spec, encoder: Encoder, files: list[tuple[str, bytes | None]], threads: int) -> list[Outcome]:
    decoded: list[tuple[int, Embedded] | Failure] = []

    def frames() -> Iterator[Pixels]:
        with ThreadPoolExecutor(threads) as decoders:
            for future in [decoders.submit(_decode, spec, *file) for file in files]:
                try:
                    inputs, found = future.result()
                except Unreadable as error:
                    decoded.append(error.failure)
                else:
                    decoded.append((len(inputs), found))
                    yield from inputs

    with np.errstate(invalid="ignore"):
        vectors = iter(unit(encoder.encode(frames())))

    def outcome(frame_count: int, found: Embedded) -> Outcome:
        mean = np.mean([next(vectors) for _ in range(frame_count)], 0)
        if not (np.isfinite(mean).all() and mean.any()):
            return Failure("the model gave no usable vector for it")
        return replace(found, vector=unit(mean).astype(np.float16).tobytes())

    return [each if isinstance(each, Failure) else outcome(*each) for each in decoded]


def _measure(spec: Spec, path: str, content: bytes | None) -> Outcome:
    try:
        _, found = _decode(spec, path, content)
    except Unreadable as error:
        return error.failure
    return found


def model_input(spec: Spec, frame: Image.Image) -> Image.Image:
    method = Image.Resampling.BILINEAR if spec.interpolation == "bilinear" else Image.Resampling.BICUBIC
    if spec.resize_mode == "squash":
        return frame.resize(spec.size, method)
    fit = ImageOps.pad if spec.resize_mode == "longest" else ImageOps.fit
    return fit(frame, spec.size, method)


def _decode(spec: Spec, path: str, content: bytes | None) -> tuple[list[Pixels], Embedded]:
    """The model's inputs, and everything about the file but its vector."""
    give_sign_of_life()
    picture = pictures.read(path, max(spec.size), content)
    give_sign_of_life()
    cover, (width, height) = picture.cover, picture.size
    try:
        own_metadata, facts = embedded.read(content or path, picture.metadata)
    except OSError as error:
        raise Unreadable.because_of(error) from None
    found = Embedded(
        vector=b"",
        fingerprint=hashlib.sha256(cover.tobytes()).digest()[:16],
        palette=palette.measure(cover).tobytes(),
        tone=tone.measure(cover).tobytes(),
        layout=cover.convert("L").resize((8, 8), Image.Resampling.BOX).tobytes(),
        own_metadata=own_metadata.pack(),
        facts=facts.pack(),
        own_time=facts.own_time,
        kind=picture.kind,
        width=width,
        height=height,
    )
    return [np.asarray(model_input(spec, frame)) for frame in picture.frames], found
