"""Test pictures, and the rule for calling one encoder faithful to another."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from organizer.system.arrays import Floats, Pixels, unit

COUNT = 8
MEAN_COSINE = 0.997
WORST_COSINE = 0.99


def pictures(size: tuple[int, int], seed: int = 0) -> Pixels:
    """Overlapping shapes of every scale, which have the edges, flat areas and blur of photos."""
    random = np.random.default_rng(seed)
    drawn = []
    for number in range(COUNT):
        canvas = Image.new("RGB", size, "white" if number % 2 else "skyblue")
        pen = ImageDraw.Draw(canvas)
        for radius in np.sort(size[0] * 0.02 / random.uniform(0.05, 1, 4 * 2**number))[::-1]:
            centre, reach = random.uniform(0, size), radius * random.uniform(0.3, 1.5, 2)
            color = (random.uniform(30, 220) + random.normal(0, 40, 3)).clip(0, 255)
            shape = pen.ellipse if random.random() < 0.6 else pen.rectangle
            shape([*(centre - reach), *(centre + reach)], fill=tuple(map(int, color)))
        drawn.append(np.asarray(canvas.filter(ImageFilter.GaussianBlur(0.5 + number % 3 / 2))))
    return np.stack(drawn)


def agreement(vectors: Floats, reference: Floats) -> Floats:
    cosines: Floats = (unit(vectors) * unit(reference)).sum(1)
    return cosines


def is_faithful(vectors: Floats, reference: Floats) -> bool:
    cosines = agreement(vectors, reference)
    return bool(cosines.mean() >= MEAN_COSINE and cosines.min() >= WORST_COSINE)
