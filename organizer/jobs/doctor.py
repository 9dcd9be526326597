"""Checks the catalog, index, checkpoint and albums, and repairs what it can."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from organizer.albums import ledger
from organizer.albums.tree import Tree
from organizer.catalog import corrections, files, index, photos
from organizer.catalog.database import FILE_NAME, Catalog
from organizer.jobs import indexing, measuring, regrouping, scanning, training
from organizer.settings.schema import Settings
from organizer.system.errors import OrganizerError
from organizer.system.locks import attempt, exclusive


def examine(settings: Settings, *, adopt: bool = False) -> Iterator[str]:
    """Yield a line for each repair."""
    is_replaced = not _is_sound(settings)
    if is_replaced:
        yield f"The catalog was damaged. It is kept as {_set_aside(Path(settings.data_dir))}; building a new one."
    with Catalog(settings.data_dir) as catalog:
        corrections.restore_if_new(catalog)
        yield from _check_catalog(catalog, settings, rescan=is_replaced or adopt)
        if not photos.any_shown(catalog):
            return
        measuring.measure_library(catalog, settings)
        if not index.is_whole(catalog, catalog.get("model")):
            index.refresh(catalog, catalog.get("model"), verify=True)
            yield "Rebuilt the Faiss index."
        if training.renew(catalog, settings):
            yield "Replaced a checkpoint that could no longer be used."
        if adopt:
            with exclusive(catalog.folder, "writing albums"):
                Tree(catalog, settings.albums.path).take_over()
        regrouping.learn_from_moves(catalog, settings)
        with regrouping.album_tree(catalog, settings):
            ledger.unsettle_all(catalog)
        changes = regrouping.regroup(catalog, settings)
        if changes.added or changes.removed or changes.retagged:
            yield f"Albums: wrote {changes.added} links, removed {changes.removed}, retagged {changes.retagged}."


def _is_sound(settings: Settings) -> bool:
    try:
        with Catalog(settings.data_dir) as catalog:
            return bool(catalog.value("PRAGMA integrity_check(1)") == "ok")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        raise


def _set_aside(folder: Path) -> Path:
    kept = folder / f"damaged-{time.strftime('%Y%m%d-%H%M%S')}.sqlite"
    with ExitStack() as locks:
        if not locks.enter_context(attempt(folder, "daemon")):
            raise OrganizerError("The catalog is damaged. Stop the daemon, then run `organizer doctor` again.")
        for activity in ("indexing", "measuring", "writing albums", "training", "scanning"):
            locks.enter_context(exclusive(folder, activity))
        for ending in ("-wal", "-shm", ""):
            if (part := folder / f"{FILE_NAME}{ending}").exists():
                part.rename(f"{kept}{ending}")
    return kept


def _check_catalog(catalog: Catalog, settings: Settings, *, rescan: bool) -> Iterator[str]:
    with catalog.writing():
        usual = "SELECT length(vector) FROM vectors WHERE model = ?1 GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
        odd = catalog.column(f"SELECT id FROM vectors WHERE model = ?1 AND length(vector) != ({usual})", settings.model)
        catalog.delete("vectors", [{"id": vector_id} for vector_id in odd])
        lacking = files.requeue_unembedded(catalog, settings.model) if catalog.get("model") == settings.model else 0
        misshown = """SELECT id FROM photos WHERE (path IS NOT NULL)
            != EXISTS (SELECT 1 FROM files WHERE photo_id = id AND files.path = coalesce(photos.path, files.path))"""
        photos.elect(catalog, catalog.column(misshown))
    if rescan:
        scanning.scan_library(catalog, settings)
    if lacking or rescan:
        yield f"Embedded {indexing.embed_waiting(catalog, settings).embedded} photos that had no vector."
