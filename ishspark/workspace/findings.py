"""Looking up pairs, leaks and leads, in a time that does not grow with their number."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ishspark.decisions.record import Content, State
from ishspark.workspace import items
from ishspark.workspace.items import Item
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.store import Store

Queue = Literal["pair", "close", "leak", "lead"]
"""A `close` pair is among a form's closest, under the cut. Like a lead, it is no fault yet."""
WAITING: tuple[State, ...] = ("open", "lapsed", "disputed")
STATES: tuple[State, ...] = (*WAITING, "confirmed", "dismissed")
JOBS = {"pair": "sync", "close": "sync", "leak": "leaks", "lead": "leaks"}
"""The job since whose last run a finding is new. A job that repeats the last has another name."""
COUNTS = "coalesce(upheld, found AND queue IN ('pair', 'leak'))"
"""Whether a finding is a fault: by people's decisions, and else by its score."""


@dataclass(frozen=True)
class Finding:
    number: int
    queue: Queue
    a: Item
    b: Item | None
    """Only a pair has a second item."""
    source: str | None
    score: float
    kind: str
    state: State
    live: bool
    """False once an item is retired, or the finding is no longer found and nobody confirmed it."""
    new: bool
    first_seen: str
    found_in: int
    """The number of that run."""
    evidence: dict[str, Any]
    """Its other columns in the table `enemies`, `leaks` or `leads`, such as `reason`."""

    @property
    def items(self) -> list[Item]:
        return [self.a, self.b] if self.b else [self.a]

    @property
    def content(self) -> Content:
        return tuple(item.hash for item in self.items)

    @property
    def decision(self) -> State | None:
        """As tables spell its state."""
        return None if self.state == "open" else self.state


class Sort(NamedTuple):
    """What findings are counted by."""

    state: State
    kind: str
    new: bool


@dataclass(frozen=True)
class Filter:
    queue: Queue = "pair"
    states: Sequence[str] = WAITING
    kinds: Sequence[str] = ()
    """All, if empty."""
    new: bool = False

    def admits(self, sort: Sort) -> bool:
        of_kind = not self.kinds or sort.kind in self.kinds
        return of_kind and sort.state in self.states and sort.new >= self.new


def get(store: Store, numbers: Iterable[int]) -> list[Finding]:
    """In the order given, without numbers that name nothing."""
    query = """
        SELECT findings.*, at FROM json_each(?) AS wanted
        CROSS JOIN findings ON finding = wanted.value JOIN runs ON run = found_in
    """
    with store.transaction(write=False):
        rows = store.execute(query, [listed(numbers)]).fetchall()
        held = items.get(store, {row[end] for row in rows for end in "ab"} - {None})
        latest = {queue: latest_run(store, queue) for queue in {row["queue"] for row in rows}}
    return [_finding(row, held, latest[row["queue"]]) for row in rows]


def places(
    store: Store, wanted: Filter, limit: int, after: tuple[float, int] | None = None
) -> list[tuple[float, int]]:
    """The scores and numbers of a page, the highest first. `after` is the last place seen."""
    # With each state and kind named, SQLite reads only the top of their stretches of the index.
    present = [sort for sort in tallies(store, wanted.queue) if wanted.admits(sort)]
    states, kinds = {each.state for each in present}, {each.kind for each in present}
    index, terms = "findings_in_order", f"live AND queue = ? AND state {AMONG} AND kind {AMONG}"
    values: list[Any] = [wanted.queue, listed(states), listed(kinds)]
    if wanted.new:
        index = "findings_by_run"
        terms += " AND found_in IN (SELECT run FROM runs WHERE run >= ?)"
        values.append(latest_run(store, wanted.queue))
    if after:
        terms += " AND score <= ? AND (score < ? OR finding > ?)"
        values += [after[0], *after]
    query = f"""
        SELECT score, finding FROM findings INDEXED BY {index} WHERE {terms}
        ORDER BY score DESC, finding LIMIT ?
    """
    return list(map(tuple, store.execute(query, [*values, limit])))


def count(store: Store, wanted: Filter) -> int:
    return sum(n for sort, n in tallies(store, wanted.queue).items() if wanted.admits(sort))


def tallies(store: Store, queue: Queue) -> Counter[Sort]:
    query = """
        SELECT state, kind, found_in >= ?, sum(count) FROM tallies
        WHERE queue = ? AND count GROUP BY 1, 2, 3
    """
    rows = store.execute(query, [latest_run(store, queue), queue])
    return Counter({Sort(state, kind, bool(new)): total for state, kind, new, total in rows})


def of_item(store: Store, item: int) -> list[Finding]:
    """An item's pairs, leaks and leads, also those that are no longer live."""
    query = "SELECT finding FROM findings WHERE a = ?1 OR b = ?1 ORDER BY score DESC, finding"
    return get(store, store.column(query, [item]))


def on_form(store: Store, held: Sequence[int], clones: Iterable[int] = ()) -> list[int]:
    """The pairs among some items, and the leaks and leads of those and of their `clones`."""
    query = f"""
        SELECT finding FROM findings INDEXED BY findings_by_a
        WHERE a {AMONG} AND (b IS NULL OR +b {AMONG} AND +a {AMONG})
    """
    return store.column(query, [listed({*held, *clones}), listed(held), listed(held)])


def between(store: Store, some: Iterable[int], others: Iterable[int]) -> list[int]:
    """The live pairs of one of some items with one of the others."""
    query = f"""
        SELECT finding FROM findings INDEXED BY findings_by_a
        WHERE a {AMONG} AND +b {AMONG} AND live
    """
    left, right = listed(some), listed(others)
    return sorted({*store.column(query, [left, right]), *store.column(query, [right, left])})


def copies(store: Store, item: int) -> list[int]:
    """An item and its duplicates."""
    query = """
        SELECT a + b - :item FROM findings
        WHERE (a = :item OR b = :item) AND +kind = 'duplicate' AND live
    """
    return [item, *store.column(query, {"item": item})]


def group(store: Store, pair: Finding) -> list[int]:
    """The pairs that differ from this one only by copies of its items, and this one."""
    if pair.b is None:
        return [pair.number]
    return between(store, copies(store, pair.a.number), copies(store, pair.b.number))


def latest_run(store: Store, queue: str) -> int:
    return store.value("SELECT max(run) FROM runs WHERE job = ?", [JOBS[queue]]) or 0


def _finding(row: sqlite3.Row, held: dict[int, Item], latest: int) -> Finding:
    return Finding(
        number=row["finding"],
        a=held[row["a"]],
        b=held.get(row["b"]),
        **{name: row[name] for name in ("queue", "source", "score", "kind", "state", "found_in")},
        live=bool(row["live"]),
        new=row["found_in"] >= latest,
        first_seen=row["at"],
        evidence=json.loads(row["evidence"]),
    )
