"""How an export differs from the bank that a workspace remembers."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz import fuzz

from ishspark.decisions.content import content_hashes
from ishspark.enemies.catalog import group_column
from ishspark.formats.cells import text_of
from ishspark.formats.item_limits import DETAILS
from ishspark.formats.writers.details import underlines
from ishspark.text.spellings import exact
from ishspark.workspace.rows import Row, Stored, rows_of, stored
from ishspark.workspace.store import Store

CHANGES = ("added", "edited", "renamed", "updated", "retired", "restored")
LEAST_RESEMBLANCE = 60
"""Out of 100. Below it, two texts under one id may be two different items."""


class Change(NamedTuple):
    kind: str
    before: Stored | None
    row: Row
    hash: str

    @property
    def brings_text(self) -> bool:
        """Whether the bank now holds a text that must be compared with the others."""
        return self.kind in ("added", "edited", "restored")


@dataclass(frozen=True)
class Changes:
    changes: list[Change]
    before: int
    """The number of items that were not retired."""
    after: int

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(change.kind for change in self.changes)
        return {kind: counts[kind] for kind in CHANGES}

    @property
    def to_words(self) -> int:
        """The number of changes to the bank's words."""
        return sum(each.brings_text or each.kind == "retired" for each in self.changes)

    @property
    def overwritten(self) -> int:
        """Edits that leave little of the item, as when a wrong file has the same ids."""
        edits = (change for change in self.changes if change.kind == "edited")
        return sum(not _resemble(each.before.row, each.row) for each in edits if each.before)

    def to_table(self) -> pa.Table:
        rows = [
            {"change": kind, "id": row.id, "hash": hash, "stem": row.stem}
            | ({"previous_id": was.row.id, "previous_hash": was.hash} if was else {})
            for kind, was, row, hash in self.changes
        ]
        names = ["change", "id", "previous_id", "hash", "previous_hash", "stem"]
        return pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(names, pa.string())))


def recorded(store: Store, run: int) -> Changes:
    """Those of an earlier sync."""
    query = f"""
        SELECT item, change, hash, {", ".join(Row._fields)} FROM versions JOIN texts USING (text)
        WHERE (item, run) IN (
            SELECT item, max(run) FROM versions WHERE run <= ?2
            AND item IN (SELECT item FROM versions WHERE run = ?1) GROUP BY item
        )
    """
    earlier = {
        item: Stored(item, hash, kind == "retired", Row._make(cells))
        for item, kind, hash, *cells in store.execute(query, [run, run - 1])
    }
    changes = [
        Change(kind, earlier.get(item), Row._make(cells), hash)
        for item, kind, hash, *cells in store.execute(query, [run, run])
    ]
    size = store.value("SELECT count(*) FROM items WHERE NOT retired")
    came = sum(each.kind in ("added", "restored") for each in changes)
    return Changes(
        _in_order(changes), size - came + sum(c.kind == "retired" for c in changes), size
    )


def _in_order(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (CHANGES.index(change.kind), change.row.id))


def compare_with_kept(store: Store, kept: pa.Table | None, export: pa.Table) -> Changes:
    """As `compare`, but rows that equal those of the bank `kept`, in id order, are never read."""
    if kept is None:
        return compare(stored(store), export)
    places = pc.index_in(export["id"], kept["id"].combine_chunks())
    same = same_rows(kept.take(places), export)
    active = np.array(store.column("SELECT item FROM items WHERE NOT retired ORDER BY id"))
    others = np.delete(active, places.filter(same).to_numpy()).tolist()
    retired = store.column("SELECT item FROM items WHERE retired")
    changes = compare(stored(store, others + retired), export.filter(~same)).changes
    return Changes(changes, len(kept), len(export))


def same_rows(old: pa.Table, new: pa.Table) -> NDArray[np.bool_]:
    """True only where two rows are surely equal."""
    same = np.full(len(new), old.schema == new.schema)
    for left, right in zip(old.columns, new.columns, strict=True) if same.any() else ():
        same &= _same_cells(left, right)
    return same


def _same_cells(left: pa.ChunkedArray, right: pa.ChunkedArray) -> NDArray[np.bool_]:
    if left.type == pa.list_(pa.string()):
        lengths = _same_cells(pc.list_value_length(left), pc.list_value_length(right))
        equal = pc.equal(pc.binary_join(left, "\0"), pc.binary_join(right, "\0"))
        equal = pc.and_(equal, lengths)
    elif pa.types.is_nested(left.type) or pa.types.is_null(left.type):
        return np.array([a == b for a, b in zip(left.to_pylist(), right.to_pylist(), strict=True)])
    else:
        equal = pc.equal(left, right)
    return pc.coalesce(equal, pc.and_(left.is_null(), right.is_null())).to_numpy()


def compare(known: Sequence[Stored], export: pa.Table) -> Changes:
    """An item is known by its text first, and by its id only if no item has that text."""
    rows = rows_of(export)
    active = {each.row.id: each for each in known if not each.retired}
    before = len(active)
    places = []
    for place, row in enumerate(rows):
        if (same := active.get(row.id)) and same.row == row:
            del active[row.id]
        else:
            places.append(place)
    hashes = content_hashes(export.take(pa.array(places, pa.int64())))
    arrivals = [Change("added", None, rows[p], h) for p, h in zip(places, hashes, strict=True)]
    matcher = _Matcher(sorted(arrivals, key=lambda change: change.row.id))

    left = matcher.match("updated", list(active.values()), lambda row, hash: (row.id, hash))
    left = matcher.match("renamed", left, lambda _, hash: hash)
    # Where an id has passed from one item to another, as row numbers do, it proves little.
    ids_hold = not any(each.kind == "renamed" and each.row.id in active for each in matcher.matched)
    left = matcher.match("edited", left, lambda row, _: row.id, if_alike=not ids_hold)
    retired = [each for each in reversed(known) if each.retired]
    retired = matcher.match("restored", retired, lambda row, hash: (row.id, hash))
    retired = matcher.match("restored", retired, lambda _, hash: hash)
    matcher.match("restored", retired, lambda row, _: row.id, if_alike=True)
    gone = [Change("retired", each, each.row, each.hash) for each in left]
    matched = [c._replace(kind="edited") if _asks_otherwise(c) else c for c in matcher.matched]
    return Changes(_in_order(matcher.unmatched + matched + gone), before, len(rows))


class _Matcher:
    def __init__(self, arrivals: list[Change]) -> None:
        self.unmatched = arrivals
        self.matched: list[Change] = []

    def match(
        self,
        kind: str,
        known: list[Stored],
        key: Callable[[Row, str], Hashable],
        if_alike: bool = False,
    ) -> list[Stored]:
        """Pair arrivals with known items of the same key, and give the known items left over."""
        if not known:
            return known
        waiting: defaultdict[Hashable, deque[Stored]] = defaultdict(deque)
        for each in known:
            waiting[key(each.row, each.hash)].append(each)
        arrivals, self.unmatched = self.unmatched, []
        for arrival in arrivals:
            fellows = waiting.get(key(arrival.row, arrival.hash))
            if fellows and (not if_alike or _resemble(fellows[0].row, arrival.row)):
                self.matched.append(arrival._replace(kind=kind, before=fellows.popleft()))
            else:
                self.unmatched.append(arrival)
        return [each for fellows in waiting.values() for each in fellows]


def _asks_otherwise(change: Change) -> bool:
    """An indent or an underline can make another question, though the hash sees neither."""
    if change.kind != "updated" or not change.before:
        return False
    if (
        change.before.row.stem == change.row.stem
        and "<u>" not in change.before.row.details + change.row.details
    ):
        return False
    old, new = (
        (exact(row.stem), underlines(text_of(json.loads(row.details).get(DETAILS))))
        for row in (change.before.row, change.row)
    )
    return old != new


def _resemble(old: Row, new: Row) -> bool:
    texts = (f"{row.stem} {row.options}".casefold() for row in (old, new))
    return fuzz.token_sort_ratio(*texts) >= LEAST_RESEMBLANCE


def origins(
    before: pa.Table, after: pa.Table, changes: Changes | None, within: str | None
) -> NDArray[np.int64]:
    """For each item, its row in the bank `before`; or -1 if it must be analyzed and compared."""
    if changes is None:
        return np.arange(len(after))
    rows = _rows_of(after["id"], before)
    stayed = [each for each in changes.changes if each.kind != "retired"]
    old_ids = [
        was.row.id
        if was and not was.retired and kind != "edited" and was.row.text == row.text
        else None
        for kind, was, row, _ in stayed
    ]
    rows[_rows_of([each.row.id for each in stayed], after)] = _rows_of(old_ids, before)
    if within:
        groups = [pa.table([group_column(each, within)], ["group"]) for each in (before, after)]
        rows[~same_rows(groups[0].take(rows.clip(0)), groups[1])] = -1
    return rows


def _rows_of(ids: pa.ChunkedArray | list[str | None], items: pa.Table) -> NDArray[np.int64]:
    wanted = pa.array(ids, pa.string()) if isinstance(ids, list) else ids
    return np.array(pc.index_in(wanted, items["id"]).fill_null(-1), np.int64)
