"""Refuses a configuration that would do harm by accident, before anything is changed."""

import os

from organizer.catalog import Catalog
from organizer.library.scan import Rules, holds_photos
from organizer.settings import choosing
from organizer.settings.load import check_apart
from organizer.settings.schema import Configuration
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError


def check_data_dir(settings: Configuration) -> None:
    """Call this before opening the catalog, which would make the folder private and leave its photos out."""
    if not os.path.exists(os.path.join(settings.data_dir, choosing.RECORD_NAME)):
        roots = settings.library or [os.path.realpath(os.path.expanduser("~/Pictures"))]
        _check_holds_no_photos("data_dir", {settings.data_dir}, Rules(roots, [*settings.exclude, "thumbnails"], "", ""))


def check(catalog: Catalog, settings: Configuration) -> None:
    roots, albums = catalog.roots.current(settings), settings.albums.path
    check_apart(settings, roots)
    if albums != catalog.state.tree:
        _check_holds_no_photos("albums.path", catalog.folders.spellings(albums), Rules(roots, settings.exclude, "", ""))
    source, last = settings.source, choosing.remembered(settings.data_dir)
    if source.content is None and not last:
        _check_ran_with_defaults(catalog, settings)
    is_cut_short = last and last.path == source.path and last != source and source.is_beginning_of(last)
    if source.content and is_cut_short and catalog.state.tree not in (None, albums):
        raise UsageError(
            f"{source.path} looks half saved: it has lost its end, and with it `albums.path` ({catalog.state.tree}). "
            "If the albums should move, write the new path on a whole line."
        )


def _check_holds_no_photos(key: str, spellings: set[str], rules: Rules) -> None:
    for folder in filter(rules.admits, spellings):
        if holds_photos(folder, rules):
            raise UsageError(f"`{key}` ({folder}) holds photos of the library. Give `{key}` its own folder.")


def _check_ran_with_defaults(catalog: Catalog, defaults: Configuration) -> None:
    """A catalog from release 0.1.0 does not know its configuration, but its albums show whether it had one."""
    from organizer.albums.tree import Tree

    state, marker = catalog.state, Tree(catalog, defaults.albums.path).marker
    had_one = (
        state.tree not in (None, defaults.albums.path)
        or state.model not in ("", defaults.model)
        or state.classified not in ([], Attributes(defaults).in_albums)
        or (state.tree and marker and marker.mode != defaults.albums.link)
        or catalog.sidecars.tagged()
    )
    if had_one:
        raise UsageError(
            f"The catalog in {catalog.folder} was last run with a configuration file, and none is found here. "
            "Name it once with --config, and it is remembered. `organizer init` writes one with the defaults."
        )
