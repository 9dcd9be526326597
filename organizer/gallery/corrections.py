"""Correcting: moving photos, teaching an album, the review queue, and undoing."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, abort, g, render_template, request

from organizer.gallery.addresses import known_photo, numbers
from organizer.jobs import correcting, pipeline, suggesting
from organizer.jobs.classifiers import Classifiers
from organizer.jobs.correcting import Filing
from organizer.settings.vocabulary import Attributes

blueprint = Blueprint("corrections", __name__)

SUGGESTED, CANDIDATES, PAGE = 5, 24, 100


@blueprint.get("/choices")
def choices() -> list[dict[str, object]]:
    attributes = Attributes(g.settings)
    return [
        {
            "name": name,
            "values": correcting.choices(g.catalog, g.settings, name),
            "canBeTaught": name not in attributes.recorded,
        }
        for name in attributes.in_albums
    ]


@blueprint.post("/move")
def move() -> dict[str, int]:
    form, name = request.form, Attributes(g.settings).resolve(request.form["attribute"])
    filings = [Filing(photo_id, name, form["value"], form.get("leaving")) for photo_id in _photos("photo")]
    return _file(filings, may_create="new" in form)


@blueprint.get("/teach")
def teach() -> str:
    name, value = _reviewable(request.args.get("attribute")), request.args.get("value", "")
    if value not in correcting.choices(g.catalog, g.settings, name):
        abort(404, f"There is no album called {value} under {name}.")
    classifiers = Classifiers(g.catalog, g.settings)
    examples = [photo for photo, album in classifiers.corrected(name).items() if album == value]
    ids = suggesting.candidates(classifiers, name, value, CANDIDATES, numbers(request.args, "passed"))
    shown = list(g.catalog.photos.paths(examples))
    return render_template("teach.html", name=name, value=value, examples=shown, ids=ids)


@blueprint.post("/teach")
def learn() -> dict[str, int]:
    name, value = _reviewable(request.form["attribute"]), request.form["value"]
    instead = partial(suggesting.album_instead_of, Classifiers(g.catalog, g.settings), name, value)
    accepted = [Filing(photo_id, name, value) for photo_id in _photos("accepted")]
    return _file(accepted + [Filing(photo_id, name, instead(photo_id)) for photo_id in _photos("rejected")])


@blueprint.get("/review")
def review() -> str:
    """`photo` asks for one in particular, as after an undo. Those that are `skipped` still count."""
    name = _reviewable(request.args.get("attribute"))
    queue, skipped = suggesting.least_certain(g.catalog, name), set(numbers(request.args, "skipped"))
    wanted = g.catalog.photos.paths(numbers(request.args, "photo"))
    upcoming = [*wanted, *(photo_id for photo_id in queue if photo_id not in skipped and photo_id not in wanted)][:3]
    likeliest = suggesting.likeliest(Classifiers(g.catalog, g.settings), name, upcoming[0]) if upcoming else []
    return render_template(
        "review.html",
        names=suggesting.reviewable(g.catalog, g.settings),
        name=name,
        left=len({*queue, *wanted}),
        upcoming=upcoming,
        suggestions=likeliest[:SUGGESTED],
    )


@blueprint.get("/corrections")
def history() -> str:
    made, start = g.catalog.corrections.past(), next(iter(numbers(request.args, "start")), 0)
    shown = made[start : start + PAGE]
    return render_template("corrections.html", total=len(made), shown=shown, start=start, page=PAGE)


@blueprint.post("/undo")
def undo() -> dict[str, int]:
    corrections, one = g.catalog.corrections, numbers(request.form, "correction")
    number = next(iter(one or numbers(request.form, "batch")), 0)
    return {"undone": _edit(partial(corrections.undo_one if one else corrections.undo_batch, number))}


def _photos(field: str) -> list[int]:
    """A photo that has left the library since the page was drawn fails the whole request."""
    ids = numbers(request.form, field)
    for missing in set(ids) - g.catalog.photos.paths(ids).keys():
        known_photo(missing)
    return ids


def _file(filings: list[Filing], *, may_create: bool = False) -> dict[str, int]:
    if not filings:
        abort(400, "Choose some photos first.")
    return {
        "batch": _edit(partial(correcting.correct, g.catalog, g.settings, filings, "gallery", may_create=may_create))
    }


def _edit(edit: Callable[[], int]) -> int:
    """The catalog changes at once, and the folders follow."""
    result = pipeline.run(g.catalog, g.settings, pipeline.Stage.MOVES, edit=edit).edited
    g.regrouper.request()
    return result


def _reviewable(name: str | None) -> str:
    names = suggesting.reviewable(g.catalog, g.settings)
    if not names:
        abort(404, "There are no albums to review yet.")
    if name is not None and name not in names:
        abort(404, f"Only the albums that the model fills can be reviewed or taught: {', '.join(names)}.")
    return name or names[0]
