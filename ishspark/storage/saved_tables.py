"""The tables of an output folder. Each is a folder of Parquet files, named NAME.parquet."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ishspark.storage import filesystem

SortKeys = Sequence[str]
"""Column names. A leading minus sorts that column from high to low."""

ROWS_AT_ONCE = 65_536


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
    table: str,
    column: str,
    values: pa.Array | pa.ChunkedArray,
    columns: Sequence[str] | None = None,
) -> pa.Table:
    """The rows that hold one of `values` in a column."""
    wanted = pc.unique(values)

    def matching(file: str) -> pa.Table:
        pieces = read_part(file, columns)
        return pa.concat_tables(rows.filter(pc.is_in(rows[column], wanted)) for rows in pieces)

    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return pa.concat_tables(threads.map(matching, part_files(table)))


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
