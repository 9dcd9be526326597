"""Trains the small network of `organizer.attributes.treatments` on altered copies of photos."""

import io
from random import Random

import numpy as np
import torch
from PIL import Image

from organizer.attributes.treatments import TREATMENTS, forward
from organizer.library import features, palette, tone
from organizer.system.arrays import Floats
from pretraining.alterations import ALTERATIONS
from pretraining.corpus import Photo

COPIES = {"untouched": 1, "grey": 0.2, "sepia": 0.3, "faded": 0.6, "vivid": 1}
"""For each photo. The treatments that are harder to tell get more."""
WIDTH, STEPS, PENALTY = 64, 800, 1e-3


def train(photos: list[Photo]) -> dict[str, Floats]:
    coloured = [
        p for p in photos if p.labels("look") and not p.alteration and "black and white" not in p.labels("look")
    ]
    chance, rows, answers = Random(0), [], []
    for answer, name in enumerate(TREATMENTS):
        for photo in chance.sample(coloured, round(COPIES[name] * len(coloured))):
            with Image.open(photo.path) as original:
                picture = original.convert("RGB")
            rows.append(_statistics(ALTERATIONS[name].apply(picture, chance) if answer else picture))
            answers.append(answer)
    statistics, wanted = torch.from_numpy(np.stack(rows)), torch.tensor(answers)

    torch.manual_seed(0)
    layers = {
        "first": 0.1 * torch.randn(features.PIXEL_COLUMNS, WIDTH),
        "first_bias": torch.zeros(WIDTH),
        "second": 0.1 * torch.randn(WIDTH, len(TREATMENTS)),
        "second_bias": torch.zeros(len(TREATMENTS)),
    }
    weights = layers | {"mean": statistics.mean(0), "spread": statistics.std(0) + 1e-3}
    optimizer = torch.optim.Adam([layer.requires_grad_() for layer in layers.values()], 0.01)
    for _ in range(STEPS):
        size = (layers["first"] ** 2).sum() + (layers["second"] ** 2).sum()
        optimizer.zero_grad()
        (torch.nn.functional.cross_entropy(forward(weights, statistics), wanted) + PENALTY * size).backward()
        optimizer.step()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _statistics(picture: Image.Image) -> Floats:
    """As they would be after saving, since compression softens clipped colours."""
    picture.save(saved := io.BytesIO(), "JPEG", quality=90)
    with Image.open(saved) as again:
        row: Floats = features.assemble([b""], [palette.measure(again).tobytes()], [tone.measure(again).tobytes()])[0]
    return row
