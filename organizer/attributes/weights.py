"""Hypernetworks as safetensors files: those that ship in `weights/`, and checkpoints."""

import functools
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.reference import Reference
from organizer.settings.load import MODELS
from organizer.system.arrays import Floats
from organizer.system.errors import OrganizerError
from organizer.system.files import bundled

PRETRAINED = ("balanced", "fast")


class Saved(NamedTuple):
    network: Hypernetwork
    texts: dict[str, Floats]
    """The vectors of the built-in prompts, which spare a first run from encoding them."""
    checksum: int


def encode(network: Hypernetwork, texts: Mapping[str, Floats], metadata: Mapping[str, str]) -> bytes:
    arrays = {f"network/{name}": array.astype(np.float16) for name, array in network.weights.items()}
    arrays |= {f"reference/{name}": array.astype(np.float32) for name, array in vars(network.reference).items()}
    arrays["texts"] = np.array(list(texts.values()), np.float16)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    own = {"texts": json.dumps(list(texts)), "checksum": str(_checksum(arrays))}
    return safetensors.numpy.save(arrays, own | dict(metadata))


def read(path: Path) -> Saved:
    """Raises `ValueError` if the file is damaged."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            arrays, metadata = {name: file.get_tensor(name) for name in list(file.keys())}, file.metadata()
        checksum, texts = int(metadata["checksum"]), json.loads(metadata["texts"])
    except (safetensors.SafetensorError, LookupError, TypeError) as error:
        raise ValueError(str(error)) from None
    if _checksum(arrays) != checksum:
        raise ValueError("its checksum is wrong")

    def part(prefix: str) -> dict[str, Floats]:
        found = ((name, array) for name, array in arrays.items() if name.startswith(prefix))
        return {name.removeprefix(prefix): array.astype(np.float32, copy=False) for name, array in found}

    network = Hypernetwork(part("network/"), Reference(**part("reference/")))
    return Saved(network, dict(zip(texts, part("texts")[""], strict=True)), checksum)


@functools.cache
def shipped(model: str) -> Saved | None:
    """The pretrained network for a model, if it has one."""
    if not (name := {MODELS[name]: name for name in PRETRAINED}.get(model)):
        return None
    try:
        return read(path := bundled("weights") / f"{name}.safetensors")
    except ValueError as error:
        raise OrganizerError(f"{path} is damaged: {error}. Install organizer again.") from None


def _checksum(arrays: Mapping[str, Floats]) -> int:
    return functools.reduce(lambda total, name: zlib.crc32(arrays[name].data, total), sorted(arrays), 0)
