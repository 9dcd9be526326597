"""How much of the library a regroup looks at."""

import enum

SMALL_LIBRARY = 20_000
"""Among so many photos, similar ones follow a correction in a moment, and so always do."""


class Reach(enum.IntEnum):
    """Whatever the reach, a regroup covers the whole library where the settings, the model or the release are new."""

    PHOTOS = enum.auto()
    """The photos that are new, changed, gone or corrected. It takes about the same time in a library of any size."""
    EFFECTS = enum.auto()
    """Also those that follow from corrections or training, and links that are missing."""
    LIBRARY = enum.auto()
    """Every photo, and every folder that may have changed."""
