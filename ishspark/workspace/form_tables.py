"""What `forms` writes and says."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.enemies.listing import ENEMY_SCHEMA, LABELS, ORDER
from ishspark.forms import check
from ishspark.forms.check import Form, few
from ishspark.forms.repair import Pool
from ishspark.job.job import Job
from ishspark.workspace import closest, findings, form_files, forms, items, sign_offs, swaps
from ishspark.workspace.findings import Finding
from ishspark.workspace.items import Item
from ishspark.workspace.store import Store
from ishspark.workspace.substitutes import Traits

Repairs = dict[int, dict[int, list[int]]]
"""For each form, the items that leave it, each with its ranked substitutes."""
Row = dict[str, Any]


def _texts(*names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names, pa.string())


def _counts(*names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names, pa.int64())


PAIR_SCHEMA = pa.schema(
    [("form", pa.string()), *ENEMY_SCHEMA, *_texts("decision", "stem_a", "stem_b").items()]
)
LEAK_SCHEMA = pa.schema(
    _texts("form", "id", "cause", "leaked_id", "source", "kind")
    | {"score": pa.float64(), "key_exposed": pa.bool_()}
    | _texts("first_seen", "decision", "excerpt", "stem")
)
REPLACEMENT_SCHEMA = pa.schema(
    _texts("form", "id", "cause")
    | {"rank": pa.int64(), "substitute_id": pa.string(), "distance": pa.float64()}
    | _texts("note", "stem", "substitute_stem")
)
SUMMARY_SCHEMA = pa.schema(
    _texts("form")
    | _counts("items", "conflicts", "leaked", "retired", "replaced", "unfilled")
    | {"passes": pa.bool_()}
    | _texts("result")
    | _counts("unchecked", "accepted", "locked_faults", "closest_waiting")
    | _texts("sign_off")
)
LOCKED, NO_SUBSTITUTE = "locked, so it stays", "no substitute exists"


def write(
    job: Job, store: Store, checked: Sequence[Form], repairs: Repairs, pool: Pool, traits: Traits
) -> None:
    conflicts = {form.name: findings.get(store, form.conflicts) for form in checked}
    _write_pairs(job, "form_conflicts", conflicts)
    _write_pairs(job, "form_closest", {f.name: closest.of_form(store, f.number) for f in checked})
    write_leaks(job, store, checked)
    held = items.get(store, (item for form in checked for item in form.unchecked))
    rows = [
        {"form": form.name, "id": held[item].id, "cause": cause}
        for form in checked
        for item, cause in form.unchecked.items()
    ]
    table = pa.Table.from_pylist(rows, pa.schema(_texts("form", "id", "cause")))
    job.write_table("form_unchecked", table, labels=table.column_names)

    changes = [[*_replacements(store, form, repairs[form.number], pool)] for form in checked]
    _write_replacements(job, [row for rows in changes for row in rows], traits)
    best = {
        (form, item): next(iter(ranked), None)
        for form, chosen in repairs.items()
        for item, ranked in chosen.items()
    }
    repaired = form_files.repaired(store, repairs, best)
    job.write_table("repaired_forms", repaired, labels=form_files.labels(store))
    signed = sign_offs.write(job, store, [form.number for form in checked])
    summary = [
        _summary(store, form, rows) | {"sign_off": signed.get(form.number)}
        for form, rows in zip(checked, changes, strict=True)
    ]
    table = pa.Table.from_pylist(summary, SUMMARY_SCHEMA)
    job.write_table("form_summary", table, labels=["form", "result", "sign_off"])
    check.tell(job, checked, leaks_sought=bool(store.last_run("leaks")))
    _tell_repairs(job, summary, traits)
    _tell_accepted(job, store, checked)


def write_leaks(job: Job, store: Store, checked: Sequence[Form]) -> None:
    rows = [row for form in checked for row in _leaks(store, form)]
    labels = ["form", "cause", "source", "kind", "first_seen", "decision"]
    job.write_table("form_leaks", pa.Table.from_pylist(rows, LEAK_SCHEMA), labels=labels)


def _write_pairs(job: Job, name: str, by_form: dict[str, list[Finding]]) -> None:
    rows = []
    for form, pairs in by_form.items():
        for pair in pairs:
            row = pair.evidence | {"form": form, "score": pair.score, "kind": pair.kind}
            for end, item in zip("ab", pair.items, strict=True):
                row |= {f"id_{end}": item.id, f"hash_{end}": item.hash, f"stem_{end}": item.stem}
            rows.append(row | {"decision": pair.decision})
    table, labels = pa.Table.from_pylist(rows, PAIR_SCHEMA), ["form", "decision", *LABELS]
    job.write_table(name, table, sort=["form", *ORDER], labels=labels)


def _leaks(store: Store, form: Form) -> Iterator[Row]:
    leaks = findings.get(store, (each.leak for each in form.exposures))
    held = items.get(store, (each.item for each in form.exposures))
    for exposure, leak in zip(form.exposures, leaks, strict=True):
        item = held[exposure.item]
        yield (
            leak.evidence
            | {name: getattr(leak, name) for name in ("source", "kind", "score", "first_seen")}
            | {"form": form.name, "id": item.id, "stem": item.stem, "leaked_id": leak.a.id}
            | {"cause": "leaked" if leak.a == item else "clone", "decision": leak.decision}
        )


def _write_replacements(job: Job, rows: list[Row], traits: Traits) -> None:
    table = pa.Table.from_pylist(rows, REPLACEMENT_SCHEMA)
    leaving = traits.table([row["item"] for row in rows])
    coming = traits.table([row.get("substitute") for row in rows])
    for name in leaving:
        if name not in table.column_names:
            table = table.append_column(name, leaving[name])
            table = table.append_column(f"substitute_{name}", coming[name])
    job.write_table("replacements", table, labels=["form", "cause", "note"])


def _replacements(
    store: Store, form: Form, chosen: dict[int, list[int]], pool: Pool
) -> Iterator[Row]:
    """From the form as it was checked to the repaired form, by way of the accepted substitutes."""
    standing = dict(zip(form.items, forms.items_of(store, form.number), strict=True))
    repaired = [next(iter(chosen.get(item, [item])), 0) for item in standing.values()]
    made_by = {swap.substitute: swap.who for swap in swaps.standing(store, form.number)}
    enemies = set(pool.enemies_of(repaired).tolist())
    changes: dict[int, tuple[list[int], str | None]] = {}
    for item, now in standing.items():
        if now in chosen:
            changes[item] = chosen[now], None if chosen[now] else NO_SUBSTITUTE
        elif now != item:
            changes[item] = [now], f"accepted by {made_by.get(now, 'the panel')}"
        elif item in enemies or pool.barred[item]:
            changes[item] = [], LOCKED
    held = items.get(
        store, {*changes, *(each for ranked, _ in changes.values() for each in ranked)}
    )
    for item, (ranked, note) in sorted(changes.items(), key=lambda each: held[each[0]].id):
        row = {"form": form.name, "item": item, "id": held[item].id, "stem": held[item].stem}
        row |= {"cause": _cause(store, form, item, pool, note), "note": note}
        if not ranked:
            yield row
        distances = pool.distances(item, np.array(ranked, np.intp)).round(4).tolist()
        for rank, (other, distance) in enumerate(zip(ranked, distances, strict=True), 1):
            substitute = {"substitute_id": held[other].id, "substitute_stem": held[other].stem}
            gap = distance if pool.values.shape[1] else None
            yield row | substitute | {"rank": rank, "substitute": other, "distance": gap}


def _cause(store: Store, form: Form, item: int, pool: Pool, note: str | None) -> str:
    leaked = {each.leaked for each in form.exposures if each.item == item}
    causes = ["retired"] * (item in form.retired)
    if item in leaked:
        causes.append("leaked")
    elif leaked:
        causes.append(f"clone of the leaked {_ids(items.get(store, leaked))}")
    if enemies := set(form.items).intersection(pool.enemies_of([item]).tolist()):
        causes.append(f"enemy of {_ids(items.get(store, enemies))}")
    if not causes and note and note.startswith("accepted"):
        return "none any more"
    return "; ".join(causes) or "enemy of a substitute that another item needs"


def _ids(held: dict[int, Item]) -> str:
    return ", ".join(sorted(item.id for item in held.values()))


def _summary(store: Store, form: Form, changes: list[Row]) -> Row:
    notes = [row["note"] for row in changes]
    query = "SELECT count(*) FROM form_items WHERE form = ? AND item != listed"
    return form.summary | {
        "replaced": sum(row.get("rank") == 1 for row in changes),
        "unfilled": notes.count(NO_SUBSTITUTE),
        "accepted": store.value(query, [form.number]),
        "locked_faults": notes.count(LOCKED),
        "closest_waiting": closest.waiting(store, form.number),
    }


def _tell_repairs(job: Job, summary: list[Row], traits: Traits) -> None:
    names = ("replaced", "unfilled", "locked_faults", "closest_waiting")
    totals = {name: sum(row[name] for row in summary) for name in names}
    job.count(match=traits.match, nearest=traits.nearest, **totals)
    likeness = [f"the same {name}" for name in traits.match]
    likeness += [f"the nearest {name}" for name in traits.nearest]
    if totals["replaced"]:
        job.say(
            f"repaired_forms.csv replaces {totals['replaced']:,} item(s)"
            + f", each by one of {' and '.join(likeness)}" * bool(likeness)
            + ". Other choices are in replacements.csv"
        )
    if totals["replaced"] + totals["unfilled"] and (left_out := traits.ineligible()):
        job.say(f"No substitute has the status {few(left_out)}. --eligible says which may")
    if short := [row["form"] for row in summary if row["unfilled"]]:
        job.warn(
            f"no substitute exists for {totals['unfilled']:,} item(s), so repaired_forms.csv is "
            f"that much short (form {few(short)}). Match fewer columns, or write new items"
        )
    if stuck := [row["form"] for row in summary if row["locked_faults"]]:
        job.warn(
            f"{totals['locked_faults']:,} locked item(s) have a fault, so form {few(stuck)} still "
            "fails in repaired_forms.csv. Unlock them, or dismiss the finding"
        )
    if totals["closest_waiting"]:
        job.say(
            f"No cut finds every enemy: before a sign-off, {totals['closest_waiting']:,} of the "
            "forms' closest pairs must be read, in the app or in form_closest.csv"
        )


def _tell_accepted(job: Job, store: Store, checked: Sequence[Form]) -> None:
    """Say which version of a form the result speaks for."""
    held = {form.number: forms.items_of(store, form.number) for form in checked}
    lacking = sum(len(set(held[form.number]) - set(form.items)) for form in checked)
    beyond = sum(
        len(set(form.items) - set(forms.items_of(store, form.number, as_listed=True)))
        for form in checked
    )
    job.count(accepted=beyond)
    if lacking:
        job.warn(
            f"the file lacks {lacking:,} substitute(s) that were accepted; "
            "repaired_forms.csv has them"
        )
    if beyond:
        job.say(
            f"This holds for the forms with {beyond:,} substitute(s) that were accepted, as in "
            "repaired_forms.csv, and not for the file that you gave earlier"
        )
