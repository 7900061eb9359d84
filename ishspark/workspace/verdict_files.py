"""Decisions from verdict files, and as such files again."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ishspark.decisions.dates import read_dates
from ishspark.enemies import verdict_files as pair_files
from ishspark.errors import InputError, Problem
from ishspark.formats.columns import Column, TableSpec, fold
from ishspark.formats.sheets import Sheet
from ishspark.formats.source import Source
from ishspark.formats.tables import TableReader, open_table
from ishspark.job.job import Job
from ishspark.leaks.verdicts import LEAK, MEANINGS
from ishspark.workspace import decisions, items, recording
from ishspark.workspace.analysis import Analysis
from ishspark.workspace.decisions import Verdict
from ishspark.workspace.store import AMONG, Store, current_user, listed, now

SPEC = TableSpec(
    "verdicts",
    [
        *(Column(c.name, c.aliases, c.kind) for c in pair_files.VERDICT_SPEC.columns[:2]),
        *pair_files.VERDICT_SPEC.columns[2:],
        Column("evidence_id"),
        Column("source"),
        Column("who", ["reviewer", "decided by"]),
        Column("when", ["decided at", "date"]),
        Column("note", ["notes", "comment", "comments"]),
    ],
)
"""A row is about a pair, or with an `evidence_id` about a leak or a lead."""
WORDS = {
    "pair": {"confirmed": "enemy", "dismissed": "not_enemy"},
    "leak": {"confirmed": "leak", "dismissed": "not_leak"},
}
_ON_LEAKS: dict[str, Verdict] = {
    word: "confirmed" if meaning == LEAK else "dismissed" for word, meaning in MEANINGS.items()
}

Row = dict[str, Any]


class _Entry(NamedTuple):
    row: Row
    verdict: Verdict
    findings: list[int]
    hashes: dict[int, str]
    """By item, where the file says which text was judged."""


def import_files(job: Job, store: Store, files: Sequence[str], who: str | None = None) -> None:
    _import(job, store, open_table(files, SPEC, job.reader.options), who)


def import_table(job: Job, store: Store, table: pa.Table, who: str | None = None) -> None:
    reader = TableReader(SPEC, job.reader.options)
    _import(job, store, reader.source(reader.load([Sheet.from_arrow(SPEC.name, table)]), []), who)


def _import(job: Job, store: Store, source: Source, who: str | None) -> None:
    counts = _record(job, store, job.reader.accept(source, SPEC.name).read(), who or current_user())
    job.count(imported=counts["added"], known=counts["known"])
    job.say(f"Imported: {counts['added']:,} verdict(s); {counts['known']:,} were known already")


def _record(job: Job, store: Store, table: pa.Table, who: str) -> Counter[str]:
    """Counts the rows that are `added`, and those that were `known`."""
    rows = [row for row in table.to_pylist() if (row["verdict"] or "").strip()]
    _respell_dates(job, rows)
    on_leaks = [row for row in rows if row["evidence_id"]]
    on_pairs = pa.Table.from_pylist([row for row in rows if not row["evidence_id"]], table.schema)
    entries = _leak_entries(store, on_leaks) + _pair_entries(job, store, on_pairs)
    _refuse_clashes(entries)
    cause = "this verdict is on nothing that the workspace holds, and is not imported"
    lost = [entry.row for entry in entries if not entry.findings]
    job.reader.reject([Problem(row["_file"], row["_row"], cause) for row in lost])
    counts, at = Counter[str](added=0, known=0), now()
    with store.transaction():
        for entry in entries:
            if added := [_add(store, entry, finding, who, at) for finding in entry.findings]:
                counts["added" if any(added) else "known"] += 1
        touched = {finding for entry in entries for finding in entry.findings}
        decisions.restate(store, decisions.with_twins(store, touched))
    return counts


def _respell_dates(job: Job, rows: list[Row]) -> None:
    """A date that cannot be read does not cost the decision: it moves to the note."""
    dated = [row for row in rows if row["when"]]
    dates = read_dates(row["when"] for row in dated)
    if unread := [row for row in dated if not dates[row["when"]]]:
        job.warn(
            f"{len(unread):,} date(s) are unclear, so they are kept in the note and today stands "
            "for them (first: {_file}, row {_row}). Write them as 2026-01-31".format_map(unread[0])
        )
    for row in unread:
        row["note"] = f"{row['note'] or ''} (dated {row['when']})".strip()
    for row in dated:
        row["when"] = dates[row["when"]]


def _pair_entries(job: Job, store: Store, table: pa.Table) -> list[_Entry]:
    named = []
    for row, verdict in zip(table.to_pylist(), pair_files.read_verdicts(table), strict=True):
        hashes = [(row[f"hash_{end}"] or "").strip().lower() for end in "ab"]
        a = _item_named(store, verdict.ids[0], hashes[0], None)
        b = _item_named(store, verdict.ids[1], hashes[1], a)
        named.append((row, verdict.enemy, a, b, hashes))
    query = "SELECT finding FROM findings WHERE a = ?1 AND b = ?2 OR a = ?2 AND b = ?1"
    pairs = {(min(a, b), max(a, b)) for _, _, a, b, _ in named if a and b}
    if missing := sorted(pair for pair in pairs if not store.value(query, pair)):
        _add_pairs(job, store, missing)
    return [
        _Entry(
            row,
            "confirmed" if enemy else "dismissed",
            store.column(query, [a, b]),
            {item: hash for item, hash in zip((a, b), hashes, strict=True) if item and hash},
        )
        for row, enemy, a, b, hashes in named
    ]


def _add_pairs(job: Job, store: Store, pairs: list[tuple[int, int]]) -> None:
    """People may know of enemies that no search found. A retired item gets no score."""
    with store.sole_job():
        held = items.get(store, {item for pair in pairs for item in pair})
        numbers = {each.id: each.number for each in held.values() if not each.retired}
        unscored = [(a, b) for a, b in pairs if held[a].retired or held[b].retired]
        ids = [(held[a].id, held[b].id) for a, b in sorted(set(pairs) - set(unscored))]
        scored = Analysis.current(job, store).score(ids)
        plain = {"score": 0.0, "kind": "overlap", "reason": "Named in a verdict"}
        rows = [plain | {"id_a": str(a), "id_b": str(b)} for a, b in unscored]
        by_number = pa.Table.from_pylist(rows, scored.schema), {str(each): each for each in held}
        with store.transaction():
            run = store.add_run("decisions")
            for table, named in ((scored, numbers), by_number):
                recording.record_unlisted(store, run, table, named, found=False)


def _item_named(store: Store, id: str, hash: str, other: int | None) -> int | None:
    """By a text that it has or had, and else by its id."""
    query = """
        SELECT item FROM items WHERE hash = :hash AND item IS NOT :other
        ORDER BY id != :id, retired, item
    """
    once = "SELECT item FROM versions JOIN texts USING (text) WHERE id = :id AND hash = :hash"
    values = {"id": id, "hash": hash, "other": other}
    found = store.value(once, values) or store.value(query, values) or items.number_of(store, id)
    return None if found == other else found


def _leak_entries(store: Store, rows: list[Row]) -> list[_Entry]:
    known: dict[str, list[tuple[int, int, str]]] = {}
    query = "SELECT finding, a, source, evidence FROM findings WHERE source IS NOT NULL"
    for finding, item, source, evidence in store.execute(query) if rows else ():
        known.setdefault(json.loads(evidence).get("evidence_id"), []).append(
            (finding, item, source)
        )
    entries, problems = [], []
    for row in rows:
        spelled = row["verdict"].strip()
        if fold(spelled) not in _ON_LEAKS or spelled.startswith("-") or "?" in spelled:
            cause = "verdict must be leak or not_leak, or empty while undecided"
            problems.append(Problem(row["_file"], row["_row"], cause))
            continue
        named = known.get(row["evidence_id"].strip(), [])
        named = [each for each in named if each[2] == row["source"]] or named
        hashes = {item: row["hash_a"] for _, item, _ in named if row["hash_a"]}
        entries.append(_Entry(row, _ON_LEAKS[fold(spelled)], [each[0] for each in named], hashes))
    if problems:
        raise InputError.from_problems(problems)
    return entries


def _refuse_clashes(entries: list[_Entry]) -> None:
    first: dict[tuple[Any, ...], _Entry] = {}
    problems = []
    for entry in entries:
        for finding in entry.findings:
            earlier = first.setdefault((finding, *sorted(entry.hashes.items())), entry)
            if earlier.verdict != entry.verdict:
                cause = "{_file}, row {_row} has the opposite verdict; keep one of the two"
                problems.append(
                    Problem(entry.row["_file"], entry.row["_row"], cause.format_map(earlier.row))
                )
    if problems:
        raise InputError.from_problems(problems)


def _add(store: Store, entry: _Entry, finding: int, who: str, at: str) -> bool:
    """An old file that is given again must not overrule what people have decided since."""
    query = f"SELECT item, hash FROM items WHERE item {AMONG}"
    a, b = store.execute("SELECT a, b FROM findings WHERE finding = ?", [finding]).fetchone()
    current = dict(store.execute(query, [listed([a, b])]).fetchall()) | entry.hashes
    hashes, row = (current[a], current.get(b)), entry.row
    who, note = (row["who"] or who).strip(), row["note"] or ""
    own = [each for each in decisions.on(store, [finding]) if each.who == who]
    dated = [each for each in own if each.at == row["when"]]
    for earlier in dated or [each for each in own if each.final][-1:]:
        same_text = (earlier.hash_a, earlier.hash_b) == hashes or not entry.hashes
        if earlier.verdict == entry.verdict and same_text and note in ("", earlier.note):
            return False
    decisions.add(store, finding, entry.verdict, hashes, True, who, note, row["when"] or at)
    return True
