"""What a page may read of a result, in memory that does not grow with its tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.pictures import Pictures
from ishspark.storage import filesystem, saved_tables
from ishspark.storage.saved_tables import SortKeys, sort

Row = dict[str, Any]
Bin = tuple[float, float, float]
"""Its lower and upper edge, and how much it holds."""

BINS_PER_UNIT = 50


class Top(NamedTuple):
    """The first rows of a list that is `total` long, and the file that holds all of it."""

    rows: Sequence[Any]
    total: int
    file: str


@dataclass(frozen=True)
class Result:
    """A table that the job did not write reads as empty."""

    folder: str
    manifest: Mapping[str, Any]

    @property
    def counts(self) -> Mapping[str, Any]:
        return self.manifest["counts"]

    @property
    def language(self) -> str:
        return self.manifest.get("language", "en")

    @property
    def pictures(self) -> Pictures:
        return Pictures(folders=[self.folder])

    def size(self, table: str) -> int:
        return self.manifest["tables"].get(table, 0)

    def file(self, table: str) -> str:
        has_csv = filesystem.exists(filesystem.join(self.folder, f"{table}.csv"))
        return f"{table}.csv" if has_csv else f"{table}.parquet"

    def scan(
        self, table: str, columns: Sequence[str] | None = None, where: pc.Expression | None = None
    ) -> Iterator[pa.Table]:
        if self.size(table):
            for rows in saved_tables.scan(saved_tables.table_in(self.folder, table), columns):
                yield rows if where is None else rows.filter(where)

    def rows(self, table: str, where: pc.Expression | None = None) -> list[Row]:
        return [row for rows in self.scan(table, where=where) for row in rows.to_pylist()]

    def rows_by(self, table: str, column: str, values: Iterable[str]) -> dict[str, list[Row]]:
        """The rows that hold each of `values` in a column."""
        found = defaultdict(list)
        if self.size(table):
            place, wanted = saved_tables.table_in(self.folder, table), pa.array(values, pa.string())
            for row in saved_tables.read_where(place, column, wanted).to_pylist():
                found[row[column]].append(row)
        return found

    def attach(self, rows: Sequence[Row], column: str, *tables: str) -> None:
        """Give each row, under a table's name, the rows of it that share its `column`."""
        for table in tables:
            found = self.rows_by(table, column, (row[column] for row in rows))
            for row in rows:
                row[table] = found[row[column]]

    def head(self, table: str, limit: int) -> Top:
        """The first rows as they were saved."""
        rows = (row for rows in self.scan(table) for row in rows.slice(0, limit).to_pylist())
        return Top(list(islice(rows, limit)), self.size(table), self.file(table))

    def top(
        self,
        table: str,
        order: SortKeys,
        limit: int,
        where: pc.Expression | None = None,
        turns: str | None = None,
    ) -> Top:
        """The best rows of those that meet `where`. The values of the column `turns` take turns."""
        rows, total = leading_rows(self.scan(table, where=where), order, limit, turns)
        return Top(rows, total, self.file(table))

    def histogram(self, table: str, column: str) -> list[Bin]:
        """The bins that hold rows, for a column of numbers from -1 to 1."""
        edges = np.arange(-BINS_PER_UNIT, BINS_PER_UNIT + 1) / BINS_PER_UNIT
        counts = np.zeros(len(edges) - 1, np.int64)
        for rows in self.scan(table, [column]):
            # The margin keeps a score of 0.7 out of the bin that ends at 0.7.
            scores = (rows[column].drop_null().to_numpy() + 1e-9).clip(-1, 1)
            counts += np.histogram(scores, len(counts), (-1, 1))[0]
        return [(edges[bin], edges[bin + 1], counts[bin]) for bin in counts.nonzero()[0]]


def among(column: str, values: Iterable[str]) -> pc.Expression:
    return pc.field(column).isin(pa.array(set(values), pa.string()))


def leading_rows(
    tables: Iterable[pa.Table], order: SortKeys, limit: int, turns: str | None = None
) -> tuple[list[dict[str, Any]], int]:
    """The first `limit` rows in `order`, and how many rows there are.

    With `turns`, the best row of each value of that column comes first, then each one's second
    best, and so on. So thousands of duplicates cannot push the rarer kinds off a page.
    """
    first, behind = order[0].lstrip("-"), pc.less if order[0].startswith("-") else pc.greater
    kept: list[pa.Table] = []
    total = 0
    for rows in tables:
        is_full, total = total >= limit, total + len(rows)
        if is_full and not turns:  # rows behind the last one kept need no sorting
            rows = rows.filter(pc.invert(behind(rows[first], kept[0][first][-1]).fill_null(False)))
        rows = sort(pa.concat_tables([*kept, rows]), order)
        if turns:
            turn: dict[Any, Iterator[int]] = defaultdict(count)
            places = [next(turn[value]) for value in rows[turns].to_pylist()]
            rows = rows.take(np.argsort(places, kind="stable")[:limit])
        kept = [rows.slice(0, limit)]
    return [row for rows in kept for row in rows.to_pylist()], total
