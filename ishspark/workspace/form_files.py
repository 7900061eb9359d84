"""Forms as their file lists them, and the same file with substitutes in place."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ishspark.enemies.forms import FORM_SPEC, read_forms
from ishspark.errors import InputError
from ishspark.formats import columns
from ishspark.formats.cells import text_of
from ishspark.formats.items import ITEM_SPEC
from ishspark.formats.layout import Layout
from ishspark.formats.sheets import Sheet
from ishspark.formats.source import Loaded, ReadOptions
from ishspark.formats.tables import Finish, TableReader
from ishspark.job.job import Job
from ishspark.text.tokens import fold
from ishspark.workspace import forms, items
from ishspark.workspace.items import Item
from ishspark.workspace.store import Store, to_json

Replacements = Mapping[tuple[int, int], int | None]
"""For a form and an item that leaves it, the substitute, if there is one."""


class FormFile(NamedTuple):
    rows: pa.Table
    headers: Mapping[str, str]
    """For each column of `rows`, the file's own header."""


def read_form_files(job: Job, files: Sequence[str]) -> FormFile:
    reader = _FormReader(job.reader.options)
    return FormFile(job.reader.accept(reader.open(files), "forms").read(), reader.headers)


def form_file_of(table: pa.Table) -> FormFile:
    reader = _FormReader(ReadOptions())
    loaded = reader.source(reader.load([Sheet.from_arrow("forms", table)]), []).read()
    if loaded.rejected:
        raise InputError.from_problems(loaded.rejected)
    return FormFile(loaded.table, reader.headers)


class _FormReader(TableReader):
    """Remembers the file's own headers, which the repaired forms get back."""

    def __init__(self, options: ReadOptions) -> None:
        super().__init__(FORM_SPEC, options)
        self.headers: dict[str, str] = {}

    def plan(self, sheets: Sequence[tuple[Layout, Loaded]], sample: bool) -> list[Finish]:
        for layout, _ in sheets:
            ours = {places[0]: name for name, places in layout.places.items() if places}
            theirs = {place: field.name for place, field in layout.carried.items()}
            for place, name in sorted((ours | theirs).items()):
                self.headers.setdefault(name, layout.headers[place] if place in ours else name)
        return super().plan(sheets, sample)


def record_forms(store: Store, file: FormFile) -> None:
    """Make a file's forms the workspace's, with the substitutes that were accepted on them."""
    table, headers = file
    ids = [(id or "").strip() for id in table["id"].to_pylist()]
    numbers = {id: number for id in set(ids) if (number := items.number_of(store, id))}
    names = {fold(name): name for name in read_forms(table, pa.array(numbers, pa.string())).names}
    known = {fold(name): form for form, name in store.execute("SELECT form, name FROM forms")}
    for spelling in sorted(names.keys() - known.keys()):
        query = "INSERT INTO forms (name) VALUES (?) RETURNING form"
        known[spelling] = store.value(query, [names[spelling]])
    headers = {name: header for name, header in headers.items() if name in table.column_names}
    rows = []
    for position, (id, row) in enumerate(zip(ids, table.to_pylist(), strict=True)):
        form = known[fold(" ".join(row["form"].split()))]
        cells = {header: row[name] for name, header in headers.items()}
        rows.append((form, position, numbers[id], numbers[id], to_json(cells)))
    store.execute("DELETE FROM form_items")
    store.execute_many("INSERT INTO form_items VALUES (?, ?, ?, ?, ?)", rows)
    store.set_fact("form_headers", headers)
    for form in forms.names(store):
        for swap in forms.swaps(store, form):
            store.execute(
                """UPDATE form_items SET item = ?3 WHERE form = ?1 AND item = ?2
                AND NOT EXISTS (SELECT 1 FROM form_items WHERE form = ?1 AND item = ?3)""",
                [form, swap.item, swap.substitute],
            )


def repaired(store: Store, form: int | None = None, also: Replacements | None = None) -> pa.Table:
    """One form or all, in the file's rows and columns, with the accepted substitutes.

    A row whose item leaves without a substitute is left out.
    """
    query = "SELECT * FROM form_items WHERE coalesce(form = ?, 1) ORDER BY position"
    with store.transaction(write=False):
        places = store.execute(query, [form]).fetchall()
        headers = store.fact("form_headers", {"form": "form", "id": "id"})
        standing = [(also or {}).get((row["form"], row["item"]), row["item"]) for row in places]
        held = items.get(store, {*filter(None, standing), *(row["listed"] for row in places)})
    rows = []
    for place, item in zip(places, standing, strict=True):
        if item is not None:
            cells = json.loads(place["cells"])
            if item != place["listed"]:
                cells = _describing(cells, held[place["listed"]], held[item])
            rows.append(cells | {headers["id"]: held[item].id})
    return pa.table({header: _column([row[header] for row in rows]) for header in headers.values()})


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
