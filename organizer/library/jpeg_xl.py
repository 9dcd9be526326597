"""Reads the size from a JPEG XL header (ISO/IEC 18181), which Pillow's plugin does not expose."""

from typing import BinaryIO

CODESTREAM = b"\xff\x0a"
CONTAINER = b"\0\0\0\x0cJXL "
ASPECTS = (None, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)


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
