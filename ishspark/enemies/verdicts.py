"""Verdict files and a bank's `enemy_ids`, in a run without a workspace: which pairs they decide."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.decisions import files, record
from ishspark.decisions.files import Entry
from ishspark.decisions.record import CONFIRMED, Content, Decision
from ishspark.enemies.scope import pair_codes
from ishspark.forms.bank_columns import BANK, declared_enemies, enemy_column
from ishspark.job.job import Job
from ishspark.job.reader import Input

Pair = tuple[int, int]
"""Two rows, the lower first."""

_LEFT_OUT = {
    "changed": "lapsed because an item's text has changed",
    "disputed": "differ from another person's, so their pairs count as enemies",
    "unknown": "do not name two of these items",
}


@dataclass(frozen=True)
class Decisions:
    codes: NDArray[np.int64]
    """The decided pairs, sorted. Copies of an item share its verdicts."""
    enemy: NDArray[np.bool_]
    judged: NDArray[np.bool_]
    """Whether a verdict is on this very pair, as opposed to a copy of it."""
    reopened: NDArray[np.int64]
    """Pairs that count as enemies, but await review: people differ, or an item has changed."""
    entries: Sequence[tuple[Entry, str]] = field(default_factory=list)
    """Each with its status. Those on today's texts have today's ids and hashes."""

    @property
    def confirmed(self) -> NDArray[np.int64]:
        return self.codes[self.enemy]


class _Match(NamedTuple):
    rows: list[int]
    """Those that one side of a verdict may be about."""
    moved: bool = False
    """Whether its text now stands under another id."""


def declared(job: Job, sides: Sequence[Input], ids: pa.Array) -> list[Entry]:
    """The pairs that the banks' column `enemy_ids` names."""
    cells = [
        cell
        for side in sides
        if (column := enemy_column(side.schema.names))
        for cell in cells_of(job, side, column)
    ]
    pairs = declared_enemies(cells, set(ids.to_pylist()), job.warn) if cells else []
    return [
        Entry(Decision(CONFIRMED, BANK, judged=("", "")), ids, file="enemy_ids") for ids in pairs
    ]


def cells_of(job: Job, side: Input, column: str) -> list[tuple[str, object]]:
    """The ids with their cells, of the items that have one in a column."""
    filled = side.shards.map(lambda rows: rows.select(["id", column]).drop_null())
    cells = pa.concat_tables(filled.collect(job.engine, "Reading", threads=True))
    return list(zip(*cells.to_pydict().values(), strict=True))


def decide(entries: Sequence[Entry], ids: pa.Array, content: Sequence[str]) -> Decisions:
    """Match verdicts with items by content hash, or by id where they have no hash."""
    by_id, by_hash = _rows_named(entries, ids, content)

    def match(id: str, hash: str) -> _Match:
        named = by_id.get(id, [])
        unchanged = [row for row in named if hash in ("", content[row])]
        if unchanged or hash not in by_hash:
            return _Match(unchanged or named)
        return _Match(by_hash[hash], moved=True)

    matches = [tuple(map(match, each.ids, each.decision.judged)) for each in entries]
    # Once items have moved, an id with other text may be another item altogether.
    ids_hold = not any(side.moved for sides in matches for side in sides)
    placed: list[tuple[Pair, Entry]] = []
    unplaced: list[tuple[Entry, str]] = []
    of_copies: dict[Content, list[list[Decision]]] = defaultdict(list)
    for entry, (a, b) in zip(entries, matches, strict=True):
        if not (rows := next(((x, y) for x, y in product(a.rows, b.rows) if x != y), None)):
            unplaced.append((entry, "unknown"))
            continue
        today = tuple(content[row] for row in rows)
        judged = tuple(own or now for own, now in zip(entry.decision.judged, today, strict=True))
        if judged != today and not ids_hold:
            unplaced.append((entry, "changed"))
        elif any(side.moved and len(side.rows) > 1 for side in (a, b)):
            # Among copies that moved, nothing says which pair was the one judged.
            of_copies[tuple(sorted(today))].append([replace(entry.decision, alone=False)])
            unplaced.append((entry, "applied"))
        else:
            step = 1 if rows[0] < rows[1] else -1
            names = tuple(ids[row].as_py() for row in rows[::step])
            entry = files.with_decision(replace(entry, ids=names), judged=judged[::step])
            placed.append(((min(rows), max(rows)), entry))
    files.refuse_clashes(placed)

    entered = files.by_subject(placed)
    made = {pair: [each.decision for each in own] for pair, own in entered.items()}
    texts = {pair: (content[pair[0]], content[pair[1]]) for pair in made}
    for pair, own in made.items():
        of_copies[tuple(sorted(texts[pair]))].append([d for d in own if d.judged == texts[pair]])
    standings: dict[Pair, record.Standing] = {}
    for (hash_a, hash_b), copies in of_copies.items():
        if (shared := record.standing([], (), copies)).upheld is not None:
            pairs = ((a, b) for a, b in product(by_hash[hash_a], by_hash[hash_b]) if a != b)
            standings |= {(min(pair), max(pair)): shared for pair in pairs}
    for pair, own in made.items():
        standings[pair] = record.standing(own, texts[pair], of_copies[tuple(sorted(texts[pair]))])
    statuses = [
        (entry, record.status(entry.decision, made[pair], texts[pair]))
        for pair, own in entered.items()
        for entry in own
    ]
    decided = sorted(pair for pair, each in standings.items() if each.state in files.ON_PAIRS)
    upheld = {pair for pair, each in standings.items() if each.upheld}
    return Decisions(
        _codes(decided),
        np.array([pair in upheld for pair in decided], bool),
        np.array([pair in made for pair in decided], bool),
        _codes(sorted(upheld.difference(decided))),
        statuses + unplaced,
    )


def write(job: Job, decisions: Decisions) -> None:
    """The table `verdicts`, which can be given again. The bank's own pairs stay in the bank."""
    entries = [each for each in decisions.entries if each[0].decision.who != BANK]
    rows = [files.as_row(entry) | {"status": status} for entry, status in entries]
    table = files.table_of(rows, [*files.PAIR_COLUMNS, "status"])
    labels = set(table.column_names) - {"note"}
    job.write_table("verdicts", table, sort=["id_a", "id_b", "when", "who"], labels=labels)
    counts = Counter(status for _, status in entries)
    enemies = sum(e.decision.verdict == CONFIRMED for e, status in entries if status == "applied")
    job.count(verdicts={status: counts[status] for status in ("applied", *_LEFT_OUT)})
    job.say(f"Verdicts: {enemies:,} enemy and {counts['applied'] - enemies:,} not_enemy apply")
    for status, cause in _LEFT_OUT.items():
        if first := next((entry for entry, own in entries if own == status), None):
            job.warn(
                f"{counts[status]:,} verdict(s) {cause} (first: {first.place}). "
                f"They have the status {status} in verdicts.csv"
            )


def _rows_named(
    entries: Sequence[Entry], ids: pa.Array, content: Sequence[str]
) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    named = pa.array([id for entry in entries for id in entry.ids], pa.string())
    hashes = {hash for entry in entries for hash in entry.decision.judged}
    by_id: dict[str, list[int]] = {}
    by_hash: dict[str, list[int]] = {}
    for row in pc.indices_nonzero(pc.is_in(ids, named)).to_pylist():
        by_id.setdefault(ids[row].as_py(), []).append(row)
        hashes.add(content[row])
    for row, hash in enumerate(content):
        if hash in hashes:
            by_hash.setdefault(hash, []).append(row)
    return by_id, by_hash


def _codes(pairs: Sequence[Pair]) -> NDArray[np.int64]:
    return pair_codes(*np.array(pairs, np.int64).reshape(-1, 2).T)
