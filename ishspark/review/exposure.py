"""A workspace's leaks, summed up by item and by source."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ishspark.leaks.sources.unread import unread
from ishspark.workspace import sources
from ishspark.workspace.findings import COUNTS
from ishspark.workspace.store import Store

_KEY = "coalesce(json_extract(evidence, '$.key_exposed'), 0)"


@dataclass(frozen=True)
class LeakedItem:
    item: int
    key_exposed: bool
    sources: int
    passages: int
    score: float
    confirmed: bool
    """Whether a person has confirmed one of its passages."""
    first_seen: str


@dataclass(frozen=True)
class Source:
    row: dict[str, Any]
    """As in the table `sources`."""
    scanned: str
    blocks: bool
    """Whether what was not read of it keeps the scan from clearing the bank."""
    counts: dict[str, int]


class Exposure:
    """Both lists are kept until a job has run, or a leak or a lead is decided."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._items = lru_cache(1)(lambda stamp: _to_retire(store))
        self._sources = lru_cache(1)(lambda stamp: _scanned_sources(store))

    def to_retire(self) -> list[LeakedItem]:
        return self._items(self._stamp())

    def sources(self) -> list[Source]:
        return self._sources(self._stamp())

    def _stamp(self) -> tuple[int, ...]:
        query = """
            SELECT (SELECT max(run) FROM runs), (SELECT count(*) FROM undos),
                (SELECT max(decision) FROM decisions WHERE hash_b IS NULL)
        """
        return tuple(self._store.execute(query).fetchone())


def _to_retire(store: Store) -> list[LeakedItem]:
    """Those that are still in the bank, the most exposed first."""
    query = f"""
        SELECT a, max({_KEY}), count(DISTINCT source), count(*), max(score),
            max(state = 'confirmed'), min(at)
        FROM findings JOIN runs ON run = found_in WHERE live AND queue IN ('leak', 'lead')
        AND {COUNTS} GROUP BY a ORDER BY 2 DESC, 3 DESC, 5 DESC, a
    """
    return [LeakedItem(*row) for row in store.execute(query)]


def _scanned_sources(store: Store) -> list[Source]:
    """Those that were not read in full first, then those that hold the most items."""
    query = f"""
        SELECT source, count(DISTINCT iif({COUNTS}, a, NULL)) AS items,
            count(DISTINCT iif({COUNTS} AND {_KEY}, a, NULL)) AS keys,
            sum(queue = 'leak') AS leaks, sum(queue = 'lead') AS leads
        FROM findings WHERE live AND queue IN ('leak', 'lead') GROUP BY source
    """
    counts = {row["source"]: dict(row) for row in store.execute(query)}
    query = """
        SELECT json_extract(value, '$.source'), max(at)
        FROM sources JOIN runs ON run = read_in, json_each(parts) GROUP BY 1
    """
    dates, read = dict(store.execute(query).fetchall()), sources.ever_read(store)
    blocking = set(unread(read, sources.leak_settings(store).pass_over))
    found = [
        Source(row, dates[name], name in blocking, defaultdict(int, counts.get(name, {})))
        for row in read
        for name in [row["source"]]
    ]
    return sorted(found, key=lambda s: (not s.blocks, -s.counts["items"], s.row["source"]))
