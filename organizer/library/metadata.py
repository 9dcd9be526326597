"""What a file says about itself: when and where it was taken."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from PIL import ExifTags, Image


@dataclass
class Metadata:
    kind: str = "image"
    """image, raw or video."""
    taken: str | None = None
    """ISO 8601, by the camera's own clock."""
    latitude: float | None = None
    longitude: float | None = None
    xmp: bytes | None = None
    """The packet, where the decoder offers it."""


def of_image(image: Image.Image) -> Metadata:
    """Whatever can be read. A damaged tag is no reason to refuse the picture."""
    packet = image.info.get("xmp")
    found = Metadata(xmp=packet if isinstance(packet, bytes) else None)
    for read in (_read_time, _read_position):
        try:
            read(image, found)
        except (ArithmeticError, LookupError, OSError, SyntaxError, TypeError, ValueError):
            continue
    return found


def of_video(tags: Mapping[str, str]) -> Metadata:
    found = Metadata("video", _time(tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time")))
    found.xmp = tags.get("xmp", "").encode(errors="replace")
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
