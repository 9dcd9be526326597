"""Altered copies of photos, which teach looks and faults that labelled collections hardly hold."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps


class Alteration(NamedTuple):
    apply: Callable[[Image.Image, Random], Image.Image]
    copies: int
    tags: list[str]
    cells: dict[str, str]
    """The labels that it changes. An empty cell means that the label is no longer known."""


def _grey(photo: Image.Image, chance: Random) -> Image.Image:
    return ImageEnhance.Contrast(photo.convert("L")).enhance(chance.uniform(0.9, 1.3)).convert("RGB")


def _sepia(photo: Image.Image, chance: Random) -> Image.Image:
    warmth, grey = chance.uniform(0.5, 1.4), photo.convert("L")
    if chance.random() < 0.5:  # Some programs scale the channels, which also brightens and clips.
        gains = chance.uniform(0.85, 1.2) * (1 + warmth * np.array([0.14, 0, -0.22]))
        return Image.fromarray((np.asarray(grey)[..., None] * gains).clip(0, 255).astype(np.uint8))
    levels = np.array([[chance.randrange(45)], [chance.randrange(130, 175)], [chance.randrange(225, 256)]])
    black, mid, white = (levels - warmth * np.outer([0.3, 1, 0.6], [0, 20, 50])).clip(0).astype(int).tolist()
    return ImageOps.colorize(grey, tuple(black), tuple(white), tuple(mid))


def _faded(photo: Image.Image, chance: Random) -> Image.Image:
    level, warmth = chance.randrange(120, 250), chance.choice([0, chance.randrange(40)])
    veil = Image.new("RGB", photo.size, (level, level - warmth // 4, level - warmth))
    return Image.blend(ImageEnhance.Color(photo).enhance(chance.uniform(0.4, 1)), veil, chance.uniform(0.25, 0.5))


def _vivid(photo: Image.Image, chance: Random) -> Image.Image:
    saturated = ImageEnhance.Color(photo).enhance(chance.uniform(1.7, 2.8))
    return ImageEnhance.Contrast(saturated).enhance(chance.uniform(1, 1.35))


def _out_of_focus(photo: Image.Image, chance: Random) -> Image.Image:
    return photo.filter(ImageFilter.GaussianBlur(min(photo.size) * chance.uniform(0.005, 0.02)))


def _shaken(photo: Image.Image, chance: Random) -> Image.Image:
    reach, angle = min(photo.size) * chance.uniform(0.012, 0.04), chance.uniform(0, np.pi)
    margin, pixels = int(reach) + 1, np.asarray(photo, np.float32)
    shifts = np.outer(np.linspace(-reach, reach, 21), [np.sin(angle), np.cos(angle)]).round().astype(int)
    smeared = np.mean([np.roll(pixels, shift, (0, 1)) for shift in shifts], 0)
    return Image.fromarray(smeared[margin:-margin, margin:-margin].astype(np.uint8))


def _exposure(least: float, most: float) -> Callable[[Image.Image, Random], Image.Image]:
    return lambda photo, chance: ImageEnhance.Brightness(photo).enhance(chance.uniform(least, most))


_UNKNOWN_LIGHT = {"color": "", "lighting": "", "weather": "", "time of day": ""}
ALTERATIONS = {
    "grey": Alteration(
        _grey, 150, ["black and white"], _UNKNOWN_LIGHT | {"look": "black and white", "color": "grey|black|white"}
    ),
    "sepia": Alteration(_sepia, 130, ["sepia", "black and white?"], _UNKNOWN_LIGHT | {"look": "vintage"}),
    "faded": Alteration(_faded, 130, ["faded"], _UNKNOWN_LIGHT | {"look": "vintage"}),
    "vivid": Alteration(_vivid, 200, ["colourful"], {"look": "vivid", "color": ""}),
    "out of focus": Alteration(_out_of_focus, 110, ["blurry"], {"look": ""}),
    "shaken": Alteration(_shaken, 80, ["blurry"], {"look": ""}),
    "underexposed": Alteration(_exposure(0.15, 0.35), 70, ["underexposed", "dark"], _UNKNOWN_LIGHT | {"look": ""}),
    "overexposed": Alteration(_exposure(2.2, 3.2), 70, ["overexposed"], _UNKNOWN_LIGHT | {"look": ""}),
}
