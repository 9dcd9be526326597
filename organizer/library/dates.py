"""Capture times: as metadata and file names write them, and as the local time at which the photo was taken.

A time is ISO 8601 text, as exact as its source: `1987`, `1987-07`, `1987-07-18` or `1987-07-18T15:00:00`.
It is what a clock on the spot showed, unless it ends in `Z`, for UTC.
"""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from organizer.library import places
from organizer.library.places import Position

EXACT = len("1987-07-18T15:00:00")
DAY = len("1987-07-18")
FIRST_PHOTOGRAPH = 1826
UNSET = re.compile(r"(1904|1970)-01-01T00|(1969-12-31|1970-01-01)T(?!12)\d\d:[03]0:00")
"""What QuickTime and Unix make of a missing time, in any time zone. Noon is what people type for an unknown hour."""

WRITTEN = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)(?:[T ]+(\d\d):?(\d\d)(?::?(\d\d))?)?)?)?(?!\d)",
    re.ASCII,
)
CLOCK = (
    r"(?:(?:[-_ T.]|[ _]\D{1,8}[ _])?(?P<hour>\d\d?)(?P<colon>[-_.:]?)(?P<minute>\d\d)(?P=colon)(?P<second>\d\d)"
    r"(?:\d{3})?(?:\s?(?P<half>[AP]M))?)?(?!\d)"
)
NAMED = [
    re.compile(pattern + CLOCK, re.ASCII | re.IGNORECASE)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4})(?P<dash>[-_.])(?P<month>\d\d)(?P=dash)(?P<day>\d\d)",
        # Eight digits in a row count only at the start of a word, because hashes and serial numbers are full of them.
        r"(?:^[a-z]*|[^a-z\d])(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?![a-f][a-f\d]{3})",
        r"(?:BURST|^)(?P<year>20\d\d)_?(?P<month>\d\d)(?P<day>\d\d)(?=_?\d{6})",  # Android's bursts, and dashcams
        r"@(?P<day>\d\d)-(?P<month>\d\d)-(?P<year>\d{4})",  # Telegram's exports
        r"(?<![\d.])(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d{4})",
    )
]
MILLISECONDS = re.compile(
    r"(?:FB_IMG_|received_|IMG_|mmexport|wx_camera_|FaceApp_)?(1[2-9]\d{8})\d{3}(?![\da-z])", re.ASCII
)
RANDOM_NAME = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-|[\da-f]{20}|\d+_\d{7,}_(\w+_)?[nob]$", re.IGNORECASE)
"""UUIDs, hashes, and the names that Facebook and Flickr give."""


def parse(text: str, *, may_be_utc: bool = False) -> str | None:
    """A time as EXIF, XMP or a video's tags write it. None if it is not one, or stands for "unknown"."""
    if not (match := WRITTEN.match(text := text.strip())):
        return None
    time = _valid(*(int(part) for part in match.groups() if part))
    return f"{time}Z" if time and may_be_utc and len(time) == EXACT and text.endswith("Z") else time


def of_unix(seconds: float) -> str | None:
    with suppress(ValueError, OverflowError, OSError):
        return parse(f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}", may_be_utc=True)
    return None


def in_name(path: str) -> str | None:
    """The time that a phone, a chat program or a screenshot tool has put into a file's name."""
    name, _ = os.path.splitext(os.path.basename(path))
    if RANDOM_NAME.match(name):
        return None
    if match := MILLISECONDS.match(name):
        return of_unix(int(match[1]))
    name = " ".join(name.split())  # macOS puts a narrow space before "PM".
    for match in (match for pattern in NAMED for match in pattern.finditer(name)):
        day = [int(match[part]) for part in ("year", "month", "day")]
        if match["hour"]:
            hour = int(match["hour"]) % 12 + 12 * (match["half"].upper() == "PM") if match["half"] else match["hour"]
            if time := _valid(*day, int(hour), int(match["minute"]), int(match["second"])):
                return f"{time}Z" if name.startswith("PXL_") else time  # Pixel phones name their files in UTC.
        if time := _valid(*day):
            return time
    return None


def local(time: str, position: Position | None, named: str | None = None) -> str:
    """Take a UTC time to the zone at the position, else to that of the file's name, else to this machine's."""
    if not time.endswith("Z"):
        return time
    moment = datetime.fromisoformat(time)
    if position and (zone := places.time_zone(position)):
        return moment.astimezone(ZoneInfo(zone)).isoformat()[:EXACT]
    if named and len(named) == EXACT and abs(datetime.fromisoformat(f"{named}Z") - moment) < timedelta(hours=15):
        return named
    return moment.astimezone().isoformat()[:EXACT]


def _valid(*parts: int) -> str | None:
    """`parts` runs from the year to wherever the source stops."""
    year, month, day, hour, minute, second = (*parts, *(0, 1, 1, 0, 0, 0)[len(parts) :])
    try:
        time = datetime(year, month, day, hour, minute, second).isoformat()
    except ValueError:
        return None
    if year < FIRST_PHOTOGRAPH or (len(parts) > 3 and UNSET.match(time)):
        return None
    return time[: {1: 4, 2: 7, 3: DAY}.get(len(parts), EXACT)]
