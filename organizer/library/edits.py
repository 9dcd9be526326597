"""Whether a file that has replaced another is an edit of the same picture."""

from typing import NamedTuple

from organizer.library.colors import COLORS, NEUTRALS

SAME_LAYOUT, SIMILAR_LAYOUT = 0.95, 0.8
SAME_CONTENT, SIMILAR_CONTENT = 0.8, 0.7
SAME_PALETTE = 0.75
"""Correlations of layouts, cosines of vectors, and overlap of colours. `docs/safety.md` says what they catch."""
SAME_BRIGHTNESS = 15
"""In levels out of 255."""
HUES = [index for index, name in enumerate(COLORS) if name not in NEUTRALS]


class Appearance(NamedTuple):
    fingerprint: bytes
    layout: bytes | None
    """8 x 8 grey pixels."""
    taken: str | None
    palette: bytes | None = None
    vector: bytes | None = None


def look_alike(layout: bytes, palette: bytes, other_layout: bytes, other_palette: bytes) -> bool:
    """Whether two pictures have about the same brightness in each part, and the same colours."""
    import numpy as np

    apart = np.abs(np.frombuffer(layout, np.uint8).astype(int) - np.frombuffer(other_layout, np.uint8)).mean()
    shares = (np.frombuffer(each, np.float16)[: len(COLORS)] for each in (palette, other_palette))
    return bool(apart < SAME_BRIGHTNESS and np.minimum(*shares).sum() > SAME_PALETTE)


def is_same_picture(before: Appearance, after: Appearance) -> bool:
    """The layout survives turning and recolouring, and the vector and the colours survive cropping.

    This is lenient, so it suits only files that have held the same path.
    """
    if before.fingerprint == after.fingerprint:
        return True
    if not (before.layout and before.palette and after.layout and after.palette):
        return True  # A backup from revision 0001 knows a photo only by its hashes and its path.
    import numpy as np

    old, new = (np.frombuffer(each, np.uint8).reshape(8, 8).astype(float) for each in (before.layout, after.layout))
    old, new = ((each - each.mean()) / (each.std() + 1e-6) for each in (old, new))
    layout = max(float((np.rot90(side, turns) * new).mean()) for side in (old, old[::-1]) for turns in range(4))
    shares = np.stack([np.frombuffer(each, np.float16)[: len(COLORS)] for each in (before.palette, after.palette)])
    # Scans, and cameras whose clock was never set, give many photos one time, so this alone is not enough.
    is_similar = layout > SIMILAR_LAYOUT or bool(before.taken and before.taken == after.taken)
    if not (before.vector and after.vector):  # The catalog was lost before the edit was seen.
        return is_similar or bool(shares.min(0).sum() > SAME_PALETTE)
    content = float(np.frombuffer(before.vector, np.float16) @ np.frombuffer(after.vector, np.float16))
    # Any two plain pictures have similar vectors, even if one is red and the other blue.
    has_other_colors = shares[:, HUES].sum(1).min() > 0.5 and shares[:, HUES].min(0).sum() < 0.1
    is_cropped = content > SAME_CONTENT and not has_other_colors
    return layout > SAME_LAYOUT or is_cropped or (is_similar and content > SIMILAR_CONTENT)
