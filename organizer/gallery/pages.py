"""Browsing: attributes, their albums, an album's grid, and the pictures themselves."""

from flask import Blueprint, Response, abort, g, render_template, request, send_file

from organizer.catalog.photos import Photo
from organizer.gallery import renditions
from organizer.jobs import browsing, correcting
from organizer.library.formats import Unreadable

blueprint = Blueprint("pages", __name__)

PAGE = 120
PHOTO_ID = f"<int(max={2**62}):photo_id>"


def known_photo(photo_id: int) -> Photo:
    photo: Photo | None = g.catalog.photos.shown([photo_id]).get(photo_id)
    return photo or abort(404, "There is no such photo in the library.")


def destinations() -> dict[str, list[str]]:
    return {name: correcting.choices(g.catalog, g.settings, name) for name in g.catalog.state.classified}


@blueprint.get("/")
def home() -> str:
    shelves = {t: browsing.albums(g.catalog, g.settings, names) for t, names in browsing.shelves(g.settings).items()}
    return render_template("home.html", shelves={title: albums for title, albums in shelves.items() if albums})


@blueprint.get("/albums")
def shelf() -> str:
    title, shelves = request.args["by"], browsing.shelves(g.settings)
    if title not in shelves:
        abort(404, "There are no such albums.")
    return render_template("shelf.html", title=title, albums=browsing.albums(g.catalog, g.settings, shelves[title]))


@blueprint.get("/album")
def album() -> str:
    names, values = request.args.getlist("attribute"), request.args.getlist("value")
    if not 0 < len(names) == len(values) <= 50:
        abort(400, "An album needs a value for each attribute.")
    ids = browsing.members(g.catalog, list(zip(names, values, strict=True)))
    start = max(0, request.args.get("start", 0, int))
    return render_template(
        "album.html",
        names=names,
        values=values,
        size=len(ids),
        ids=ids[start : start + PAGE],
        following=start + PAGE if start + PAGE < len(ids) else None,
        destinations=destinations(),
    )


@blueprint.get(f"/picture/{PHOTO_ID}/<any(small, large):size>")
def picture(photo_id: int, size: str) -> Response:
    photo = known_photo(photo_id)
    headers = {"ETag": f'"{photo.digest.hex()}"', "Cache-Control": "private, max-age=300"}
    if photo.digest.hex() in request.if_none_match:
        return Response(status=304, headers=headers)
    try:
        if size == "small":
            content = renditions.thumbnail(g.catalog.folder, photo)
        else:
            content = renditions.render(photo.path, renditions.LARGE)
    except Unreadable as error:
        abort(404, f"The photo cannot be read: {error}.")
    return Response(content, mimetype="image/jpeg", headers=headers)


@blueprint.get(f"/video/{PHOTO_ID}")
def video(photo_id: int) -> Response:
    if (photo := known_photo(photo_id)).kind != "video":
        abort(404, "That is not a video.")
    return send_file(photo.path, "video/mp4", download_name="video.mp4", etag=photo.digest.hex())
