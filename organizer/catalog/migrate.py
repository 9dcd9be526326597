"""Brings a catalog up to this release's schema, after backing it up."""

import sqlite3
import uuid
from contextlib import closing

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from organizer.catalog.database import Database
from organizer.system import files
from organizer.system.errors import OrganizerError
from organizer.system.locks import exclusive


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", str(files.bundled("migrations")).replace("%", "%%"))
    return config


def upgrade(database: Database) -> None:
    config = configuration()
    revisions = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with exclusive(database.folder, "migrating"):
        current = database.revision()
        if current == revisions[0]:
            return
        if current is None:
            # Small pages would hold two vectors each, and be a quarter empty.
            database.sqlite.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;")
        elif current not in revisions:
            raise OrganizerError(f"{database.path} was written by a newer release of organizer. Upgrade to use it.")
        else:
            backup = database.folder / f"catalog-{current}.sqlite"
            with files.replacing(backup) as partial, closing(sqlite3.connect(partial)) as copy:
                database.sqlite.backup(copy)
        with database.writing() as config.attributes["connection"]:
            command.upgrade(config, "head")
            database.state.id = database.state.id or uuid.uuid4().hex
