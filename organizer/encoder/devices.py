"""Which GPUs there are to use."""

import ctypes
import functools

from organizer.system.errors import UsageError
from organizer.system.processes import call


def choose(device: str) -> list[str]:
    """The devices that the `device` setting stands for on this machine."""
    if device == "cpu":
        return ["cpu"]
    gpus = [f"cuda:{number}" for number in range(_gpu_count())]
    if device == "auto":
        return gpus or ["cpu"]
    if chosen := [gpu for gpu in gpus if device in ("cuda", gpu)]:
        return chosen
    raise UsageError(f"`device: {device}` is set, but this machine has {len(gpus)} usable GPUs. Try `auto`.")


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


@functools.cache
def _gpu_count() -> int:
    return int(call("organizer.encoder.devices:count_with_torch")) if has_driver() else 0


def count_with_torch() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0
