"""Commands that look at photos."""

import logging
import os
import sys
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from organizer.cli.common import (
    AsJson,
    Config,
    argument,
    opened,
    print_json,
    print_table,
    read_settings,
    say,
    whole_number,
)
from organizer.system.errors import UsageError
from organizer.system.terminal import file_size, printable

if TYPE_CHECKING:
    from organizer.search.duplicates import File
    from organizer.search.query import Result

log = logging.getLogger(__name__)

GRAPHICAL_TERMINALS = ("kitty", "ghostty", "wezterm", "iterm", "foot", "mlterm", "contour", "konsole")
SHOWN_IN_TERMINAL = 20
TOP = 10


def query(
    context: typer.Context,
    arguments: Annotated[list[str] | None, argument("[IMAGE]")] = None,
    attr: Annotated[
        list[str] | None,
        Option(metavar="NAME[:WEIGHT]", help="Alike in this. A negative weight means unlike."),
    ] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Words to match.")] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="ATTRIBUTE=VALUE", help="Only from this album. Also NAME!=VALUE, and 'rating>=4'."),
    ] = None,
    folder: Annotated[list[Path] | None, Option("--folder", metavar="PATH", help="Only from this folder.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="From this year, month or day on.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Up to the end of this year, month or day.")] = None,
    top: Annotated[
        int | None,
        Option(
            parser=whole_number(1, 10**9), metavar="N", help="How many results. Default: 10, or all for filters alone."
        ),
    ] = None,
    loose: Annotated[bool, Option("--loose", help="Include weak matches for the words.")] = False,
    as_json: AsJson = False,
    null: Annotated[bool, Option("-0", "--null", help="End each path with a null, for xargs -0.")] = False,
    sheet: Annotated[Path | None, Option(metavar="FILE", help="Save a contact sheet (.jpg or .png).")] = None,
    thumbnails: Annotated[
        bool | None,
        Option("--thumbnails/--no-thumbnails", help="Default: where the terminal shows pictures."),
    ] = None,
    config: Config = None,
) -> None:
    """Find photos by example, by words or by filters.

    IMAGE may be in the library or not.

    Example: organizer query similar.jpg --attr style --top 20
    """
    from organizer.jobs import embedding, finding
    from organizer.settings.vocabulary import Attributes

    image = _image(arguments or [])
    with opened(context, config) as (catalog, settings):
        attr = finding.reword(catalog, settings, attr or [])
        attributes = Attributes(settings)
        describe = bool(attributes.weights(attr).keys() & attributes.recorded)
        like = [embedding.query_photo_from_file(catalog, image, describe=describe)] if image else []
        top = top or (TOP if image or text else None)
        folders = [str(each) for each in folder or []]
        request = finding.Request(like, attr, text, where or [], folders, since, until, top, sys.maxsize * loose)
        results = finding.find(catalog, settings, request)
    if not results:
        log.info("No photo matches.%s", " --loose shows the nearest." if text and not loose else "")
    elif sheet:
        _save_sheet(results, sheet)
    if as_json:
        print_json([{"path": result.path, "score": result.score} for result in results])
    elif null:
        sys.stdout.writelines(f"{result.path}\0" for result in results)
    elif not sys.stdout.isatty():
        sys.stdout.writelines(f"{_one_line(result.path)}\n" for result in results)
    elif results:
        if thumbnails or (thumbnails is None and _shows_pictures()):
            _show(results[:SHOWN_IN_TERMINAL])
        rows = [("#", "score", "photo"), *((n, f"{r.score:.3f}", r.path) for n, r in enumerate(results, 1))]
        print_table(rows if image or text else [(number, path) for number, _, path in rows])


def duplicates(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List exact and near copies of photos.

    The best of each is marked. Nothing is deleted.

    Example: organizer duplicates --json
    """
    from organizer.jobs.embedding import serving_model
    from organizer.search.duplicates import find

    with opened(context, config) as (catalog, _):
        serving_model(catalog)
        groups = find(catalog)
    if as_json:
        print_json(
            [
                {"kind": kind, "paths": sorted(file.path for file in files), "best": files[0].path}
                | {"files": [file._asdict() for file in files]}
                for kind, files in groups
            ]
        )
        return
    for kind, files in groups:
        say(f"{kind} copies:")
        rows = (("best" * (file == files[0]), _dimensions(file), file_size(file.size), file.path) for file in files)
        print_table(rows, "  ")
    log.info("%d group%s of copies", len(groups), "s" * (len(groups) != 1))


def gallery(
    context: typer.Context,
    port: Annotated[
        int, Option(parser=whole_number(0, 65535), metavar="N", help="The port on 127.0.0.1; 0 takes a free one.")
    ] = 0,
    config: Config = None,
) -> None:
    """Browse, search and correct in a web browser.

    Example: organizer gallery --port 8080
    """
    from organizer.gallery.server import serve

    serve(read_settings(context, config), port, lambda link: print(link, flush=True))


def _image(arguments: list[str]) -> str | None:
    words = " ".join(arguments)
    if arguments and "/" not in words and not any(map(os.path.lexists, arguments)):
        raise UsageError(f"There is no file at {words}. To search by words: organizer query --text {quote(words)}")
    if len(arguments) > 1:
        raise UsageError("Name one photo. Words go after --text, in quotes.")
    return words or None


def _dimensions(file: "File") -> str:
    return f"{file.width} x {file.height}" if file.width else ""


def _one_line(path: str) -> str:
    """A line break in a name would read as a second path. -0 gives such names exactly."""
    return printable(path) if "\n" in path or "\r" in path else path


def _captioned(results: list["Result"]) -> list[tuple[str, str]]:
    return [(r.path, f"{number}. {os.path.basename(r.path)}") for number, r in enumerate(results, 1)]


def _save_sheet(results: list["Result"], path: Path) -> None:
    from organizer.search import sheet

    if path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError("--sheet needs a name that ends in .jpg or .png.")
    sheet.save(_captioned(results), path)


def _shows_pictures() -> bool:
    names = " ".join(os.environ.get(name, "") for name in ("TERM", "TERM_PROGRAM")).lower()
    return "KONSOLE_VERSION" in os.environ or any(terminal in names for terminal in GRAPHICAL_TERMINALS)


def _show(results: list["Result"]) -> None:
    from rich.console import Console
    from textual_image.renderable import Image

    from organizer.search import sheet

    console = Console()
    console.print(
        Image(sheet.draw(_captioned(results)), width=min(console.width, 24 * len(results), 120), height="auto")
    )
