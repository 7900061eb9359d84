"""Each finding's state, kept in its row so that no list has to read the decisions."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from ishspark.decisions import record
from ishspark.decisions.files import file_name
from ishspark.decisions.record import Content
from ishspark.workspace.sql import AMONG, Database, listed

SUBJECTS = """
    findings JOIN items AS first ON first.item = a LEFT JOIN items AS second ON second.item = b
"""
"""Findings with their items."""


@dataclass(frozen=True, kw_only=True)
class Decision(record.Decision):
    """As a workspace keeps it."""

    number: int
    finding: int
    lapsed: bool
    """Whether an item's text is no longer the one that was judged."""
    undone_by: str | None
    undone_at: str | None


def decisions_on(store: Database, findings: Iterable[int]) -> defaultdict[int, list[Decision]]:
    """By finding, in the order they were entered, each with its latest note."""
    query = f"""
        SELECT decisions.*, undos.who AS undone_by, undos.at AS undone_at,
            hash_a != first.hash OR hash_b IS NOT second.hash AS lapsed,
            (SELECT text FROM notes WHERE (notes.finding, notes.decision)
                = (decisions.finding, decisions.decision) ORDER BY notes.note DESC) AS later_note
        FROM {SUBJECTS} JOIN decisions USING (finding) LEFT JOIN undos USING (decision)
        WHERE finding {AMONG} ORDER BY decision
    """
    found = defaultdict(list)
    for row in store.execute(query, [listed(findings)]):
        found[row["finding"]].append(_decision(row))
    return found


def restate(store: Database, findings: Iterable[int]) -> None:
    """Bring some findings' rows into line with their decisions and their items."""
    query = f"""
        SELECT finding, a, source, iif(b, NULL, evidence) AS evidence, found, state, upheld, live,
            found OR found_for IS first.hash AS is_found,
            first.hash AS hash_a, second.hash AS hash_b,
            first.retired OR coalesce(second.retired, 0) AS retired
        FROM {SUBJECTS} WHERE finding {AMONG}
    """
    rows = store.execute(query, [listed(findings)]).fetchall()
    own, copies = decisions_on(store, (row["finding"] for row in rows)), _Copies(store)
    changes = []
    for row in rows:
        state, upheld = record.standing(own[row["finding"]], content_of(row), copies.of(row))
        live = not row["retired"] and bool(row["is_found"] or upheld is not None)
        new = (row["is_found"], state, upheld, live)
        if new != (row["found"], row["state"], row["upheld"], row["live"]):
            changes.append((*new, row["finding"]))
    query = "UPDATE findings SET found = ?, state = ?, upheld = ?, live = ? WHERE finding = ?"
    store.execute_many(query, changes)


def with_copies(store: Database, findings: Iterable[int]) -> set[int]:
    """Some findings, and all that may share their verdicts."""
    query = f"""
        WITH given (item, hash_a, hash_b) AS (
            SELECT DISTINCT iif(b, NULL, a), first.hash, second.hash
            FROM {SUBJECTS} WHERE finding {AMONG}
        )
        SELECT finding FROM given CROSS JOIN findings INDEXED BY findings_by_a
        ON a = item AND b IS NULL
        UNION SELECT finding FROM given CROSS JOIN items AS first ON first.hash IN (hash_a, hash_b)
        CROSS JOIN findings INDEXED BY findings_by_a ON a = first.item
        CROSS JOIN items AS second ON second.item = b
        WHERE second.hash = iif(first.hash = hash_a, hash_b, hash_a)
    """
    numbers = set(findings)
    return numbers.union(store.column(query, [listed(numbers)]))


def content_of(row: Mapping[str, Any] | sqlite3.Row) -> Content:
    return tuple(filter(None, (row["hash_a"], row["hash_b"])))


def passage_of(evidence: Mapping[str, Any]) -> tuple[Hashable, ...]:
    """What a leak says, wherever it stands. A key that was not exposed before makes it another."""
    words = "".join(filter(str.isalnum, (evidence["excerpt"] or "").casefold()))
    return words, evidence.get("url"), bool(evidence["key_exposed"])


class _Copies:
    """The decisions that a finding may share.

    A pair shares those on exact copies of its items. A leak shares those on the same passage in a
    file of the same name.
    """

    def __init__(self, store: Database) -> None:
        self._store = store
        self._on_pairs, self._on_leaks = cache(self._read_pairs), cache(self._read_leaks)

    def of(self, row: sqlite3.Row) -> list[list[Decision]]:
        if row["hash_b"]:
            return self._on_pairs(*sorted(content_of(row)))
        decided = self._on_leaks(row["a"])
        return decided.get(_place(row), []) if decided else []

    def _read_pairs(self, hash_a: str, hash_b: str) -> list[list[Decision]]:
        query = """
            SELECT finding FROM decisions
            WHERE hash_a = ?1 AND hash_b = ?2 OR hash_a = ?2 AND hash_b = ?1
        """
        if not (findings := self._store.column(query, [hash_a, hash_b])):
            return []
        return [
            [each for each in own if sorted(each.judged) == [hash_a, hash_b]]
            for own in decisions_on(self._store, findings).values()
        ]

    def _read_leaks(self, item: int) -> dict[Hashable, list[list[Decision]]]:
        query = """
            SELECT finding, source, evidence FROM findings AS leak WHERE a = ? AND b IS NULL
            AND EXISTS (SELECT 1 FROM decisions WHERE finding = leak.finding)
        """
        found: dict[Hashable, list[list[Decision]]] = {}
        for row in self._store.execute(query, [item]).fetchall():
            own = decisions_on(self._store, [row["finding"]])[row["finding"]]
            found.setdefault(_place(row), []).append([each for each in own if not each.lapsed])
        return found


def _place(leak: sqlite3.Row) -> Hashable:
    return file_name(leak["source"]), passage_of(json.loads(leak["evidence"]))


def _decision(row: sqlite3.Row) -> Decision:
    return Decision(
        verdict=row["verdict"],
        who=row["who"],
        at=row["at"],
        note=row["note"] if row["later_note"] is None else row["later_note"],
        settles=bool(row["settles"]),
        judged=content_of(row),
        alone=bool(row["alone"]),
        undone=bool(row["undone_at"]),
        number=row["decision"],
        finding=row["finding"],
        lapsed=bool(row["lapsed"]),
        undone_by=row["undone_by"],
        undone_at=row["undone_at"],
    )
