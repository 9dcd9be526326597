"""The model as open_clip defines it, in torch. Every faster encoder is checked against this one."""

import os
from collections.abc import Callable
from typing import Any

import huggingface_hub
import open_clip
import safetensors
import torch
from torch import Tensor, nn

from organizer.encoder import merging
from organizer.encoder.spec import KNOWN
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


def load_visual(model: str, weights: str) -> Any:
    """The half that reads pictures. Leaving out the default model's other half saves most of the time and memory."""
    if model not in KNOWN:
        return load(model, weights).visual
    with torch.device("meta"):
        visual = open_clip.create_model(model.split(":")[0], device="meta").visual
    with safetensors.safe_open(weights, "pt") as file:
        own = {name: file.get_tensor(f"visual.{name}") for name in visual.state_dict()}
    visual.to_empty(device="cpu").load_state_dict(own)
    return visual.eval()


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


class Merging(nn.Module):
    """The default model's image tower, run as `merging.py` describes."""

    def __init__(self, trunk: Any) -> None:
        super().__init__()
        self.trunk = trunk

    @classmethod
    def patched(cls, trunk: Any) -> "Merging":
        """Changes the trunk's weights."""
        for name, change in merging.weight_changes().items():
            trunk.get_parameter(name).data += torch.from_numpy(change)
        return cls(trunk)

    def forward(self, pictures: Tensor) -> Tensor:
        tokens = self.trunk.patch_embed(pictures) + self.trunk.pos_embed
        sizes = torch.ones_like(tokens[..., :1])
        for block, count in zip(self.trunk.blocks, merging.TOKENS, strict=True):
            queries, keys, values = block.attn.qkv(block.norm1(tokens)).chunk(3, -1)
            attended, shares = _attend(queries, keys, values, sizes, block.attn.num_heads)
            tokens = tokens + block.attn.proj(attended)
            if count < tokens.shape[1]:
                groups = _group(tokens, shares.mean(1).mT @ sizes, count).to(tokens.dtype) * sizes.mT
                sizes = groups.sum(2, keepdim=True)
                with torch.autocast(tokens.device.type, enabled=False):
                    tokens = groups / sizes @ tokens
            tokens = tokens + block.mlp(block.norm2(tokens))
        pool = self.trunk.attn_pool
        keys, values = pool.kv(self.trunk.norm(tokens)).chunk(2, -1)
        pooled = pool.proj(_attend(pool.q(pool.latent), keys, values, sizes, pool.num_heads)[0])
        vectors: Tensor = (pooled + pool.mlp(pool.norm(pooled)))[:, 0]
        return vectors


def _attend(queries: Tensor, keys: Tensor, values: Tensor, sizes: Tensor, heads: int) -> tuple[Tensor, Tensor]:
    """The result, and the shares (N, heads, queries, keys) in which attention was paid."""
    queries, keys, values = (each.unflatten(-1, (heads, -1)).transpose(1, 2) for each in (queries, keys, values))
    shares = (queries / keys.shape[-1] ** 0.5 @ keys.mT + sizes.log().mT[:, None]).softmax(-1)
    return (shares @ values).transpose(1, 2).flatten(2), shares


@torch.no_grad()
def _group(tokens: Tensor, importance: Tensor, count: int) -> Tensor:
    """Ones (N, count, tokens) for the members of each group. `importance` (N, tokens, 1) is the attention received."""
    with torch.autocast(tokens.device.type, enabled=False):
        tokens, importance = tokens.float(), importance.float()  # Their squares overflow in half precision.
        squares = (tokens**2).sum(2, keepdim=True)
        distances = squares + squares.mT - 2 * tokens @ tokens.mT
    # The tokens that stay are those that it would cost most to average into a more important one.
    costs = distances / (1 / importance + 1 / importance.mT)
    staying = costs.where(importance < importance.mT, torch.inf).amin(2).topk(count).indices
    distances.diagonal(dim1=1, dim2=2).fill_(-torch.inf)  # So each of them is in its own group, and none is empty.
    nearest = distances.take_along_dim(staying[..., None], 1).argmin(1, keepdim=True)
    return nearest == torch.arange(count, device=tokens.device)[:, None]


class TextTower(nn.Module):
    """Token ids (N, context) to vectors (N, D)."""

    def __init__(self, clip: Any) -> None:
        super().__init__()
        self.clip = clip

    def forward(self, tokens: Tensor) -> Tensor:
        vectors: Tensor = self.clip.encode_text(tokens)
        return vectors
