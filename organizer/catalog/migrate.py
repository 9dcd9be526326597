"""Brings a catalog up to this release's schema, after backing it up."""

import sqlite3
import uuid
from contextlib import closing
from typing import TYPE_CHECKING

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from organizer.system import files
from organizer.system.errors import OrganizerError
from organizer.system.locks import exclusive

if TYPE_CHECKING:
    from organizer.catalog.database import Catalog


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", str(files.bundled("migrations")).replace("%", "%%"))
    return config


def upgrade(catalog: "Catalog") -> None:
    config = configuration()
    revisions = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with exclusive(catalog.folder, "migrating"):
        current = catalog.revision()
        if current == revisions[0]:
            return
        if current is None:
            # Small pages would hold two vectors each, and be a quarter empty.
            catalog.sqlite.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;")
        elif current not in revisions:
            raise OrganizerError(f"{catalog.path} was written by a newer release of organizer. Upgrade to use it.")
        else:
            backup = catalog.folder / f"catalog-{current}.sqlite"
            with files.replacing(backup) as partial, closing(sqlite3.connect(partial)) as copy:
                catalog.sqlite.backup(copy)
        with catalog.writing() as config.attributes["connection"]:
            command.upgrade(config, "head")
            catalog.set("id", catalog.get("id") or uuid.uuid4().hex)
