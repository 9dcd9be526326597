"""Brings the catalog's list of files up to date."""

import logging
import os
import stat
from collections.abc import Mapping

from organizer.catalog import Catalog
from organizer.library import formats, scan
from organizer.library.scan import Listing, Stamp
from organizer.settings.schema import Settings
from organizer.system.files import is_within_any
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

GLANCED_AT, FIRST_PHOTOS = 2000, 40
"""The first albums get so many photos, picked evenly from the first files that a walk finds."""


def look(catalog: Catalog, settings: Settings) -> tuple[Listing, list[str]]:
    """Walk the library, and find which folders are offline. What it finds is not recorded."""
    rules = catalog.roots.rules(settings)
    listing = scan.walk(rules)
    suspects = listing.offline(rules.roots, catalog.folders.all())
    return listing, [folder for folder in suspects if folder in listing.unreachable or _had_files(catalog, folder)]


def scan_library(catalog: Catalog, settings: Settings) -> None:
    """Only this can conclude that a file was deleted, and it never does so for one in an offline folder."""
    with exclusive(catalog.folder, "scanning"):
        catalog.photos.prefer(settings.albums.prefer)
        known, known_sidecars, was_offline = catalog.files.stamps(), catalog.sidecars.stamps(), catalog.state.offline
        listing, offline = look(catalog, settings)
        pictures, sidecars = _split(listing.files)

        def gone(before: Mapping[str, Stamp]) -> list[str]:
            return sorted(p for p in before.keys() - listing.files.keys() if not is_within_any(p, offline))

        catalog.files.record(known, pictures, gone(known))
        catalog.queue.resume_parked(pictures)
        catalog.folders.record(listing.folders, offline)
        catalog.state.passed_over = dict(listing.passed_over.most_common())
        changed = {
            p: now for p, now in sidecars.items() if not (p in known_sidecars and now.has_same_times(known_sidecars[p]))
        }
        catalog.sidecars.record({**dict.fromkeys(gone(known_sidecars)), **changed})
    for folder in set(offline) - set(was_offline):
        log.warning("%s is offline. Its photos stay in the catalog and the albums.", folder)


def glance(catalog: Catalog, settings: Settings) -> bool:
    """Queue a few photos of a library that is large and has never been scanned. Returns whether it is one."""
    if catalog.queue.first(1):
        return False
    found = scan.walk(catalog.roots.rules(settings), limit=GLANCED_AT).files
    if len(found) < GLANCED_AT:
        return False
    pictures, sidecars = _split(found)
    catalog.photos.prefer(settings.albums.prefer)
    admit(catalog, [*list(pictures)[:: len(pictures) // FIRST_PHOTOS + 1], *sidecars])
    return True


def admit(catalog: Catalog, paths: list[str]) -> bool:
    """Record the nominated paths that are plain files. Returns False if the rest call for a scan."""
    seen = {}
    for path in paths:
        try:
            if stat.S_ISREG((status := os.lstat(path)).st_mode):
                seen[path] = Stamp.of(status)
        except OSError:
            continue
    pictures, sidecars = _split(seen)
    catalog.files.record(catalog.files.stamps(pictures), pictures)
    catalog.sidecars.record(sidecars)
    return len(seen) == len(paths)


def _had_files(catalog: Catalog, folder: str) -> bool:
    """The path may also be that of a link to a single photo."""
    return bool(catalog.files.at(folder).stamp or catalog.files.any_within(folder))


def _split(seen: Mapping[str, Stamp]) -> tuple[dict[str, Stamp], dict[str, Stamp]]:
    """Pictures and sidecars."""
    sidecars = {path: stamp for path, stamp in seen.items() if formats.extension(path) in formats.SIDECARS}
    return {path: stamp for path, stamp in seen.items() if path not in sidecars}, sidecars
