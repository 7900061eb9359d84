"""What the scoring jobs do with Arrow tables of responses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def schema_of(columns: str) -> pa.Schema:
    """From names: of text, or with `:f` of floats, `:i` whole numbers, `:b` truths, `:l` lists."""
    types = {"f": pa.float64(), "i": pa.int64(), "b": pa.bool_(), "l": pa.list_(pa.string())}
    named = (column.partition(":") for column in columns.split())
    return pa.schema({name: types.get(kind, pa.string()) for name, _, kind in named})


def table_of(rows: Iterable[Sequence[Any]], columns: str) -> pa.Table:
    """NaN becomes null. `columns` are those of `schema_of`."""
    rows, schema = list(rows), schema_of(columns)
    arrays = [pa.array([row[n] for row in rows], from_pandas=True) for n in range(len(schema))]
    return pa.table(arrays, schema.names).cast(schema)


def texts_of(rows: pa.Table, column: str) -> list[str]:
    return list(rows[column].fill_null("").to_pylist())


def distinct(ids: Iterable[str]) -> list[str]:
    """With ` (2)` after the second use of an id, and so on."""
    uses, found = Counter[str](), []
    for id in ids:
        uses[id] += 1
        found.append(f"{id} ({uses[id]})" if uses[id] > 1 else id)
    return found


def replaced(rows: pa.Table, column: str, values: Any) -> pa.Table:
    return rows.set_column(rows.column_names.index(column), column, values)


def beside(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table([*left.columns, *right.columns], [*left.column_names, *right.column_names])


def in_one_piece(tables: Iterable[pa.Table]) -> list[pa.Table]:
    """Hundreds of small pieces would make as many row groups in a Parquet file."""
    tables = list(tables)
    return [pa.concat_tables(tables).combine_chunks()] if tables else []


def respell(column: str, spellings: Mapping[str, str], rows: pa.Table) -> pa.Table:
    old, new = (pa.array(names, pa.string()) for names in ([*spellings], [*spellings.values()]))
    values = rows[column].cast(pa.string())
    return replaced(rows, column, pc.coalesce(new.take(pc.index_in(values, old)), values))


def by_prompt(rows: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """Each prompt's rows, in the order that they had."""
    prompts = rows["prompt_id"].fill_null("").combine_chunks().dictionary_encode()
    numbers = prompts.indices.to_numpy()
    grouped, counts = rows.take(np.argsort(numbers, kind="stable")), np.bincount(numbers)
    for prompt, end, count in zip(prompts.dictionary, counts.cumsum(), counts, strict=True):
        yield prompt.as_py(), grouped.slice(end - count, count)


def count_by(*columns: Any) -> Counter[Any]:
    """How often each distinct row of the columns occurs."""
    keys = list(map(str, range(len(columns))))
    counts = pa.table(list(columns), keys).group_by(keys).aggregate([([], "count_all")]).to_pydict()
    found = zip(*(counts[key] for key in keys), strict=True)
    return Counter(dict(zip(found, counts["count_all"], strict=True)))
