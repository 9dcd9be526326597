"""Learns the patch that brings the merging encoder's vectors back towards the whole model's. It loads torch.

Each matrix of the image tower gets a change of low rank (LoRA). No label is used: the targets are the vectors that
the whole model gives for the same photos.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from organizer.encoder import merging, reference, spec, worker
from organizer.library import pictures
from organizer.system.arrays import Floats
from organizer.system.terminal import progress

RANK, EPOCHS, BATCH, LEARNING_RATE = 4, 2, 8, 4e-4


class Change(nn.Module):
    """Adds its product to the output of a layer, whose own weights stay as they are."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, RANK))
        layer.register_forward_hook(lambda _, inputs, output: output + inputs[0] @ self.down.T @ self.up.T)


def train(paths: list[Path], targets: Floats) -> dict[str, Floats]:
    """The factors that `merging.weight_changes` reads. `targets` are the photos' unit vectors."""
    torch.manual_seed(0)
    prepared = spec.ensure(merging.MODEL)
    trunk = reference.load(merging.MODEL, prepared.weights).visual.trunk.requires_grad_(False)
    tower = reference.ImageTower(reference.Merging(trunk), prepared.mean, prepared.std)
    changes = {name: Change(layer) for name, layer in trunk.named_modules() if isinstance(layer, nn.Linear)}
    covers = (pictures.read(str(path), max(prepared.size)).cover for path in paths)
    pixels = torch.from_numpy(np.stack([np.asarray(worker.model_input(prepared, cover)) for cover in covers]))
    wanted = torch.from_numpy(targets)

    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(paths)).split(BATCH)]
    optimizer = torch.optim.AdamW([each for change in changes.values() for each in change.parameters()])
    pace = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, len(batches), pct_start=0.05)
    with progress("Distilling", len(batches)) as report:
        for done, rows in enumerate(batches, 1):
            with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
                vectors = tower(pixels[rows])
            optimizer.zero_grad()
            _loss(functional.normalize(vectors.float()), wanted[rows], wanted.mean(0)).backward()
            nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1)
            optimizer.step()
            pace.step()
            report(done, len(batches))
    return {
        f"{layer}.{name}": factor.detach().numpy().astype(np.float16)
        for layer, change in changes.items()
        for name, factor in change.named_parameters()
    }


def _loss(vectors: Tensor, wanted: Tensor, mean: Tensor) -> Tensor:
    """Albums depend on how a photo differs from the mean one, in which direction and how far.

    Plain squared error would draw every vector towards the mean, and leave more photos unsorted.
    """
    vectors, wanted = vectors - mean, wanted - mean
    stretch = vectors.norm(dim=1) / wanted.norm(dim=1) - 1
    loss: Tensor = (1 - functional.cosine_similarity(vectors, wanted) + stretch**2).mean()
    return loss
