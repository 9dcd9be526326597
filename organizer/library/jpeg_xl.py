"""Opens JPEG XL (ISO/IEC 18181). Pillow's plugin supplies the decoder, but cannot load pictures under Pillow 13."""

import io
from typing import BinaryIO

from PIL import Image

from organizer.library import formats

CODESTREAM = b"\xff\x0a"
CONTAINER = b"\0\0\0\x0cJXL "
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
    contents = {bytes(box.box_type): bytes(box.data) for box in boxes}
    # The EXIF box begins with a four-byte offset.
    found = {"icc_profile": profile, "exif": contents.get(b"Exif", b"")[4:], "xmp": contents.get(b"xml ")}
    image.format = "JXL"
    image.info |= {name: value for name, value in found.items() if value}
    return image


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
