"""Workspaces that are filled by hand, with no search."""

from pathlib import Path

import pyarrow as pa

from ishspark.formats.items import items_from_table
from ishspark.workspace import changes, findings, leak_records, recording, rows

CASES = Path(__file__).parents[1] / "workspace" / "cases"
"""Model-written."""


def bank_of(stems, **columns):
    """From stems by id."""
    return items_from_table(pa.table({"id": list(stems), "stem": list(stems.values()), **columns}))


def put_bank(store, bank, pairs=()):
    """A sync that finds `pairs`, each (id_a, id_b, score, kind). Gives the changes and findings."""
    found = changes.compare(rows.stored(store), bank)
    names = ["id_a", "id_b", "score", "kind", "reason"]
    table = pa.table(
        list(zip(*[(*pair, "Alike") for pair in pairs], strict=True)) or [[]] * 5, names
    )
    with store.transaction():
        run = store.add_run("sync", found.counts)
        store.set_fact("columns", rows.column_names(bank))
        searched = [
            each.before.number for each in found.changes if each.before and each.brings_text
        ]
        recording.record_items(store, run, found.changes)
        return found, recording.record_pairs(store, run, table, searched)


def put_leaks(store, *leaks, queue="leak", read=()):
    """A scan that finds `leaks`, each a dict with at least an id."""
    usual = {"source": "forum.txt", "source_hash": "f1", "score": 0.9, "kind": "verbatim"}
    usual |= {"excerpt": "as posted", "before": "", "after": "", "key_exposed": False}
    usual |= {"start": 0, "end": 9, "page": None, "row": None, "url": None}
    found = {queue: pa.Table.from_pylist([usual | leak for leak in leaks])} if leaks else {}
    with store.transaction():
        leak_records.record_leaks(store, store.add_run("leaks"), found, dict.fromkeys(read, 0))


def queued(store, *wanted, **more):
    places = findings.places(store, findings.Filter(*wanted, **more), 99)
    return findings.get(store, (number for _, number in places))


def pairs_of(table):
    return set(map(frozenset, zip(table.id_a, table.id_b, strict=True)))


def saved(bank, file="export.parquet"):
    bank.to_parquet(file, index=False)
    return file


def edited(bank, id, stem):
    return bank.assign(stem=bank.stem.mask(bank.id == id, stem))
