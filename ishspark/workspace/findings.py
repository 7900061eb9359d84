"""Looking up pairs, leaks and leads, in a time that does not grow with their number."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ishspark.decisions.record import State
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

FEW_FINDINGS = 8000
"""If a search's items have fewer, they are fetched and sorted; else the queue is read in order."""
COUNTED = 1000
"""A search counts its findings up to here."""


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


@dataclass(frozen=True)
class Filter:
    queue: Queue = "pair"
    states: Sequence[str] = WAITING
    kinds: Sequence[str] = ()
    """All, if empty."""
    new: bool = False
    min_score: float = 0.0
    words: str = ""
    """An id, or words that one of the items holds."""
    topic: str | None = None


class Tally(NamedTuple):
    state: State
    kind: str
    new: bool


class Count(NamedTuple):
    findings: int
    exact: bool
    """If not, there are more."""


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


def page(
    store: Store, wanted: Filter, limit: int = 50, after: tuple[float, int] | None = None
) -> list[Finding]:
    """The highest scores first. `after` is the score and number of the last row seen."""
    return get(store, (number for _, number in places(store, wanted, limit, after)))


def places(
    store: Store, wanted: Filter, limit: int, after: tuple[float, int] | None = None
) -> list[tuple[float, int]]:
    """The scores and numbers of a page."""
    query, values = _selection(store, wanted)
    if after:
        query += " AND score <= ? AND (score < ? OR finding > ?)"
        values += [after[0], *after]
    rows = store.execute(f"{query} ORDER BY score DESC, finding LIMIT ?", [*values, limit])
    return [(score, number) for score, number in rows]


def count(store: Store, wanted: Filter) -> Count:
    if wanted.words.strip() or wanted.topic or wanted.min_score:
        query, values = _selection(store, wanted)
        found = store.value(f"SELECT count(*) FROM ({query} LIMIT {COUNTED + 1})", values)
        return Count(min(found, COUNTED), found <= COUNTED)
    counts = tallies(store, wanted.queue)
    return Count(sum(counts[each] for each in counts if _passes(each, wanted)), True)


def tallies(store: Store, queue: Queue) -> Counter[Tally]:
    query = """
        SELECT state, kind, found_in >= ?, sum(count) FROM tallies
        WHERE queue = ? AND count GROUP BY 1, 2, 3
    """
    rows = store.execute(query, [latest_run(store, queue), queue])
    return Counter({Tally(state, kind, bool(new)): total for state, kind, new, total in rows})


def of_item(store: Store, item: int, past: bool = False) -> list[Finding]:
    """An item's pairs, leaks and leads; with `past`, also those that are no longer live."""
    query = """
        SELECT finding FROM findings WHERE (a = ? OR b = ?) AND (live OR ?)
        ORDER BY score DESC, finding
    """
    return get(store, store.column(query, [item, item, past]))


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


def _passes(tally: Tally, wanted: Filter) -> bool:
    of_kind = not wanted.kinds or tally.kind in wanted.kinds
    return tally.state in wanted.states and of_kind and tally.new >= wanted.new


def _selection(store: Store, wanted: Filter) -> tuple[str, list[Any]]:
    # With each state and kind named, SQLite reads only the top of their stretches of the index.
    present = [tally for tally in tallies(store, wanted.queue) if _passes(tally, wanted)]
    terms = ["live", "queue = ?", f"state {AMONG}", f"kind {AMONG}", "score >= ?"]
    states, kinds = {each.state for each in present}, {each.kind for each in present}
    values: list[Any] = [wanted.queue, listed(states), listed(kinds), wanted.min_score]
    table = "findings INDEXED BY findings_in_order"
    if wanted.new:
        table = "findings INDEXED BY findings_by_run"
        terms.append("found_in IN (SELECT run FROM runs WHERE run >= ?)")
        values.append(latest_run(store, wanted.queue))
    if not (chosen := _chosen_items(store, wanted)):
        return f"SELECT score, finding FROM {table} WHERE {' AND '.join(terms)}", values
    start = f"WITH chosen (item) AS MATERIALIZED ({' INTERSECT '.join(chosen)})"
    theirs = """
        SELECT finding FROM chosen CROSS JOIN findings ON a = item
        UNION ALL SELECT finding FROM chosen CROSS JOIN findings ON b = item
    """
    lazily = start.replace("MATERIALIZED", "NOT MATERIALIZED")
    sample = f"{lazily} SELECT count(*) FROM ({theirs} LIMIT {FEW_FINDINGS})"
    if store.value(sample, [*chosen.values()]) < FEW_FINDINGS:
        table = "findings NOT INDEXED"
        terms.append(f"finding IN ({theirs})")
    else:
        terms.append("(+a IN chosen OR +b IN chosen)")
    query = f"{start} SELECT score, finding FROM {table} WHERE {' AND '.join(terms)}"
    return query, [*chosen.values(), *values]


def _chosen_items(store: Store, wanted: Filter) -> dict[str, Any]:
    """Queries for the items that a filter asks for, each with its value."""
    chosen = dict([items.matching(store, wanted.words)] if wanted.words.strip() else [])
    if wanted.topic:
        chosen["SELECT item FROM items WHERE topic = ?"] = wanted.topic
    return chosen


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
