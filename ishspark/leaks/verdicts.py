"""People's verdicts on leaks and leads, as the report's download gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.shards import Shards
from ishspark.errors import InputError, Problem
from ishspark.formats.columns import fold
from ishspark.formats.tables import Column, TableSpec, open_table
from ishspark.job.job import Job

LEAK, NOT_LEAK = "leak", "not_leak"
COLUMNS = ["id", "evidence_id", "source", "verdict"]
VERDICT_SPEC = TableSpec(
    "verdicts",
    [
        Column("id", ["item", "item id"], may_be_blank=True),
        Column("evidence_id", required=True, may_be_blank=True),
        Column("source", required=True, may_be_blank=True),
        Column("verdict", ["decision"], "label", required=True, may_be_blank=True),
    ],
)
MEANINGS = {
    **dict.fromkeys(["leak", "leaked", "confirmed", "confirm", "yes", "y", "true", "1"], LEAK),
    **dict.fromkeys(["notleak", "notleaked", "notaleak", "dismissed", "dismiss"], NOT_LEAK),
    **dict.fromkeys(["no", "n", "false", "0"], NOT_LEAK),
}

Key = tuple[str, str]
"""An item with a passage's words, and the file's name without its folders, since files move."""


@dataclass(frozen=True)
class Verdicts:
    rows: dict[Key, dict[str, str]]

    @classmethod
    def read(cls, job: Job, files: Sequence[str]) -> "Verdicts":
        """A later row overrules an earlier one. One without a verdict is undecided."""
        rows, problems = {}, []
        source = job.reader.accept(open_table(files, VERDICT_SPEC, job.reader.options), "verdicts")
        for given in source.read().to_pylist():
            row = {name: (given.get(name) or "").strip() for name in COLUMNS}
            if not row["verdict"]:
                continue
            if cause := _fault(row):
                problems.append(Problem(given["_file"], given["_row"], cause))
            else:
                row["verdict"] = MEANINGS[fold(row["verdict"])]
                rows[_key(row["evidence_id"].lower(), row["source"])] = row
        if problems:
            raise InputError.from_problems(problems)
        return cls(rows)

    def applied(self, job: Job, findings: Shards[pa.Table]) -> Shards[pa.Table]:
        """Without those dismissed, and a confirmed lead is a leak. Writes the table `verdicts`."""
        met = findings.map(lambda rows: self.rows.keys() & _keys(rows))
        found = set().union(*met.collect(job.engine, "Applying verdicts", threads=True))
        rows = [
            row | {"status": "applied" if key in found else "unknown"}
            for key, row in self.rows.items()
        ]
        schema = pa.schema(dict.fromkeys([*COLUMNS, "status"], pa.string()))
        table = pa.Table.from_pylist(rows, schema)
        job.write_table("verdicts", table, sort=COLUMNS, labels=["source", "verdict", "status"])
        dismissed = sum(self.rows[key]["verdict"] == NOT_LEAK for key in found)
        confirmed, unknown = len(found) - dismissed, len(rows) - len(found)
        job.count(verdicts={"confirmed": confirmed, "dismissed": dismissed, "unknown": unknown})
        job.say(
            f"Verdicts: {confirmed:,} confirmed, {dismissed:,} dismissed and left out, "
            f"{unknown:,} on passages that this scan did not find"
        )
        return findings.map(self._apply)

    def _apply(self, rows: pa.Table) -> pa.Table:
        given = [self.rows.get(key, {}).get("verdict", "") for key in _keys(rows)]
        verdicts = pa.array(given, pa.string())
        is_lead = pc.and_(rows["is_lead"], pc.not_equal(verdicts, LEAK))
        rows = rows.set_column(rows.column_names.index("is_lead"), "is_lead", is_lead)
        return rows.filter(pc.not_equal(verdicts, NOT_LEAK))


def _key(evidence_id: str, source: str) -> Key:
    return evidence_id, re.split(r"[/\\]", source)[-1]


def _keys(rows: pa.Table) -> list[Key]:
    return list(map(_key, rows["evidence_id"].to_pylist(), rows["source"].to_pylist()))


def _fault(row: dict[str, str]) -> str | None:
    # Folding would drop the sign of -1, and the doubt of "leak?".
    if fold(row["verdict"]) not in MEANINGS or re.search(r"^-|\?", row["verdict"]):
        return f"verdict must be {LEAK} or {NOT_LEAK}, or empty while undecided"
    if not re.fullmatch("[0-9a-fA-F]{16}", row["evidence_id"]):
        return "evidence_id has 16 hex digits; a spreadsheet may have taken it for a number"
    return None if row["source"] else "a verdict needs its source"
