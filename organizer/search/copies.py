"""Whether two pictures are one picture, resized, recompressed or turned.

Recompression leaves a little noise everywhere. Another frame of a burst, or other text on a screen, leaves a large
difference somewhere. So the pictures are compared patch by patch, and the worst patch decides.
"""

import numpy as np
from PIL import Image, ImageFilter

from organizer.system.arrays import Floats

SIDE = 1080
"""The short side at which larger pictures are compared. Small text can still be told apart there."""
GLANCE = 10
ASPECT_TOLERANCE = 0.01
PATCH = 4
BLUR = ImageFilter.GaussianBlur(1)
"""Each way of resizing treats the finest detail differently, so that is blurred away."""
TURNS = (None, Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270)

# All these are levels out of 255.
MOST_IN_COLOUR, MOST_OVERALL, MOST_IN_PATCH = 9, 4, 30
DETAILED = 4
"""A patch whose pixels vary this much is one in which resizing and recompression leave their noise."""
ALWAYS_FAIR, NOISE_FACTOR = 3, 4
"""The worst patch may differ by the first, plus the second times the noise in the detailed patches."""


def are_copies(one: Image.Image, other: Image.Image) -> bool:
    small, large = sorted((one, other), key=lambda image: image.width * image.height)
    turned = (small if turn is None else small.transpose(turn) for turn in TURNS)
    glance = _glance(large)
    return any(
        _has_same_aspect(each.size, large.size)
        and (np.abs(_glance(each) - glance).max((0, 1)) <= (MOST_IN_PATCH, MOST_IN_COLOUR, MOST_IN_COLOUR)).all()
        and _agree_in_detail(each, large)
        for each in turned
    )


def _has_same_aspect(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Within the rounding to whole pixels, which is coarse in a thumbnail."""
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) < ASPECT_TOLERANCE + 1 / min(*one, *other)


def _glance(image: Image.Image) -> Floats:
    return np.asarray(image.resize((GLANCE, GLANCE), Image.Resampling.BOX).convert("YCbCr"), np.float32)


def _agree_in_detail(small: Image.Image, large: Image.Image) -> bool:
    scale = min(1, SIDE / min(small.size))
    size = round(small.width * scale), round(small.height * scale)
    first, second = (
        np.asarray(image.convert("L").resize(size, Image.Resampling.LANCZOS).filter(BLUR), np.float32)
        for image in (small, large)
    )
    differences, variances = _patches(np.abs(first - second)), _patches(second**2) - _patches(second) ** 2
    detailed = differences[variances > DETAILED**2]
    noise = np.quantile(detailed if len(detailed) > 20 else differences, 0.9)
    is_fair = differences.max() <= min(MOST_IN_PATCH, ALWAYS_FAIR + NOISE_FACTOR * noise)
    return bool(is_fair and differences.mean() <= MOST_OVERALL)


def _patches(values: Floats) -> Floats:
    """The mean of each."""
    return np.asarray(Image.fromarray(values).reduce(PATCH))
