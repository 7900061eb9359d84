"""Writing what a sync found. The caller holds the transaction."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import pyarrow as pa

from ishspark.workspace.changes import Change
from ishspark.workspace.sql import AMONG, listed, to_json
from ishspark.workspace.states import restate
from ishspark.workspace.store import Store

PAIR_COLUMNS = ("id_a", "id_b", "score", "kind", "hash_a", "hash_b", "verdict", "new", "first_seen")
"""The columns of `enemies` that are not stored as evidence."""
_TURNED = {"a_gives_b": "b_gives_a", "b_gives_a": "a_gives_b"}
_JUDGED_ITEMS = "SELECT item FROM items WHERE hash IN (SELECT hash_a FROM decisions)"
_WORDS = "id, passage, stem, options, answer"


def _numbers_for(store: Store, changes: Sequence[Change]) -> list[int]:
    """Each changed item's number, or the one that it will get."""
    fresh = count((store.value("SELECT max(item) FROM items") or 0) + 1)
    return [change.before.number if change.before else next(fresh) for change in changes]


def record_items(store: Store, run: int, changes: Sequence[Change]) -> None:
    numbers = _numbers_for(store, changes)
    changed = [listed(numbers)]
    query = f"SELECT item, text, written_in FROM items WHERE item {AMONG}"
    held = {item: (text, written) for item, text, written in store.execute(query, changed)}
    fresh = count((store.value("SELECT max(text) FROM texts") or 0) + 1)
    texts, items, versions = [], [], []
    for number, change in zip(numbers, changes, strict=True):
        kind, before, row, hash = change
        text, written = held.get(number, (None, run))
        if not before or before.row.text != row.text:
            texts.append((text := next(fresh), hash, *row.text))
        written = run if change.brings_text else written
        items.append(
            (number, row.id, text, hash, row.topic, row.details, kind == "retired", written)
        )
        versions.append((number, run, kind, row.id, text, row.topic, row.details))
    words = f"item, {_WORDS} FROM item_words WHERE item {AMONG}"
    store.execute(
        f"INSERT INTO item_search (item_search, rowid, {_WORDS}) SELECT 'delete', {words}", changed
    )
    store.execute_many("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", texts)
    store.execute_many("REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)", items)
    store.execute_many("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)", versions)
    store.execute(f"INSERT INTO item_search (rowid, {_WORDS}) SELECT {words}", changed)
    restate(store, findings_of(store, held))


def record_pairs(
    store: Store,
    run: int,
    pairs: pa.Table,
    searched: Collection[int] = (),
    numbers: Mapping[str, int] | None = None,
    found: bool = True,
    queue: str = "pair",
) -> list[int]:
    """Add or update rows of the `enemies` table, and give their numbers as findings.

    The other pairs of the `searched` items are no longer found, but for those with a retired item.
    `numbers` says which items the ids stand for, if not those that have them now. Pairs that
    are not `found` are recorded only for people to decide.
    """
    numbers = numbers or numbers_of(store, {*pairs["id_a"].to_pylist(), *pairs["id_b"].to_pylist()})
    query = f"SELECT a, b, finding FROM findings WHERE a {AMONG} AND b"
    known = {(a, b): each for a, b, each in store.execute(query, [listed(numbers.values())])}
    fresh = count((store.value("SELECT max(finding) FROM findings") or 0) + 1)
    added, updated, recorded = [], [], []
    for row in (row for batch in pairs.to_batches(10_000) for row in batch.to_pylist()):
        a, b = numbers[row["id_a"]], numbers[row["id_b"]]
        evidence = {name: value for name, value in row.items() if name not in PAIR_COLUMNS}
        if (b, a) in known:
            a, b, evidence = b, a, turned(evidence)
        values = (row["score"], row["kind"], to_json(evidence), found, queue, run)
        if finding := known.get((a, b)):
            updated.append((*values, finding))
        else:
            added.append((*values, finding := next(fresh), a, b))
        recorded.append(finding)
    lost = store.column(
        f"""SELECT finding FROM findings WHERE finding {AMONG} AND +queue = 'pair' AND found
        AND NOT EXISTS (SELECT 1 FROM items WHERE item IN (a, b) AND retired)""",
        [listed(findings_of(store, searched) - set(recorded))],
    )
    store.execute(f"UPDATE findings SET found = 0 WHERE finding {AMONG}", [listed(lost)])
    store.execute_many(
        """UPDATE findings SET score = ?1, kind = ?2, evidence = ?3, found = ?4,
            queue = iif(?4 OR upheld IS NULL, ?5, queue),
            found_in = iif(?4 AND queue = 'close', ?6, found_in)
        WHERE finding = ?7""",
        updated,
    )
    store.execute_many(
        """INSERT INTO findings (score, kind, evidence, found, queue, found_in, finding, a, b, live)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?4)""",
        added,
    )
    # A new row is open already, unless it has a copy that someone decided.
    judged = store.column(_JUDGED_ITEMS)
    restate(
        store, {*lost, *(each[-1] for each in updated)} | findings_of(store, judged) & {*recorded}
    )
    return recorded


def record_unlisted(
    store: Store,
    run: int,
    pairs: pa.Table,
    numbers: Mapping[str, int],
    found: bool = True,
    queue: str = "pair",
) -> int:
    """Record those of some pairs that no search found, and give how many they are."""
    known = found_pairs(store, numbers.values())
    ends = zip(pairs["id_a"].to_pylist(), pairs["id_b"].to_pylist(), strict=True)
    unknown = [tuple(sorted((numbers[a], numbers[b]))) not in known for a, b in ends]
    pairs = pairs.filter(pa.array(unknown, pa.bool_()))
    return len(record_pairs(store, run, pairs, (), numbers, found, queue))


def found_pairs(store: Store, items: Iterable[int]) -> set[tuple[int, int]]:
    """At least those among some items that a search lists, each with its lower number first."""
    query = f"""
        SELECT min(a, b), max(a, b) FROM findings WHERE a {AMONG} AND found AND +queue = 'pair'
    """
    return {(a, b) for a, b in store.execute(query, [listed(items)])}


def turned(evidence: dict[str, Any]) -> dict[str, Any]:
    """A pair's evidence, for its items in the other order."""
    direction = evidence.get("cue_direction")
    return evidence | {"cue_direction": _TURNED[direction]} if direction in _TURNED else evidence


def numbers_of(store: Store, ids: Iterable[str]) -> dict[str, int]:
    """Of the items that have these ids now."""
    query = f"SELECT id, item FROM items WHERE id {AMONG} AND NOT retired"
    return dict(store.execute(query, [listed(ids)]).fetchall())


def findings_of(store: Store, items: Iterable[int]) -> set[int]:
    numbers = listed(items)
    query = f"SELECT finding FROM findings WHERE a {AMONG} OR b {AMONG}"
    return set(store.column(query, [numbers, numbers]))
