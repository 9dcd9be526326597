"""A photo's features: one row with its vector and then its pixel statistics. Transforms act on these rows.

| Columns | Hold |
|---|---|
| `VECTOR` | The model's unit vector |
| `PALETTE` | The logarithms of the colour shares from `palette.measure` |
| `TONE` | The statistics from `tone.measure`, scaled so that their distances reflect a difference in look |
| The last | Minus half of the tone's squared length, which lets an inner product rank photos by that distance |
"""

import numpy as np

from organizer.system.arrays import Floats

PALETTE_SIZE, TONE_SIZE = 22, 39
PIXEL_COLUMNS = PALETTE_SIZE + TONE_SIZE + 1
VECTOR, PIXELS = slice(-PIXEL_COLUMNS), slice(-PIXEL_COLUMNS, None)
PALETTE, TONE = slice(-PIXEL_COLUMNS, -TONE_SIZE - 1), slice(-TONE_SIZE - 1, -1)

LAYOUT = 1
"""Raise this when the columns or their scaling change. Faiss files are then rebuilt, and weights must be too."""

# fmt: off
TYPICAL_TONE = np.array([
    0.09, 0.16, 0.3, 0.44, 0.59, 0.78, 0.88, 0.01,  # brightness
    0.16, 0.32, 0.5, 0.62, 0.15, 0.25, 0.48, 0.01, 0.04, 0.26, 0.29, 0.26,  # colour
    0.49, 0.11, 0.21,  # sky
    0.41, 0.63, 0.84, 0.67, 0.76, 0.03, 0.22, 0.37,  # sharpness
    0.19, 0.33, 0.93, 0.11, 0.62,  # range
    0.05, 0.04, 0.02,  # clipping
], np.float32)
"""The mean over everyday photos."""
TONE_WEIGHTS = np.array([
    2.5, 1.0, 0.8, 3.7, 1.8, 1.4, 1.3, 2.8,  # brightness
    4.8, 1.0, 0.9, 3.7, 1.1, 0.9, 0.7, 5.1, 4.1, 1.5, 1.7, 9.4,  # colour
    1.3, 0.8, 0.5,  # sky
    0.8, 0.8, 0.8, 3.6, 0.8, 1.2, 1.7, 5.4,  # sharpness
    4.0, 0.9, 4.3, 0.9, 1.9,  # range
    1.5, 1.8, 2.3,  # clipping
], np.float32)
"""Fitted so that photos of one look lie close together, whatever they show."""
# fmt: on


def assemble(vectors: list[bytes], palettes: list[bytes], tones: list[bytes | None]) -> Floats:
    """Features (N, F) from the float16 bytes that the catalog stores. A missing tone counts as typical."""
    typical = TYPICAL_TONE.astype(np.float16).tobytes()
    vector, palette, tone = (
        np.frombuffer(b"".join(blobs), np.float16).reshape(len(vectors), -1)
        for blobs in (vectors, palettes, [each or typical for each in tones])
    )
    features = np.empty((len(vectors), vector.shape[1] + PIXEL_COLUMNS), np.float32)
    features[:, VECTOR] = vector
    features[:, PALETTE] = np.log(palette.astype(np.float32) + 0.02)
    features[:, TONE] = (tone - TYPICAL_TONE) * TONE_WEIGHTS
    features[:, -1] = -(features[:, TONE] ** 2).sum(1) / 2
    return features


def tone_probe(photo: Floats) -> Floats:
    """The row whose inner product with any photo's features is greatest where their tones are nearest."""
    probe = np.zeros_like(photo)
    probe[TONE], probe[-1] = photo[TONE], 1
    return probe
