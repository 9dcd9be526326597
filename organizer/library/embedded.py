"""Reads the XMP, IPTC and EXIF inside a file with Exiv2, which digiKam and darktable use too."""

import re
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import exiv2
from msgspec.structs import replace

from organizer.library import facts, places, xmp
from organizer.library.facts import CAMERA_CAPTION, Facts
from organizer.library.xmp import OwnMetadata

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
WINDOWS_FIELDS = {"Exif.Image.XPTitle": "Xmp.dc.title", "Exif.Image.XPAuthor": "Xmp.dc.creator"}
EXIF_TIMES = ("Photo.DateTimeOriginal", "Image.DateTimeOriginal")
_one_at_a_time = threading.Lock()  # Exiv2's XMP parser is not safe for threads.


@dataclass
class Handed:
    """The metadata that a file's decoder came across. It serves where Exiv2 cannot find it in the file."""

    exif: bytes | None = None
    """As a TIFF header, or inside a JPEG."""
    xmp: bytes | None = None
    video_tags: Mapping[str, str] | None = None
    fallback_times: list[str] = field(default_factory=list)


class _Found(NamedTuple):
    """What Exiv2 finds in one file."""

    packet: bytes = b""
    converted: bytes = b""
    """The EXIF and IPTC as XMP."""
    before_xmp: Facts = Facts()
    after_xmp: Facts = Facts()
    has_exif: bool = False


def read(file: str | bytes, handed: Handed) -> tuple[OwnMetadata, Facts]:
    """The metadata of a path or of a file's content: all that a sidecar must repeat, and what we use of it.

    Damaged metadata counts as none. Raises OSError if the file cannot be opened.
    """
    found = _Found()
    with ExitStack() as stack, _one_at_a_time:
        # Exiv2 cannot take a path that is not valid text.
        source = f"/dev/fd/{stack.enter_context(open(file, 'rb')).fileno()}" if isinstance(file, str) else file
        if handed.video_tags is None:
            found = _find(source)
        if handed.exif and not found.has_exif:
            found = _find(handed.exif)._replace(packet=found.packet)
    written, converted = _parse(handed.xmp, found.packet), _parse(found.converted)
    # The conversion mixes up the kinds of date, so those are taken from the EXIF and IPTC themselves.
    undated = (replace(facts.of_xmp(each), times=[], fallback_times=[]) for each in converted)
    sources = [found.before_xmp, *map(facts.of_xmp, written), *undated, found.after_xmp]
    sources += [facts.of_video(handed.video_tags or {}), Facts(fallback_times=handed.fallback_times)]
    return OwnMetadata.of([*written, *converted]), Facts.combined(sources)


def _find(source: str | bytes) -> _Found:
    found = _Found()
    with suppress(exiv2.Exiv2Error):
        image = exiv2.ImageFactory.open(source)
        image.readMetadata()
        exif, iptc = image.exifData(), image.iptcData()
        found = _Found(_encode(image.xmpPacket()), b"", _exif_facts(exif), _lesser_times(exif, iptc), len(exif) > 0)
        found = found._replace(converted=_convert(exif, iptc))
    return found


def _parse(*packets: bytes | None) -> list[xmp.Document]:
    documents = []
    for packet in filter(None, packets):
        with suppress(ValueError):
            documents.append(xmp.parse(packet.rstrip(b"\0")))
    return documents


def _lesser_times(exif: exiv2.ExifData, iptc: exiv2.IptcData) -> Facts:
    """A scan is digitized long after it was taken, and every editor overwrites `DateTime`."""
    keys = (f"Iptc.Application2.{name}" for name in ("DateCreated", "TimeCreated"))
    created = "T".join(iptc[key].toString() for key in keys if key in iptc)
    digitized, saved = (_text(exif, key) for key in ("Photo.DateTimeDigitized", "Image.DateTime"))
    return Facts(facts.times([created, digitized]), facts.times([saved]))


def _exif_facts(exif: exiv2.ExifData) -> Facts:
    """The rating, keywords and captions come through the conversion to XMP."""
    latitude, longitude = (
        facts.degrees(_text(exif, f"GPSInfo.GPS{axis}") + _text(exif, f"GPSInfo.GPS{axis}Ref")[:1])
        for axis in ("Latitude", "Longitude")
    )
    named_lens = exiv2.lensName(exif)  # Older cameras have only a number for it, in their maker's own notes.
    return Facts(
        times=facts.times(_text(exif, key) for key in EXIF_TIMES),
        subsecond=_text(exif, "Photo.SubSecTimeOriginal").rstrip("0"),
        position=places.position(latitude, longitude),
        camera=facts.camera(_text(exif, "Image.Make"), _text(exif, "Image.Model")),
        lens=facts.lens(_text(exif, "Photo.LensModel"), named_lens.print(exif) if named_lens else ""),
    )


def _text(exif: exiv2.ExifData, key: str) -> str:
    return _decode(exif[f"Exif.{key}"].toString()).strip("\0 ") if f"Exif.{key}" in exif else ""


def _convert(exif: exiv2.ExifData, iptc: exiv2.IptcData) -> bytes:
    for datum in (*exif, *iptc):
        is_text = datum.typeId() in (exiv2.TypeId.asciiString, exiv2.TypeId.string, exiv2.TypeId.comment)
        if is_text and (text := _decode(datum.toString())) != datum.toString():
            datum.setValue(text)
    iptc["Iptc.Envelope.CharacterSet"] = "\x1b%G"  # UTF-8
    printed = {datum.key(): datum.print().strip("\0 ") for datum in exif if datum.key().startswith("Exif.Image.XP")}
    for word in filter(None, printed.get("Exif.Image.XPKeywords", "").split(";")):
        iptc.add(exiv2.IptcKey("Iptc.Application2.Keywords"), exiv2.StringValue(word.strip()))
    # Programs find the orientation in the file, and a copy would overrule it after the photo is next turned.
    if (orientation := exif.findKey(exiv2.ExifKey("Exif.Image.Orientation"))) != exif.end():
        exif.erase(orientation)

    properties = _unconverted(exif, iptc, printed)
    sidecar = exiv2.ImageFactory.create(exiv2.ImageType.xmp)
    sidecar.setExifData(exif)
    sidecar.setIptcData(iptc)
    sidecar.setXmpData(properties)
    sidecar.writeMetadata()
    return bytes(sidecar.data())


def _unconverted(exif: exiv2.ExifData, iptc: exiv2.IptcData, printed: dict[str, str]) -> exiv2.XmpData:
    """What other programs show, and Exiv2's conversion would miss. `printed` has Windows' fields as text."""
    properties = exiv2.XmpData()
    for key, name in WINDOWS_FIELDS.items():
        if printed.get(key):
            properties[name] = printed[key]
    if "Exif.Image.RatingPercent" in exif and "Exif.Image.Rating" not in exif:
        percent = exif["Exif.Image.RatingPercent"].toInt64()
        properties["Xmp.xmp.Rating"] = str(min(5, (percent + 37) // 25) if percent else 0)
    comment = exif["Exif.Photo.UserComment"].print() if "Exif.Photo.UserComment" in exif else ""
    comment = re.sub(r"^charset=\w+ ", "", comment).strip("\0 ") or printed.get("Exif.Image.XPComment", "")
    caption = exif["Exif.Image.ImageDescription"].toString() if "Exif.Image.ImageDescription" in exif else ""
    is_readable = comment and comment != "binary comment" and comment.replace("\n", "").isprintable()
    if is_readable and CAMERA_CAPTION.fullmatch(caption) and "Iptc.Application2.Caption" not in iptc:
        exif["Exif.Image.ImageDescription"] = comment
    # Without this, Immich would take a date that lacks its time zone.
    if "Exif.Photo.DateTimeOriginal" in exif and (taken := exif["Exif.Photo.DateTimeOriginal"].toString())[:1] in "12":
        zone = exif["Exif.Photo.OffsetTimeOriginal"].toString() if "Exif.Photo.OffsetTimeOriginal" in exif else ""
        properties["Xmp.exif.DateTimeOriginal"] = taken.replace(":", "-", 2).replace(" ", "T", 1) + zone.strip(": ")
    return properties


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _decode(text: str) -> str:
    """IPTC and EXIF seldom name their encoding. What is not UTF-8 is, by convention, Windows' Latin-1."""
    try:
        return _encode(text).decode()
    except UnicodeDecodeError:
        return _encode(text).decode("cp1252", errors="replace")
