"""A workspace's decisions as tables: the whole record, and verdict files of those that stand."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import pyarrow as pa

from ishspark.decisions import files, record
from ishspark.decisions.files import LEAK_COLUMNS, PAIR_COLUMNS, Entry
from ishspark.job.job import Job
from ishspark.workspace import findings
from ishspark.workspace.findings import Finding
from ishspark.workspace.states import Decision, decisions_on
from ishspark.workspace.store import Store

RECORD_COLUMNS = ["on", "id_a", "id_b", "source", "verdict", "who", "when", "note", "status"]
RECORD_COLUMNS += ["undone_by", "undone_when", "settlement"]
STATUSES = {
    "applied": "in force",
    "changed": "lapsed, since an item's text has changed",
    "disputed": "people differ",
    "overruled": "its maker or a lead decided otherwise",
    "undone": "taken back",
}

Row = dict[str, Any]


def write(job: Job, store: Store) -> None:
    written = tables(store)
    for name, table in written.items():
        job.write_table(name, table, labels=set(table.column_names) - {"note"})
    counts = Counter(written["decisions"]["status"].to_pylist())
    job.count(decisions=dict(counts))
    job.say(f"Decisions: {counts.total():,}")
    for status, meaning in STATUSES.items():
        if counts[status]:
            job.say(f"  {status:<10}{counts[status]:>7,}  {meaning}")


def warn_of_lapses(job: Job, store: Store, *queues: findings.Queue) -> None:
    lapsed = sum(findings.count(store, findings.Filter(queue, ["lapsed"])) for queue in queues)
    job.count(lapsed=lapsed)
    if lapsed:
        job.warn(
            f"the decisions on {lapsed:,} finding(s) have lapsed, because an item's text has "
            f"changed. They have the status changed in: ishspark decisions {store.folder}"
        )


def tables(store: Store) -> dict[str, pa.Table]:
    """`decisions` holds every decision ever made. The others give a run the same rulings."""
    rows = described(store, store.column("SELECT DISTINCT finding FROM decisions"))
    standing = [row for row in rows if row["stands"]]
    return {
        "decisions": files.table_of(rows, RECORD_COLUMNS),
        "verdicts": files.table_of(
            [row for row in standing if row["on"] == "pair"], [*PAIR_COLUMNS, "status"]
        ),
        "leak_verdicts": files.table_of(
            [row for row in standing if row["on"] != "pair"], [*LEAK_COLUMNS, "status"]
        ),
    }


def pair_entries(store: Store) -> list[Entry]:
    """For a search that is made afresh."""
    rows = described(
        store, store.column("SELECT DISTINCT finding FROM decisions WHERE hash_b > ''")
    )
    return [row["entry"] for row in rows if row["stands"]]


def described(store: Store, numbers: Iterable[int]) -> list[Row]:
    """The decisions on some findings, in the order they were entered."""
    with store.transaction(write=False):
        made = decisions_on(store, numbers)
        subjects = findings.get(store, made)
    rows = [row for each in subjects for row in _rows(store, each, made[each.number])]
    return sorted(rows, key=itemgetter("number"))


def _rows(store: Store, finding: Finding, made: list[Decision]) -> Iterable[Row]:
    content, ids = finding.content, tuple(item.id for item in finding.items)
    standing = record.last_in_force(made, content)
    about = finding.evidence.get("evidence_id") or "", finding.source or "", str(store.folder)
    for decision in made:
        entry = Entry(decision, ids, *about)
        yield files.as_row(entry) | {
            "entry": entry,
            "stands": decision in standing,
            "number": decision.number,
            "finding": finding.number,
            "on": "pair" if finding.b else finding.queue,
            "id_a": finding.a.id,
            "status": record.status(decision, made, content),
            "undone_by": decision.undone_by,
            "undone_when": decision.undone_at,
        }
