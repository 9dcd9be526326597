"""Checks the catalog, index, checkpoint and albums, and repairs what it can."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from organizer.albums.tree import Tree
from organizer.catalog import Catalog, integrity
from organizer.jobs import guarding, pipeline, training, user_changes
from organizer.jobs.pipeline import Stage
from organizer.settings.schema import Configuration, Settings
from organizer.system.errors import OrganizerError
from organizer.system.locks import attempt, exclusive


def examine(settings: Configuration, *, adopt: bool = False) -> Iterator[str]:
    """Yield a line for each repair. Albums that were never written, or that `clean` removed, are not written."""
    if not _is_sound(settings):
        yield f"The catalog was damaged. It is kept as {_set_aside(Path(settings.data_dir))}; building a new one."
    with Catalog(settings.data_dir) as catalog:
        guarding.check(catalog, settings)
        is_new = not catalog.photos.any_embedded() and Tree(catalog, settings.albums.path).marker is not None
        is_new |= not catalog.state.model and any(catalog.folder.glob("damaged-*"))
        lacking = catalog.integrity.repair(settings.model)
        stages = Stage.INDEX if is_new or adopt else Stage.EMBED | Stage.MEASURE if lacking else Stage.MEASURE
        if tally := pipeline.run(catalog, settings, stages).indexed:
            yield f"Embedded {tally.embedded} photos that had no vector."
        if catalog.photos.any_shown():
            if not catalog.index.is_whole(catalog.state.model):
                catalog.index.refresh(catalog.state.model, verify=True)
                yield "Rebuilt the Faiss index."
            if training.renew(catalog, settings):
                yield "Replaced a checkpoint that could no longer be used."
        if adopt:
            with exclusive(catalog.folder, user_changes.LOCK):
                Tree(catalog, settings.albums.path).take_over()
        if user_changes.wants_albums(catalog, settings):
            with user_changes.album_tree(catalog, settings) as tree:
                user_changes.take_in(tree, settings, thorough=True)
                catalog.ledger.unsettle_all()
        changes = pipeline.run(catalog, settings, Stage.ALBUMS_IF_WANTED).albums
        if changes and (changes.added or changes.removed or changes.retagged):
            yield f"Albums: wrote {changes.added} links, removed {changes.removed}, retagged {changes.retagged}."


def _is_sound(settings: Settings) -> bool:
    try:
        with Catalog(settings.data_dir) as catalog:
            return catalog.integrity.is_sound()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        raise


def _set_aside(folder: Path) -> Path:
    with ExitStack() as locks:
        if not locks.enter_context(attempt(folder, "daemon")):
            raise OrganizerError("The catalog is damaged. Stop the daemon, then run `organizer doctor` again.")
        for activity in ("indexing", "measuring", "describing", user_changes.LOCK, "training", "scanning"):
            locks.enter_context(exclusive(folder, activity))
        return integrity.set_aside(folder)
