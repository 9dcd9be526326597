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

from organizer.library import formats, jpeg_xl, metadata
from organizer.library.formats import Unreadable
from organizer.library.metadata import Metadata

Image.MAX_IMAGE_PIXELS = None  # `formats.check_pixels` applies our own limit.
warnings.filterwarnings("ignore", module=r"PIL\.|pillow_jxl")

BACKGROUND = (240, 240, 240)
VIDEO_MOMENTS = (0.1, 0.5, 0.85)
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
    metadata: Metadata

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
    image = _identify(stream)
    # Most RAW files are TIFFs, of which Pillow would show only a tiny thumbnail.
    may_be_raw = image is None or (image.format == "TIFF" and extension not in ("tif", "tiff"))
    if may_be_raw and (picture := _raw(stream, side, image)):
        return picture
    if image:
        return Picture([_reduce(image, side)], metadata.of_image(image))
    stream.seek(4)
    if stream.read(4) in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
        return _video(stream, side)
    raise Unreadable("it is not a picture in a known format")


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


def _reduce(image: Image.Image, side: int, orientation: int | None = None) -> Image.Image:
    formats.check_pixels(*image.size)
    is_giant = image.width * image.height > 50_000_000
    image.draft(None, (side, side))
    with _one_giant_at_a_time if is_giant else nullcontext():
        image.load()
        small = _eight_bit(image, side)
        small = small.reduce(max(1, min(small.size) // side, max(small.size) // (16 * side)))
    small = _srgb(small, image.info.get("icc_profile"))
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


def _raw(stream: BinaryIO, side: int, header: Image.Image | None) -> Picture | None:
    import rawpy

    stream.seek(4)
    if (brand := stream.read(8)).startswith((b"ftyp", b"moov", b"mdat", b"wide")) and brand != b"ftypcrx ":
        return None
    stream.seek(0)
    try:
        raw = rawpy.imread(stream)
    except rawpy.LibRawError:
        return None
    with raw:
        formats.check_pixels(raw.sizes.width, raw.sizes.height)
        try:
            thumb = raw.extract_thumb()
            is_jpeg = thumb.format == rawpy.ThumbFormat.JPEG
            preview = Image.open(io.BytesIO(thumb.data)) if is_jpeg else Image.fromarray(thumb.data)
        except (rawpy.LibRawError, UnidentifiedImageError):
            preview = None
        described = header or preview
        found = metadata.of_image(described) if described else Metadata()
        found.kind = "raw"
        if preview and min(preview.size) >= side:
            frame = _reduce(preview, side, LIBRAW_FLIP_AS_EXIF.get(raw.sizes.flip, 1))
        else:
            frame = _reduce(Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True).squeeze()), side)
        if not found.taken and (taken := raw.other.timestamp) and taken.year > 1970:
            found.taken = taken.isoformat()
    return Picture([frame], found)


def _video(stream: BinaryIO, side: int) -> Picture:
    import av

    stream.seek(0)
    # Naming the format keeps FFmpeg from following a playlist to other files.
    with av.open(stream, "r", format="mov", options={"export_xmp": "1"}) as container:
        if not container.streams.video:
            raise Unreadable("it has no video track")
        track = container.streams.video[0]
        formats.check_pixels(track.codec_context.width, track.codec_context.height)
        frames = []
        for moment in VIDEO_MOMENTS:
            container.seek(int((container.duration or 0) * moment))
            if frame := next(container.decode(track), None):
                frames.append(_reduce(frame.to_image(), side).rotate(frame.rotation, expand=True))
        if not frames:
            raise Unreadable("no frame of it can be decoded")
        return Picture(frames, metadata.of_video(container.metadata))
