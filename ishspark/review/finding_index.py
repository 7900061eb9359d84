"""A queue's findings as arrays, for filters that the database has no index for.

A common word is in most of the bank, and SQLite takes a tenth of a second to join that many items
to a million findings. Here it is two look-ups in a mask.
"""

import math
import re
import sqlite3
import threading
import unicodedata
from collections.abc import Iterator
from decimal import ROUND_CEILING, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.review.queues import Filters, Found, Place
from ishspark.workspace import findings, items, states
from ishspark.workspace.findings import Filter, Sort
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.store import Store

Mask = NDArray[np.bool_]

_ROW = np.dtype([("finding", "i4"), ("a", "i4"), ("b", "i4"), ("score", "f8"), ("sort", "u1")])
_GONE = 255
_STRETCH = 1 << 14
_SEARCHED = ("excerpt", "before", "after", "key_excerpt", "author", "url")
"""Of a leak's evidence, what a search for words reads beside its source's name."""
_MARKS = re.compile("[\u0300-\u036f]")
_STAMP = """
    SELECT (SELECT max(run) FROM runs), (SELECT coalesce(max(decision), 0) FROM decisions),
        (SELECT count(*) FROM undos)
"""


class FindingIndex:
    """It follows jobs and decisions, also those of other programs. Threads may share it."""

    def __init__(self, store: Store, queue: findings.Queue) -> None:
        self._store, self._queue = store, queue
        self._lock = threading.Lock()
        with store.transaction(write=False):
            self._load()

    def search(
        self, wanted: Filter, filters: Filters, limit: int, after: Place | None = None
    ) -> Found:
        """As `findings.places`, with what `filters` asks beyond `wanted`."""
        with self._lock, self._store.transaction(write=False):
            self._follow()
            rows = self._rows
        passing = rows.passing(wanted, least_score(filters.min_score))
        for mask in self._masks(rows, filters):
            passing = passing & mask[: len(passing)]
        page: list[int] = []
        for start in range(rows.place_after(*after) if after else 0, len(passing), _STRETCH):
            if len(page) == limit:
                break
            page += list(
                start + passing[start : start + _STRETCH].nonzero()[0][: limit - len(page)]
            )
        places = [(-float(rows.falling[row]), int(rows.numbers[row])) for row in page]
        return Found(places, int(np.count_nonzero(passing)))

    def _masks(self, rows: "_Rows", filters: Filters) -> Iterator[Mask]:
        if filters.words:
            mask = rows.with_item(self._items(*items.matching(self._store, filters.words)))
            if rows.passages and not items.number_of(self._store, filters.words):
                mask |= rows.passages.holding(filters.words)
            yield mask
        if filters.topic:
            yield rows.with_item(
                self._items("SELECT item FROM items WHERE topic = ?", filters.topic)
            )
        if rows.passages and filters.source:
            yield rows.passages.of_source(filters.source)
        if rows.passages and filters.key_exposed:
            yield rows.passages.key_exposed
        if filters.within is not None:
            yield np.isin(rows.numbers, list(filters.within))
        if filters.without:
            yield np.isin(rows.numbers, list(filters.without), invert=True)

    def _items(self, query: str, value: object) -> Mask:
        """By their numbers, whether a query finds them."""
        joined = f"WITH found (item) AS ({query}) SELECT group_concat(item) FROM found"
        with self._store.transaction(write=False):
            met = np.zeros(1 + (self._store.value("SELECT max(item) FROM items") or 0), bool)
            met[np.fromstring(self._store.value(joined, [value]) or "", int, sep=",")] = True
        return met

    def _load(self) -> None:
        self._rows, self._undone = _Rows(self._store, self._queue), self._all_undone()
        self._run, self._decision, _ = self._store.execute(_STAMP).fetchone()

    def _follow(self) -> None:
        run, decision, undos = self._store.execute(_STAMP).fetchone()
        undone = self._undone if undos == len(self._undone) else self._all_undone()
        made = [*range(self._decision + 1, decision + 1), *(undone - self._undone)]
        if run == self._run and all(map(self._rows.restate, self._touched(made) if made else ())):
            self._decision, self._undone = decision, undone
        else:
            self._load()

    def _all_undone(self) -> set[int]:
        return set(self._store.column("SELECT decision FROM undos"))

    def _touched(self, made: list[int]) -> list[sqlite3.Row]:
        query = f"SELECT finding FROM decisions WHERE decision {AMONG}"
        touched = states.with_copies(self._store, self._store.column(query, [listed(made)]))
        query = f"SELECT * FROM findings WHERE finding {AMONG} AND +queue = ?"
        return self._store.execute(query, [listed(touched), self._queue]).fetchall()


class _Rows:
    """In the queue's order. A row's sort is its state, its kind and whether it is new."""

    def __init__(self, store: Store, queue: findings.Queue) -> None:
        self._sorts = list(findings.tallies(store, queue))
        self._latest = findings.latest_run(store, queue)
        query = """
            SELECT finding, a, coalesce(b, a), score, ? FROM findings INDEXED BY findings_in_order
            WHERE live AND queue = ? AND state = ? AND kind = ? AND (found_in >= ?) = ?
        """
        parts = [np.empty(0, _ROW)]
        for code, (state, kind, new) in enumerate(self._sorts):
            cursor = store.execute(query, [code, queue, state, kind, self._latest, new])
            cursor.row_factory = None
            parts.append(np.fromiter(cursor, _ROW))
        rows = np.concatenate(parts)
        order = np.lexsort([rows["finding"], -rows["score"]])
        self.numbers, self.falling = rows["finding"][order], -rows["score"][order]
        self._a, self._b = (rows[end][order].astype(np.intp) for end in "ab")
        self._sort = rows["sort"][order]
        self.passages = _Passages(store, self.numbers) if queue in ("leak", "lead") else None

    def passing(self, wanted: Filter, least: float) -> Mask:
        """For each row down to the least score, whether it is of a sort that is wanted."""
        end = self.falling.searchsorted(-least, "right")
        passes = bytes(map(wanted.admits, self._sorts)).ljust(256, b"\0")
        return np.frombuffer(self._sort[:end].tobytes().translate(passes), bool)

    def with_item(self, chosen: Mask) -> Mask:
        return chosen.take(self._a) | chosen.take(self._b)

    def place_after(self, score: float, number: int) -> int:
        start, stop = self.falling.searchsorted(-score), self.falling.searchsorted(-score, "right")
        return int(start + self.numbers[start:stop].searchsorted(np.int64(number), "right"))

    def restate(self, row: sqlite3.Row) -> bool:
        """False if the finding has come back to life, so that it is not held here."""
        place = self.place_after(row["score"], row["finding"]) - 1
        if place < 0 or self.numbers[place] != row["finding"]:
            return not row["live"]
        sort = Sort(row["state"], row["kind"], row["found_in"] >= self._latest)
        self._sorts += [sort] * (sort not in self._sorts)
        self._sort[place] = self._sorts.index(sort) if row["live"] else _GONE
        return True


class _Passages:
    """What some leaks say, and where."""

    def __init__(self, store: Store, numbers: NDArray[np.int32]) -> None:
        cells = ", ".join(f"json_extract(evidence, '$.{name}')" for name in _SEARCHED)
        query = f"""
            SELECT json_extract(evidence, '$.key_exposed'), source, {cells}
            FROM json_each(?) CROSS JOIN findings ON finding = value
        """
        rows = store.execute(query, [listed(numbers.tolist())]).fetchall()
        self.key_exposed = np.array([row[0] for row in rows], bool)
        self._sources = pa.array([row[1] for row in rows], pa.string())
        texts = [_folded(" ".join(filter(None, row[1:]))) for row in rows]
        self._texts = pa.array(texts, pa.large_string())

    def holding(self, words: str) -> Mask:
        found = np.full(len(self._texts), bool(terms := _folded(words).replace('"', " ").split()))
        for term in terms:
            found &= pc.match_substring(self._texts, term).to_numpy(zero_copy_only=False)
        return found

    def of_source(self, name: str) -> Mask:
        return pc.equal(self._sources, name).to_numpy(zero_copy_only=False)


def _folded(text: str) -> str:
    """Without case and accents, as the search of items has it."""
    return _MARKS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def least_score(wanted: float) -> float:
    """The lowest score that a card, with its two decimals, shows as `wanted` or more."""
    shown = Decimal(str(wanted)).quantize(Decimal("0.01"), ROUND_CEILING)
    least = float(shown - Decimal("0.005"))
    return max(0.0, least if round(least, 2) >= wanted else math.nextafter(least, 1))
