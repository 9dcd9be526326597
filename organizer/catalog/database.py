"""A connection to the catalog.

Writes go through SQLAlchemy. Reads are plain SQL on the same connection, because loading
SQLAlchemy takes longer than a whole `status` or `query`.
"""

import functools
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from organizer.system.errors import UsageError

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

FILE_NAME = "catalog.sqlite"
REVISION = "0002"
NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afpfs", "9p", "fuse.sshfs", "fuse.rclone", "ceph", "davfs")
LISTED = "(SELECT value FROM json_each(?))"
"""SQL for a list of ids of any length. Its parameter is made by `listed`."""


def listed(ids: Iterable[int]) -> str:
    return json.dumps(list(map(int, ids)))


class Catalog:
    """Each thread needs its own."""

    def __init__(self, data_dir: str | Path) -> None:
        self.folder = Path(data_dir)
        self.path = self.folder / FILE_NAME
        is_new = not self.path.exists()
        if is_new:
            _refuse_network_storage(self.folder)
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            self.path.touch(0o600)
        self.sqlite = sqlite3.connect(self.path, timeout=600, isolation_level=None)
        self._transaction: Connection | None = None
        try:
            self.sqlite.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000;")
            if self.revision() != REVISION:
                from organizer.catalog import migrate

                migrate.upgrade(self)
        except BaseException:
            self.sqlite.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.sqlite.close()

    def revision(self) -> str | None:
        is_versioned = self.value("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
        revision: str | None = is_versioned and self.value("SELECT version_num FROM alembic_version")
        return revision

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.sqlite.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.sqlite.execute(sql, parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def get(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM state WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def set(self, key: str, value: object) -> None:
        if self.get(key) != value:
            self.put("state", [{"key": key, "value": json.dumps(value)}])

    def note_change(self) -> None:
        """Record that albums may be out of date. Call it inside the transaction that made them so."""
        self.set("changes", self.get("changes", 0) + 1)

    @contextmanager
    def writing(self) -> Iterator["Connection"]:
        """A transaction. It takes the write lock at once, so it waits its turn and never fails midway for it."""
        if self._transaction:
            yield self._transaction
            return
        from sqlalchemy.exc import DBAPIError

        try:
            with self._engine.begin() as self._transaction:
                self._transaction.exec_driver_sql("BEGIN IMMEDIATE")
                yield self._transaction
        except DBAPIError as error:
            raise error.orig or error from None
        finally:
            self._transaction = None

    def put(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Insert rows, replacing any with the same key."""
        if rows:
            with self.writing() as connection:
                connection.execute(_table(table).insert().prefix_with("OR REPLACE"), rows)

    def add(self, table: str, row: Mapping[str, object]) -> int:
        """Insert one row and return its id."""
        with self.writing() as connection:
            return int(connection.execute(_table(table).insert(), row).lastrowid)

    def update(self, table: str, key: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Set the other columns of the rows that match on `key`."""
        if rows:
            from sqlalchemy import bindparam

            statement = _table(table).update().where(_table(table).c[key] == bindparam("_key"))
            changes = [{("_key" if name == key else name): v for name, v in row.items()} for row in rows]
            with self.writing() as connection:
                connection.execute(statement, changes)

    def delete(self, table: str, matches: Sequence[Mapping[str, object]]) -> None:
        """Delete the rows that equal any of the matches. An empty match deletes them all."""
        if matches:
            from sqlalchemy import bindparam

            conditions = (_table(table).c[name] == bindparam(name) for name in matches[0])
            with self.writing() as connection:
                connection.execute(_table(table).delete().where(*conditions), matches)

    @functools.cached_property
    def _engine(self) -> "Engine":
        from sqlalchemy import StaticPool, create_engine

        return create_engine("sqlite://", creator=lambda: self.sqlite, poolclass=StaticPool)


def _table(name: str) -> Any:
    from organizer.catalog.tables import metadata

    return metadata.tables[name]


def _refuse_network_storage(folder: Path) -> None:
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""
    if kind.startswith(NETWORK_FILE_SYSTEMS):
        raise UsageError(
            f"`data_dir` ({os.fspath(folder)}) is on a network file system ({kind}), where SQLite's "
            "locks are not safe. Choose a folder on a local disk."
        )
