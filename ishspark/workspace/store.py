"""A workspace's database: opening it, its format version, and transactions."""

import getpass
import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.storage import filesystem
from ishspark.storage.workspaces import (
    DATABASE,
    check_sqlite,
    check_version,
    is_workspace,
    never_synced,
)
from ishspark.workspace.sql import Values
from ishspark.workspace.states import restate, with_copies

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


@dataclass(frozen=True)
class Run:
    number: int
    job: str
    at: str
    who: str
    counts: dict[str, Any]


class Store:
    """Threads may share it: each gets its own connection. Readers never wait for a writer."""

    file = DATABASE
    migrations: Sequence[str] = [
        files("ishspark.workspace").joinpath(name).read_text("utf-8")
        for name in ("schema.sql", "schema_2.sql")
    ]
    """Script n takes a database from format version n to n + 1. Add to the end; edit none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = threading.local()

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        if not is_workspace(folder):
            raise InputError(
                f"{folder}: is not a workspace. Make one with: ishspark sync BANK --workspace DIR"
            )
        store = cls(local_folder(folder))
        store.migrate()
        return store

    @classmethod
    def create(cls, folder: str | os.PathLike[str]) -> Self:
        """Open a workspace, or make an empty one that only its owner can read."""
        path = local_folder(folder)
        check_vacant(path)
        if not is_workspace(path):
            path.mkdir(0o700, parents=True, exist_ok=True)
            path.chmod(0o700)
            (path / DATABASE).touch(0o600)
        return cls.open(path)

    @classmethod
    def synced(cls, folder: str | os.PathLike[str]) -> Self:
        """Open a workspace that holds a bank."""
        store = cls.open(folder)
        if not store.last_run("sync"):
            store.close()
            raise never_synced(folder)
        return store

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
        with self._explained():
            self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self.connection:
                yield

    @contextmanager
    def sole_job(self) -> Iterator[None]:
        """For a job that needs the bank to stay as it is. People may go on deciding meanwhile."""
        lock = FileLock(self.folder / "job.lock", timeout=0, mode=self.file_mode)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"workspace {self.folder}: another job is changing it. Try again when that ends"
            ) from None
        try:
            with self._explained():
                yield
        finally:
            lock.release()

    @property
    def file_mode(self) -> int:
        """New files get the database's permissions, so that an owner may share the workspace."""
        return (self.folder / DATABASE).stat().st_mode & 0o666

    def private_folder(self, *names: str) -> Path:
        place, mode = self.folder, self.folder.stat().st_mode & 0o7777
        for name in names:
            if not (place := place / name).exists():
                place.mkdir(0o700)
                place.chmod(mode)
        return place

    def fact(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM facts WHERE name = ?", [name])
        return default if stored is None else json.loads(stored)

    def set_fact(self, name: str, value: Any) -> None:
        self.execute("REPLACE INTO facts VALUES (?, ?)", [name, to_json(value)])

    def add_run(self, job: str, counts: Mapping[str, Any] | None = None) -> int:
        values = [job, now(), current_user(), to_json(counts or {})]
        return self.value("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?) RETURNING run", values)

    def last_change(self) -> int:
        """The number of the latest run of any job."""
        return self.value("SELECT max(run) FROM runs") or 0

    def last_run(self, job: str) -> Run | None:
        row = self.execute("SELECT * FROM runs WHERE job = ? ORDER BY run DESC", [job]).fetchone()
        return row and Run(row["run"], job, row["at"], row["who"], json.loads(row["counts"]))

    def migrate(self) -> None:
        """Bring the database to the current format, whole or not at all."""
        with self._explained():
            self._migrate()

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        check_version(self.folder, version, len(self.migrations))
        if version == len(self.migrations):
            return
        self.execute("PRAGMA journal_mode = WAL")
        with self.transaction():  # in which the version is read again: another may have been first
            for script in self.migrations[self.value("PRAGMA user_version") :]:
                for statement in _statements(script):
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {len(self.migrations)}")
            if self.file == DATABASE:  # the rule for which decision is in force may have changed
                restate(self, with_copies(self, self.column("SELECT finding FROM decisions")))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if name not in _FAULTS:
                raise
            raise InputError(f"workspace {self.folder}: {_FAULTS[name]}") from error


def local_folder(folder: str | os.PathLike[str]) -> Path:
    if "://" in os.fspath(folder) or not os.fspath(folder).strip():
        raise InputError(f"{folder}: a workspace is a folder on this machine; give its path")
    return Path(folder).expanduser()


def check_vacant(folder: Path) -> None:
    """Refuse to make a workspace among other files."""
    is_taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if is_taken and not is_workspace(folder):
        raise InputError(f"{folder}: holds other files and is not a workspace; name a new folder")


def check_apart(folder: Path, out: str | None) -> None:
    """A result is replaced whole, and a workspace never."""
    if out and filesystem.is_local(out):
        ours, result = folder.resolve(), Path(filesystem.absolute(out)).resolve()
        if ours.is_relative_to(result) or result.is_relative_to(ours):
            raise InputError(f"--out {out}: choose a folder apart from the workspace {folder}")


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a number that has no name
        return "unknown"


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit the transaction that makes a migration whole."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
