"""The collected files that a workspace has read, and the copies that it keeps."""

import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ishspark.errors import InputError
from ishspark.leaks.settings import LeakSettings
from ishspark.leaks.sources.unread import is_passed_over, unread
from ishspark.storage import filesystem
from ishspark.version import __version__
from ishspark.workspace import segments
from ishspark.workspace.sql import to_json
from ishspark.workspace.store import Store

SOURCES = "sources"
Row = dict[str, Any]
_LATEST = """(
    SELECT name, hash, parts, read_in FROM (
        SELECT *, row_number() OVER (PARTITION BY name ORDER BY read_in DESC, rowid DESC) AS age
        FROM sources
    ) WHERE age = 1
)"""


class Collected(NamedTuple):
    file: filesystem.File
    name: str
    hash: str


class Plan(NamedTuple):
    due: list[Collected]
    """The files that were given come first."""
    skipped: int
    rechecked: int
    """How many of those due are kept copies."""
    unchecked: list[str]
    """Files that are neither given nor kept, and were read before some of today's items came."""
    repeats: bool
    """Whether it only tries again what could not be read, so that nothing is to be gained."""


class Coverage(NamedTuple):
    """How far the scans vouch for the bank."""

    sources: int
    unread: list[str]
    oldest: tuple[int, str] | None
    """The source whose last scan lies farthest back, with that run."""

    def doubt(self, written_in: int) -> str | None:
        """Why an item whose text entered the bank in this run is not cleared of leaks."""
        if self.unread:
            return (
                f"{len(self.unread):,} source(s) could not be read in full (first: "
                f"{self.unread[0]}). Scan readable copies, or give leaks --pass-over"
            )
        if self.oldest and self.oldest[0] < written_in:
            return (
                f"they came or changed after {self.oldest[1]} was scanned. Run ishspark leaks, "
                "with that source unless it is kept, or with --pass-over if it is gone"
            )
        return None


def fingerprinted(named: Iterable[tuple[filesystem.File, str]]) -> list[Collected]:
    return [Collected(file, name, _hash_of(file)) for file, name in named]


def method(*choices: object) -> str:
    """A short name for all that a scan's findings depend on, besides items and sources."""
    return hashlib.sha256(repr((__version__, choices)).encode()).hexdigest()[:16]


def plan(store: Store, given: Sequence[Collected], settings: str) -> Plan:
    """A file is skipped if it was read in full, with these settings, for all of today's items."""
    newest_item = store.value("SELECT max(written_in) FROM items WHERE NOT retired")
    known = {row["hash"]: row for row in store.execute("SELECT * FROM sources ORDER BY rowid")}

    def is_current(hash: str) -> bool:
        row = known.get(hash)
        return bool(row and row["read_in"] > newest_item and row["settings"] == settings)

    def is_whole(hash: str) -> bool:
        return not any(part["unread"] for part in json.loads(known[hash]["parts"]))

    distinct = {each.hash: each for each in reversed(given)}
    due = [each for each in given if distinct[each.hash] is each]
    due = [each for each in due if not (is_current(each.hash) and is_whole(each.hash))]
    stale = [row for hash, row in known.items() if hash not in distinct and not is_current(hash)]
    copies = {row["hash"]: filesystem.list_files(str(_place(store, row["hash"]))) for row in stale}
    kept = [Collected(f, r["name"], r["hash"]) for r in stale[::-1] for f in copies[r["hash"]]]
    latest = {row["name"]: hash for hash, row in known.items()} | {c.name: c.hash for c in given}
    unchecked = [
        row["name"]
        for row in stale
        if not copies[row["hash"]] and latest[row["name"]] == row["hash"]
        if row["read_in"] < newest_item
    ]
    repeats = bool(known) and all(is_current(each.hash) for each in due + kept)
    return Plan(due + kept, len(given) - len(due), len(kept), unchecked, repeats)


def leak_settings(store: Store) -> LeakSettings:
    """Those of the last scan."""
    return LeakSettings(**store.fact("leak_settings", {}))


def coverage(store: Store) -> Coverage:
    """Only the latest file of each name counts. One that is kept can be searched, so it must be."""
    patterns = leak_settings(store).pass_over
    scans = store.execute(f"SELECT read_in, name, hash FROM {_LATEST} ORDER BY 1, 2").fetchall()
    due = (
        (run, name)
        for run, name, hash in scans
        if not is_passed_over(name, patterns) or _place(store, hash).exists()
    )
    oldest = next(due, None)
    query = f"""
        SELECT part.value FROM {_LATEST}, json_each(parts) AS part
        WHERE json_array_length(part.value, '$.unread')
    """
    return Coverage(
        len(scans), sorted(unread(map(json.loads, store.column(query)), patterns)), oldest
    )


def described(store: Store) -> list[Row]:
    """Each source with the time of its last scan, and what was not read of it."""
    patterns = leak_settings(store).pass_over
    query = f"SELECT name, at, parts FROM {_LATEST} JOIN runs ON run = read_in ORDER BY name"
    return [
        {"name": part["source"], "scanned": at}
        | {"unread": sorted({each["cause"] for each in part["unread"]})}
        | {"passed_over": is_passed_over(part["source"], patterns)}
        for name, at, parts in store.execute(query)
        for part in json.loads(parts) or [{"source": name, "unread": []}]
    ]


def keep(store: Store, given: Iterable[Collected]) -> None:
    """A copy appears whole or not at all, in a folder that is named by its hash."""
    for file, _, hash in given:
        if not _place(store, hash).exists() and not hash.startswith("unread"):
            shutil.rmtree(_place(store, "partial"), ignore_errors=True)
            partial = store.private_folder(SOURCES, "partial")
            with (
                filesystem.open_input(file.uri) as source,
                (partial / file.name).open("wb") as copy,
            ):
                shutil.copyfileobj(source, copy)
            segments.seal(store, partial)
            partial.rename(_place(store, hash))


def record(
    store: Store, run: int, due: Sequence[Collected], settings: str, read: list[Row]
) -> None:
    """`read` has a row for each file, or for each member of a zip file."""
    files = defaultdict(list)
    for each in due:
        files[each.name].append(each.hash)
    parts = defaultdict(list)
    for row in read:
        name = row["source"]
        while name and name not in files:
            name = name.rpartition("/")[0]
        hashes = files.get(name, [])
        for hash in [row["source_hash"]] if row["source_hash"] in hashes else hashes:
            parts[hash].append(row)
    store.execute_many(
        """INSERT INTO sources VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET name = ?2, read_in = ?3, settings = ?4, parts = ?5""",
        [(each.hash, each.name, run, settings, to_json(parts[each.hash])) for each in due],
    )


def last_read(store: Store, settings: str) -> dict[str, int]:
    """For each file or member of a zip file, by hash, the last scan with these settings."""
    rows = store.execute(
        "SELECT parts, read_in FROM sources WHERE settings = ? ORDER BY 2", [settings]
    )
    return {part["source_hash"]: run for parts, run in rows for part in json.loads(parts)}


def ever_read(store: Store) -> list[Row]:
    """The rows that `record` was given: of each name, the latest."""
    stored = store.column("SELECT parts FROM sources ORDER BY read_in, rowid")
    return list({row["source"]: row for parts in stored for row in json.loads(parts)}.values())


def _place(store: Store, hash: str) -> Path:
    return store.folder / SOURCES / hash


def _hash_of(file: filesystem.File) -> str:
    try:
        with filesystem.open_input(file.uri) as stream:
            digest = hashlib.sha256()
            while block := stream.read(1 << 22):
                digest.update(block)
            return digest.hexdigest()
    except (InputError, OSError):  # the scan says why it cannot be read
        return f"unread-{hashlib.sha256(file.uri.encode()).hexdigest()}"
