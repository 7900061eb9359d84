"""Bringing together the rows of each group, in partitions of bounded size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards, regroup, runs

GROUP, _KEY = "group", "_group"
MOST_ROWS = 50_000


def by_key(engine: Engine, shards: Shards[pa.Table], column: str, label: str) -> Shards[pa.Table]:
    """One table for each value of a column, in their order. It reads `shards` twice."""
    counted = shards.map(lambda rows: Counter(rows[column].to_pylist()))
    sizes = sum(counted.collect(engine, label, threads=True), Counter())
    keys = sorted(sizes, key=lambda key: (key is None, key))

    def numbered(rows: pa.Table) -> pa.Table:
        return rows.append_column(
            _KEY, pc.index_in(rows[column], pa.array(keys, rows[column].type))
        )

    groups = by_group(engine, shards.map(numbered), [sizes[key] for key in keys], _KEY, label)
    return groups.map(lambda rows: rows.drop_columns(_KEY))


def by_group(
    engine: Engine,
    shards: Shards[pa.Table],
    sizes: Sequence[int],
    column: str = GROUP,
    label: str = "Grouping",
) -> Shards[pa.Table]:
    """One table for each group that has rows. Its `column` indexes `sizes`."""
    room = min(MOST_ROWS, ceil(sum(sizes) / (2 * engine.cores)))
    lengths = list(map(len, runs(enumerate(sizes), room)))
    places = np.repeat(np.arange(len(lengths)), lengths)
    buckets = regroup(engine, shards, lambda rows: places[rows[column].to_numpy()], label)
    return buckets.flat_map(lambda rows: _groups(rows, column))


def _groups(rows: pa.Table, column: str) -> Iterator[pa.Table]:
    rows, groups = rows.combine_chunks(), rows[column].to_numpy()
    order = np.argsort(groups, kind="stable")
    return map(rows.take, np.split(order, np.flatnonzero(np.diff(groups[order])) + 1))
