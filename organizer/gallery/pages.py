"""The pages of albums, and the facts beside a photo in the viewer."""

from flask import Blueprint, abort, g, render_template, request

from organizer.gallery.addresses import PHOTO_ID, known_photo
from organizer.jobs import browsing
from organizer.settings.schema import UNSORTED
from organizer.settings.vocabulary import with_several_values

blueprint = Blueprint("pages", __name__)


@blueprint.get("/")
def home() -> str:
    """Each shelf is fetched when it comes into view."""
    return render_template("home.html", shelves=browsing.shelves(g.settings) if g.catalog.state.classified else {})


@blueprint.get("/albums")
def shelf() -> str:
    title, shelves = request.args.get("by", ""), browsing.shelves(g.settings)
    if title not in shelves:
        abort(404, "There are no such albums.")
    albums = browsing.albums(g.catalog, g.settings, shelves[title])
    template = "shelf_row.html" if "row" in request.args else "shelf.html"
    return render_template(template, title=title, albums=albums, count=sum(each.title != UNSORTED for each in albums))


@blueprint.get(f"/details/{PHOTO_ID}")
def details(photo_id: int) -> str:
    found = browsing.details(g.catalog, g.settings, known_photo(photo_id))
    return render_template("details.html", several=with_several_values(g.settings), **found._asdict())
