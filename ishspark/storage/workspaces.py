"""Enough of a workspace's layout for any job to take one as its bank."""

import json
import os
import sqlite3
from contextlib import closing
from typing import Any

from ishspark.errors import InputError

DATABASE = "workspace.sqlite"
SEGMENTS = "segments"
"""Holds a folder for each of the last two states of the bank. The database names the current."""
BANK = "bank.parquet"
FORMAT_VERSION = 2


def is_workspace(folder: str | os.PathLike[str]) -> bool:
    return os.path.isfile(os.path.join(os.path.expanduser(folder), DATABASE))


def check_sqlite() -> None:
    """The queries use RETURNING. Python takes the system's SQLite, which may be years old."""
    if sqlite3.sqlite_version_info < (3, 35):
        raise InputError(
            f"a workspace needs SQLite 3.35 or later; this Python has {sqlite3.sqlite_version}. "
            "Use a newer Python, such as one from python.org, uv or conda-forge"
        )


def check_version(folder: object, version: int, readable: int = FORMAT_VERSION) -> None:
    if version > readable:
        raise InputError(
            f"{folder}: has format version {version}, and this release reads up to {readable}. "
            "Upgrade ishspark"
        )


def never_synced(folder: object) -> InputError:
    return InputError(f"{folder}: holds no bank yet. Run: ishspark sync BANK --workspace {folder}")


def bank_file(folder: str) -> str:
    """The items that are not retired, as the last sync read them."""
    file = f"{folder}/{SEGMENTS}/{_fact(folder, 'segments')['bank']}/{BANK}"
    if not os.path.isfile(file):
        raise InputError(f"workspace {folder}: has lost its {SEGMENTS}. Sync it again")
    return file


def language_of(folder: str) -> str:
    return _fact(os.path.expanduser(folder), "search")["space"].get("language", "en")


def _fact(folder: str, name: str) -> Any:
    query = "SELECT value FROM facts WHERE name = ?"
    try:
        with closing(sqlite3.connect(os.path.join(folder, DATABASE))) as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            check_version(folder, version)
            found = version and database.execute(query, [name]).fetchone()
    except sqlite3.Error as error:
        raise InputError(f"workspace {folder}: its database cannot be read: {error}") from None
    if not found:
        raise never_synced(folder)
    return json.loads(found[0])
