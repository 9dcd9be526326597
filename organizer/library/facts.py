"""What one source says about a photo. A source is the file itself, an XMP sidecar, or Google Takeout's JSON."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Self

import msgspec

from organizer.library import dates, places, xmp
from organizer.library.places import Position

MAX_NAME_LENGTH = 200
CAPTURE_TIMES = ("exif:DateTimeOriginal", "photoshop:DateCreated")
TEXTS = (
    *("dc:title", "dc:description", "photoshop:Headline", "Iptc4xmpExt:Event"),
    *("Iptc4xmpCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country"),
)
PEOPLE = ("Iptc4xmpExt:PersonInImage", "Iptc4xmpExt:PersonName", "MPReg:PersonDisplayName")
FACE_REGIONS = ("mwg-rs", "acdsee-rs")
NOBODY = ("unknown", "unconfirmed", "ignored", "ffffffffffffffff")
"""What programs call a face that has not been named."""
CAMERA_CAPTION = re.compile(r"\s*|.*(DIGITAL CAMERA|SONY DSC|<KENOX|<Digimax|^default).*", re.IGNORECASE)
"""What cameras write where there is no caption."""
NO_LENS = re.compile(r"[\W\d]*|0(\.0)? ?mm.*|.*\b(unknown|n/a|no lens|none|manual lens)\b.*", re.IGNORECASE)
VIDEO_TIMES = ("com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time")
"""The last is when the file was made, which for a converted video is not when it was shot."""


class Facts(msgspec.Struct, omit_defaults=True):
    times: list[str] = []
    """When it was taken, in the forms of `dates`, the most trusted first."""
    fallback_times: list[str] = []
    """When the file was made or last saved. That is often, but not always, when the photo was taken."""
    subsecond: str = ""
    """The digits that tell the frames of a burst apart."""
    position: Position | None = None
    camera: str = ""
    lens: str = ""
    rating: int | None = None
    """Stars. 0 is none, and -1 a rejected photo."""
    people: list[str] = []
    keywords: xmp.Keywords = {}
    texts: list[str] = []
    """Titles, captions, and names of places as somebody typed them."""
    only_for: str = ""
    """The extension of the one file that a sidecar such as `IMG_1.xmp` describes, if it says so."""

    @classmethod
    def combined(cls, sources: Iterable["Facts"]) -> Self:
        """The first source that has a single value decides it, and lists add up."""
        facts = cls()
        for source in sources:
            facts.times = _both(facts.times, source.times)
            facts.fallback_times = _both(facts.fallback_times, source.fallback_times)
            facts.subsecond = facts.subsecond or source.subsecond
            facts.position = facts.position or source.position
            facts.camera, facts.lens = facts.camera or source.camera, facts.lens or source.lens
            facts.rating = source.rating if facts.rating is None else facts.rating
            facts.people, facts.texts = _both(facts.people, source.people), _both(facts.texts, source.texts)
            for field, items in source.keywords.items():
                facts.keywords[field] = _both(facts.keywords.get(field, []), items)
        return facts

    @property
    def own_time(self) -> str | None:
        """The best time, as it is written. Unlike a photo's date, this does not depend on sidecars or time zones."""
        return next((time[: dates.EXACT] for time in (*self.times, *self.fallback_times)), None)

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return msgspec.msgpack.decode(packed, type=cls)


def of_xmp(document: xmp.Document) -> Facts:
    values = xmp.Values(document)
    latitude, longitude = (
        degrees(values.first(f"exif:GPS{axis}") + values.first(f"exif:GPS{axis}Ref")[:1])
        for axis in ("Latitude", "Longitude")
    )
    stars = re.fullmatch(r"(-1|[0-5])(\.\d*)?", values.first("xmp:Rating"))
    return Facts(
        times=times(values.first(field) for field in CAPTURE_TIMES),
        fallback_times=times(values.first(field) for field in ("xmp:CreateDate", "exif:DateTimeDigitized")),
        position=places.position(latitude, longitude),
        camera=camera(values.first("tiff:Make"), values.first("tiff:Model")),
        lens=lens(values.first("exifEX:LensModel"), values.first("aux:Lens")),
        rating=int(stars[1]) if stars else None,
        people=people(_people_in(document)),
        keywords=xmp.keywords(document),
        texts=captions(text for field in TEXTS for text in values.all(field)),
        only_for=values.first("photoshop:SidecarForExtension").lower(),
    )


def of_video(container_tags: Mapping[str, str]) -> Facts:
    tags = {name.lower(): value for name, value in container_tags.items()}

    def first(*names: str) -> str:
        return next((tags[name] for name in names if name in tags), "")

    iso_6709 = re.match(r"([+-][\d.]+)([+-][\d.]+)", first("com.apple.quicktime.location.iso6709", "location"))
    return Facts(
        times=[time for name in VIDEO_TIMES if (time := dates.parse(first(name), may_be_utc=True))],
        position=places.position(degrees(iso_6709[1]), degrees(iso_6709[2])) if iso_6709 else None,
        camera=camera(
            first("com.apple.quicktime.make", "com.android.manufacturer", "make"),
            first("com.apple.quicktime.model", "com.android.model", "model"),
        ),
        texts=captions(
            map(first, ("title", "description", "com.apple.quicktime.title", "com.apple.quicktime.description"))
        ),
    )


def times(texts: Iterable[str]) -> list[str]:
    return list(filter(None, map(dates.parse, texts)))


def degrees(text: str) -> float:
    """Read `-12.05`, `12,2.78S` or `12/1 2/1 47/1 S`. Anything else gives NaN."""
    numbers = re.findall(r"(\d+(?:\.\d*)?)(?:/(\d+))?", text, re.ASCII)[:3]
    parts = [float(top) / float(bottom or 1) if float(bottom or 1) else None for top, bottom in numbers]
    if not parts or parts[0] is None:
        return float("nan")
    size = sum((part or 0) / 60.0**power for power, part in enumerate(parts))
    return -size if re.search(r"^\s*-|[SW]", text, re.IGNORECASE) else size


def camera(make: str, model: str) -> str:
    """With its maker once: "NIKON CORPORATION" and "NIKON D70" give "NIKON D70"."""
    make, model = name(make), name(model)
    brand = next((word for word in make.replace(",", " ").split() if word.lower() != "eastman"), "")
    is_named = not model or brand.lower() in model.lower()
    return model if is_named else f"{brand.capitalize() if brand.islower() else brand} {model}"


def lens(*names: str) -> str:
    """Without the slash in `f/2.8`, which no folder's name can have."""
    return next((name(each).replace("f/", "f") for each in names if not NO_LENS.fullmatch(name(each))), "")


def people(names: Iterable[str]) -> list[str]:
    return [each for each in dict.fromkeys(map(name, names)) if each and each.lower() not in NOBODY]


def captions(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(map(one_line, texts)) if not CAMERA_CAPTION.fullmatch(text)]


def name(text: str) -> str:
    """As the value of an attribute, in which `|` would separate two values."""
    return one_line(text.replace("|", "/"))[:MAX_NAME_LENGTH]


def one_line(text: str) -> str:
    """Without control characters or bytes that are not text."""
    return unicodedata.normalize("NFC", " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split()))


def _both(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys((*first, *second))) if second else first


def _people_in(document: xmp.Document) -> Iterable[str]:
    for prefix in FACE_REGIONS:
        for region in xmp.structures_with(document, f"{prefix}:Name"):
            if region.first(f"{prefix}:Type") in ("Face", ""):
                yield region.first(f"{prefix}:Name")
    for field in PEOPLE:
        for structure in xmp.structures_with(document, field):
            yield from structure.all(field)
