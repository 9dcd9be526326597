"""The connection that the catalog's subjects share.

SQLAlchemy defines and migrates the tables. Reads and writes are plain SQL, because loading it takes longer than a
whole `status`. The names of tables and columns come from this package alone, and every value is a parameter.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from organizer.catalog.state import State

FILE_NAME = "catalog.sqlite"
LISTED = "(SELECT value FROM json_each(?))"
"""SQL for a list of ids of any length. Its parameter is made by `listed`."""
HIDDEN = "(SELECT id FROM photos INDEXED BY ix_photos_hidden WHERE path IS NULL)"
"""SQL for the photos that are not shown. Leaving those out is much quicker than looking up all the others."""


def listed(ids: Iterable[int]) -> str:
    return json.dumps(list(map(int, ids)))


def beneath(folder: str) -> tuple[bytes, bytes]:
    """The bounds, both exclusive, between which the paths inside a folder sort."""
    prefix = os.fsencode(folder.rstrip("/"))
    return prefix + b"/", prefix + b"0"


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / FILE_NAME
        self.sqlite = sqlite3.connect(self.path, timeout=600, isolation_level=None)
        self.inode = self.path.stat().st_ino
        self.state = State(self.sqlite, lambda key, value: self.put("state", [{"key": key, "value": value}]))
        self.is_rehearsing = False

    def revision(self) -> str | None:
        is_versioned = self.value("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
        revision: str | None = is_versioned and self.value("SELECT version_num FROM alembic_version")
        return revision

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.sqlite.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.sqlite.execute(sql, parameters)]

    def ids(self, sql: str, *parameters: object) -> list[int]:
        """A long column of numbers, which crosses into Python several times as fast in one piece."""
        found: list[int] = json.loads(
            self.value(f"WITH own(id) AS ({sql}) SELECT json_group_array(id) FROM own", *parameters)
        )
        return found

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def among(self, sql: str, column: str, ids: Iterable[int] | None, *parameters: object) -> Iterator[Any]:
        """The rows of a query that ends in a condition, narrowed to some ids unless there are None."""
        if ids is None:
            return self.sqlite.execute(sql, parameters)
        return self.sqlite.execute(f"{sql} AND {column} IN {LISTED}", (*parameters, listed(ids)))

    def note_change(self) -> None:
        """Record that any photo's albums may be out of date. Where it is known which, `Outdated.mark` is cheaper."""
        self.state.changes += 1
        self.state.sweeping_changes += 1

    def note_undescribed(self, photo_ids: Iterable[int]) -> None:
        """Record that the files, names or sidecars of these photos have changed."""
        self.put("undescribed", [{"photo_id": photo_id} for photo_id in sorted(set(photo_ids))])

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction. It takes the write lock at once, so it waits its turn and never fails midway for it."""
        if self.sqlite.in_transaction:
            yield
            return
        self.sqlite.execute("BEGIN IMMEDIATE")
        with self.sqlite:  # Commits, or after an exception rolls back.
            yield

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """A transaction that is always rolled back."""
        with self.writing():
            self.is_rehearsing = True
            try:
                yield
            finally:
                self.is_rehearsing = False
            self.sqlite.rollback()

    def execute(self, sql: str, *parameters: object) -> None:
        """A change that SQL can make without the rows passing through Python."""
        with self.writing():
            self.sqlite.execute(sql, parameters)

    def put(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Insert rows, replacing any with the same key."""
        if rows:
            self._for_each(f"INSERT OR REPLACE INTO {table} {_values(rows[0])}", rows)

    def add(self, table: str, row: Mapping[str, object]) -> int:
        """Insert one row and return its id."""
        with self.writing():
            return self.sqlite.execute(f"INSERT INTO {table} {_values(row)}", row).lastrowid or 0

    def update(self, table: str, key: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Set the other columns of the rows that match on `key`."""
        if rows:
            changes = ", ".join(f"{name} = :{name}" for name in rows[0] if name != key)
            self._for_each(f"UPDATE {table} SET {changes} WHERE {key} = :{key}", rows)

    def delete(self, table: str, matches: Sequence[Mapping[str, object]]) -> None:
        """Delete the rows that equal any of the matches. An empty match deletes them all."""
        if matches:
            conditions = " AND ".join(f"{name} = :{name}" for name in matches[0])
            self._for_each(f"DELETE FROM {table} WHERE {conditions or 1}", matches)

    def _for_each(self, sql: str, rows: Sequence[Mapping[str, object]]) -> None:
        with self.writing():
            self.sqlite.executemany(sql, rows)


class Subject:
    """The questions and changes that concern one part of the catalog."""

    def __init__(self, database: Database) -> None:
        self._db = database


def _values(row: Mapping[str, object]) -> str:
    return f"({', '.join(row)}) VALUES ({', '.join(f':{name}' for name in row)})"
