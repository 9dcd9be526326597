"""Brings a catalog up to this release's schema, after backing it up."""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from organizer.catalog.database import Database
from organizer.system import files
from organizer.system.errors import OrganizerError
from organizer.system.locks import exclusive


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", str(files.bundled("migrations")).replace("%", "%%"))
    return config


@contextmanager
def transaction(database: Database) -> Iterator[Connection]:
    """On the catalog's own connection, in the form that Alembic needs."""
    engine = create_engine("sqlite://", creator=lambda: database.sqlite, poolclass=StaticPool)
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
    except DBAPIError as error:
        raise error.orig or error from None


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
        with transaction(database) as config.attributes["connection"]:
            command.upgrade(config, "head")
            database.state.id = database.state.id or uuid.uuid4().hex
