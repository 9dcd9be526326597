"""Opens JPEG XL (ISO/IEC 18181). Pillow's plugin supplies the decoder, but cannot load pictures under Pillow 13."""

import io
import re
from contextlib import suppress
from typing import BinaryIO

import brotli
from PIL import Image

from organizer.library import formats

CODESTREAM = b"\xff\x0a"
CONTAINER = b"\0\0\0\x0cJXL "
TIFF_HEADER = re.compile(rb"(II\*\0|MM\0\*).*", re.DOTALL)
MAX_BOX_BYTES = 8_000_000
ASPECTS = (None, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)


def decode(stream: BinaryIO) -> Image.Image | None:
    """None for any other kind of file. One that was made from a JPEG without loss comes back as that JPEG."""
    if not all(dimensions := size(stream)):
        return None
    formats.check_pixels(*dimensions)  # The decoder has no limit of its own.
    from pillow_jxl import Decoder

    is_jpeg, header, data, profile, boxes = Decoder()(stream.read())
    if is_jpeg:
        return Image.open(io.BytesIO(data), formats=["JPEG"])
    image = Image.frombytes("F" if header.mode == "F;16" else header.mode, (header.width, header.height), data)
    contents = dict(_unpacked(bytes(box.box_type), bytes(box.data)) for box in boxes)
    exif = TIFF_HEADER.search(contents.get(b"Exif", b""))  # It should follow a four-byte offset, but may not.
    found = {"icc_profile": profile, "exif": exif and exif[0], "xmp": contents.get(b"xml ")}
    image.format = "JXL"
    image.info |= {name: value for name, value in found.items() if value}
    return image


def _unpacked(kind: bytes, content: bytes) -> tuple[bytes, bytes]:
    """A box's kind and content. Encoders compress metadata with Brotli, inside a box of its own."""
    if kind == b"brob":
        with suppress(brotli.error):
            return content[:4], brotli.Decompressor().process(content[4:], output_buffer_limit=MAX_BOX_BYTES)
    return kind, content


def size(stream: BinaryIO) -> tuple[int, int]:
    """Width and height, or zeros for any other kind of file."""
    header = _codestream_start(stream)
    stream.seek(0)
    if not header.startswith(CODESTREAM):
        return 0, 0
    bits = int.from_bytes(header[2:], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, taken = divmod(bits, 1 << count)
        return taken

    def length() -> int:
        return 8 * (take(5) + 1) if in_eighths else take((9, 13, 18, 30)[take(2)]) + 1

    in_eighths = take(1)
    height = length()
    aspect = ASPECTS[take(3)]
    return int(height * aspect) if aspect else length(), height


def _codestream_start(stream: BinaryIO) -> bytes:
    box = stream.read(32)
    if not box.startswith(CONTAINER):
        return box
    offset = 0
    while len(box) >= 16:
        length, body = int.from_bytes(box[:4]), box[8:]
        if length == 1:
            length, body = int.from_bytes(body[:8]), body[8:]
        if box[4:8] in (b"jxlc", b"jxlp"):
            return body[4:] if box[4:8] == b"jxlp" else body
        if length < 8:
            break
        offset += length
        stream.seek(offset)
        box = stream.read(32)
    return b""
