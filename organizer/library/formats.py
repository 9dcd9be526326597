"""The file names that are worth opening. What a file really holds is decided by its content."""

import errno
import re
from typing import NamedTuple

IMAGES = frozenset(
    {"avif", "bmp", "gif", "heic", "heif", "hif", "jfif", "jpe", "jpeg", "jpg", "jxl", "mpo", "png"}
    | {"tif", "tiff", "webp"}
)
RAWS = frozenset(
    {"3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "fff", "iiq", "kdc", "mef", "mos", "mrw", "nef"}
    | {"nrw", "orf", "pef", "raf", "raw", "rw2", "rwl", "sr2", "srf", "srw", "x3f"}
)
VIDEOS = frozenset(
    {"3g2", "3gp", "avi", "m2t", "m2ts", "m4v", "mkv", "mov", "mp4", "mpeg", "mpg", "mts", "webm", "wmv"}
)
KNOWN = IMAGES | RAWS | VIDEOS
SIDECARS = ("xmp", "json")
PAIR_SUFFIX = re.compile(
    rb"(\.(MP|NIGHT|PORTRAIT|COVER|ORIGINAL|RAW-\d\d))+$"  # Pixel phones
    rb"|_HEVC$"  # The clip of a Live Photo, as iCloud names it
    rb"|(?<=[-\dA-F]{36})_[34]$"  # The clip and the RAW file in an Apple Photos library
)

MAX_PIXELS = 260_000_000
MAX_PICTURE_BYTES = 2 * 10**9
MAX_VIDEO_BYTES = 100 * 10**9
LASTING_ERRORS = (errno.EINVAL, errno.EISDIR, errno.EFBIG, errno.EOVERFLOW, errno.ENAMETOOLONG, errno.ELOOP)
"""These come of the file itself. Any other system error can end with no change to it, as when a server returns."""


class Failure(NamedTuple):
    """Why a file could not be read."""

    reason: str
    is_passing: bool = False


class Unreadable(Exception):
    """A file that cannot be shown to the model. The message is the reason."""

    def __init__(self, reason: str, is_passing: bool = False) -> None:
        super().__init__(reason)
        self.failure = Failure(reason, is_passing)

    @classmethod
    def because_of(cls, error: Exception) -> "Unreadable":
        is_passing = isinstance(error, OSError) and error.errno in errno.errorcode and error.errno not in LASTING_ERRORS
        return cls(getattr(error, "strerror", None) or str(error) or type(error).__name__, is_passing)


def extension(name: str) -> str:
    return name.rpartition(".")[2].lower()


def stem(path: bytes) -> bytes:
    """What the files of one shot have in common, such as a RAW file and its JPEG."""
    folder, slash, name = path.rpartition(b"/")
    return folder + slash + PAIR_SUFFIX.sub(b"", name.rpartition(b".")[0])


def check_size(name: str, size: int) -> None:
    limit = MAX_VIDEO_BYTES if extension(name) in VIDEOS else MAX_PICTURE_BYTES
    if size == 0:
        raise Unreadable("the file is empty")
    if size > limit:
        raise Unreadable(f"{size / 1e9:.1f} GB is past the limit of {limit // 10**9} GB")


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Unreadable(f"{width} x {height} is past the limit of {MAX_PIXELS // 10**6} megapixels")
