"""The latest images that were dropped on the gallery to search by. They are never stored."""

import secrets
from contextlib import suppress
from typing import NamedTuple

from flask import abort

from organizer.catalog import Catalog
from organizer.gallery import renditions
from organizer.jobs import embedding, finding
from organizer.library import pictures
from organizer.library.formats import Unreadable
from organizer.search import copies
from organizer.search.query import QueryPhoto
from organizer.settings.schema import Settings

MAX_BYTES = 200 * 10**6
KEPT = 20
COMPARED, COMPARED_FROM = 3, 0.75
"""So many of the most alike photos are checked for being the same picture, if their cosine reaches the second."""


class Upload(NamedTuple):
    example: QueryPhoto
    preview: bytes
    copy_of: int | None
    """The library's photo that it is, perhaps resized or recompressed."""


_kept: dict[str, Upload] = {}


def keep(catalog: Catalog, settings: Settings, name: str, content: bytes) -> str:
    """Returns the key under which it can be found."""
    example = embedding.query_photo_from_file(catalog, name, content)
    preview = renditions.render(name, renditions.THUMBNAIL, content)
    same = catalog.photos.paths(catalog.photos.companions(example.photo_id)) if example.photo_id else ()
    copy_of = next(iter(same), None) or _original(catalog, settings, example, name, content)
    _kept[key := secrets.token_hex(8)] = Upload(
        example._replace(photo_id=copy_of or example.photo_id), preview, copy_of
    )
    for old in list(_kept)[:-KEPT]:
        _kept.pop(old, None)
    return key


def find(key: str) -> Upload:
    return _kept.get(key) or abort(404, "That image is forgotten. Drop it again.")


def _original(catalog: Catalog, settings: Settings, example: QueryPhoto, name: str, content: bytes) -> int | None:
    for result in finding.find(catalog, settings, finding.Request([example], top=COMPARED), floor=COMPARED_FROM):
        with suppress(Unreadable):
            both = pictures.read(name, copies.SIDE, content), pictures.read(result.path, copies.SIDE)
            if copies.are_copies(*(picture.cover for picture in both)):
                return result.photo_id
    return None
