"""How much of a picture has each of the eleven basic colour names."""

import functools

import numpy as np
from PIL import Image

from organizer.library.colors import COLORS
from organizer.system.arrays import Floats, Ints

SIDE = 56
LEVELS = 64


def measure(picture: Image.Image) -> Floats:
    """Shares, shape (2, 11): of the whole frame, and weighted towards its middle."""
    levels = np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BOX)) // (256 // LEVELS)
    names = _names()[levels[..., 0], levels[..., 1], levels[..., 2]].ravel()
    counts = np.stack([np.bincount(names, weights, len(COLORS)) for weights in (None, _middle())])
    shares: Floats = (counts / counts.sum(1, keepdims=True)).astype(np.float16)
    return shares


@functools.cache
def _middle() -> Floats:
    bell = np.exp(-0.5 * (np.linspace(-0.5, 0.5, SIDE) / 0.2) ** 2)
    return np.outer(bell, bell).ravel()


@functools.cache
def _names() -> Ints:
    """The index into `COLORS` of each cell of the RGB cube."""
    cube = (np.indices((LEVELS,) * 3).reshape(3, -1).T + 0.5) * (256 / LEVELS)
    hsv = np.asarray(Image.fromarray(cube.astype(np.uint8)[None]).convert("HSV"))[0] / 255
    hue, saturation, value = hsv[:, 0] * 360, hsv[:, 1], hsv[:, 2]
    chroma = saturation * value
    dull = (saturation < 0.16) | (chroma < 0.08)
    reddish = (hue < 13) | (hue >= 342)
    rules = [  # The first that holds names the colour.
        ("black", (value < 0.16) | ((value < 0.27) & (chroma < 0.1))),
        ("white", dull & (value > 0.78)),
        ("grey", dull),
        ("pink", reddish & (saturation < 0.5) & (value > 0.68)),
        ("brown", reddish & (saturation < 0.5)),
        ("red", reddish),
        ("orange", (hue < 40) & (saturation > 0.58) & (value > 0.68)),
        ("white", (hue < 68) & (saturation < 0.24) & (value > 0.85)),
        ("brown", hue < 40),
        ("yellow", (hue < 68) & (saturation > 0.33) & (value > 0.6)),
        ("brown", hue < 54),
        ("green", hue < 175),
        ("blue", hue < 252),
        ("purple", hue < 300),
        ("purple", value < 0.58),
    ]
    names = np.select([held for _, held in rules], [COLORS.index(c) for c, _ in rules], COLORS.index("pink"))
    return names.astype(np.uint8).reshape((LEVELS,) * 3)
