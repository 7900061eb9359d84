"""What the databases of a workspace and of a panel share: transactions and format versions."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from ishspark.errors import InputError
from ishspark.storage.workspaces import check_sqlite, check_version

AMONG = "IN (SELECT value FROM json_each(?))"
"""Membership in a list of any length, which is bound as `listed(values)`."""
WAIT_SECONDS = 120
"""How long a writer waits for another. Only a first sync or a refresh writes for seconds."""

to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
"""Dates and decimals become text."""

_FAULTS = {
    "SQLITE_FULL": "the disk is full. Nothing was changed; make room and try again",
    "SQLITE_IOERR": "the disk failed or is full. Nothing was changed",
    "SQLITE_BUSY": "another program is writing to it. Nothing was changed; try again",
    "SQLITE_READONLY": "it may not be written to; check its owner and permissions",
    "SQLITE_CANTOPEN": "it cannot be opened; check its owner and permissions",
    "SQLITE_CORRUPT": "its database is damaged; restore the folder from a backup",
    "SQLITE_NOTADB": "its database is damaged; restore the folder from a backup",
}

Values = Sequence[Any] | Mapping[str, Any]


class Database:
    """Threads may share it: each gets its own connection. Readers never wait for a writer."""

    file: str
    migrations: Sequence[str]
    """Script n takes a database from format version n to n + 1. Add to the end; edit none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = threading.local()
        self._writing = threading.Lock()  # SQLite would have threads sleep and retry

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close this thread's connection. Those of other threads end with them."""
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            check_sqlite()
            connection = sqlite3.connect(
                self.folder / self.file, WAIT_SECONDS, isolation_level=None
            )
            connection.row_factory = sqlite3.Row
            # Temporary tables stay in memory, so that no item text lands outside the folder.
            for setting in ("synchronous = FULL", "temp_store = MEMORY", "cache_size = -32000"):
                connection.execute(f"PRAGMA {setting}")
            self._local.connection = connection
        return self._local.connection

    def execute(self, sql: str, values: Values = ()) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        self.connection.executemany(sql, rows)

    def column(self, sql: str, values: Values = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, values)]

    def value(self, sql: str, values: Values = ()) -> Any:
        """The first cell of the answer, or None if it has no row."""
        return next(iter(self.column(sql, values)), None)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing, and on the disk when it ends. One inside another is part of it.

        With `write=False` it gives several queries one view of the workspace.
        """
        if self.connection.in_transaction:
            yield
            return
        with self._writing if write else nullcontext(), self._explained():
            self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self.connection:
                yield

    def fact(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM facts WHERE name = ?", [name])
        return default if stored is None else json.loads(stored)

    def set_fact(self, name: str, value: Any) -> None:
        self.execute("REPLACE INTO facts VALUES (?, ?)", [name, to_json(value)])

    def migrate(self) -> None:
        """Bring the database to the current format, whole or not at all."""
        with self._explained():
            check_version(self.folder, version := self._version(), len(self.migrations))
            if version == len(self.migrations):
                return
            self.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            for script in self.migrations[self._version() :]:  # another may have been first
                for statement in _statements(script):
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {len(self.migrations)}")
            self._migrated()

    def _migrated(self) -> None:
        """What no script can do, in the same transaction."""

    def _version(self) -> int:
        return self.value("PRAGMA user_version")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if name not in _FAULTS:
                raise
            raise InputError(f"workspace {self.folder}: {_FAULTS[name]}") from error


def listed(values: Iterable[Any]) -> str:
    return json.dumps(list(values))


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit the transaction that makes a migration whole."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
