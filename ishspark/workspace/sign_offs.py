"""A lead's word that a form is clear, with a record of all that it rests on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.forms.check import Form, few
from ishspark.job.job import Job
from ishspark.report.rendering import assets, environment, own_content_only
from ishspark.storage import filesystem
from ishspark.version import __version__
from ishspark.workspace import closest, decision_tables, findings, forms, items, sources, swaps
from ishspark.workspace.search import Search
from ishspark.workspace.sql import AMONG, listed, to_json
from ishspark.workspace.store import Store

COLUMNS = ["form", "who", "when", "note", "status", "cause", "record"]


@dataclass(frozen=True)
class SignOff:
    number: int
    form: str
    who: str
    at: str
    note: str
    record: dict[str, Any]
    lapse: str | None
    """Why it holds no more."""


def obstacle(store: Store, number: int) -> str | None:
    """Why a form cannot be signed off now."""
    if not (form := forms.get(store, number)):
        return "it is withdrawn"
    if form.fails:
        return "it fails"
    if form.unchecked:
        return f"some of its items are not checked: {min(form.unchecked.values())}"
    if waiting := closest.waiting(store, number):
        return f"{waiting:,} of its closest pairs await a decision"
    return None


def sign(store: Store, number: int, who: str, note: str = "") -> None:
    """To sign again while one's sign-off holds changes nothing."""
    with store.transaction():
        if cause := obstacle(store, number):
            raise InputError(f"the form cannot be signed off: {cause}")
        last = latest(store, number)
        if not last or last.lapse or (last.who, last.note) != (who, note or last.note):
            values = [number, who, now(), note, to_json(_record(store, number))]
            store.execute("INSERT INTO sign_offs VALUES (NULL, ?, ?, ?, ?, ?)", values)


def latest(store: Store, number: int, form: Form | None = None) -> SignOff | None:
    """`form` is that form as it stands, if it has just been checked."""
    query = """
        SELECT * FROM sign_offs JOIN forms USING (form) WHERE form = ? ORDER BY sign_off DESC
    """
    with store.transaction(write=False):
        if not (row := store.execute(query, [number]).fetchone()):
            return None
        record = json.loads(row["record"])
        lapse = _lapse(store, form or forms.get(store, number), record)
    return SignOff(row["sign_off"], row["name"], row["who"], row["at"], row["note"], record, lapse)


def write(job: Job, store: Store, numbers: Sequence[int]) -> dict[int, str]:
    """The table `form_sign_offs`, and a page to print for each. Gives each one's status."""
    signed = {number: each for number in numbers if (each := latest(store, number))}
    rows = [
        {"form": each.form, "who": each.who, "when": each.at, "note": each.note or None}
        | {"status": "lapsed" if each.lapse else "signed off", "cause": each.lapse}
        | {"record": f"sign-off-{each.number}.html"}
        for each in signed.values()
    ]
    table = pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(COLUMNS, pa.string())))
    job.write_table("form_sign_offs", table, labels=set(COLUMNS) - {"note"})
    for row, each in zip(rows, signed.values(), strict=True) if job.out else ():
        file = filesystem.join(job.writer.folder, str(row["record"]))
        filesystem.write_bytes(file, page(each, with_notes=not job.no_text).encode())
    if names := [each.form for each in signed.values() if not each.lapse]:
        job.say(f"Signed off: form {few(names)}")
    for each in signed.values():
        if each.lapse:
            job.warn(f"the sign-off of form {each.form} has lapsed: {each.lapse}")
    return {number: str(row["status"]) for number, row in zip(signed, rows, strict=True)}


def page(sign_off: SignOff, with_notes: bool = True) -> str:
    style = assets("page.css")
    values = {"style": style, "policy": own_content_only(style, ""), "today": now()}
    template = environment().get_template("workspace/sign_off.html")
    return template.render(sign_off=sign_off, with_notes=with_notes, **values)


def _record(store: Store, number: int) -> dict[str, Any]:
    """It holds no item text, so that it can go to an auditor."""
    held = forms.items_of(store, number)
    query = f"""
        SELECT item, id, hash, at AS written FROM items JOIN runs ON run = written_in
        WHERE item {AMONG}
    """
    versions = {row["item"]: dict(row) for row in store.execute(query, [listed(held)])}
    touching, search = _touching(store, held), Search.kept(store)
    swapped = [each for each in swaps.standing(store, number) if each.substitute in versions]
    ids = items.get(store, (each.item for each in swapped))
    return {
        "version": __version__,
        "last_run": store.last_change(),
        "last_decision": store.value("SELECT coalesce(max(decision), 0) FROM decisions"),
        "synced": store.value("SELECT at FROM runs WHERE job = 'sync' ORDER BY run DESC"),
        "items": [versions[item] for item in held],
        "enemy_settings": search.settings.model_dump(include={"min_score", "within", "encoder"})
        | {"language": search.space.language, "glossary": bool(search.glossary)},
        "leak_settings": sources.leak_settings(store).model_dump(include={"min_score", "encoder"}),
        "sources": sources.described(store),
        "closest": len(closest.of_form(store, number)),
        "open_leads": open_leads(store, held),
        "decisions": [
            {name: row.get(name) for name in decision_tables.RECORD_COLUMNS}
            for row in decision_tables.described(store, touching)
            if row["status"] in ("applied", "overruled")
        ],
        "substitutes": [
            each._asdict()
            | {"item": ids[each.item].id, "substitute": versions[each.substitute]["id"]}
            for each in swapped
        ],
    }


def _touching(store: Store, held: Sequence[int]) -> list[int]:
    return findings.on_form(store, held, forms.clones(store, *held))


def open_leads(store: Store, held: Sequence[int]) -> int:
    query = f"""
        SELECT count(*) FROM findings INDEXED BY findings_by_a
        WHERE a {AMONG} AND b IS NULL AND queue = 'lead' AND live AND upheld IS NULL
    """
    return store.value(query, [listed(held)])


def _lapse(store: Store, form: Form | None, record: dict[str, Any]) -> str | None:
    if not form:
        return "the form was withdrawn"
    if {each["item"] for each in record["items"]} != set(form.items):
        return "the form now holds other items"
    held = items.get(store, form.items)
    query = f"SELECT id FROM items WHERE item {AMONG} AND written_in > ? ORDER BY id"
    if edited := store.column(query, [listed(held), record["last_run"]]):
        return f"{few(edited)} changed"
    if form.retired:
        return f"{few([held[item].id for item in form.retired])} retired"
    if form.exposures:
        return f"a leak touches {few([*dict.fromkeys(held[e.item].id for e in form.exposures)])}"
    if form.conflicts:
        return "it holds a pair of enemies"
    # A finding that only shares an earlier decision, as in an export that grew, brings no news.
    query = f"""
        SELECT 1 FROM decisions JOIN findings USING (finding)
        WHERE finding {AMONG} AND decision > ? AND decision NOT IN (SELECT decision FROM undos)
        AND (verdict = 'confirmed' OR found_in > ? AND queue IN ('pair', 'leak'))
    """
    since = record["last_decision"], record["last_run"]
    if store.value(query, [listed(_touching(store, form.items)), *since]):
        return "a leak or a pair of enemies has touched it since, though that is dismissed"
    return None
