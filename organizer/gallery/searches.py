"""Searching: by words, from a photo's page, and by a dropped image."""

import base64
import os
import secrets

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from organizer.gallery import renditions
from organizer.gallery.pages import PHOTO_ID, destinations, known_photo
from organizer.jobs import embedding, finding
from organizer.search.query import QueryPhoto
from organizer.settings.vocabulary import Attributes

blueprint = Blueprint("searches", __name__)

RESULTS, ROW = 240, 16
DROPS_KEPT = 20
FIRST = ("style", "lighting", "color", "location", "shot size", "mood")

_dropped: dict[str, tuple[QueryPhoto, str]] = {}
"""Vectors and previews of the latest dropped images. They are never stored."""


@blueprint.get("/search")
def by_words() -> str | Response:
    if not (words := request.args.get("q", "").strip()):
        return redirect(url_for("pages.home"))
    wanted = finding.Request(text=words, top=RESULTS, cut_off="loose" not in request.args)
    ids = [result.photo_id for result in finding.find(g.catalog, g.settings, wanted)]
    return render_template("results.html", words=words, ids=ids, destinations=destinations())


@blueprint.post("/search")
def by_image() -> Response:
    content, name = (
        request.files["image"].read(),
        os.path.basename(request.files["image"].filename or "image"),
    )
    example = embedding.query_photo_from_file(g.catalog, name, content)
    key = secrets.token_hex(8)
    _dropped[key] = (
        example,
        base64.b64encode(renditions.render(name, renditions.THUMBNAIL * 2, content)).decode(),
    )
    for old in list(_dropped)[:-DROPS_KEPT]:
        _dropped.pop(old, None)
    return redirect(url_for(".dropped", key=key), 303)


@blueprint.get("/dropped/<key>")
def dropped(key: str) -> str:
    return render_template("photo.html", preview=_drop(key)[1], source={"dropped": key}, attributes=_attributes())


@blueprint.get(f"/photo/{PHOTO_ID}")
def photo(photo_id: int) -> str:
    shown = known_photo(photo_id)
    return render_template(
        "photo.html",
        photo=shown,
        name=os.path.basename(shown.path),
        source={"photo": photo_id},
        filed=g.catalog.assignments.of_photo(photo_id),
        destinations=destinations(),
        attributes=_attributes(),
    )


@blueprint.get("/neighbours")
def neighbours() -> str:
    if "dropped" in request.args:
        example = _drop(request.args["dropped"])[0]
    else:
        example = embedding.query_photo(g.catalog, request.args.get("photo", 0, int) % 2**62) or abort(404)
    found = finding.find(g.catalog, g.settings, finding.Request([example], request.args.getlist("attr"), top=ROW))
    return render_template("row.html", ids=[result.photo_id for result in found])


def _drop(key: str) -> tuple[QueryPhoto, str]:
    return _dropped.get(key) or abort(404, "That image is forgotten. Drop it again.")


def _attributes() -> list[str]:
    names = Attributes(g.settings).vocabularies
    return [name for name in dict.fromkeys((*FIRST, *g.settings.attributes, *names)) if name in names]
