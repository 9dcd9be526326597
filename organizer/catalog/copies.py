"""What the search for duplicates needs to know of each photo, and the comparisons that it has made."""

from collections.abc import Mapping
from typing import NamedTuple

from organizer.catalog.database import Subject

Pair = tuple[bytes, bytes]
"""Two digests, in order."""


class Shape(NamedTuple):
    photo_id: int
    digest: bytes
    kind: str
    layout: bytes
    """8 x 8 grey pixels."""
    width: int | None
    height: int | None
    """Both are None until a photo from an earlier release has been read again."""


class Copies(Subject):
    def shapes(self) -> list[Shape]:
        """Of every photo that has a file."""
        query = """SELECT id, digest, kind, layout, width, height FROM photos
            WHERE EXISTS (SELECT 1 FROM files WHERE photo_id = id AND queued IS NULL) ORDER BY id"""
        return list(map(Shape._make, self._db.sqlite.execute(query)))

    def verdicts(self) -> dict[Pair, bool]:
        return {(one, other): bool(is_copy) for one, other, is_copy in self._db.rows("SELECT * FROM compared")}

    def record(self, verdicts: Mapping[Pair, bool]) -> None:
        self._db.put("compared", [{"one": a, "other": b, "is_copy": is_copy} for (a, b), is_copy in verdicts.items()])
