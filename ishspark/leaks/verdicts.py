"""Verdict files, in a scan without a workspace: which leaks and leads they decide."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.decisions import files, record
from ishspark.decisions.content import content_hashes
from ishspark.decisions.files import Entry
from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.job.job import Job

Key = tuple[str, str]
"""An item with a passage's words, and the name of the file that holds them."""


@dataclass(frozen=True)
class Verdicts:
    upheld: dict[Key, bool | None]
    entries: list[tuple[Entry, str]]
    """Each with its status, if the scan finds its passage."""

    @classmethod
    def of(cls, job: Job, entries: Sequence[Entry], bank: Shards[pa.Table]) -> "Verdicts":
        cause = "a verdict on a leak needs its evidence_id and its source"
        if lacking := [
            each.problem(cause) for each in entries if not each.evidence_id or not each.source
        ]:
            raise InputError.from_problems(lacking)
        hashes = _hashes(job, bank, [each.ids[0] for each in entries])
        placed = []
        for entry in entries:
            judged = entry.decision.judged[0] or hashes.get(entry.ids[0], "")
            placed.append(
                (
                    _key(entry.evidence_id, entry.source),
                    files.with_decision(entry, judged=(judged,)),
                )
            )
        files.refuse_clashes(placed)
        upheld, statuses = {}, []
        for key, own in files.by_subject(placed).items():
            made = [each.decision for each in own]
            content = (hashes.get(own[-1].ids[0]) or made[-1].judged[0],)
            upheld[key] = record.standing(made, content).upheld
            statuses += [(each, record.status(each.decision, made, content)) for each in own]
        return cls(upheld, statuses)

    def applied(self, job: Job, findings: Shards[pa.Table]) -> Shards[pa.Table]:
        """Without those dismissed, and a confirmed lead is a leak. Writes the table `verdicts`."""
        met = findings.map(lambda rows: self.upheld.keys() & _keys(rows))
        found = set().union(*met.collect(job.engine, "Applying verdicts", threads=True))
        rows = [
            files.as_row(each)
            | {"status": status if _key(each.evidence_id, each.source) in found else "unknown"}
            for each, status in self.entries
        ]
        table = files.table_of(rows, [*files.LEAK_COLUMNS, "status"])
        labels = set(table.column_names) - {"note"}
        job.write_table("verdicts", table, sort=["id", "evidence_id", "source"], labels=labels)
        counts = Counter(self.upheld[key] for key in found)
        unknown = len(self.upheld) - len(found)
        job.count(
            verdicts={"confirmed": counts[True], "dismissed": counts[False], "unknown": unknown}
        )
        job.say(
            f"Verdicts: {counts[True]:,} confirmed, {counts[False]:,} dismissed and left out, "
            f"{unknown:,} on passages that this scan did not find"
        )
        if unsettled := sum(row["status"] in ("changed", "disputed") for row in rows):
            job.warn(
                f"{unsettled:,} verdict(s) dismiss nothing, since people differ or the item has "
                "changed. They have the status disputed or changed in verdicts.csv"
            )
        return findings.map(self._apply)

    def _apply(self, rows: pa.Table) -> pa.Table:
        upheld = pa.array(map(self.upheld.get, _keys(rows)), pa.bool_())
        is_lead = pc.and_not(rows["is_lead"], upheld.fill_null(False))
        rows = rows.set_column(rows.column_names.index("is_lead"), "is_lead", is_lead)
        return rows.filter(upheld.fill_null(True))


def _hashes(job: Job, bank: Shards[pa.Table], ids: list[str]) -> dict[str, str]:
    named = bank.map(lambda rows: rows.filter(pc.is_in(rows["id"], pa.array(ids, pa.string()))))
    items = pa.concat_tables(named.collect(job.engine, "Matching verdicts", threads=True))
    return dict(zip(items["id"].to_pylist(), content_hashes(items), strict=True))


def _key(evidence_id: str, source: str) -> Key:
    return evidence_id, files.file_name(source)


def _keys(rows: pa.Table) -> list[Key]:
    return list(map(_key, rows["evidence_id"].to_pylist(), rows["source"].to_pylist()))
