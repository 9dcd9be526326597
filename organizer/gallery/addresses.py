"""What the gallery's addresses stand for. All that decides a grid is in its address, so it survives a reload."""

import os
from urllib.parse import quote, unquote_to_bytes, urlencode

from flask import abort, g, request
from werkzeug.datastructures import MultiDict

from organizer.catalog.photos import Photo
from organizer.gallery import uploads
from organizer.jobs import embedding
from organizer.jobs.listing import View
from organizer.system.files import is_within_any

LARGEST_ID = 2**62
PHOTO_ID = f"<int(max={LARGEST_ID}):photo_id>"
MOST_FILTERS = 100


def known_photo(photo_id: int) -> Photo:
    photo: Photo | None = g.catalog.photos.shown([photo_id]).get(photo_id)
    return photo or abort(404, "There is no such photo in the library.")


def numbers(arguments: "MultiDict[str, str]", name: str) -> list[int]:
    return [number for number in arguments.getlist(name, int) if 0 <= number < LARGEST_ID]


def view() -> View:
    arguments = request.args
    if len(where := arguments.getlist("where")) > MOST_FILTERS:
        abort(400, f"That is more than {MOST_FILTERS} filters.")
    shown = View(where, folder(), arguments.get("saved"), arguments.get("q", "").strip() or None)
    if "dropped" in arguments:
        shown.example = uploads.find(arguments["dropped"]).example
    for photo_id in numbers(arguments, "like")[:1]:
        shown.example = embedding.query_photo(g.catalog, photo_id) or abort(404, "That photo is not indexed.")
    shown.attr = arguments.getlist("attr") if shown.example else []
    return shown


def folder() -> str | None:
    if not (given := request.args.get("folder")):
        return None
    path = os.path.normpath(os.fsdecode(unquote_to_bytes(given)))
    return (
        path
        if is_within_any(path, g.catalog.roots.current(g.settings))
        else abort(404, "That folder is not in the library.")
    )


def of_folder(path: str) -> str:
    """A path is quoted once more than other arguments, because it need not be valid text."""
    return "/folders?" + urlencode({"folder": quote(os.fsencode(path), safe="/ ")}, safe="/")


def in_viewer(photo_id: int) -> str:
    """A photo among the results that this request is for. Closing the viewer leads back to where one was."""
    return "/photos?" + urlencode([*request.args.items(multi=True), ("photo", photo_id), ("back", 1)])
