"""SQLite's full-text index of each photo's places, people, date, keywords, captions, folders and file names."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from organizer.catalog.database import Subject
from organizer.library.description import Searchable

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese, in which any character may begin a word."""
TOKEN = re.compile(rf"[{UNSPACED}]|\d+|[^\W\d_{UNSPACED}]+|[\u2600-\u27bf\U0001f300-\U0001faff]")
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001
EDGE = "0x"
"""Stands before and after each text, so that a phrase stays within one. No text has such a token."""


def tokens(text: str) -> list[str]:
    """Without case, accents or punctuation. `IMG_2682` and `img2682` are the same two tokens."""
    plain = text.casefold()
    if not plain.isascii():
        letters = unicodedata.normalize("NFKD", plain).translate(PLAIN_LETTERS)
        plain = "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))
    return TOKEN.findall(plain)


class Words(Subject):
    def named(self, phrase: Sequence[str]) -> list[int]:
        """The photos with a place, person or month whose whole name is these tokens."""
        return self._matching(f'names: "{EDGE} {" ".join(phrase)} {EDGE}"')

    def dated(self, phrase: Sequence[str]) -> list[int]:
        """The photos taken in a year, month or day, and those that the user has put under it in a folder or text."""
        return self._matching(f'date: ^"{EDGE} {" ".join(phrase)}" OR {{texts folders}}: "{" ".join(phrase)}"')

    def mentioning(self, phrases: Iterable[Sequence[str]]) -> list[int]:
        """The photos with any of these in a keyword, caption, folder or file name."""
        return self._matching(" OR ".join(f'{{texts folders files}}: "{" ".join(phrase)}"' for phrase in phrases))

    def put(self, photos: Mapping[int, Searchable]) -> None:
        rows = [
            {"rowid": photo_id} | {column: _indexed(texts) for column, texts in searchable._asdict().items()}
            for photo_id, searchable in photos.items()
        ]
        self._db.put("words", rows)

    def _matching(self, expression: str) -> list[int]:
        return self._db.column("SELECT rowid FROM words WHERE words MATCH ?", expression)


def _indexed(texts: str | list[str]) -> str:
    distinct = dict.fromkeys(filter(None, [texts] if isinstance(texts, str) else texts))
    return " ".join([EDGE, *(token for text in distinct for token in (*tokens(text), EDGE))])
