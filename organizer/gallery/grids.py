"""Grids of photos: the timeline, folders, albums and results. The browser draws the part of a list that is in view."""

import os
from typing import Any

from flask import Blueprint, g, render_template, request

from organizer.gallery import addresses, searches, wording
from organizer.jobs import browsing, listing, suggesting
from organizer.settings import filters
from organizer.settings.vocabulary import Attributes
from organizer.system.files import is_within

blueprint = Blueprint("grids", __name__)

FIRST_DEPTH = 600


@blueprint.get("/timeline", endpoint="timeline")
@blueprint.get("/folders", endpoint="folders")
@blueprint.get("/photos")
def photos() -> str:
    view, attributes = addresses.view(), Attributes(g.settings)
    conditions = filters.read(attributes, view.where, [], None, None).conditions
    albums = [condition for condition in conditions if condition.sign == "="]
    is_album = len(albums) == 1 and albums[0].name in suggesting.reviewable(g.catalog, g.settings)
    return render_template(
        "photos.html",
        view=view,
        conditions=list(zip(view.where, conditions, strict=True)),
        albums=albums,
        teachable=albums[0] if is_album and not (view.words or view.example) else None,
        attributes=list(dict.fromkeys([*attributes.in_albums, "year", *attributes.recorded, *attributes.names])),
        offered=len({*attributes.in_albums, "year"}),
        trail=_trail(view.folder),
        subfolders=browsing.subfolders(g.catalog, g.settings, view.folder) if request.path == "/folders" else {},
        **(searches.steering() if view.example else {}),
    )


@blueprint.get("/list")
def list_photos() -> dict[str, Any]:
    view, depth = addresses.view(), max(FIRST_DEPTH, *addresses.numbers(request.args, "depth"), 0)
    is_regrouping = g.regrouper.is_busy
    found = listing.photos(g.catalog, g.settings, view, depth)
    if "by_month" in request.args:
        sections = [(wording.date(month) or "Undated", count) for month, count in found.months]
    else:
        sections = [("", found.matches), ("Weaker matches", len(found.ids) - found.matches)]
    return {
        "ids": found.ids,
        "sections": [section for section in sections if section[1]],
        "matches": found.matches,
        "nextDepth": 4 * depth if found.has_more else None,
        "isRegrouping": is_regrouping,
        "videos": g.catalog.photos.videos(),
        "corrected": g.catalog.corrections.photo_ids(),
    }


@blueprint.get("/regrouping")
def regrouping() -> dict[str, bool]:
    """While this lasts, similar photos may still follow a correction."""
    return {"isRegrouping": g.regrouper.is_busy}


@blueprint.get("/counts")
def counts() -> str:
    name = Attributes(g.settings).resolve(request.args.get("attribute", ""))
    return render_template(
        "counts.html", name=name, counts=listing.counts(g.catalog, g.settings, addresses.view(), name)
    )


def _trail(folder: str | None) -> list[str]:
    """The folders from the library's own down to this one."""
    root = next((root for root in g.catalog.roots.current(g.settings) if folder and is_within(folder, root)), None)
    trail = [folder] if folder and root else []
    while trail and trail[0] != root:
        trail.insert(0, os.path.dirname(trail[0]))
    return trail
