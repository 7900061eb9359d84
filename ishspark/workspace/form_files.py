"""Keeping the forms that a file lists, and giving that file back with substitutes in place."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any

import pyarrow as pa

from ishspark.errors import InputError, Problem
from ishspark.formats import columns
from ishspark.formats.cells import text_of
from ishspark.formats.items import ITEM_SPEC
from ishspark.forms.files import FormFile, read_forms, spelling
from ishspark.workspace import closest, forms, items, swaps
from ishspark.workspace.items import Item
from ishspark.workspace.sql import AMONG, listed, to_json
from ishspark.workspace.store import Store

Replacements = Mapping[tuple[int, int], int | None]
"""For a form and an item that leaves it, the substitute, if there is one."""


def record_forms(store: Store, file: FormFile) -> list[int]:
    """Keep a file's forms, in place of any of their names, and give their numbers."""
    refuse_moved_ids(store, file)
    given = read_forms(file, cache(partial(items.number_of, store)))
    known = _numbers(store)
    headers = {name: each for name, each in file.headers.items() if name in file.rows.column_names}
    start = store.value("SELECT coalesce(max(position) + 1, 0) FROM form_items")
    numbers = []
    for name, places in given.items():
        insert = "INSERT INTO forms (name) VALUES (?) RETURNING form"
        numbers.append(form := known.get(spelling(name)) or store.value(insert, [name]))
        _clear(store, form)
        store.execute("UPDATE forms SET headers = ? WHERE form = ?", [to_json(headers), form])
        rows = [(form, start + p.position, p.item, to_json(p.cells), p.locked) for p in places]
        store.execute_many("INSERT INTO form_items VALUES (?1, ?2, ?3, ?3, ?4, ?5)", rows)
        swaps.replay(store, form)
    store.add_run("forms")
    return numbers


def withdraw(store: Store, names: Sequence[str]) -> None:
    """Their substitutions and sign-offs stay on record."""
    for name in names:
        _clear(store, number_of(store, name))
    closest.update_queue(store)
    store.add_run("forms")


def number_of(store: Store, name: str) -> int:
    if not (number := _numbers(store).get(spelling(name))):
        held = ", ".join(forms.names(store).values()) or "none"
        raise InputError(f"the workspace has no form {name}. It has: {held}")
    return number


def refuse_moved_ids(store: Store, file: FormFile) -> None:
    """Stop at a file that was written before its ids passed to other items.

    Such a file has more of a kept form's old ids than of its items.
    """
    known, problems = _numbers(store), []
    query = """
        SELECT cells, headers, listed, form_items.item, id FROM form_items JOIN forms USING (form)
        JOIN items ON items.item = listed WHERE form = ?
    """
    distinct: dict[str, int] = {}
    for name, places in read_forms(file, lambda id: distinct.setdefault(id, len(distinct))).items():
        kept = store.execute(query, [known.get(spelling(name))]).fetchall()
        by_id = {each.id: each for each in places if kept}
        held = {items.number_of(store, id) for id in by_id}
        moved, newly_named = [], 0
        for cells, headers, *was, id_now in kept:
            id = (json.loads(cells)[json.loads(headers)["id"]] or "").strip()
            newly_named += id not in by_id and not held.isdisjoint(was)
            if id in by_id and held.isdisjoint(was):
                cause = (
                    f"{id} now names another item than when form {name} was last checked"
                    + f" (that one is now {id_now})" * (id_now != id)
                    + ". Give today's ids, which ishspark forms writes if it gets no file; "
                    "or, if this is a new form, --withdraw the old one"
                )
                moved.append(Problem(by_id[id].file, by_id[id].row, cause))
        problems += moved if len(moved) > newly_named else []
    if problems:
        raise InputError.from_problems(problems)


def repaired(
    store: Store, numbers: Collection[int] | None = None, also: Replacements | None = None
) -> pa.Table:
    """Some forms or all, in their files' rows and columns, with the accepted substitutes.

    A row whose item leaves without a substitute is left out.
    """
    query = f"""
        SELECT * FROM form_items JOIN forms USING (form) WHERE form {AMONG} ORDER BY position
    """
    with store.transaction(write=False):
        places = store.execute(query, [listed(numbers or forms.names(store))]).fetchall()
        standing = [(also or {}).get((row["form"], row["item"]), row["item"]) for row in places]
        held = items.get(store, {*filter(None, standing), *(row["listed"] for row in places)})
    own = {row["form"]: row["headers"] for row in places}
    own = {form: json.loads(spelled) for form, spelled in own.items()}
    headers: dict[str, str] = {}  # files that spell a header differently share the first spelling
    for name, header in (each for theirs in own.values() for each in theirs.items()):
        headers.setdefault(name, header)
    rows = []
    for place, item in zip(places, standing, strict=True):
        if item is not None:
            cells = json.loads(place["cells"])
            if item != place["listed"]:
                cells = _describing(cells, held[place["listed"]], held[item])
            row = {name: cells[header] for name, header in own[place["form"]].items()}
            rows.append(row | {"id": held[item].id})
    headers = headers or {"form": "form", "id": "id"}
    return pa.table({each: _column([r.get(name) for r in rows]) for name, each in headers.items()})


def labels(store: Store) -> set[str]:
    """The headers of `repaired` under which no item text stands."""
    headers = map(json.loads, store.column("SELECT headers FROM forms"))
    return {each[name] for each in headers for name in ("form", "id", "locked") if name in each}


def _numbers(store: Store) -> dict[str, int]:
    return {spelling(name): form for form, name in store.execute("SELECT form, name FROM forms")}


def _clear(store: Store, form: int) -> None:
    for table in ("form_items", "substitutes", "form_closest"):
        store.execute(f"DELETE FROM {table} WHERE form = ?", [form])
    store.execute("UPDATE forms SET scored_in = 0 WHERE form = ?", [form])


def _describing(cells: dict[str, Any], old: Item, new: Item) -> dict[str, Any]:
    """A column that the bank has too, such as the key, must now describe the substitute."""
    before, after = _by_header(old), _by_header(new)
    of_the_item = before.keys() | after.keys()
    return {
        header: after.get(name) if (name := columns.fold(header)) in of_the_item else cell
        for header, cell in cells.items()
    }


def _by_header(item: Item) -> dict[str, Any]:
    own: dict[str, Any] = {
        "passage": item.passage,
        "stem": item.stem,
        "key": item.key or item.answer,
    }
    own |= {"topic": item.topic, "options": item.options}
    spelled = {
        spelling: own[column.name]
        for column in ITEM_SPEC.columns
        if own.get(column.name)
        for spelling in column.spellings
    }
    return spelled | {columns.fold(name): value for name, value in item.details.items()}


def _column(values: list[Any]) -> pa.Array:
    if {type(value) for value in values} - {type(None)} in ({int}, {float}, {int, float}, {bool}):
        return pa.array(values)
    return pa.array(map(text_of, values), pa.string())
