"""What a file says about itself: when and where it was taken, and its keywords."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, cast

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

from organizer.library import xmp

IPTC_KEYWORDS = (2, 25)


@dataclass
class Metadata:
    kind: str = "image"
    """image, raw or video."""
    taken: str | None = None
    """ISO 8601, by the camera's own clock."""
    latitude: float | None = None
    longitude: float | None = None
    keywords: xmp.Keywords = field(default_factory=dict)


def of_image(image: Image.Image) -> Metadata:
    """Whatever can be read. A damaged tag is no reason to refuse the picture."""
    found = Metadata()
    for read in (_read_time, _read_position, _read_xmp, _read_iptc):
        try:
            read(image, found)
        except (ArithmeticError, LookupError, OSError, SyntaxError, TypeError, ValueError):
            continue
    return found


def of_video(tags: Mapping[str, str]) -> Metadata:
    found = Metadata("video", _time(tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time")))
    position = tags.get("com.apple.quicktime.location.ISO6709") or tags.get("location", "")
    if match := re.match(r"([+-]\d+(?:\.\d+)?)([+-]\d+(?:\.\d+)?)", position):
        _place(found, float(match[1]), float(match[2]))
    return found


def _read_time(image: Image.Image, found: Metadata) -> None:
    exif = image.getexif()
    details = exif.get_ifd(ExifTags.IFD.Exif)
    found.taken = (
        _time(details.get(ExifTags.Base.DateTimeOriginal))
        or _time(details.get(ExifTags.Base.DateTimeDigitized))
        or _time(exif.get(ExifTags.Base.DateTime))
    )


def _read_position(image: Image.Image, found: Metadata) -> None:
    gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    latitude = _degrees(gps[ExifTags.GPS.GPSLatitude], gps.get(ExifTags.GPS.GPSLatitudeRef))
    longitude = _degrees(gps[ExifTags.GPS.GPSLongitude], gps.get(ExifTags.GPS.GPSLongitudeRef))
    _place(found, latitude, longitude)


def _read_xmp(image: Image.Image, found: Metadata) -> None:
    found.keywords = xmp.keywords(xmp.parse(image.info["xmp"].rstrip(b"\0")))


def _read_iptc(image: Image.Image, found: Metadata) -> None:
    words: Any = (IptcImagePlugin.getiptcinfo(cast("ImageFile.ImageFile", image)) or {})[IPTC_KEYWORDS]
    decoded = [word.decode(errors="replace") for word in (words if isinstance(words, list) else [words])]
    found.keywords.setdefault(xmp.SUBJECT, decoded)


def _time(text: object) -> str | None:
    try:
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", str(text))[:6])
        return datetime(year, month, day, hour, minute, second).isoformat() if year > 1825 else None
    except (ValueError, OverflowError):
        return None


def _degrees(parts: tuple[float, ...], hemisphere: object) -> float:
    size = sum(float(part) / 60**power for power, part in enumerate(parts))
    return -size if str(hemisphere).strip("\0 ") in ("S", "W") else size


def _place(found: Metadata, latitude: float, longitude: float) -> None:
    # Cameras with no fix write zeros, or the fraction 0/0.
    if math.hypot(latitude, longitude) > 0 and abs(latitude) <= 90 and abs(longitude) <= 180:
        found.latitude, found.longitude = latitude, longitude
