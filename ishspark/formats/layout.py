"""How one file's columns become ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import Problem
from ishspark.formats import cells
from ishspark.formats.columns import (
    NO_COLUMN,
    TEXTS,
    Column,
    TableSpec,
    check_headers,
    find_chosen,
)
from ishspark.formats.sheets import Sheet
from ishspark.formats.source import PLACE_FIELDS, Loaded, ReadOptions
from ishspark.text.numbers import number_of, uses_decimal_comma

_JSON_TEXTS = r'^\[("([^"\\\n]|\\.)*"(, ?)?)*\]$'


@dataclass(frozen=True)
class Layout:
    spec: TableSpec
    headers: Sequence[str]
    places: Mapping[str, Sequence[int]]
    """For each of our columns that the file has, the positions of its headers."""
    carried: Mapping[int, pa.Field]
    """The user's own columns, by position."""
    decimal_commas: frozenset[str]
    is_ours: bool
    """Whether the headers are just as we write them, so that the cells are too."""
    typed_lists: frozenset[str]
    """Our lists for which the file has one column of plain text."""

    @classmethod
    def of(
        cls,
        sheet: Sheet,
        spec: TableSpec,
        options: ReadOptions,
        places: Mapping[str, Sequence[int]],
        types: Sequence[pa.DataType] | None = None,
    ) -> "Layout":
        """The layout of a sheet. If it is a sample, `types` are those of the whole file."""
        chosen = {} if sheet.ours else options.columns
        check_headers(sheet.headers, places, spec)
        commas = set()
        for column in spec.columns:
            wanted = chosen.get(column.name)
            if wanted and (wanted == NO_COLUMN or find_chosen(sheet.headers, column, wanted)):
                options.mark_applied(column.name)
            if column.kind in ("number", "label") and column.name in places:
                values = cells.as_list(sheet.columns[places[column.name][0]])
                if uses_decimal_comma({v.strip() for v in values if isinstance(v, str)}):
                    commas.add(column.name)
        taken = {field.name.casefold() for field in (*spec.columns, *PLACE_FIELDS)}
        used = set(chain.from_iterable(places.values()))
        carried = {}
        for place, header in enumerate(sheet.headers):
            if place not in used:
                type = types[place] if types else cells.carried_type(sheet.columns[place])
                carried[place] = pa.field(_free_name(header or f"column_{place + 1}", taken), type)
        typed = frozenset(
            column.name
            for column in spec.columns
            if column.is_list
            and len(places.get(column.name, ())) == 1
            and not cells.holds_lists(sheet.columns[places[column.name][0]])
        )
        first = [column.name for column in spec.columns[:3]]
        is_ours = sheet.ours or sheet.headers[:3] == first
        return cls(spec, sheet.headers, places, carried, frozenset(commas), is_ours, typed)

    def headers_of(self, name: str) -> list[str]:
        return [self.headers[place] for place in self.places.get(name, ())]

    def describe(self) -> str:
        """Such as `id, stem = Question; carried through: Author`."""
        mapped = [
            name if headers == [name] else f"{name} = {' + '.join(headers)}"
            for name in self.places
            if (headers := self.headers_of(name))
        ]
        carried = ", ".join(field.name for field in self.carried.values())
        return ", ".join(mapped) + (f"; carried through: {carried}" if carried else "")

    def apply(self, sheet: Sheet) -> Loaded:
        """Our columns, the user's own, and each row's place."""
        causes: dict[int, str] = {}
        arrays = {c.name: self._convert(c, sheet, causes) for c in self.spec.columns}
        for place, field in self.carried.items():
            arrays[field.name] = cells.carry(sheet.columns[place], field.type)
        arrays["_file"] = pa.repeat(pa.scalar(sheet.label), len(sheet.rows))
        rows = sheet.rows
        numbers = np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows
        arrays["_row"] = pa.array(numbers, pa.int64())
        return reject(Loaded(pa.table(arrays), sheet.rejected), causes)

    def _convert(self, column: Column, sheet: Sheet, causes: dict[int, str]) -> pa.Array:
        found = [sheet.columns[place] for place in self.places.get(column.name, ())]
        if not found:
            absent = pa.nulls(len(sheet.rows), pa.string())
            return cells.each_in_a_list(absent) if column.is_list else absent.cast(column.type)
        values = (
            _as_arrow_has_it(column, found[0]) if len(found) == 1 else _side_by_side(column, found)
        )
        if values is None:
            values = cells.to_array(self._values(column, found, causes), column.type)
        if column.required and not column.may_be_blank:
            empty = (
                pc.equal(pc.list_value_length(values), 0) if column.is_list else values.is_null()
            )
            for index in pc.indices_nonzero(empty).to_pylist():
                causes.setdefault(index, f"{column.name} is empty")
        return values

    def _values(
        self, column: Column, found: Sequence[cells.Values], causes: dict[int, str]
    ) -> list[Any]:
        lists = [cells.as_list(values) for values in found]
        if column.is_list:
            return _lists(column, lists)
        if column.kind == "text":
            return list(map(cells.text_of, lists[0]))
        return _numbers(column, lists[0], column.name in self.decimal_commas, causes)


def _as_arrow_has_it(column: Column, values: cells.Values) -> pa.Array | None:
    """A column that is text already needs no visit to each cell."""
    if not isinstance(values, pa.Array):
        return None
    if values.type == pa.string() and column.kind in ("text", "cells"):
        texts = cells.blank_as_null(values)
        return cells.each_in_a_list(texts) if column.is_list else texts
    if values.type == pa.string() and column.kind == "list":
        values = _parsed_lists(values)
    if values.type == TEXTS and column.is_list and not values.null_count:
        texts = values.flatten()
        gaps = (texts if column.positional else cells.blank_as_null(texts)).null_count
        return None if gaps else values.cast(TEXTS)
    return None


def _parsed_lists(texts: pa.Array) -> pa.Array:
    """Lists, if every cell is empty or a JSON list of texts. Else the cells as they are."""
    from pyarrow import json

    texts, typed = texts.fill_null("[]"), texts
    if not pc.all(pc.match_substring_regex(texts, _JSON_TEXTS)).as_py():
        return typed
    lines = pc.binary_join_element_wise('{"list":', texts, "}\n", "")
    content = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()
    how = json.ReadOptions(use_threads=False, block_size=content.size + 1)
    try:
        lists = json.read_json(
            pa.BufferReader(content),
            how,
            json.ParseOptions(explicit_schema=pa.schema({"list": TEXTS})),
        )
        lists.validate(full=True)
    except pa.ArrowException:
        return typed
    return lists["list"].combine_chunks()


def _side_by_side(column: Column, found: Sequence[cells.Values]) -> pa.Array | None:
    """A list for each row, out of columns of text such as `Option A` and `Option B`."""
    if not column.positional or not all(
        getattr(each, "type", None) == pa.string() for each in found
    ):
        return None
    texts = list(map(cells.blank_as_null, found))
    filled = np.column_stack([np.array(each.is_valid()) for each in texts])
    kept = np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
    rows, places = np.nonzero(kept)
    entries = pa.concat_arrays(texts).take(places * len(kept) + rows).fill_null("")
    return pa.ListArray.from_arrays(
        np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32), entries
    )


def _lists(column: Column, found: Sequence[Sequence[Any]]) -> list[list[str]]:
    read = column.read or partial(cells.texts_of, parse=column.kind == "list")
    if len(found) == 1:
        lists = list(map(read, found[0]))
    elif column.read and not column.positional:
        lists = [list(chain(*map(read, row))) for row in zip(*found, strict=True)]
    elif column.read and any(isinstance(value, dict) for value in found[0][:100]):
        lists = [read([v for v in row if v is not None]) for row in zip(*found, strict=True)]
    else:
        lists = [[cells.text_of(value) or "" for value in row] for row in zip(*found, strict=True)]
        for texts in lists:
            while texts and not texts[-1]:
                texts.pop()
    return lists if column.positional else [[t for t in texts if t.strip()] for texts in lists]


def _numbers(
    column: Column, values: Sequence[Any], decimal_comma: bool, causes: dict[int, str]
) -> list[Any]:
    exact = column.kind == "number"
    texts = [
        repr(v) if exact and isinstance(v, float) and v == v else cells.text_of(v) for v in values
    ]
    numbers = {text: number_of(text, decimal_comma) for text in set(texts) if text}
    if not exact:
        labels = {t: t.strip() if n is None else cells.text_of(n) for t, n in numbers.items()}
        return [text and labels[text] for text in texts]
    for index, text in enumerate(texts):
        if text and numbers[text] is None:
            causes.setdefault(index, f"{column.name} is not a number")
    return [numbers[text] if text else None for text in texts]


def _free_name(header: str, taken: set[str]) -> str:
    """Spark cannot tell two names apart by case."""
    name, count = header, 1
    while name.casefold() in taken:
        count += 1
        name = f"{header}_{count}"
    taken.add(name.casefold())
    return name


def reject(loaded: Loaded, causes: Mapping[int, str]) -> Loaded:
    """Move the rows at some indexes out of a table, each with its cause."""
    if not causes:
        return loaded
    table, indexes = loaded.table, sorted(causes)
    places = table.select(["_file", "_row"]).take(indexes).to_pydict().values()
    ids = table["id"].take(indexes).to_pylist() if "id" in table.column_names else repeat(None)
    names = (id.strip() if isinstance(id, str) else None for id in ids)
    problems = map(Problem, *places, [causes[index] for index in indexes], names)
    kept = table.take(np.delete(np.arange(len(table)), indexes))
    return Loaded(kept, [*loaded.rejected, *problems])


def common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of several files, each under its first spelling, and the places last."""
    found: dict[str, list[pa.Field]] = {}
    for field in chain.from_iterable(schemas):
        if field not in PLACE_FIELDS:
            found.setdefault(field.name.casefold(), []).append(field)
    fields = [(same[0].name, cells.common_type([f.type for f in same])) for same in found.values()]
    return pa.schema([*fields, *PLACE_FIELDS])


def conform(loaded: Loaded, schema: pa.Schema) -> Loaded:
    table = loaded.table
    present = {name.casefold(): table[name].combine_chunks() for name in table.column_names}
    arrays = [
        cells.carry(present[field.name.casefold()], field.type)
        if field.name.casefold() in present
        else pa.nulls(len(table), field.type)
        for field in schema
    ]
    rejected = sorted(loaded.rejected, key=lambda problem: (problem.file, problem.row or 0))
    return Loaded(pa.Table.from_arrays(arrays, schema=schema), rejected)
