"""JPEG versions of photos for the browser. Thumbnails are cached in the data folder."""

import io
import tempfile
from contextlib import suppress
from pathlib import Path

from organizer.catalog.photos import Photo
from organizer.library import pictures

THUMBNAIL, LARGE, FULL = 320, 1000, 4000
"""Short sides, at least. So only a picture of over 64 megapixels is reduced in its full version."""
LONGEST_JPEG = 65_000


def render(path: str, side: int, content: bytes | None = None) -> bytes:
    image = pictures.read(path, side, content).cover
    longest = {THUMBNAIL: 2 * side, LARGE: 4 * side}.get(side, LONGEST_JPEG)
    image.thumbnail((longest, longest))
    image.save(buffer := io.BytesIO(), "JPEG", quality=92 if side == FULL else 85)
    return buffer.getvalue()


def cached_thumbnail(data_dir: Path, photo: Photo) -> bytes | None:
    with suppress(FileNotFoundError):
        return _path(data_dir, photo).read_bytes()
    return None


def thumbnail(data_dir: Path, photo: Photo) -> bytes:
    """For a photo whose file is as it was indexed."""
    if cached := cached_thumbnail(data_dir, photo):
        return cached
    content, path = render(photo.path, THUMBNAIL), _path(data_dir, photo)
    with suppress(OSError):  # A full disk only costs the cache.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            Path(scratch, path.name).write_bytes(content)
            Path(scratch, path.name).replace(path)
    return content


def _path(data_dir: Path, photo: Photo) -> Path:
    return data_dir / "thumbnails" / photo.digest[:1].hex() / f"{photo.digest.hex()}.jpg"
