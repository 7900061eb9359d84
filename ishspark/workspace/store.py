"""A workspace's folder and database: opening them, and the runs that have changed them."""

import getpass
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.storage import filesystem
from ishspark.storage.workspaces import DATABASE, is_workspace, never_synced
from ishspark.workspace.sql import Database, to_json
from ishspark.workspace.states import restate, with_copies


@dataclass(frozen=True)
class Run:
    number: int
    job: str
    at: str
    who: str
    counts: dict[str, Any]


class Store(Database):
    file = DATABASE
    migrations = tuple(
        files("ishspark.workspace").joinpath(name).read_text("utf-8")
        for name in ("schema.sql", "schema_2.sql")
    )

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

    def add_run(self, job: str, counts: Mapping[str, Any] | None = None) -> int:
        values = [job, now(), current_user(), to_json(counts or {})]
        return self.value("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?) RETURNING run", values)

    def last_change(self) -> int:
        """The number of the latest run of any job."""
        return self.value("SELECT max(run) FROM runs") or 0

    def last_run(self, job: str) -> Run | None:
        row = self.execute("SELECT * FROM runs WHERE job = ? ORDER BY run DESC", [job]).fetchone()
        return row and Run(row["run"], job, row["at"], row["who"], json.loads(row["counts"]))

    def _migrated(self) -> None:
        """The rule for which decision is in force may have changed."""
        restate(self, with_copies(self, self.column("SELECT finding FROM decisions")))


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
