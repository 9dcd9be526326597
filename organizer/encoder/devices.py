"""Which GPUs there are to use, and why any cannot be. Only the functions that say so load torch."""

import ctypes
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from organizer.system.errors import OrganizerError, UsageError
from organizer.system.processes import call

ADVICE = {
    "no kernel image": "this build of torch has no kernels for the card, which needs one for an earlier CUDA",
    "driver on your system is too old": "the NVIDIA driver is too old for this build of torch",
    "driver version is insufficient": "the NVIDIA driver is too old for this build of torch",
    "out of memory": "its memory is full, perhaps with another program's work",
    "ALLOC_FAILED": "its memory is full, perhaps with another program's work",
}
"""What some of CUDA's messages mean."""


class GpuFailure(OrganizerError):
    """The work is sound, and the CPU can do it."""


class Gpus(NamedTuple):
    usable: list[str]
    problem: str = ""
    """Why the others are not."""


def find(setting: str) -> Gpus:
    """The GPUs that the `device` setting stands for, and that have just run a kernel.

    A GPU that is there but fails is no mistake in the configuration, even where the setting names it.
    """
    if setting == "cpu" or (setting == "auto" and not has_driver()):
        return Gpus([])
    if not has_driver():
        raise UsageError(f"`device: {setting}` is set, but this machine has no NVIDIA driver. Try `auto`.")
    try:
        found: Gpus = call("organizer.encoder.devices:prove", setting)
    except UsageError:
        raise
    except OrganizerError:
        return Gpus([], "torch crashed when it tried the GPU")
    return found


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def prove(setting: str) -> Gpus:
    """Loads torch. `is_available` is also true of a card that it has no kernels for, or that is full."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        import torch

        if not torch.cuda.is_available():
            reasons = [str(each.message) for each in warned if "CUDA" in str(each.message)]
            usual = "torch sees no GPU" if torch.version.cuda else "this build of torch is for the CPU only"
            return Gpus([], _explain(reasons[0]) if reasons else usual)
        present = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
        if not (named := [gpu for gpu in present if setting in ("auto", "cuda", gpu)]):
            raise UsageError(f"`device: {setting}` is set, but this machine has {len(present)} GPUs. Try `auto`.")
        usable, problems = [], []
        for gpu in named:
            try:
                with running_on(gpu):
                    ones = torch.ones((8, 8), device=gpu)
                    (ones @ ones).sum().item()
                usable.append(gpu)
            except GpuFailure as error:
                problems.append(str(error))
    return Gpus(usable, "; ".join(problems))


@contextmanager
def running_on(device: str) -> Iterator[None]:
    """Loads torch, in a process that uses this one device. Turns whatever a GPU raises into `GpuFailure`."""
    import torch

    try:
        if device == "cpu":
            # Even on the CPU, torch's optimizers open a context on any GPU in sight, and fail if that is full.
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        else:
            # Pinning memory or emptying the cache uses the current device, and would open a context on GPU 0.
            torch.cuda.set_device(torch.device(device))
        yield
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:  # `AcceleratorError` is a `RuntimeError`.
        if device == "cpu":
            raise
        raise GpuFailure(f"{device}: {_explain(str(error))}") from None


def _explain(message: str) -> str:
    first_line = message.strip().partition("\n")[0][:200].rstrip(".")
    return next((f"{advice} ({first_line})" for sign, advice in ADVICE.items() if sign in message), first_line)
