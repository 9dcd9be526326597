"""Tone-maps HDR pictures to sRGB. Taken as they are, their colours are so dull that red and yellow measure as brown."""

import re
from typing import NamedTuple

import numpy as np
from PIL import Image

from organizer.system.arrays import Floats

PQ, HLG = 16, 18
"""The two HDR transfer functions, as ITU-T H.273 numbers them. It numbers the primaries below as well."""
TO_SRGB_PRIMARIES = {
    9: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),  # BT.2020
    12: np.array([[1.2249, -0.2247, 0], [-0.0420, 1.0419, 0], [-0.0197, -0.0786, 1.0979]]),  # Display P3
    1: np.eye(3),
}
BT_2020 = 9
PAPER_WHITE = 203
"""In candelas per square metre, after ITU-R BT.2408."""
KNEE = 0.7
"""Light up to this share of paper white stays as it is, and all that is brighter is squeezed in above it."""
HEADER_BYTES = 16_384
PLACES = (
    re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL),  # AVIF
    re.compile(rb"\0\0\0\x04cICP(.)(.)", re.DOTALL),  # PNG
)
IN_PROFILE = re.compile(rb"cicp\0\0\0\0(.)(.)", re.DOTALL)


class Encoding(NamedTuple):
    primaries: int
    transfer: int


def encoding(primaries: int, transfer: int) -> Encoding | None:
    """None for a picture that is not HDR."""
    return Encoding(primaries, transfer) if transfer in (PQ, HLG) else None


def encoding_of(image: Image.Image, header: bytes) -> Encoding | None:
    """`header` is the start of the file, for the formats whose decoders do not pass this on."""
    if nclx := image.info.get("nclx_profile"):
        return encoding(nclx["color_primaries"], nclx["transfer_characteristics"])
    # An ordinary picture with a gain map lists its own encoding first, and that of the HDR version later.
    matches = [place.search(header) for place in PLACES if image.format in ("AVIF", "PNG")]
    match = IN_PROFILE.search(image.info.get("icc_profile") or b"") or next(filter(None, matches), None)
    return encoding(match[1][0], match[2][0]) if match else None


def to_srgb(image: Image.Image, source: Encoding) -> Image.Image:
    signal = np.asarray(image.convert("RGB"), np.float32) / 255
    light = (_pq_light(signal) if source.transfer == PQ else _hlg_light(signal)) / PAPER_WHITE
    light = (light @ TO_SRGB_PRIMARIES.get(source.primaries, TO_SRGB_PRIMARIES[BT_2020]).T.astype(np.float32)).clip(0)
    # All three channels are scaled alike, which keeps the hue of a highlight.
    brightest = light.max(-1, keepdims=True).clip(1e-6)
    light *= _compress(brightest, peak=max(1.0, float(np.quantile(brightest, 0.999)))) / brightest
    encoded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    mapped = Image.fromarray((encoded.clip(0, 1) * 255).round().astype(np.uint8))
    if image.mode == "RGBA":
        mapped.putalpha(image.getchannel("A"))
    return mapped


def _pq_light(signal: Floats) -> Floats:
    """SMPTE ST 2084."""
    root = signal ** (1 / 78.84375)
    light: Floats = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return light


def _hlg_light(signal: Floats) -> Floats:
    """ITU-R BT.2100, as a display of 1,000 candelas shows it."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    light: Floats = 1000 * scene * (scene @ np.array([0.2627, 0.6780, 0.0593], np.float32))[..., None] ** 0.2
    return light


def _compress(light: Floats, peak: float) -> Floats:
    """Reinhard's curve above the knee, reaching white at the peak. With a peak of 1 it changes nothing."""
    excess, most = (light - KNEE).clip(0) / (1 - KNEE), (peak - KNEE) / (1 - KNEE)
    squeezed = excess * (1 + excess / most**2) / (1 + excess)
    compressed: Floats = np.minimum(light, KNEE + (1 - KNEE) * squeezed.clip(max=1))
    return compressed
