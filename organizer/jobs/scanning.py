"""Brings the catalog's list of files up to date."""

import logging
import os
import stat

from organizer.catalog import corrections, files, photos, roots
from organizer.catalog.database import Catalog
from organizer.library import scan
from organizer.library.scan import Stamp
from organizer.settings.schema import Settings
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)


def scan_library(catalog: Catalog, settings: Settings) -> None:
    rules = roots.rules(catalog, settings)
    with exclusive(catalog.folder, "scanning"):
        corrections.restore_if_new(catalog)
        apply_preference(catalog, settings)
        was_offline = catalog.get("offline", [])
        files.record_survey(catalog, files.stamps(catalog), scan.walk(rules), rules.roots)
    for folder in set(catalog.get("offline", [])) - set(was_offline):
        log.warning("%s is offline. Its photos stay in the catalog and the albums.", folder)


def admit(catalog: Catalog, paths: list[str]) -> bool:
    """Record the nominated paths that are plain files. Returns False if the rest call for a scan."""
    seen = {}
    for path in paths:
        try:
            if stat.S_ISREG((status := os.lstat(path)).st_mode):
                seen[path] = Stamp.of(status)
        except OSError:
            continue
    files.record(catalog, files.stamps(catalog, seen), seen)
    return len(seen) == len(paths)


def apply_preference(catalog: Catalog, settings: Settings) -> None:
    if catalog.get("prefer") != settings.albums.prefer:
        with catalog.writing():
            catalog.set("prefer", settings.albums.prefer)
            photos.elect(catalog, catalog.column("SELECT id FROM photos WHERE kind = 'raw'"))
