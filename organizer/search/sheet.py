"""A contact sheet: thumbnails in a grid, each with a caption."""

import os
from collections.abc import Sequence
from pathlib import Path

from PIL import ExifTags, Image, ImageDraw, ImageFont, ImageOps

from organizer.library import pictures
from organizer.library.formats import Unreadable
from organizer.system.errors import UsageError
from organizer.system.terminal import printable

SIDE, GAP, CAPTION = 240, 6, 20
MAX_PHOTOS = 400
SIGNATURE = "organizer contact sheet"


def draw(captioned: Sequence[tuple[str, str]], columns: int = 5) -> Image.Image:
    """`captioned` holds each photo's path and caption."""
    shown = captioned[:MAX_PHOTOS]
    width, height = SIDE + GAP, SIDE + GAP + CAPTION
    sheet = Image.new(
        "RGB", (min(columns, len(shown)) * width + GAP, -(-len(shown) // columns) * height + GAP), "#181818"
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for number, (path, caption) in enumerate(shown):
        left, top = GAP + number % columns * width, GAP + number // columns * height
        try:
            sheet.paste(ImageOps.pad(pictures.read(path, SIDE).cover, (SIDE, SIDE), color="#222"), (left, top))
        except Unreadable:
            pen.text((left + 8, top + 8), "not available", "#999", font)
        pen.text((left, top + SIDE + 3), printable(caption)[:34], "#ddd", font)
    return sheet


def save(captioned: Sequence[tuple[str, str]], path: Path) -> None:
    """Only an earlier sheet is overwritten, so a slip on the command line cannot cost a photo."""
    if os.path.lexists(path) and not _is_sheet(path):
        raise UsageError(f"{path} exists, and is not a contact sheet. Choose another name.")
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SIGNATURE
    draw(captioned).save(path, exif=exif, quality=90)


def _is_sheet(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(4096)
    return not head or SIGNATURE.encode() in head
