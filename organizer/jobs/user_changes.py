"""Takes in what the user has done to the album tree: moved links, and a tree that was moved, copied or restored."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from organizer.catalog import Catalog
from organizer.settings import vocabulary
from organizer.settings.schema import Settings
from organizer.system.locks import attempt, exclusive
from organizer.system.terminal import counted

if TYPE_CHECKING:
    from organizer.albums.moves import TakenIn
    from organizer.albums.tree import Tree

log = logging.getLogger(__name__)

LOCK = "writing albums"


@contextmanager
def album_tree(catalog: Catalog, settings: Settings) -> Iterator["Tree"]:
    """The tree, for our use alone."""
    with exclusive(catalog.folder, LOCK):
        tree = _tree(catalog, settings.albums.path)
        tree.check_owner()
        yield tree


def wants_albums(catalog: Catalog, settings: Settings) -> bool:
    return _tree(catalog, settings.albums.path).is_wanted()


def has_albums(catalog: Catalog, settings: Settings) -> bool:
    marker = _tree(catalog, settings.albums.path).marker
    return bool(marker and not marker.is_cleaned)


@contextmanager
def taken_in(catalog: Catalog, settings: Settings) -> Iterator[None]:
    """Take in the moves so far, so that what the block does counts as later.

    It does not wait for a regroup that is under way. That takes them in itself, and dates them by their files' times.
    """
    with attempt(catalog.folder, LOCK) as is_free:
        tree = _tree(catalog, settings.albums.path)
        # A new catalog has to know the library's files before it can tell which links are its own.
        can_look = is_free and tree.marker and not tree.is_foreign() and catalog.photos.any_embedded()
        if can_look:
            take_in(tree, settings)
        yield
        if can_look:
            catalog.state.moves_known_until = time.time()


def take_in(tree: "Tree", settings: Settings, *, verify: bool = False, thorough: bool = False) -> "TakenIn":
    """The caller holds the tree's lock.

    `verify` takes no folder on trust. `thorough` also searches the whole tree for links of ours that no list has.
    """
    if (earlier := tree.catalog.state.tree) and earlier != tree.root:
        _leave(_tree(tree.catalog, earlier), settings)
    return _take_in(tree, settings, verify=verify or thorough, thorough=thorough)


def _leave(earlier: "Tree", settings: Settings) -> None:
    """Moves still count in a tree that `albums.path` no longer names. It may be named again, so it gets a manifest."""
    from organizer.albums import manifest

    if earlier.marker and not earlier.is_foreign():
        _take_in(earlier, settings, verify=True)
        log.info("The albums in %s stay as they are, and are no longer updated.", earlier.root)
        if not (manifest.is_current(earlier) or earlier.catalog.is_rehearsing):
            with suppress(OSError):
                manifest.rewrite(earlier)


def _take_in(tree: "Tree", settings: Settings, *, verify: bool, thorough: bool = False) -> "TakenIn":
    from organizer.albums import adoption, moves

    adoption.adopt(tree, settings.albums)
    if thorough:
        adoption.claim_unlisted(tree, settings.albums)
    several = vocabulary.with_several_values(settings)
    found = moves.take_in(tree, expects_sidecars=settings.albums.tags == "albums", several=several, verify=verify)
    if found.corrections and not tree.catalog.is_rehearsing:
        log.info("Recorded %s from photos moved between albums", counted(found.corrections, "correction"))
    return found


def _tree(catalog: Catalog, root: str) -> "Tree":
    from organizer.albums.tree import Tree

    return Tree(catalog, root)
