"""Albums and photos as the catalog has them, for looking through."""

import os
from typing import NamedTuple

from organizer.albums.plan import SEARCHES, safe
from organizer.attributes.classifier import confidence
from organizer.catalog.database import Catalog
from organizer.jobs import examples
from organizer.jobs.classifiers import Classifiers
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import RECORDED

Where = list[tuple[str, str]]

SHOWN = "JOIN photos ON photos.id = f0.photo_id AND photos.path IS NOT NULL"
UNCERTAIN_BELOW = 0.8


class Album(NamedTuple):
    title: str
    where: Where
    size: int
    cover: int


class Photo(NamedTuple):
    id: int
    path: str
    digest: bytes
    kind: str
    taken: str | None


def shelves(settings: Settings) -> dict[str, list[str]]:
    """Each group of albums by title, with the attributes that it is sorted by."""
    groups = [[name] for name in settings.attributes] + settings.combine
    return {" + ".join(group): group for group in groups} | ({SEARCHES: []} if settings.searches else {})


def albums(catalog: Catalog, settings: Settings, names: list[str]) -> list[Album]:
    """Largest first, each with its surest photo as the cover. No names means the saved searches."""
    if not names:
        found = {name: members(catalog, [(SEARCHES, name)]) for name in settings.searches}
        return [Album(name, [(SEARCHES, name)], len(ids), ids[0]) for name, ids in found.items() if ids]
    joined, columns = _joined(len(names)), ", ".join(f"f{n}.value" for n in range(len(names)))
    sureness = " + ".join(f"f{n}.confidence" for n in range(len(names)))
    query = f"SELECT count(*), f0.photo_id, max({sureness}), {columns} FROM {joined} GROUP BY {columns}"
    listed = [
        Album(" + ".join(values), list(zip(names, values, strict=True)), size, cover)
        for size, cover, _, *values in catalog.rows(query, *names)
        if len(names) == 1 or (size >= settings.albums.min_combined and UNSORTED not in values)
    ]
    return sorted(listed, key=lambda album: (album.title == UNSORTED, -album.size))


def members(catalog: Catalog, where: Where) -> list[int]:
    """Newest first, then surest first."""
    names, values = zip(*where, strict=True)
    if names[0] == SEARCHES:
        query = f"SELECT id FROM entries f0 {SHOWN} WHERE folder = ?1 OR folder BETWEEN ?1 || '/' AND ?1 || '/~'"
        return catalog.column(f"{query} ORDER BY taken DESC, id", f"{SEARCHES}/{safe(values[0])}")
    matches = " AND ".join(f"f{n}.value = ?" for n in range(len(names)))
    query = f"SELECT id FROM {_joined(len(names))} AND {matches} ORDER BY taken DESC, f0.confidence DESC, id"
    return catalog.column(query, *names, *values)


def _joined(count: int) -> str:
    others = " ".join(f"JOIN filings f{n} ON f{n}.photo_id = f0.photo_id" for n in range(1, count))
    return f"filings f0 {others} {SHOWN} WHERE " + " AND ".join(f"f{n}.attribute = ?" for n in range(count))


def photo(catalog: Catalog, photo_id: int) -> Photo | None:
    rows = catalog.rows("SELECT path, digest, kind, taken FROM photos WHERE id = ? AND path IS NOT NULL", photo_id)
    return Photo(photo_id, os.fsdecode(rows[0][0]), *rows[0][1:]) if rows else None


def filed_under(catalog: Catalog, photo_id: int) -> dict[str, str]:
    query = "SELECT value FROM filings WHERE attribute = ? AND photo_id = ?"
    return {name: value for name in catalog.get("filed", []) if (value := catalog.value(query, name, photo_id))}


def reviewable(catalog: Catalog) -> list[str]:
    return [name for name in catalog.get("filed", []) if name not in RECORDED]


def least_certain(catalog: Catalog, name: str) -> list[int]:
    query = f"""SELECT id FROM {_joined(1)} AND confidence < ? AND NOT EXISTS
        (SELECT 1 FROM corrections WHERE photo_id = photos.id AND attribute = f0.attribute) ORDER BY confidence, id"""
    return catalog.column(query, name, UNCERTAIN_BELOW)


def suggestions(catalog: Catalog, settings: Settings, name: str, photo_id: int) -> list[tuple[str, float]]:
    """The attribute's values for one photo with the confidence in each, likeliest first."""
    if not (example := examples.of_photo(catalog, photo_id)):
        return []
    classifier = Classifiers(catalog, settings)[name]
    sure = confidence(classifier.score(example.features[None]))[0].tolist()
    chances = dict(zip(classifier.albums, [*sure, 1 - max(sure)], strict=True))
    return sorted((pair for pair in chances.items() if pair[0] != UNSORTED), key=lambda pair: -pair[1])
