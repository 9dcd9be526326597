"""How the gallery's pages write numbers, dates and messages."""

import calendar
from datetime import datetime

from markupsafe import Markup

from organizer.settings import values
from organizer.system.terminal import printable


def date(time: str | None) -> str:
    """As exact as the time is: "1987", "July 1987", or "18 July 1987, 15:00"."""
    year, month, day = [*(time or "")[:10].split("-"), "", ""][:3]
    words = " ".join(filter(None, (day.lstrip("0"), calendar.month_name[int(month or 0)], year)))
    return f"{words}, {time[11:16]}" if time and time[11:] else words


def moment(time: str) -> str:
    """A time with its zone, by this machine's clock."""
    return date(datetime.fromisoformat(time).astimezone().isoformat())


def message(text: str) -> Markup:
    """Messages put commands and keys between backticks, for the terminal."""
    parts = printable(text).split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts))


def album_name(stored: str) -> str:
    """Several people or keywords are stored as one value, and a correction to them with signs."""
    signs = {"+": "with ", "-": "without "}
    return ", ".join(signs.get(each[:1], each[:1]) + each[1:] for each in stored.split(values.SEPARATOR))
