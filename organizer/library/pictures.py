"""The one module that opens picture files. It yields upright sRGB pixels at reduced size."""

import functools
import io
import os
import threading
import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from organizer.library import formats, hdr, jpeg_xl
from organizer.library.embedded import Handed
from organizer.library.facts import times
from organizer.library.formats import Unreadable

Image.MAX_IMAGE_PIXELS = None  # `formats.check_pixels` applies our own limit.
warnings.filterwarnings("ignore", module=r"PIL\.|pillow_jxl")

BACKGROUND = (240, 240, 240)
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
LIBRAW_FLIP_AS_EXIF = {3: 3, 5: 8, 6: 6}
_one_giant_at_a_time = threading.Lock()


@dataclass
class Picture:
    frames: list[Image.Image]
    """One for a still, a few for a video."""
    kind: str
    """image, raw or video."""
    size: tuple[int, int]
    """The width and height of the whole picture, upright."""
    metadata: Handed
    is_sequence: bool = False
    """Whether there is more to it than its frames show, as in a video, an animation or a scan of several pages."""

    @property
    def cover(self) -> Image.Image:
        return self.frames[len(self.frames) // 2]


def read(path: str, side: int, content: bytes | None = None) -> Picture:
    """Decode a file, or its given content, to a short side of `side` to twice that where it is larger."""
    try:
        formats.check_size(path, os.path.getsize(path) if content is None else len(content))
        with open(path, "rb") if content is None else io.BytesIO(content) as stream:
            return _decode(stream, side, formats.extension(path))
    except Unreadable:
        raise
    except MemoryError:
        raise Unreadable("decoding it takes more memory than a worker may use") from None
    except Exception as error:  # Decoders raise every kind of error on damaged files.
        raise Unreadable.because_of(error) from None


def _decode(stream: BinaryIO, side: int, extension: str) -> Picture:
    header = stream.read(hdr.HEADER_BYTES)
    stream.seek(0)
    image = _identify(stream)
    # Most RAW files are TIFFs, of which Pillow would show only a tiny thumbnail. LibRaw would load a video whole.
    may_be_raw = (
        image.format == "TIFF" and extension not in ("tif", "tiff") if image else extension not in formats.VIDEOS
    )
    if may_be_raw and (picture := _raw(stream, side, header)):
        return picture
    if image:
        return _still(image, side, hdr.encoding_of(image, header))
    from organizer.library import videos

    if video := videos.read(stream, side):
        handed = Handed(xmp=video.tags.get("xmp", "").encode(errors="replace"), video_tags=video.tags)
        return Picture(video.frames, "video", video.size, handed, is_sequence=True)
    raise Unreadable("it is not a picture or video in a known format")


def _still(image: Image.Image, side: int, encoding: hdr.Encoding | None) -> Picture:
    size = image.size  # Decoding at reduced size changes it.
    frame = _reduce(image, side, encoding=encoding)
    exif, packet = image.info.get("exif"), image.info.get("xmp")
    handed = Handed(exif and exif.removeprefix(b"Exif\0\0"), packet if isinstance(packet, bytes) else None)
    handed.fallback_times = times([str(image.info.get("Creation Time"))])  # A PNG's
    # A phone's JPEG or HEIC has further frames too, but those are depth maps and the like.
    is_sequence = image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False)
    return Picture([frame], "image", _upright_size(size, frame), handed, is_sequence)


def _upright_size(size: tuple[int, int], frame: Image.Image) -> tuple[int, int]:
    return size if (size[0] > size[1]) == (frame.width > frame.height) else size[::-1]


def _identify(stream: BinaryIO) -> Image.Image | None:
    try:
        return Image.open(stream, formats=("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP"))
    except UnidentifiedImageError:
        stream.seek(0)
    if image := jpeg_xl.decode(stream):
        return image
    import pillow_heif

    pillow_heif.register_heif_opener()
    try:
        return Image.open(stream, formats=("AVIF", "HEIF"))
    except UnidentifiedImageError:
        return None


def _reduce(
    image: Image.Image, side: int, orientation: int | None = None, encoding: hdr.Encoding | None = None
) -> Image.Image:
    formats.check_pixels(*image.size)
    is_giant = image.width * image.height > 50_000_000
    image.draft(None, (side, side))
    with _one_giant_at_a_time if is_giant else nullcontext():
        image.load()
        small = _eight_bit(image, side)
        small = small.reduce(max(1, min(small.size) // side, max(small.size) // (16 * side)))
    small = _srgb(hdr.to_srgb(small, encoding), None) if encoding else _srgb(small, image.info.get("icc_profile"))
    turn = UPRIGHT.get(orientation or _orientation(image))
    return small if turn is None else small.transpose(turn)


def _orientation(image: Image.Image) -> int:
    try:
        # The JPEG XL decoder has already turned the picture, whatever its EXIF says.
        return 1 if image.format == "JXL" else int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (OSError, SyntaxError, TypeError, ValueError):
        return 1


def _eight_bit(image: Image.Image, side: int) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        step = max(1, min(image.size) // (4 * side))
        sparse = image.resize((image.width // step, image.height // step), Image.Resampling.NEAREST)
        levels = np.nan_to_num(np.asarray(sparse, np.float32)).clip(0)
        # Cameras and scanners often use only 10 to 14 of the 16 bits.
        peak = float(levels.max())
        white = 1 if peak <= 1 else 2 ** max(8, int(peak).bit_length())
        return Image.fromarray((levels * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, BACKGROUND), image)
    return image.convert("RGB")


@functools.lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source, target = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        result = "RGBA" if mode == "RGBA" else "RGB"
        return ImageCms.buildTransform(source, target, mode, result, flags=ImageCms.Flags.NOCACHE)
    except (OSError, ImageCms.PyCMSError):
        return None  # Viewers also ignore a profile that is broken or does not fit the pixels.


def _raw(stream: BinaryIO, side: int, header: bytes) -> Picture | None:
    import rawpy

    if (brand := header[4:12]).startswith((b"ftyp", b"moov", b"mdat", b"wide")) and brand != b"ftypcrx ":
        return None
    stream.seek(0)
    try:
        raw = rawpy.imread(stream)
    except rawpy.LibRawError:
        return None
    with raw:
        formats.check_pixels(raw.sizes.width, raw.sizes.height)
        size, handed = (raw.sizes.width, raw.sizes.height), Handed()
        try:
            thumb = raw.extract_thumb()
            is_jpeg = thumb.format == rawpy.ThumbFormat.JPEG
            preview = Image.open(io.BytesIO(thumb.data)) if is_jpeg else Image.fromarray(thumb.data)
            handed.exif = bytes(thumb.data) if is_jpeg else None
        except (rawpy.LibRawError, UnidentifiedImageError):
            preview = None
        if preview and min(preview.size) >= side:
            frame = _reduce(preview, side, LIBRAW_FLIP_AS_EXIF.get(raw.sizes.flip, 1))
        else:
            frame = _reduce(Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True).squeeze()), side)
        # For a file with no date LibRaw gives the start of 1970, in this machine's time zone.
        if (taken := raw.other.timestamp) and taken.year > 1970:
            handed.fallback_times = times([taken.isoformat()])
    return Picture([frame], "raw", _upright_size(size, frame), handed)
