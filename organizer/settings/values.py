"""Values of the attributes that are read from files, as the catalog stores them.

A photo can have several people or keywords. They are stored as one text, `Anna|Ben`. A correction to them says what
the user added and took away, `+Carl|-Anna`, so that the rest still follow the photo's metadata.
"""

import re
import unicodedata
from collections.abc import Iterable

from organizer.settings.schema import UNSORTED

SEPARATOR = "|"
REJECTED = "rejected"
"""The rating that XMP writes as -1."""


def fold(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(re.split(r"[\s_-]+", unicodedata.normalize("NFKC", name).casefold())).strip()


def joined(values: Iterable[str]) -> str:
    """Of two that differ only in case, the first stays."""
    return SEPARATOR.join(sorted({fold(value): value for value in reversed(list(values))}.values()))


def split(stored: str | None) -> list[str]:
    return stored.split(SEPARATOR) if stored and stored != UNSORTED else []


def listed(stored: str, has_several: bool) -> list[str]:
    """The albums that a stored value files a photo in. Unlike `split`, this counts `unsorted` as one."""
    return stored.split(SEPARATOR) if has_several else [stored]


def amendment(earlier: str | None, added: Iterable[str] = (), removed: Iterable[str] = ()) -> str:
    """A correction that does what an earlier one did, and then this."""
    signs = _signs(earlier) | {fold(value): f"-{value}" for value in removed}
    signs |= {fold(value): f"+{value}" for value in added}
    signs.pop(UNSORTED, None)
    return SEPARATOR.join(signs.values()) or UNSORTED


def amended(stored: str | None, correction: str) -> str:
    signs = _signs(correction)
    kept = (value for value in split(stored) if fold(value) not in signs)
    return joined([*kept, *(signed[1:] for signed in signs.values() if signed[0] == "+")]) or UNSORTED


def _signs(correction: str | None) -> dict[str, str]:
    """A value with no sign dates from when the user listed the attribute's values, and counts as added."""
    signed = (item if item[:1] in "+-" else f"+{item}" for item in split(correction))
    return {fold(item[1:]): item for item in signed}
