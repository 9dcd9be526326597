"""Albums, folders and single photos as the catalog has them, for looking through."""

import itertools
import os
from collections import Counter
from typing import NamedTuple

from organizer.albums.plan import SEARCHES, album_of, folder_of, safe
from organizer.catalog import Catalog
from organizer.catalog.photos import Photo
from organizer.library.description import Description
from organizer.settings import values
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.files import is_within_any

BY_TIME = ("year", "month", "event")
"""Their albums' names begin with a date."""


class Album(NamedTuple):
    title: str
    where: list[str]
    """Its filters, such as `location=beach`. A saved search has none."""
    size: int = 0
    cover: int = 0


class Details(NamedTuple):
    photo: Photo
    description: Description
    dimensions: tuple[int, int] | None
    size: int
    """In bytes."""
    copies: list[str]
    """The other files that are this photo, or half of a pair with it."""
    is_away: bool
    filed: dict[str, list[str]]
    """Its albums of each attribute that has any."""
    corrected: set[str]
    further: list[Album]
    """Its combined albums and saved searches."""


def shelves(settings: Settings) -> dict[str, list[str]]:
    """Each group of albums by title, with the attributes that it is sorted by."""
    groups = [[name] for name in settings.attributes] + settings.combine
    return {" + ".join(group): group for group in groups} | ({SEARCHES: []} if settings.searches else {})


def albums(catalog: Catalog, settings: Settings, names: list[str]) -> list[Album]:
    """Newest or largest first, each with its surest photo as the cover. No names means the saved searches."""
    if not names:
        found = {name: saved_search(catalog, name) for name in settings.searches}
        return [Album(name, [], len(ids), ids[0]) for name, ids in found.items() if ids]
    listed = [
        _album(list(zip(names, own, strict=True)))._replace(size=size, cover=surest)
        for own, size, surest in catalog.assignments.albums(names)
        if len(names) == 1 or (size >= settings.albums.min_combined and UNSORTED not in own)
    ]
    is_by_time = names[0] in BY_TIME and names[0] in Attributes(settings).recorded
    return sorted(listed, key=lambda a: (a.title != UNSORTED, a.title if is_by_time else a.size), reverse=True)


def saved_search(catalog: Catalog, name: str) -> list[int]:
    return catalog.ledger.photos_in(f"{SEARCHES}/{safe(name)}")


def subfolders(catalog: Catalog, settings: Settings, folder: str | None) -> dict[str, int]:
    """The folders in a folder, or else the library's own, each with the number of photos in and below it."""
    if folder is None:
        return {root: len(catalog.photos.in_folder(root)) for root in catalog.roots.current(settings)}
    start, shown = len(os.path.join(folder, "")), set(catalog.photos.shown_ids())
    below = ((path[start:].partition("/"), photo_id) for path, photo_id in catalog.files.within(folder).items())
    held = {(name, photo_id) for (name, slash, _), photo_id in below if slash and photo_id in shown}
    return {os.path.join(folder, name): count for name, count in sorted(Counter(name for name, _ in held).items())}


def is_away(catalog: Catalog, photo: Photo) -> bool:
    """Its drive may also have gone since the last scan."""
    return is_within_any(photo.path, catalog.state.offline) or not os.path.exists(photo.path)


def details(catalog: Catalog, settings: Settings, photo: Photo) -> Details:
    several = Attributes(settings).several
    filed = {
        name: values.listed(stored, name in several) for name, stored in catalog.assignments.of_photo(photo.id).items()
    }
    folders = {album_of(entry.folder) for entry in catalog.ledger.of_photos([photo.id])}
    tags = ([[(name, value) for value in filed.get(name, ())] for name in names] for names in settings.combine)
    combined = [album for each in tags for album in itertools.product(*each) if folder_of(album) in folders]
    saved = [Album(name, []) for name in settings.searches if f"{SEARCHES}/{safe(name)}" in folders]
    description, dimensions = catalog.descriptions.of(photo.id)
    stamp = catalog.files.at(photo.path).stamp
    return Details(
        photo,
        description,
        dimensions,
        stamp.size if stamp else 0,
        [path for path in catalog.photos.files_with_companions([photo.id]).get(photo.id, ()) if path != photo.path],
        is_away(catalog, photo),
        filed,
        {name for name in filed if catalog.corrections.latest(photo.id, name)},
        [*map(_album, map(list, combined)), *saved],
    )


def _album(tags: list[tuple[str, str]]) -> Album:
    return Album(" + ".join(value for _, value in tags), [f"{name}={value}" for name, value in tags])
