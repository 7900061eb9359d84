"""The items behind a table of pairs, put beside them for the CSV."""

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.items import ITEM_SCHEMA
from ishspark.job.job import Job
from ishspark.storage import saved_tables

ITEM_TABLES = ["items", "against_items"]


def with_items(job: Job, pairs: pa.Table) -> pa.Table:
    """Beside each pair, both stems, and then both items' topics and the user's own columns."""
    saved = [name for name in ITEM_TABLES if name in job.result.tables]
    if not saved:
        return pairs
    beside: dict[str, dict[str, pa.ChunkedArray]] = {"stem": {}}
    named = {"a": saved[0], "b": saved[-1]}
    read = {}
    for name in saved:
        ids = [pairs[f"id_{end}"] for end in named if named[end] == name]
        read[name] = _shown(
            job.writer.table(name),
            pa.chunked_array([c for each in ids for c in each.chunks], pa.string()),
        )
    for end, name in named.items():
        items = read[name]
        rows = pc.index_in(pairs[f"id_{end}"], items["id"].combine_chunks())
        for column in items.column_names[1:]:
            values = _take(items[column], rows)
            if column != "topic" or values.null_count < len(values):
                beside.setdefault(column, {})[end] = values
    for column, ends in beside.items():
        for end, values in ends.items():
            pairs = pairs.append_column(f"{column}_{end}", values)
    return pairs


def _shown(table: str, ids: pa.ChunkedArray) -> pa.Table:
    hidden = set(ITEM_SCHEMA.names) - {"stem", "topic"}
    columns = [name for name in saved_tables.column_names(table) if name not in hidden]
    return saved_tables.read_where(table, "id", ids, ["id", *columns]).combine_chunks()


def _take(column: pa.ChunkedArray, rows: pa.ChunkedArray) -> pa.ChunkedArray:
    """In pieces, since a long stem in many pairs could pass the 2 GB of one Arrow array."""
    values = column.combine_chunks()
    pieces = [values.take(rows.slice(start, 10_000)) for start in range(0, len(rows), 10_000)]
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], column.type)
