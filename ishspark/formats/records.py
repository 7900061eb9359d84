"""JSON Lines, JSON and Parquet."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import InputError, Problem
from ishspark.formats.cells import carried_type
from ishspark.formats.columns import TEXTS, MissingColumns
from ishspark.formats.sheets import Sheet

CHUNK_BYTES = 16 * 2**20
_SAMPLE_LINES = 100
_TEXT = r'"([^"\\\n]|\\.)*"'
_SPELLINGS = {
    pa.null(): "null",
    pa.bool_(): "true|false",
    pa.int64(): r"-?\d{1,18}",
    pa.float64(): r"-?\d{1,18}(\.\d+)?([eE][+-]?\d+)?",
    pa.string(): _TEXT,
    TEXTS: rf"\[({_TEXT}(, ?)?)*\]",
}


def read_json_lines(label: str, text: str, first_row: int = 1) -> Sheet:
    table = uniform_lines(text.rstrip().encode()) if text.count("\n") > _SAMPLE_LINES else None
    if table is None:
        return any_lines(label, text, first_row)
    return Sheet.from_arrow(label, table, first_row)


def uniform_lines(content: bytes) -> pa.Table | None:
    """Arrow's faster reading, if every line is an object with the fields of the first few."""
    from pyarrow import json as arrow_json

    codes = np.frombuffer(content, np.uint8)
    starts = np.append(0, np.flatnonzero(codes[:-1] == ord("\n")) + 1)
    if len(starts) <= _SAMPLE_LINES or np.any(codes[starts] != ord("{")):
        return None
    sample = any_lines("", content[: starts[_SAMPLE_LINES]].decode(errors="replace"), 1)
    types = list(map(carried_type, sample.columns))
    try:
        schema = pa.schema(zip(sample.headers, types, strict=True))
        table = arrow_json.read_json(
            pa.BufferReader(content),
            arrow_json.ReadOptions(use_threads=False, block_size=CHUNK_BYTES * 2),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (pa.ArrowException, UnicodeError):
        return None
    floats = [column for column in table.columns if column.type == pa.float64()]
    if any((pc.max(pc.abs(column)).as_py() or 0) >= 1e15 for column in floats):
        return None  # Arrow has rounded a long whole number.
    return table if len(table) == len(starts) else None


def flat_types(content: bytes) -> dict[str, pa.DataType] | None:
    """The fields of the first few lines, if no line has another, a wider type or an object.

    One regular expression tells that several times as fast as parsing does.
    """
    start = content[: content.rfind(b"\n", 0, 2**16) + 1]
    sample = any_lines("", start.decode(errors="replace"), 1)
    types = dict(zip(sample.headers, map(carried_type, sample.columns), strict=True))
    if not 0 < len(types) < 100 or not all(re.fullmatch(r"[\w -]+", n, re.ASCII) for n in types):
        return None
    field = "|".join(f'"{name}": ?(null|{_SPELLINGS[type]})' for name, type in types.items())
    pattern = rf"^(\{{(({field})(, ?)?)*\}}\r?\n?)*$"
    fits = pc.match_substring_regex(pa.scalar(content, pa.large_binary()), pattern).as_py()
    return types if fits else None


def any_lines(label: str, text: str, first_row: int) -> Sheet:
    records, broken = {}, []
    # Not splitlines: JSON allows other line separators, unescaped, inside a text.
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), first_row):
        try:
            records[number] = json.loads(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            if line.strip():
                broken.append(Problem(label, number, f"is not valid JSON: {_cause(error)}"))
    return Sheet.from_records(label, records, broken)


def read_json(label: str, text: str, shape: Callable[[str, Any], Sheet] | None = None) -> Sheet:
    """An array of objects, perhaps under one name; one object; or one object a line."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        first = text.lstrip().partition("\n")[0].rstrip()
        if not first or (first.startswith("{") and first.endswith("}")):
            return read_json_lines(label, text)
        place = f" in line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"is not valid JSON{place}: {_cause(error)}") from None
    return (shape or flat_sheet)(label, value)


def flat_sheet(label: str, value: Any) -> Sheet:
    if isinstance(value, dict):
        value = _records_in(value)
    if not isinstance(value, list):
        raise MissingColumns("holds no JSON array of objects")
    return Sheet.from_records(label, dict(enumerate(value, 1)))


def _records_in(value: dict[str, Any]) -> list[Any]:
    lists = [
        entry
        for name, entry in value.items()
        if name.lower() not in ("options", "choices", "answers", "references", "media")
        and isinstance(entry, list)
        and entry
        and isinstance(entry[0], dict)
    ]
    if len(lists) > 1:
        raise MissingColumns("holds several JSON arrays of objects; save the one to read by itself")
    return lists[0] if lists else [value]


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at character {error.colno}"
    return "it is nested too deeply, or holds a number that is too long"


@contextmanager
def open_parquet(label: str, source: pa.NativeFile) -> Iterator[Any]:
    from pyarrow import parquet

    try:
        with source:
            yield parquet.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{label}: cannot be read as Parquet: {error}".lstrip(": ")) from None


def read_parquet(label: str, content: bytes) -> Sheet:
    with open_parquet(label, pa.BufferReader(content)) as file:
        return Sheet.from_arrow(label, file.read())
