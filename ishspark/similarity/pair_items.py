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
    beside: dict[str, dict[str, pa.Array]] = {"stem": {}}
    for name, ends in zip(saved, ["a", "b"] if saved[1:] else ["ab"], strict=True):
        ids = pa.concat_arrays([pairs[f"id_{end}"].combine_chunks() for end in ends])
        items = _shown(job.writer.table(name), ids)
        places = pc.index_in(ids, items["id"].combine_chunks())
        for number, end in enumerate(ends):
            rows = places.slice(number * len(pairs), len(pairs))
            for column in items.column_names[1:]:
                # A stem may be in thousands of pairs, so the pairs only point at it.
                values = pa.DictionaryArray.from_arrays(rows, items[column].chunk(0))
                if column != "topic" or pc.any(items[column].is_valid().take(rows)).as_py():
                    beside.setdefault(column, {})[end] = values
    for column, sides in beside.items():
        for end, values in sides.items():
            pairs = pairs.append_column(f"{column}_{end}", values)
    return pairs


def _shown(table: str, ids: pa.Array) -> pa.Table:
    hidden = set(ITEM_SCHEMA.names) - {"stem", "topic"}
    columns = [name for name in saved_tables.column_names(table) if name not in hidden]
    rows = saved_tables.read_where(table, "id", ids, ["id", *columns])
    return pa.table([column.combine_chunks() for column in rows.columns], rows.column_names)
