"""Cell values of any type to the text, numbers and lists that our columns hold."""

import ast
import binascii
import datetime
import json
import math
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.columns import TEXTS

Values: TypeAlias = Sequence[Any] | pa.Array

_SURROGATE = re.compile("[\ud800-\udfff]")


def as_list(values: Values) -> Sequence[Any]:
    return values.to_pylist() if isinstance(values, pa.Array) else values


def set_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, values)


def change_rows(
    table: pa.Table,
    marked: pa.ChunkedArray,
    names: Sequence[str],
    change: Callable[[dict[str, Any]], None],
) -> pa.Table:
    """Let a function change some columns of the marked rows. The rest never leave Arrow."""
    if not pc.any(marked).as_py():
        return table
    places = np.flatnonzero(marked.fill_null(False).to_numpy())
    rows = table.select(names).take(places).to_pylist()
    for row in rows:
        change(row)
    order = np.arange(len(table))
    order[places] = len(table) + np.arange(len(places))
    for name in names:
        changed = to_array([row[name] for row in rows], table[name].type)
        table = set_column(
            table, name, pa.chunked_array([*table[name].chunks, changed]).take(order)
        )
    return table


def data_in(text: str) -> bytes:
    """The bytes that Base64 spells. Other text, such as an inline SVG, stands for itself."""
    try:
        return binascii.a2b_base64(text)
    except ValueError:
        return text.encode(errors="replace")


def blank_as_null(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.or_(pc.equal(texts, ""), pc.utf8_is_space(texts)), None, texts)


def each_in_a_list(texts: pa.Array) -> pa.Array:
    """Lists of one text, and empty ones for nulls."""
    ends = np.cumsum(texts.is_valid().to_numpy(zero_copy_only=False), dtype=np.int32)
    return pa.ListArray.from_arrays(np.insert(ends, 0, 0), texts.drop_null())


def text_of(value: Any) -> str | None:
    """A value as a person would have typed it. Blank is None."""
    if isinstance(value, str):
        return value if value and not value.isspace() else None
    if value is None:
        return None
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def texts_of(value: Any, parse: bool = True) -> list[str]:
    """The texts in a list, in a mapping from labels, or in either written out in one cell."""
    value = parse_list(value) if parse else value
    if isinstance(value, dict):
        value = value["text"] if isinstance(value.get("text"), list) else _by_label(value)
    if not isinstance(value, list):
        return [text] if (text := text_of(value)) else []
    return [
        entry if isinstance(entry, str) else text_of(_entry_text(entry)) or "" for entry in value
    ]


def holds_lists(values: Values) -> bool:
    """Whether most of a column's first values are lists, or lists written out."""
    present = values.drop_null()[:100].to_pylist() if isinstance(values, pa.Array) else values
    filled = list(islice(filter(None, present), 100))
    return 2 * sum(texts_of(value) != [text_of(value)] for value in filled) >= len(filled)


def _by_label(entries: dict[Any, Any]) -> list[Any]:
    if all(len(str(label)) == 1 for label in entries):
        return [entries[label] for label in sorted(entries, key=str)]
    return list(entries.values())


def _entry_text(entry: Any) -> Any:
    if isinstance(entry, dict):
        names = ("text", "content", "value", "option", "answer", "label")
        return next((entry[name] for name in names if name in entry), entry)
    return entry


def parse_list(cell: Any) -> Any:
    """The list or mapping that a cell spells, or else the cell."""
    if not isinstance(cell, str) or cell[:1] + cell[-1:] not in ("[]", "{}"):
        return cell
    try:
        return json.loads(cell, parse_float=str)
    except (ValueError, RecursionError):
        pass
    if "' '" in cell and "', '" not in cell:
        # NumPy prints no commas, and Python would join the neighbours into one text.
        cell = re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", cell)
    try:  # As pandas writes a list.
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(cell) if len(cell) < 100_000 else cell
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell
    return value if isinstance(value, list | dict) else cell


def to_array(values: Sequence[Any], type: pa.DataType) -> pa.Array:
    try:
        return pa.array(values, type)
    except UnicodeError:  # JSON can spell half of a surrogate pair, which UTF-8 cannot.
        return pa.array([_mend(value) for value in values], type)


def _mend(value: Any) -> Any:
    if isinstance(value, list):
        return [_mend(entry) for entry in value]
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def carried_type(values: Values) -> pa.DataType:
    """The type in which one of the user's own columns is kept: one that Spark holds too."""
    if isinstance(values, pa.Array):
        return portable_type(values.type)
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.null()
    if kinds == {bool}:
        return pa.bool_()
    if kinds <= {int, float} and all(abs(v) < 2**63 for v in values if isinstance(v, int)):
        return pa.int64() if kinds == {int} else pa.float64()
    if kinds == {list} and all(isinstance(e, str) for value in values for e in value or ()):
        return TEXTS
    return pa.string()


def portable_type(type: pa.DataType) -> pa.DataType:
    types = pa.types
    if types.is_dictionary(type):
        return portable_type(type.value_type)
    if types.is_list(type) or types.is_large_list(type) or types.is_fixed_size_list(type):
        entry = type.value_type
        if types.is_string(entry) or types.is_large_string(entry) or types.is_null(entry):
            return TEXTS
        numbers = types.is_signed_integer(entry) or entry in (pa.float32(), pa.float64())
        return pa.list_(entry) if numbers else pa.string()
    if types.is_integer(type) and type != pa.uint64():
        return pa.int64()
    kept = (pa.null(), pa.bool_(), pa.float32(), pa.float64(), pa.date32())
    return type if type in kept else pa.string()


def common_type(types: Collection[pa.DataType]) -> pa.DataType:
    """The type that holds a column which several files have."""
    known = set(types) - {pa.null()}
    if len(known) == 1:
        return known.pop()
    if known and known <= {pa.int64(), pa.float32(), pa.float64()}:
        return pa.float64()
    return pa.string()


def carry(values: Values, type: pa.DataType) -> pa.Array:
    """One of the user's own columns, as `type`."""
    if isinstance(values, pa.Array):
        if values.type == type:
            return values
        if type != pa.string() or values.type == pa.large_string():
            return values.cast(type, safe=False)
    if type == pa.string():
        return to_array([v if isinstance(v, str) else text_of(v) for v in as_list(values)], type)
    if type == pa.float64():
        return pa.array([None if value is None else float(value) for value in values], type)
    return to_array(values, type)
