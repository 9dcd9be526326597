"""Statistics of a picture's brightness, colour treatment and sharpness, which its vector hardly records."""

import numpy as np
from PIL import Image

from organizer.system.arrays import Floats

SIDE = 168
"""Pictures are measured at this size, so that a thumbnail and its original measure alike."""
COLOUR_REDUCTION = 3
TILES = 6
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def measure(picture: Image.Image) -> Floats:
    """39 numbers between about -1 and 1. Catalogs store them, so a change here needs a migration."""
    square = picture.resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    small = np.asarray(square.reduce(COLOUR_REDUCTION), np.float32) / 255
    grey = np.asarray(square.convert("L"), np.float32) / 255
    pixels = small.reshape(-1, 3)
    parts = [_brightness(small), _colour(pixels), _sky(small), _sharpness(grey), _range(pixels), _clipping(square)]
    return np.concatenate(parts).astype(np.float16)


def _brightness(pixels: Floats) -> Floats:
    """Quantiles of brightness, and how much brighter the middle is than the whole, as under a flash."""
    luma = pixels @ LUMA
    margin = len(luma) // 4
    middle = luma[margin:-margin, margin:-margin].mean() - luma.mean()
    return np.append(np.quantile(luma, [0.005, 0.05, 0.25, 0.5, 0.75, 0.95, 0.995]), middle)


def _colour(pixels: Floats) -> Floats:
    """How strong the colours are, their cast, and how far they stray from a single tint such as sepia."""
    red, green, blue = pixels.T
    brightest = np.maximum(np.maximum(red, green), blue)
    chroma = brightest - np.minimum(np.minimum(red, green), blue)
    opponents = np.stack([red - green, (red + green) / 2 - blue], 1)
    luma = pixels @ LUMA
    curve = np.stack([np.ones_like(luma), luma, luma**2], 1)
    untinted = opponents - curve @ np.linalg.lstsq(curve, opponents)[0]
    # Square roots spread out the faint end, where grey, faded and natural pictures differ.
    return np.concatenate(
        [
            np.sqrt(np.quantile(chroma, [0.1, 0.5, 0.9, 0.99])),
            np.quantile(chroma / (brightest + 0.05), [0.25, 0.5, 0.9]),
            opponents.mean(0),
            np.sqrt(opponents.std(0)),
            [np.sqrt(untinted.std())],
        ]
    )


def _range(pixels: Floats) -> Floats:
    """How near the channels come to their limits. Fading lifts the blacks, and dulls the strongest colours."""
    darkest, brightest = pixels.min(1), pixels.max(1)
    saturation = (brightest - darkest) / (brightest + 0.05)
    black = np.sqrt(np.quantile(darkest, [0.005, 0.1]))
    return np.array(
        [*black, np.quantile(brightest, 0.995), np.sqrt((saturation > 0.75).mean()), np.quantile(saturation, 0.99)]
    )


def _clipping(picture: Image.Image) -> Floats:
    """Shares of coloured pixels with a channel at its limit, which boosting the saturation leaves behind."""
    red, green, blue = map(np.asarray, picture.split())
    darkest, brightest = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    is_empty, is_full = darkest < 7, (brightest > 248) & (brightest - darkest > 63)
    clipped = (is_empty & (brightest > 76), is_full, is_empty & (brightest > 153))
    return np.array([np.sqrt(each.mean()) for each in clipped])


def _sky(pixels: Floats) -> Floats:
    """The top quarter's brightness, and its shares of clear blue and of flat grey."""
    top = pixels[: len(pixels) // 4].reshape(-1, 3)
    luma, blueness = top @ LUMA, top[:, 2] - top[:, 0]
    is_blue, is_grey = (blueness > 0.15) & (luma > 0.3), (np.ptp(top, axis=1) < 0.08) & (luma > 0.55)
    return np.array([luma.mean(), is_blue.mean(), is_grey.mean()])


def _sharpness(grey: Floats) -> Floats:
    """Fine detail against coarse, tile by tile: all low in a blurred picture, and uneven in shallow focus."""

    def tiles(values: Floats) -> Floats:
        side = SIDE // TILES
        strengths: Floats = np.sqrt((values**2).reshape(TILES, side, TILES, side).mean((1, 3)))
        return strengths

    padded = np.pad(grey, 2, "edge")
    across = [padded[2:-2, shift : shift + SIDE] for shift in range(5)]
    down = [padded[shift : shift + SIDE, 2:-2] for shift in range(5)]
    fine = np.stack([tiles(line[1] - 2 * line[2] + line[3]) for line in (across, down)])
    coarse = np.stack([tiles(line[4] - line[0]) for line in (across, down)])
    crispness = fine.sum(0) / (coarse.sum(0) + 0.02)
    # A shaken camera blurs along one direction only.
    by_direction = np.sort(fine.sum((1, 2)) / (coarse.sum((1, 2)) + 0.02))
    statistics: Floats = np.hstack(
        [
            np.quantile(crispness, [0.1, 0.5, 0.9]),
            by_direction,
            [crispness[2:-2, 2:-2].mean() - crispness.mean()],
            np.sqrt(np.quantile(fine.mean(0), [0.25, 0.9])),
        ]
    )
    return statistics
