"""What a slow model said of some texts, remembered between runs. No text is kept."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path

VARIABLE, OFF = "ISHSPARK_CACHE", "none"
MOST_ENTRIES = 2_000_000
"""Beyond this, the oldest are forgotten."""
_TABLE = "CREATE TABLE IF NOT EXISTS results (digest BLOB UNIQUE, result BLOB)"


def remembered(model: str, texts: Sequence[str], compute: Callable[[int], bytes]) -> list[bytes]:
    """The result for each text. `compute` gets the place of each distinct one that is new.

    A cache that cannot be read or written, as on many clusters, only costs time.
    """
    digests = [blake2b(f"{model}\0{text}".encode(), digest_size=16).digest() for text in texts]
    known: dict[bytes, bytes] = {}
    with suppress(OSError, RuntimeError, sqlite3.Error), closing(_open()) as database:
        for digest in digests:
            known.update(database.execute("SELECT * FROM results WHERE digest = ?", [digest]))
    places = {digest: place for place, digest in enumerate(digests) if digest not in known}
    if new := {digest: compute(place) for digest, place in places.items()}:
        with suppress(OSError, RuntimeError, sqlite3.Error), closing(_open()) as database, database:
            database.executemany("INSERT OR IGNORE INTO results VALUES (?, ?)", new.items())
            oldest = "DELETE FROM results WHERE rowid <= (SELECT max(rowid) FROM results) - ?"
            database.execute(oldest, [MOST_ENTRIES])
    return list(map((known | new).__getitem__, digests))


def _open() -> sqlite3.Connection:
    if (chosen := os.environ.get(VARIABLE, "")).casefold() == OFF:
        database = sqlite3.connect(":memory:")
    else:
        usual = None if chosen else os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        file = (Path(usual, "ishspark") if usual else Path(chosen)) / "vectors.sqlite"
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.touch(0o600)
        database = sqlite3.connect(file, timeout=30)
    database.execute(_TABLE)
    return database
