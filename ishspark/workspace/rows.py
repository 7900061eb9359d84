"""A bank as rows of the database, and back."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.items import ITEM_SCHEMA
from ishspark.workspace.sql import AMONG, listed, to_json
from ishspark.workspace.store import Store

_OWN_COLUMNS = ["id", "topic", "passage", "stem", "options", "key", ANSWER_TEXT, "media"]


class Row(NamedTuple):
    """An item with its lists and its other columns in JSON. Equal rows are an unchanged item."""

    id: str
    topic: str | None
    details: str
    passage: str | None
    stem: str
    options: str
    key: str | None
    answer: str | None
    media: str

    @property
    def text(self) -> tuple[str | None, ...]:
        return self[3:]


class Stored(NamedTuple):
    number: int
    hash: str
    retired: bool
    row: Row


def column_names(bank: pa.Table) -> list[str]:
    return [name for name in bank.column_names if name not in ("_file", "_row")]


def rows_of(bank: pa.Table) -> list[Row]:
    def values(name: str) -> list[Any]:
        return bank[name].to_pylist() if name in bank.column_names else [None] * len(bank)

    def lists(name: str) -> Iterable[str]:
        return (to_json(each) if each else "[]" for each in values(name))

    others = sorted(set(column_names(bank)) - set(_OWN_COLUMNS))
    details: list[dict[str, Any]] = [{} for _ in range(len(bank))]
    for name in others:
        for held, value in zip(details, values(name), strict=True):
            if value is not None:
                held[name] = value
    columns = (
        *map(values, ["id", "topic"]),
        (to_json(each) if each else "{}" for each in details),
        *map(values, ["passage", "stem"]),
        lists("options"),
        *map(values, ["key", ANSWER_TEXT]),
        lists("media"),
    )
    return list(map(Row._make, zip(*columns, strict=True)))


def table_of(rows: Sequence[Row], names: Sequence[str] = _OWN_COLUMNS) -> pa.Table:
    """The columns `names`, as the item reader gives them. Dates have become text."""
    cells = dict(zip(Row._fields, zip(*rows, strict=True), strict=False))
    columns: dict[str, Sequence[Any]] = {name: cells.get(name, ()) for name in Row._fields}
    for name in ("options", "media", "details"):
        columns[name] = json.loads(f"[{','.join(columns[name])}]")
    columns[ANSWER_TEXT] = columns["answer"]

    def column(name: str) -> pa.Array:
        values = (
            columns[name] if name in _OWN_COLUMNS else [d.get(name) for d in columns["details"]]
        )
        if name in ITEM_SCHEMA.names:
            return pa.array(values, ITEM_SCHEMA.field(name).type)
        inferred = pa.array(values)
        return inferred.cast(pa.string()) if pa.types.is_null(inferred.type) else inferred

    return pa.table({name: column(name) for name in names})


def stored(store: Store, numbers: Iterable[int] | None = None) -> list[Stored]:
    """Some items or all, retired ones too."""
    query = f"""
        SELECT item, items.hash, retired, {", ".join(Row._fields)}
        FROM items JOIN texts USING (text)
        {"" if numbers is None else f"WHERE item {AMONG}"} ORDER BY item
    """
    cursor = store.execute(query, [] if numbers is None else [listed(numbers)])
    cursor.row_factory = None
    return [Stored(each[0], each[1], each[2], Row._make(each[3:])) for each in cursor]


def as_retired(retired: Iterable[Stored]) -> tuple[pa.Table, dict[str, int]]:
    """Items under names of their own, since an id may be used again; and each name's number."""
    names = {f"{each.row.id} (retired item {each.number})": each for each in retired}
    table = table_of([each.row._replace(id=name) for name, each in names.items()])
    return table, {name: each.number for name, each in names.items()}


def current_bank(store: Store) -> pa.Table:
    """The items that are not retired."""
    with store.transaction(write=False):
        rows = [each.row for each in stored(store) if not each.retired]
        return table_of(rows, store.fact("columns", ITEM_SCHEMA.names))
