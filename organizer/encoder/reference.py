"""The model as open_clip defines it, in torch. Every faster encoder is checked against this one."""

import os
from collections.abc import Callable
from typing import Any

import huggingface_hub
import open_clip
import torch
from torch import Tensor, nn

from organizer.system.errors import OrganizerError, UsageError, unknown


def fetch(repository: str, filename: str) -> str:
    """A file from the model hub, without touching the network if it is in the cache."""
    cached = huggingface_hub.try_to_load_from_cache(repository, filename)
    if isinstance(cached, str):
        return cached
    return _download(repository, lambda: huggingface_hub.hf_hub_download(repository, filename))


def fetch_weights(model: str) -> tuple[str, dict[str, Any]]:
    """The weights file, and what its publisher says about preparing pictures."""
    architecture, tag = model.split(":", 1)
    if architecture not in open_clip.list_models():
        raise unknown("architecture in `model`:", architecture, open_clip.list_models())
    if os.path.isfile(tag):
        return tag, {}
    published: dict[str, Any] = open_clip.get_pretrained_cfg(architecture, tag)
    if not published:
        raise unknown("weights in `model`:", tag, open_clip.list_pretrained_tags_by_model(architecture))
    if bool(published.get("quick_gelu")) != bool(open_clip.get_model_config(architecture).get("quick_gelu")):
        twin = f"{architecture}-quickgelu" if published.get("quick_gelu") else architecture.replace("-quickgelu", "")
        raise UsageError(f"The '{tag}' weights were trained with another activation. Set `model: {twin}:{tag}`.")
    repository = published.get("hf_hub", "").rstrip("/")
    if repository.count("/") == 1:
        cached = huggingface_hub.try_to_load_from_cache(repository, "open_clip_model.safetensors")
        if isinstance(cached, str):
            return cached, published
    return _download(model, lambda: open_clip.pretrained.download_pretrained(published)), published


def _download(name: str, download: Callable[[], str]) -> str:
    try:
        return download()
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        raise OrganizerError(
            f"Cannot download the model {name}. Its first use needs a connection to huggingface.co. "
            f"({str(error).splitlines()[0][:200]})"
        ) from None


def load(model: str, weights: str) -> Any:
    try:
        return open_clip.create_model(model.split(":")[0], weights, require_pretrained=True).eval()
    except Exception as error:  # A damaged file fails in torch, pickle or safetensors, each in its own way.
        raise OrganizerError(f"Cannot load {model} from {weights}: {str(error)[:300]}") from None


class ImageTower(nn.Module):
    """Bytes (N, height, width, 3) to vectors (N, D)."""

    mean: Tensor
    std: Tensor

    def __init__(self, visual: nn.Module, mean: tuple[float, ...], std: tuple[float, ...]) -> None:
        super().__init__()
        self.visual = visual
        self.register_buffer("mean", 255 * torch.tensor(mean))
        self.register_buffer("std", 255 * torch.tensor(std))

    def forward(self, pixels: Tensor) -> Tensor:
        scaled = (pixels.to(self.mean.dtype) - self.mean) / self.std
        vectors: Tensor = self.visual(scaled.permute(0, 3, 1, 2))
        return vectors


class TextTower(nn.Module):
    """Token ids (N, context) to vectors (N, D)."""

    def __init__(self, clip: Any) -> None:
        super().__init__()
        self.clip = clip

    def forward(self, tokens: Tensor) -> Tensor:
        vectors: Tensor = self.clip.encode_text(tokens)
        return vectors
