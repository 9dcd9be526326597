"""Reads the labelled folders: which photos there are, where each is from, and what is known about it."""

import csv
import dataclasses
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image

from organizer.system.errors import UsageError
from pretraining.alterations import ALTERATIONS

OWN_LABELS = Path(__file__).parent / "labels"
TEST_SOURCES = ("osie", "bsds500", "timeofday")
"""Accuracy is measured on these, and they take no part in tuning. Tune on the other sources."""


@dataclass(frozen=True)
class Photo:
    path: Path
    source: str
    """The collection that it is from. A measured network is built without whole sources."""
    cells: dict[str, str]
    """For each labelled attribute, its acceptable values, as in `organizer eval`. `tags` lists what it shows."""
    alteration: str = ""

    @property
    def is_everyday(self) -> bool:
        """A table without a `source` column is taken for a benchmark set, which was gathered for one purpose."""
        return "source" in self.cells

    def labels(self, column: str) -> list[str]:
        return [value for value in self.cells.get(column, "").split("|") if value]


def read(root: Path) -> list[Photo]:
    """The photos of every `labels.csv` in `root` or a folder of it, with our own labels for folders that we know."""
    photos = []
    for table in sorted([*root.glob("labels.csv"), *root.glob("*/labels.csv")]):
        ours = OWN_LABELS / f"{table.parent.name}.csv"
        more = {row["path"]: row for row in _rows(ours)} if ours.exists() else {}
        for row in _rows(table):
            cells = row | more.get(row["path"], {})
            photos.append(Photo(table.parent / row["path"], cells.get("source") or table.parent.name, cells))
    if not photos:
        raise UsageError(f"Neither {root} nor a folder in it has a labels.csv.")
    return photos


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def altered(photos: list[Photo], folder: Path) -> list[Photo]:
    """Write altered copies of plain, well-lit photos. A copy has the source of its original."""
    plain = [
        photo
        for photo in photos
        if photo.is_everyday
        and photo.labels("look") == ["natural"]
        and photo.labels("lighting")[:1] in (["daylight"], ["indoor light"])
    ]
    folder.mkdir(parents=True, exist_ok=True)
    copies = []
    for name, alteration in ALTERATIONS.items():
        for photo in Random(name).sample(plain, min(alteration.copies, len(plain))):
            path = folder / f"{name}-{photo.path.stem}.jpg"
            with Image.open(photo.path) as original:
                alteration.apply(original.convert("RGB"), Random(name + photo.path.name)).save(path, quality=90)
            tags = "|".join([*photo.labels("tags"), *alteration.tags])
            cells = photo.cells | alteration.cells | {"tags": tags}
            copies.append(dataclasses.replace(photo, path=path, cells=cells, alteration=name))
    return copies
