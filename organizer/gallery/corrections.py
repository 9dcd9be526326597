"""Correcting: moving photos, undoing that, and the review queue."""

import logging
import threading

from flask import Blueprint, abort, g, render_template, request

from organizer.catalog import corrections
from organizer.catalog.database import Catalog
from organizer.gallery.pages import known_photo
from organizer.jobs import browsing, correcting, regrouping
from organizer.settings.schema import Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import EXPECTED, describe

log = logging.getLogger(__name__)
blueprint = Blueprint("corrections", __name__)

SUGGESTED = 5
PAUSE_SECONDS = 1.0
_regroup_is_planned = threading.Lock()


@blueprint.post("/move")
def move() -> dict[str, int]:
    ids = [known_photo(photo_id % 2**62).id for photo_id in request.form.getlist("photo", int)]
    if not ids:
        abort(400, "Choose some photos first.")
    pair = Attributes(g.settings).resolve(request.form["attribute"]), request.form["value"]
    batch = correcting.correct(g.catalog, g.settings, ids, [pair], "gallery")
    # The folders follow in a moment, so that a run of corrections shares one regroup.
    if _regroup_is_planned.acquire(blocking=False):
        threading.Timer(PAUSE_SECONDS, _regroup, [g.settings]).start()
    return {"batch": batch}


@blueprint.post("/undo")
def undo() -> dict[str, int]:
    count = corrections.undo(g.catalog, "batch", request.form.get("batch", 0, int) % 2**62)
    regrouping.regroup(g.catalog, g.settings)
    return {"undone": count}


@blueprint.get("/review")
def review() -> str:
    names = browsing.reviewable(g.catalog)
    name = request.args.get("attribute", next(iter(names), ""))
    if name not in names:
        abort(404, "There are no albums to review yet.")
    skipped = max(0, request.args.get("skipped", 0, int))
    queue = browsing.least_certain(g.catalog, name)[skipped:]
    return render_template(
        "review.html",
        names=names,
        name=name,
        skipped=skipped,
        queue=queue,
        suggestions=browsing.suggestions(g.catalog, g.settings, name, queue[0])[:SUGGESTED] if queue else [],
        choices=correcting.choices(g.catalog, g.settings, name),
    )


def _regroup(settings: Settings) -> None:
    _regroup_is_planned.release()
    try:
        with Catalog(settings.data_dir) as catalog:
            regrouping.regroup(catalog, settings)
    except EXPECTED as error:
        log.error("The correction is saved, but the albums could not follow: %s", describe(error))
