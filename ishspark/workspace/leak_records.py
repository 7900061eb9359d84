"""Writing what a leak scan found, and reading it back. The caller holds the transaction."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from ishspark.workspace import findings
from ishspark.workspace.findings import COUNTS
from ishspark.workspace.recording import numbers_of
from ishspark.workspace.sql import to_json
from ishspark.workspace.states import passage_of, restate
from ishspark.workspace.store import Store

LEAK_COLUMNS = ("id", "source", "score", "kind", "new", "first_seen", "verdict")
"""The columns of `leaks` and `leads` that are not stored as evidence."""


def record_leaks(
    store: Store,
    run: int,
    found: Mapping[str, pa.Table],
    read: Mapping[str, int],
    newest_first: Sequence[str] = (),
) -> None:
    """Add or update the rows `found` for the queues `leak` and `lead`.

    `read` has each scanned source's hash, with the last run that scanned it in the same way, or 0.
    There, a leak ends only if its item's text is newer than that run. So it does not come and go
    as the bank grows, and a post that has gone from a file has still leaked.
    Where several states of one file were scanned, `newest_first` has their hashes in order.
    """
    known: dict[tuple[Any, ...], list[int]] = {}
    lost, settled = set(), set()
    query = """
        SELECT finding, queue, a, source, evidence, found, retired, written_in
        FROM findings JOIN items ON item = a WHERE source IS NOT NULL ORDER BY finding
    """
    for finding, queue, item, source, stored, stands, retired, written_in in store.execute(query):
        evidence = json.loads(stored)
        for mark in _marks(item, source, evidence):
            known.setdefault(mark, []).append(finding)
        if evidence["source_hash"] in read and not retired:
            if queue == "leak" and stands and written_in < read[evidence["source_hash"]]:
                settled.add(finding)
            else:
                lost.add(finding)
    recorded: set[int] = set()
    ages = {hash: age for age, hash in enumerate(newest_first)}
    seen_in: dict[tuple[Any, ...], str] = {}
    for queue, table in found.items():
        rows = sorted(_for_each_copy(table), key=lambda row: ages.get(row["source_hash"], 0))
        numbers = numbers_of(store, {row["id"] for row in rows})
        for row in rows:
            item = numbers[row["id"]]
            evidence = {name: value for name, value in row.items() if name not in LEAK_COLUMNS}
            marks = _marks(item, row["source"], evidence)
            if seen_in.setdefault(marks[1], row["source_hash"]) != row["source_hash"]:
                continue
            earlier = (each for mark in marks for each in known.get(mark, ()))
            finding = next((each for each in earlier if each not in recorded), None)
            if queue == "lead" and finding in settled:
                continue
            values = [finding, queue, item, row["source"], row["score"], row["kind"], run]
            recorded.add(store.value(_UPSERT, [*values, to_json(evidence)]))
    lost -= recorded
    store.execute_many(_END, zip(lost))
    restate(store, lost | recorded)


def standing(store: Store, schema: pa.Schema) -> tuple[pa.Table, pa.Table]:
    """The tables `leaks` and `leads`: without those dismissed, and a lead that counts is a leak."""
    numbers = store.column(f"SELECT finding FROM findings WHERE {_STANDS}")
    counted = set(store.column(f"SELECT finding FROM findings WHERE {_STANDS} AND {COUNTS}"))
    leaks: list[dict[str, Any]] = []
    leads: list[dict[str, Any]] = []
    for each in findings.get(store, numbers):
        own = ("source", "score", "kind", "new", "first_seen", "decision")
        row = {name: getattr(each, name) for name in own} | {"id": each.a.id}
        (leaks if each.number in counted else leads).append(each.evidence | row)
    added = [name for name in ("first_seen", "decision", "verdict") if name not in schema.names]
    schema = pa.schema([*schema, *((name, pa.string()) for name in added)])
    return pa.Table.from_pylist(leaks, schema), pa.Table.from_pylist(leads, schema)


def _for_each_copy(table: pa.Table) -> Iterator[dict[str, Any]]:
    """Copies of an item share a row of a scan. Here each has its own, since they may part ways."""
    for row in table.to_pylist():
        for id in [row["id"], *(row.get("copies") or ())]:
            yield row | {"id": id, "copies": []}


_STANDS = "source IS NOT NULL AND live AND state != 'dismissed'"
_UPSERT = """
    INSERT INTO findings (finding, queue, a, source, score, kind, found_in, evidence, found_for)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, (SELECT hash FROM items WHERE item = ?3))
    ON CONFLICT DO UPDATE SET found = 1, queue = excluded.queue, source = excluded.source,
        score = excluded.score, kind = excluded.kind, evidence = excluded.evidence,
        found_for = excluded.found_for,
        found_in = iif(queue = 'lead' AND excluded.queue = 'leak', excluded.found_in, found_in)
    RETURNING finding
"""
# A leak of an item's earlier text is not refuted by a search for its present one.
_END = """
    UPDATE findings SET found = 0,
        found_for = nullif(found_for, (SELECT hash FROM items WHERE item = a))
    WHERE finding = ?
"""


def _marks(item: int, source: str, evidence: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """A leak is known by its place in the same content, or by its words in a file that grew."""
    place = [evidence.get(name) for name in ("source_hash", "row", "url", "start")]
    said = item, *passage_of(evidence)
    return [(item, *place), (*said, source), (*said, evidence["source_hash"])]
