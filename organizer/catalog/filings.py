"""Each photo's value of an attribute, as the last regroup filed it or as its file records it."""

import sys
from collections import defaultdict

from organizer.catalog.database import Catalog
from organizer.library import places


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
