"""Reads the XMP, IPTC and EXIF inside a file as XMP, with Exiv2, which digiKam and darktable use too."""

import re
import threading
from contextlib import ExitStack, suppress

import exiv2

from organizer.library import xmp
from organizer.library.xmp import OwnMetadata

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
WINDOWS_FIELDS = {"Exif.Image.XPTitle": "Xmp.dc.title", "Exif.Image.XPAuthor": "Xmp.dc.creator"}
CAMERA_CAPTION = re.compile(r"\s*|.*(DIGITAL CAMERA|SONY DSC|<KENOX|<Digimax|^default).*", re.IGNORECASE)
"""What cameras write where there is no caption."""
_one_at_a_time = threading.Lock()  # Exiv2's XMP parser is not safe for threads.


def read(file: str | bytes, decoder_packet: bytes | None = None) -> OwnMetadata:
    """The metadata of a path or of a file's content. XMP outranks IPTC and EXIF, and keywords add up.

    `decoder_packet` is the XMP that the picture's decoder found, for formats whose XMP Exiv2 does not read.
    Damaged metadata counts as none. Raises OSError if the file cannot be opened.
    """
    embedded = converted = None
    with ExitStack() as stack, _one_at_a_time, suppress(exiv2.Exiv2Error):
        # Exiv2 cannot take a path that is not valid text.
        source = f"/dev/fd/{stack.enter_context(open(file, 'rb')).fileno()}" if isinstance(file, str) else file
        image = exiv2.ImageFactory.open(source)
        image.readMetadata()
        embedded = _encode(image.xmpPacket())
        converted = _convert(image.exifData(), image.iptcData())
    documents = []
    for packet in filter(None, (decoder_packet, embedded, converted)):
        with suppress(ValueError):
            documents.append(xmp.parse(packet.rstrip(b"\0")))
    return OwnMetadata.of(documents)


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
    for field, name in WINDOWS_FIELDS.items():
        if printed.get(field):
            properties[name] = printed[field]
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
