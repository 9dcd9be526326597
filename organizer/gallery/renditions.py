"""JPEG versions of photos for the browser. Thumbnails are cached in the data folder."""

import io
import tempfile
from contextlib import suppress
from pathlib import Path

from organizer.catalog.photos import Photo
from organizer.library import pictures

THUMBNAIL, LARGE = 320, 1000
"""Short sides, at least."""


def render(path: str, side: int, content: bytes | None = None) -> bytes:
    image = pictures.read(path, side, content).cover
    image.thumbnail((2 * side, 2 * side))
    image.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()


def thumbnail(data_dir: Path, photo: Photo) -> bytes:
    path = data_dir / "thumbnails" / photo.digest[:1].hex() / f"{photo.digest.hex()}.jpg"
    with suppress(FileNotFoundError):
        return path.read_bytes()
    content = render(photo.path, THUMBNAIL)
    with suppress(OSError):  # A full disk only costs the cache.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            Path(scratch, path.name).write_bytes(content)
            Path(scratch, path.name).replace(path)
    return content
