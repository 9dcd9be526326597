"""A prepared encoder: a folder in the user's cache that runs with neither torch nor the network."""

import hashlib
import re
from pathlib import Path

import msgspec
import platformdirs

from organizer.settings.load import MODELS
from organizer.system.processes import call

LAYOUT = 2
"""Raised when the folder's layout changes, so that it is prepared again."""
KNOWN = MODELS["fast"], MODELS["balanced"]
"""The models whose weights files we read ourselves, which is quicker than having open_clip build the whole model."""


class Spec(msgspec.Struct, frozen=True):
    model: str
    """`architecture:weights`, as open_clip names them."""
    weights: str
    weights_digest: str
    size: tuple[int, int]
    """Width and height of the model's input."""
    resize_mode: str
    interpolation: str
    mean: tuple[float, ...]
    std: tuple[float, ...]
    context_length: int
    pad_id: int
    strips_punctuation: bool
    cpu_precision: str
    """That of a new catalog's vectors: int8 for `fast` and `balanced` where it is faster, and otherwise fp32."""
    file_sizes: dict[str, int]
    merges: bool = False
    """Whether pictures are encoded with token merging. It is the catalog's choice, and not part of the folder."""

    @property
    def folder(self) -> Path:
        return folder_of(self.model)

    @property
    def image_tower(self) -> Path:
        return self.folder / ("image-merging.onnx" if self.merges else "image.onnx")

    @property
    def text_tower(self) -> Path:
        return self.folder / "text.onnx"

    def merging(self, merges: bool) -> "Spec":
        return msgspec.structs.replace(self, merges=merges)


def slug(model: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', model)[:60]}-{hashlib.sha256(model.encode()).hexdigest()[:6]}"


def folder_of(model: str) -> Path:
    return platformdirs.user_cache_path("organizer") / f"encoders-{LAYOUT}" / slug(model)


def find(model: str) -> Spec | None:
    """The prepared encoder, if it is there and whole."""
    folder = folder_of(model)
    try:
        spec = msgspec.json.decode((folder / "spec.json").read_bytes(), type=Spec)
        return spec if all((folder / n).stat().st_size == size for n, size in spec.file_sizes.items()) else None
    except (OSError, msgspec.DecodeError):
        return None


def ensure(model: str) -> Spec:
    """The prepared encoder. The first call downloads and prepares it, in a process of its own."""
    prepared: Spec = find(model) or call("organizer.encoder.prepare:ensure", model)
    return prepared
