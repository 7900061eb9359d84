"""A job's tables, written to a folder that nobody sees until the job is done."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine import shards
from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards
from ishspark.formats.csv_export import write_csv
from ishspark.formats.pictures import Pictures
from ishspark.formats.source import PLACE
from ishspark.job.reader import Input
from ishspark.job.result import Result
from ishspark.storage import filesystem, saved_tables
from ishspark.storage.saved_tables import SortKeys

CSV_ROWS = 1_000_000
REJECTED_SCHEMA = pa.schema({"file": pa.string(), "row": pa.int64(), "cause": pa.string()})


@dataclass
class Writer:
    result: Result
    open_folder: Callable[[], str]
    engine: Callable[[], Engine]
    with_csv: bool
    no_text: bool
    wanted: Collection[str] | None
    orders: dict[str, SortKeys] = field(default_factory=dict)

    @cached_property
    def folder(self) -> str:
        """Where to write the result. Settings and inputs must be known by its first use."""
        return self.open_folder()

    def wants(self, table: str) -> bool:
        """Whether the caller will ask for a table."""
        return self.wanted is None or table in self.wanted

    def table(self, name: str) -> str:
        """A written table's place, for the functions of `saved_tables`."""
        return saved_tables.table_in(self.folder, name)

    def read(self, name: str) -> pa.Table:
        """A written table, whole and sorted."""
        return saved_tables.sort(saved_tables.read(self.table(name)), self.orders[name])

    def write_table(
        self,
        name: str,
        rows: pa.Table | Input | Shards[pa.Table],
        schema: pa.Schema | None = None,
        *,
        sort: SortKeys = (),
        labels: Collection[str] = (),
        csv: bool | Callable[[pa.Table], pa.Table] = True,
        label: str | None = None,
        threads: bool = False,
    ) -> int:
        """Save a table, and its sorted CSV (through `csv`, if a function). Returns its rows.

        Shards need their `schema`. With `no_text`, only numbers, ids and the columns named in
        `labels` are kept.
        """
        with self.result.timed(name):
            if isinstance(rows, Input):
                schema, rows = rows.schema, rows.read() if rows.is_loaded else rows.shards
                threads = True
            if isinstance(rows, pa.Table):
                kept = self._kept(rows.schema, labels)
                rows = saved_tables.sort(rows, sort).select(kept.names)
                saved_tables.write(rows, self.table(name))
            else:
                label, kept = label or f"Writing {name}", self._kept(schema, labels)
                shards.save(self.engine(), rows, kept, self.table(name), label, threads=threads)
        count = self.result.tables[name] = saved_tables.count_rows(self.table(name))
        self.orders[name] = [key for key in sort if key.lstrip("-") in kept.names]
        if csv and self.with_csv and count > CSV_ROWS:
            self.result.warn(
                f"{name} has more than {CSV_ROWS:,} rows, so it has no CSV: read the Parquet"
            )
        elif csv and self.with_csv:
            with self.result.timed(f"{name}_csv"):
                whole, file = self.read(name), filesystem.join(self.folder, f"{name}.csv")
                write_csv(csv(whole) if callable(csv) else whole, file)
        return count

    def _kept(self, schema: pa.Schema, labels: Collection[str]) -> pa.Schema:
        def is_safe(column: pa.Field) -> bool:
            kind = getattr(column.type, "value_type", column.type)
            is_id = "id" in column.name.split("_")
            return is_id or column.name in labels or pa.types.is_primitive(kind)

        columns = [column for column in schema if column.name not in PLACE]
        return pa.schema([column for column in columns if not self.no_text or is_safe(column)])

    def keep_pictures(self, pictures: Pictures) -> None:
        """Those of the items that were written, for the report and for any job that reads them."""
        for name in self.result.tables if not self.no_text and pictures != Pictures() else ():
            for rows in saved_tables.scan(self.table(name)) if name.endswith("items") else ():
                if "media" in rows.column_names:
                    pictures.keep(pc.list_flatten(rows["media"]).to_pylist(), self.folder)

    def write_rejected(self) -> None:
        if rejected := self.result.rejected:
            rows = pa.Table.from_pylist(list(map(vars, rejected)), REJECTED_SCHEMA)
            count = self.write_table("rejected", rows, labels=rows.column_names)
            table = "rejected.csv" if self.with_csv else "the table rejected"
            self.result.say(f"Rows not used: {count:,}, listed in {table}. First: {rejected[0]}")
