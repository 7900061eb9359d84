"""Verdict files: rows that people typed or downloaded, as decisions, and decisions as such rows."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pyarrow as pa

from ishspark.decisions.dates import read_dates
from ishspark.decisions.record import CONFIRMED, DISMISSED, Decision, entered_before, person
from ishspark.errors import InputError, Problem
from ishspark.formats.columns import Column, TableSpec, fold
from ishspark.formats.source import ReadOptions, Source
from ishspark.formats.tables import open_table

Row = dict[str, Any]
K = TypeVar("K", bound=Hashable)

SPEC = TableSpec(
    "verdicts",
    [
        Column("id_a", ["item a", "id 1", "item 1", "first id"]),
        Column("id_b", ["item b", "id 2", "item 2", "second id"]),
        Column("id", ["item", "item id"]),
        Column("evidence_id"),
        Column("source"),
        Column("verdict", ["decision", "label"], "label", required=True, may_be_blank=True),
        Column("hash_a"),
        Column("hash_b"),
        Column("who", ["reviewer", "decided by"]),
        Column("when", ["decided at", "date"]),
        Column("note", ["notes", "comment", "comments"]),
        Column("settlement", kind="label"),
        Column("this_pair_only", kind="label"),
    ],
)
"""A row is about a pair, or with an `evidence_id` about a leak or a lead."""
_MADE = ["who", "when", "note", "settlement"]
PAIR_COLUMNS = ["id_a", "id_b", "hash_a", "hash_b", "verdict", *_MADE, "this_pair_only"]
LEAK_COLUMNS = ["id", "evidence_id", "source", "hash_a", "verdict", *_MADE]
ON_PAIRS = {CONFIRMED: "enemy", DISMISSED: "not_enemy"}
ON_LEAKS = {CONFIRMED: "leak", DISMISSED: "not_leak"}

_YES, _NO = ["yes", "y", "true", "1"], ["no", "n", "false", "0"]
_MEANINGS = {
    "enemy": dict.fromkeys([*_YES, "enemy", "enemies", "confirmed", "confirm"], CONFIRMED)
    | dict.fromkeys([*_NO, "notenemy", "notenemies", "notanenemy", "nonenemy"], DISMISSED)
    | dict.fromkeys(["dismissed", "dismiss"], DISMISSED),
    "leak": dict.fromkeys([*_YES, "leak", "leaked", "confirmed", "confirm"], CONFIRMED)
    | dict.fromkeys([*_NO, "notleak", "notleaked", "notaleak", "dismissed", "dismiss"], DISMISSED),
}


@dataclass(frozen=True)
class Entry:
    """A decided row. Its decision has an empty text for each hash or date that the row lacks."""

    decision: Decision
    ids: tuple[str, ...]
    """Of a pair's two items, or of a leak's one."""
    evidence_id: str = ""
    source: str = ""
    file: str = "verdicts"
    row: int | None = None
    has_unclear_date: bool = False

    def problem(self, cause: str) -> Problem:
        return Problem(self.file, self.row, cause)

    @property
    def place(self) -> str:
        return self.file if self.row is None else f"{self.file}, row {self.row}"


def open_verdicts(files: list[str], options: ReadOptions) -> Source:
    return open_table(files, SPEC, options)


def read_entries(
    table: pa.Table, warn: Callable[[str], None], who: str = "", settles: bool = False
) -> list[Entry]:
    """The rows of `SPEC` that are decided. A decision that cannot be read is an error.

    `who` stands for rows that name nobody. With `settles` they are all that person's settlements,
    whoever gave the verdicts first.
    """
    rows: list[Row] = [
        {column.name: (row[column.name] or "").strip() for column in SPEC.columns}
        | {"file": row["_file"], "row": row["_row"]}
        for row in table.to_pylist()
        if (row["verdict"] or "").strip()
    ]
    problems = [Problem(row["file"], row["row"], cause) for row in rows if (cause := _fault(row))]
    if problems:
        raise InputError.from_problems(problems)
    for row in rows:
        if settles and person(row["who"]) not in ("", person(who)):
            row |= {"who": who, "when": "", "note": ""}
    dates = read_dates(row["when"] for row in rows if row["when"]) | {"": ""}
    if unclear := [row for row in rows if dates[row["when"]] is None]:
        warn(
            f"{len(unclear):,} date(s) are unclear or lie ahead, so they are kept in the note and "
            "today stands for them (first: {file}, row {row}). Write them as 2026-01-31".format_map(
                unclear[0]
            )
        )
    for row in unclear:
        row["note"] = f"{row['note']} (dated {row['when']})".strip()
    return [_entry(row, row["who"] or who, dates[row["when"]], settles) for row in rows]


def refuse_clashes(entries: Iterable[tuple[Hashable, Entry]]) -> None:
    """Opposite verdicts of one person on one subject need dates that tell which came last."""
    seen: dict[Hashable, list[Entry]] = {}
    problems = []
    for subject, entry in entries:
        new = entry.decision
        fellows = seen.setdefault((subject, person(new.who), frozenset(new.judged)), [])
        for other in fellows:
            old = other.decision
            if old.verdict != new.verdict and not (old.at and new.at and old.at != new.at):
                remedy = "keep one of the two, or tell them apart in the columns who or when"
                problems.append(entry.problem(f"{other.place} has the opposite verdict; {remedy}"))
                break
        fellows.append(entry)
    if problems:
        raise InputError.from_problems(problems)


def by_subject(entries: Iterable[tuple[K, Entry]]) -> dict[K, list[Entry]]:
    """In the order given, without rows that repeat an earlier one; those may bring its note."""
    entered: dict[K, list[Entry]] = {}
    for subject, entry in entries:
        own = entered.setdefault(subject, [])
        made = [each.decision for each in own]
        if not (same := entered_before(entry.decision, made)):
            own.append(entry)
        elif note := entry.decision.note:
            own[made.index(same)] = with_decision(own[made.index(same)], note=note)
    return entered


def as_row(entry: Entry) -> Row:
    """In the columns of a verdict file, so that it can be read again."""
    decision = entry.decision
    words = ON_LEAKS if len(entry.ids) == 1 else ON_PAIRS
    row = dict(zip(["id"] if len(entry.ids) == 1 else ["id_a", "id_b"], entry.ids, strict=True))
    row |= dict(zip(["hash_a", "hash_b"], decision.judged, strict=False))
    row |= {"evidence_id": entry.evidence_id, "source": entry.source}
    row |= {"verdict": words[decision.verdict], "note": decision.note}
    row |= {"who": decision.who, "when": decision.at}
    row |= {"settlement": "yes" * decision.settles, "this_pair_only": "yes" * decision.alone}
    return {name: cell or None for name, cell in row.items()}


def table_of(rows: Sequence[Row], columns: Sequence[str]) -> pa.Table:
    return pa.Table.from_pylist(list(rows), pa.schema(dict.fromkeys(columns, pa.string())))


def with_decision(entry: Entry, **changes: Any) -> Entry:
    return replace(entry, decision=replace(entry.decision, **changes))


def file_name(source: str) -> str:
    """A verdict on a leak holds in a file of this name, in whatever folder, since files move."""
    return re.split(r"[/\\]", source)[-1]


def _entry(row: Row, who: str, at: str | None, settles: bool) -> Entry:
    on_leak = bool(row["evidence_id"])
    decision = Decision(
        _MEANINGS["leak" if on_leak else "enemy"][fold(row["verdict"])],
        who.strip(),
        at or "",
        row["note"],
        settles or fold(row["settlement"]) in _YES,
        (row["hash_a"].lower(), row["hash_b"].lower())[: 2 - on_leak],
        fold(row["this_pair_only"]) in _YES,
    )
    ids = (row["id"] or row["id_a"],) if on_leak else (row["id_a"], row["id_b"])
    about = row["evidence_id"].lower(), row["source"]
    return Entry(decision, ids, *about, row["file"], row["row"], has_unclear_date=at is None)


def _fault(row: Row) -> str | None:
    word = "leak" if row["evidence_id"] else "enemy"
    if not row["evidence_id"] and not (row["id_a"] and row["id_b"]):
        return "a verdict needs both id_a and id_b, or for a leak its evidence_id and source"
    # Folding would drop the sign of -1, and the doubt of "enemy?".
    if fold(row["verdict"]) not in _MEANINGS[word] or re.search(r"^-|\?", row["verdict"]):
        return f"verdict must be {word} or not_{word}, or empty while undecided"
    if not re.fullmatch("([0-9a-f]{16})?", row["evidence_id"].lower()):
        return "evidence_id has 16 hex digits; a spreadsheet may have taken it for a number"
    if not all(re.fullmatch(r"(h\d[0-9a-f]{16})?", row[f"hash_{end}"].lower()) for end in "ab"):
        return "a hash is h1 and 16 hex digits; copy it whole, or leave it empty"
    return None
