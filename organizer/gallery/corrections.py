"""Correcting: moving photos, undoing that, and the review queue."""

import logging
import threading
from functools import partial

from flask import Blueprint, abort, g, render_template, request

from organizer.catalog import Catalog
from organizer.gallery.pages import known_photo
from organizer.jobs import browsing, correcting, pipeline
from organizer.jobs.pipeline import Stage
from organizer.settings.schema import Configuration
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
    correct = partial(correcting.correct, g.catalog, g.settings, ids, [pair], "gallery")
    batch = pipeline.run(g.catalog, g.settings, Stage.MOVES, edit=correct).edited
    # The folders follow in a moment, so that a run of corrections shares one regroup.
    if _regroup_is_planned.acquire(blocking=False):
        threading.Timer(PAUSE_SECONDS, _regroup, [g.settings]).start()
    return {"batch": batch}


@blueprint.post("/undo")
def undo() -> dict[str, int]:
    undo_batch = partial(g.catalog.corrections.undo_batch, request.form.get("batch", 0, int) % 2**62)
    return {"undone": pipeline.run(g.catalog, g.settings, Stage.ALBUMS_IF_WANTED, edit=undo_batch).edited}


@blueprint.get("/review")
def review() -> str:
    names = browsing.reviewable(g.catalog, g.settings)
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


def _regroup(settings: Configuration) -> None:
    _regroup_is_planned.release()
    try:
        with Catalog(settings.data_dir) as catalog:
            pipeline.run(catalog, settings, Stage.ALBUMS_IF_WANTED)
    except EXPECTED as error:
        log.error("The correction is saved, but the albums could not follow: %s", describe(error))
