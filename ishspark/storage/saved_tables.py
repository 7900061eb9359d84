"""The tables of an output folder. Each is a folder of Parquet files, named NAME.parquet."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ishspark.storage import filesystem

SortKeys = Sequence[str]
"""Column names. A leading minus sorts that column from high to low."""

ROWS_AT_ONCE = 65_536
FILES_AT_ONCE = 32


def table_in(folder: str, name: str) -> str:
    return filesystem.join(folder, f"{name}.parquet")


def write_part(tables: Iterable[pa.Table], schema: pa.Schema, file: str) -> None:
    with filesystem.open_output(file) as sink, pq.ParquetWriter(sink, schema) as writer:
        for table in tables:
            if len(table):
                writer.write_table(table.select(schema.names).cast(schema), ROWS_AT_ONCE)


def write(rows: pa.Table, table: str) -> None:
    filesystem.delete(table)
    write_part([rows], rows.schema, filesystem.join(table, "part-00000-of-00001.parquet"))


def keep_only(table: str, files: Collection[str]) -> None:
    """Delete the parts that an interrupted run cut in another way."""
    for stray in set(part_files(table)).difference(files):
        filesystem.delete(stray)


def part_files(table: str) -> list[str]:
    return [file.uri for file in filesystem.table_parts(table)]


def read_part(
    file: str, columns: Sequence[str] | None = None, rows_at_once: int = ROWS_AT_ONCE
) -> Iterator[pa.Table]:
    """A file's rows in bounded pieces; an empty file gives one empty piece."""
    with filesystem.open_input(file) as source:
        parquet = pq.ParquetFile(source)
        if not parquet.metadata.num_rows:
            yield parquet.read(columns)
            return
        for batch in parquet.iter_batches(rows_at_once, columns=columns):
            yield pa.Table.from_batches([batch])


def scan(table: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    for file in part_files(table):
        yield from read_part(file, columns)


def read(table: str, columns: Sequence[str] | None = None) -> pa.Table:
    return pa.concat_tables(scan(table, columns))


def read_where(
    table: str, column: str, values: pa.Array, columns: Sequence[str] | None = None
) -> pa.Table:
    """The rows that hold one of `values` in a column."""

    def matching(file: str, wanted: pa.ChunkedArray) -> pa.Table:
        kept = []
        for rows in read_part(file, columns):
            kept.append(rows.filter(wanted[: len(rows)]))
            wanted = wanted[len(rows) :]
        return pa.concat_tables(kept)

    def keys_of(file: str) -> pa.Table:
        return pa.concat_tables(read_part(file, [column]))

    found: list[pa.Table] = []
    files = part_files(table)
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        # Each look-up hashes all the values anew, so one serves many files.
        for first in range(0, len(files), FILES_AT_ONCE):
            some = files[first : first + FILES_AT_ONCE]
            keys = list(threads.map(keys_of, some))
            wanted = pc.is_in(pa.concat_tables(keys)[column], values)
            ends = pairwise(accumulate(map(len, keys), initial=0))
            found += threads.map(matching, some, [wanted[start:end] for start, end in ends])
    return pa.concat_tables(found)


def schema_of(table: str) -> pa.Schema:
    """Of a table, or of one file."""
    with filesystem.open_input([*part_files(table), table][0]) as source:
        return pq.read_schema(source)


def column_names(table: str) -> list[str]:
    return list(schema_of(table).names)


def count_rows(table: str) -> int:
    total = 0
    for file in part_files(table):
        with filesystem.open_input(file) as source:
            total += pq.read_metadata(source).num_rows
    return total


def sort(rows: pa.Table, keys: SortKeys) -> pa.Table:
    order: list[tuple[str, Literal["ascending", "descending"]]] = [
        (key[1:], "descending") if key.startswith("-") else (key, "ascending") for key in keys
    ]
    return rows.sort_by(order) if order else rows
