"""The pictures, videos and originals themselves. Only catalogued photos are served, and only by id."""

import os

from flask import Blueprint, Response, abort, g, request, send_file

from organizer.catalog.photos import Photo
from organizer.gallery import renditions
from organizer.gallery.addresses import PHOTO_ID, known_photo
from organizer.jobs import browsing
from organizer.library import formats
from organizer.library.formats import Unreadable
from organizer.library.scan import Stamp
from organizer.system.terminal import printable

blueprint = Blueprint("media", __name__)

SIDES = {"small": renditions.THUMBNAIL, "large": renditions.LARGE, "full": renditions.FULL}
AWAY = "The photo's drive is away, or its file has been moved."


@blueprint.get(f"/picture/{PHOTO_ID}/<any(small, large, full):size>")
def picture(photo_id: int, size: str) -> Response:
    """The browser asks again each time, and is told by the file's own times whether its copy is still good."""
    photo = known_photo(photo_id)
    if browsing.is_away(g.catalog, photo):
        cached = renditions.cached_thumbnail(g.catalog.folder, photo) or abort(404, AWAY)
        return Response(cached, mimetype="image/jpeg", headers={"Cache-Control": "no-store"})
    now, indexed = Stamp.of(os.stat(photo.path)), g.catalog.files.at(photo.path)
    version = f"{photo.digest[:8].hex()}-{now.size}-{now.mtime_ns}-{now.ctime_ns}"
    headers = {"ETag": f'"{version}"', "Cache-Control": "private, no-cache"}
    if version in request.if_none_match:
        return Response(status=304, headers=headers)
    if size != "small" and formats.extension(photo.path) == "gif":  # So that it moves.
        with open(photo.path, "rb") as file:
            return Response(file.read(), mimetype="image/gif", headers=headers)
    try:
        if size == "small" and indexed.stamp and indexed.queued is None and now.has_same_times(indexed.stamp):
            content = renditions.thumbnail(g.catalog.folder, photo)
        else:
            content = renditions.render(photo.path, SIDES[size])
    except Unreadable as error:
        abort(404, f"The photo cannot be read: {error}.")
    return Response(content, mimetype="image/jpeg", headers=headers)


@blueprint.get(f"/original/{PHOTO_ID}")
def original(photo_id: int) -> Response:
    photo = _present(photo_id)
    name = printable(os.path.basename(photo.path))
    return send_file(photo.path, "application/octet-stream", as_attachment=True, download_name=name, etag=False)


@blueprint.get(f"/video/{PHOTO_ID}")
def video(photo_id: int) -> Response:
    photo = _video(photo_id)
    kind = "video/webm" if formats.extension(photo.path) in ("webm", "mkv") else "video/mp4"
    return send_file(photo.path, kind, download_name="video", etag=False)


@blueprint.get(f"/video/{PHOTO_ID}/converted")
def converted(photo_id: int) -> Response:
    from organizer.library import streaming

    return Response(streaming.as_webm(_video(photo_id).path), mimetype="video/webm")


def _present(photo_id: int) -> Photo:
    return abort(404, AWAY) if browsing.is_away(g.catalog, photo := known_photo(photo_id)) else photo


def _video(photo_id: int) -> Photo:
    return photo if (photo := _present(photo_id)).kind == "video" else abort(404, "That is not a video.")
