"""Searching by example: from a photo of the library, or by a dropped image."""

import os
from typing import Any

from flask import Blueprint, Response, abort, g, render_template, request, url_for

from organizer.gallery import addresses, uploads
from organizer.jobs import finding
from organizer.settings.vocabulary import Attributes

blueprint = Blueprint("searches", __name__)

ROW = 24
FIRST = ("style", "lighting", "color", "location", "shot size", "mood")


@blueprint.get("/similar")
def similar() -> str:
    """The sliders with their first results, and a row for each attribute."""
    if not addresses.view().example:
        abort(400, "Choose a photo to compare with.")
    return render_template("similar.html", **steering())


@blueprint.get("/neighbours")
def neighbours() -> str:
    wanted = addresses.view().request()
    wanted.top = ROW
    return render_template("row.html", ids=[result.photo_id for result in finding.find(g.catalog, g.settings, wanted)])


@blueprint.post("/upload")
def upload() -> dict[str, str]:
    image = request.files["image"]
    key = uploads.keep(g.catalog, g.settings, os.path.basename(image.filename or "image"), image.read())
    return {"address": url_for(".similar", dropped=key)}


@blueprint.get("/upload/<key>")
def preview(key: str) -> Response:
    return Response(uploads.find(key).preview, mimetype="image/jpeg")


def steering() -> dict[str, Any]:
    """What the panel with the example and its sliders shows."""
    attributes, key = Attributes(g.settings), request.args.get("dropped")
    photo_id = uploads.find(key).copy_of if key else addresses.numbers(request.args, "like")[0]
    weights = attributes.weights(request.args.getlist("attr"))
    names = dict.fromkeys((*FIRST, *g.settings.attributes, *attributes.vocabularies))
    return {
        "source": {"dropped": key} if key else {"like": photo_id},
        "photo": g.catalog.photos.shown([photo_id or 0]).get(photo_id),
        "weights": {name: 0 for name in names if name in attributes.vocabularies} | weights,
    }
