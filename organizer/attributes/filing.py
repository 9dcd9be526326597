"""Global mode: transforms the whole library, clusters it, and gives each photo a value."""

import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from organizer.attributes import clustering
from organizer.attributes.judge import NONE, Judge
from organizer.catalog import vectors
from organizer.catalog.database import Catalog
from organizer.catalog.index import Index
from organizer.library import places
from organizer.settings.schema import UNSORTED
from organizer.system.arrays import Floats, Ints, Mask

BLOCK = 65_536
NAMING_SAMPLE = 200


@dataclass
class Space:
    """Photos as one attribute sees them."""

    ids: Ints
    points: Floats
    fits: Mask


@dataclass
class Verdicts:
    values: list[str]
    confidence: Floats
    best: Ints
    """The index of the likeliest value, sure or not."""


def transform(index: Index, ids: Ints, judges: list[Judge]) -> list[Space]:
    """One pass over the vectors serves every attribute."""
    spaces = [
        Space(ids, np.zeros((len(ids), judge.learned.starts.shape[1]), np.float32), np.zeros(len(ids), bool))
        for judge in judges
    ]
    for positions, block in index.blocks(ids) if judges else ():
        for judge, space in zip(judges, spaces, strict=True):
            space.points[positions] = judge.learned.transform.globally(block)
            space.fits[positions] = judge.applies(block)
    return spaces


def by_value(catalog: Catalog, judge: Judge, space: Space, previous: dict[int, str]) -> Verdicts:
    centres = clustering.around_values(space.points[space.fits], judge.learned.starts)
    numbers: dict[str | None, int] = {value: number for number, value in enumerate(judge.values)}
    before = np.array([numbers.get(previous.get(photo), NONE) for photo in space.ids.tolist()], int)
    chosen, best, confidence = np.empty_like(before), np.empty_like(before), np.empty(len(before))
    for start in range(0, len(before), BLOCK):
        part = slice(start, start + BLOCK)
        palettes = vectors.palettes(catalog, space.ids[part]) if judge.vocabulary.palette else None
        beliefs, visible = judge.believe(space.points[part], centres, palettes)
        chosen[part] = judge.decide(beliefs, visible & space.fits[part, None], before[part])
        best[part], confidence[part] = beliefs.argmax(1), np.where(space.fits[part], beliefs.max(1), 1)
    names = [*judge.values, UNSORTED]
    return Verdicts([names[number] for number in chosen.tolist()], confidence, best)


def by_group(
    catalog: Catalog, model: str, judge: Judge, space: Space, count: int, previous: dict[int, str]
) -> list[str]:
    """`clusters: N`. Groups that continue earlier ones keep their names."""
    values = np.full(len(space.ids), UNSORTED, object)
    if not space.fits.any():
        return list(values)
    ids, points = space.ids[space.fits], space.points[space.fits]
    earlier = [None if (name := previous.get(photo)) == UNSORTED else name for photo in ids.tolist()]
    groups, names = clustering.free_groups(points, count, earlier)
    if None in names:
        found, groups = np.unique(groups, return_inverse=True)
        members = [np.flatnonzero(groups == group) for group in range(len(found))]
        samples = [rows[:: len(rows) // NAMING_SAMPLE + 1] for rows in members]
        beliefs = [judge.believe(points[rows], judge.learned.starts, None)[0].mean(0) for rows in samples]
        means = [vectors.fetch(catalog, model, ids[rows])[1].mean(0) for rows in samples]
        names = list(clustering.name_groups(judge, np.array(beliefs), np.array(means)))
    values[space.fits] = np.array(names, object)[groups]
    return list(values)


def recorded(catalog: Catalog, name: str) -> dict[int, str]:
    """The value of an attribute that is read from the file, for the photos that have one."""
    if name in ("place", "country"):
        _locate(catalog)
    column = {"year": "substr(taken, 1, 4)", "month": "substr(taken, 1, 7)"}.get(name, name)
    rows = catalog.rows(f"SELECT id, {column}, country FROM photos WHERE path IS NOT NULL AND {column} != ''")
    if name != "place":
        return {photo: value for photo, value, _ in rows}
    countries = defaultdict(set)
    for _, city, country in rows:
        countries[city].add(country)
    return {photo: f"{city}, {country}" if len(countries[city]) > 1 else city for photo, city, country in rows}


def _locate(catalog: Catalog) -> None:
    if rows := catalog.rows("SELECT id, latitude, longitude FROM photos WHERE latitude NOT NULL AND place IS NULL"):
        names = places.lookup([row[1:] for row in rows])
        found = [{"id": row[0], "place": p, "country": c} for row, (p, c) in zip(rows, names, strict=True)]
        catalog.update("photos", "id", found)


def stored(catalog: Catalog, name: str) -> dict[int, str]:
    """Where the last regroup filed each photo."""
    rows = catalog.sqlite.execute("SELECT photo_id, value FROM filings WHERE attribute = ?", (name,))
    return {photo_id: sys.intern(value) for photo_id, value in rows}
