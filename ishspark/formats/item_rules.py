"""What makes a row an item: an id, options within limits, and a key in letters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.cells import set_column
from ishspark.formats.item_limits import (
    ANSWER_SEPARATOR,
    ANSWER_TEXT,
    MAX_ITEM_CHARACTERS,
    MAX_OPTIONS,
)
from ishspark.formats.keys import STYLES, read_keys
from ishspark.formats.layout import reject
from ishspark.formats.shapes.rows import Shape
from ishspark.formats.source import Loaded


def counts(lists: pa.ChunkedArray) -> np.ndarray:
    return pc.list_value_length(lists).to_numpy()


@dataclass(frozen=True)
class ItemRules:
    """What was decided for a file, to be applied to any of its rows."""

    shape: Shape
    style: str
    keeps_answers: bool

    def __call__(self, loaded: Loaded) -> Loaded:
        table = self.shape.apply(loaded.table)
        options, has_key = counts(table["options"]), counts(table["key"]) > 0
        keys = read_keys(table, self.style)
        causes = {
            row: f"key names none of the {options[row]} options, as {STYLES[self.style]}"
            for row in np.flatnonzero(has_key & (options > 0) & np.array(keys.is_null())).tolist()
        }
        causes |= _past_limits(table, options)
        for row in causes:
            if id := table["id"][row].as_py():
                causes[row] += f" (item {id.strip()})"
        if self.keeps_answers:
            typed = pc.binary_join(table["key"].combine_chunks(), ANSWER_SEPARATOR)
            table = _with_answers(table, pc.if_else(has_key & (options == 0), typed, None))
        table = set_column(set_column(table, "id", _ids(table)), "key", keys)
        return reject(Loaded(table, loaded.rejected), causes)


def _past_limits(table: pa.Table, options: np.ndarray) -> dict[int, str]:
    texts: Sequence[Any] = [table["passage"], table["stem"], pc.binary_join(table["options"], "")]
    if sum(pc.max(pc.binary_length(text)).as_py() or 0 for text in texts) <= MAX_ITEM_CHARACTERS:
        texts = texts[:1]  # counting characters is slow, and no row has that many bytes
    lengths = np.sum([pc.utf8_length(text).fill_null(0).to_numpy() for text in texts], axis=0)
    causes = {
        row: f"has {lengths[row]:,} characters; the limit is {MAX_ITEM_CHARACTERS:,}"
        for row in np.flatnonzero(lengths > MAX_ITEM_CHARACTERS).tolist()
    }
    for row in np.flatnonzero(options > MAX_OPTIONS).tolist():
        causes[row] = f"has {options[row]:,} options; the limit is {MAX_OPTIONS}"
    return causes


def _with_answers(table: pa.Table, answers: pa.ChunkedArray) -> pa.Table:
    name = ANSWER_TEXT
    while name in map(str.casefold, table.column_names):
        name += "_2"
    return table.add_column(table.num_columns - 2, name, answers)


def _ids(table: pa.Table) -> pa.ChunkedArray:
    ids = pc.utf8_trim_whitespace(table["id"])
    if not ids.null_count:
        return ids
    places = pc.binary_join_element_wise(table["_file"], table["_row"].cast(pa.string()), ":")
    return pc.coalesce(ids, places)
