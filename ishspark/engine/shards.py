"""Large data as a plan: tasks, and the work that turns each into values, mostly Arrow tables.

Nothing runs until a function here is given an engine.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain, groupby
from math import ceil
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.engine.base import Bucket, Engine, Shuffled
from ishspark.engine.scratch import Stash
from ishspark.formats.source import Loaded, Part, Source, load
from ishspark.storage import filesystem, saved_tables

T = TypeVar("T")
R = TypeVar("R")
Rows = NDArray[np.integer]

SHARD_BYTES = 8 << 20
SMALLEST_SHARD = 500
SUMS_AT_ONCE = 4


@dataclass(frozen=True)
class Shards(Generic[T]):
    work: Callable[[Any], Iterable[T]]
    """Each worker gets it once, with all that it holds."""
    tasks: Sequence[Any]

    def map(self, change: Callable[[T], R]) -> "Shards[R]":
        return self.map_tasks(partial(map, change))

    def flat_map(self, change: Callable[[T], Iterable[R]]) -> "Shards[R]":
        return self.map(change).map_tasks(chain.from_iterable)

    def map_tasks(self, change: Callable[[Iterable[T]], Iterable[R]]) -> "Shards[R]":
        """`change` sees all the values of one task."""
        work = self.work
        return Shards(lambda task: change(work(task)), self.tasks)

    def collect(self, engine: Engine, label: str, *, threads: bool = False) -> list[T]:
        """All values on the driver, in order."""
        found = engine.map(self.map_tasks(list).work, self.tasks, label, threads=threads)
        return list(chain.from_iterable(found))

    def keep(self, engine: Engine, label: str, *, threads: bool = False) -> "Shards[T]":
        """Compute the values once, for several later stages."""
        kept = self.map_tasks(engine.scratch.put).work
        return from_stashes(engine.map(kept, self.tasks, label, threads=threads))

    def total(self, engine: Engine, label: str, *, threads: bool = False) -> T:
        """The sum of one or more large values, such as counts. Workers do most of the adding."""
        sums = self.in_runs(engine.cores).map_tasks(_added)
        if not engine.scratch.folder or (not engine.is_remote and len(sums.tasks) <= SUMS_AT_ONCE):
            return _added(sums.collect(engine, label, threads=threads))[0]
        sums = sums.keep(engine, label, threads=threads)
        while len(sums.tasks) > SUMS_AT_ONCE:
            sums = sums.in_runs(ceil(len(sums.tasks) / SUMS_AT_ONCE)).map_tasks(_added)
            sums = sums.keep(engine, label, threads=threads)
        return _added(chain.from_iterable(map(sums.work, sums.tasks)))[0]

    def in_runs(self, count: int) -> "Shards[T]":
        """The same values, from at most `count` tasks."""
        work, tasks, size = self.work, self.tasks, ceil(len(self.tasks) / count) or 1
        runs = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        return Shards(lambda run: chain.from_iterable(map(work, run)), runs)


def _added(values: Iterable[T]) -> list[T]:
    values = iter(values)
    return [reduce(operator.add, values, first) for first in values]


def runs(pieces: Iterable[tuple[T, int]], room: int) -> list[list[T]]:
    """Neighbouring pieces, each given with its size, in runs that fit `room` or hold one."""
    found: list[list[T]] = []
    filled = 0
    for piece, size in pieces:
        if not found or filled + size > room:
            found.append([])
            filled = 0
        found[-1].append(piece)
        filled += size
    return found


def gathered(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """Small tables joined until they have `size` rows. None is empty."""
    held: list[pa.Table] = []
    count = 0
    for table in tables:
        held.append(table)
        if (count := count + len(table)) >= size:
            yield pa.concat_tables(held)
            held, count = [], 0
    if count:
        yield pa.concat_tables(held)


def repeated(engine: Engine, shards: Shards[pa.Table], column: str) -> pa.Table | None:
    """The rows whose text in a column is not theirs alone, if any. The driver sees only hashes."""
    from pandas.util import hash_array

    def hashes(rows: pa.Table) -> NDArray[np.uint64]:
        return hash_array(rows[column].to_numpy(), categorize=False)

    found = shards.map(hashes).collect(engine, "Checking ids", threads=True)
    every = np.sort(np.concatenate([np.empty(0, np.uint64), *found]))
    if not len(twice := every[1:][every[1:] == every[:-1]]):
        return None
    suspects = shards.map(lambda rows: rows.filter(np.isin(hashes(rows), twice)))
    rows = pa.concat_tables(suspects.collect(engine, "Checking ids", threads=True))
    counts = rows[column].value_counts()
    texts = counts.field("values").filter(counts.field("counts").to_numpy() > 1)
    return rows.filter(pc.is_in(rows[column], texts)) if len(texts) else None


def union(parts: Sequence[Shards[T]]) -> Shards[T]:
    works = [part.work for part in parts]
    tasks = [(number, task) for number, part in enumerate(parts) for task in part.tasks]
    return Shards(lambda task: works[task[0]](task[1]), tasks)


def from_stashes(tasks: Sequence[Iterable[Stash[T]]]) -> Shards[T]:
    return Shards(lambda stashes: (stash.load() for stash in stashes), tasks)


def from_saved(table: str, columns: Sequence[str] | None = None) -> Shards[pa.Table]:
    return Shards(partial(saved_tables.read_part, columns=columns), saved_tables.part_files(table))


def from_table(engine: Engine, table: pa.Table) -> Shards[pa.Table]:
    return Shards(lambda part: [load(part).table], _cut(table, engine.cores))


def from_source(engine: Engine, source: Source) -> Shards[Loaded]:
    """At least one shard, in file order."""
    parts: list[Part] = []
    for is_held, run in groupby(source.parts, lambda part: isinstance(part, Loaded)):
        alike = list(run)
        if is_held:
            alike = _cut(pa.concat_tables(load(part).table for part in alike), engine.cores)
        parts += alike
    return Shards(lambda part: [load(part)], parts or [Loaded(source.schema.empty_table())])


def _cut(table: pa.Table, cores: int) -> list[Part]:
    """Rows that the driver holds, cut so that every core gets some."""
    count = max(ceil(table.nbytes / SHARD_BYTES), min(2 * cores, len(table) // SMALLEST_SHARD), 1)
    size = ceil(len(table) / count)
    return [_Slice(table.slice(n * size, size)) for n in range(count)]


class _Slice(Loaded):
    def __reduce__(self) -> tuple[type, tuple[pa.Table]]:
        """A pickled slice would carry the whole table's buffers."""
        return Loaded, (self.table.take(np.arange(len(self.table))),)


def regroup(
    engine: Engine, shards: Shards[pa.Table], bucket_of: Callable[[pa.Table], Rows], label: str
) -> Shards[pa.Table]:
    """Shuffle rows into numbered buckets. Each that gets rows is one task, with one table."""
    buckets = shuffle(engine, shards, bucket_of, label)
    return buckets.map_tasks(lambda pieces: [pa.concat_tables(pieces)])


def shuffle(
    engine: Engine, shards: Shards[pa.Table], bucket_of: Callable[[pa.Table], Rows], label: str
) -> Shards[pa.Table]:
    """As `regroup`, but a bucket comes in pieces, so it may be of any size."""

    def split(table: pa.Table) -> dict[int, pa.Table]:
        buckets = np.asarray(bucket_of(table))
        order = np.argsort(buckets, kind="stable")
        numbers, starts = np.unique(buckets[order], return_index=True)
        pieces = map(table.combine_chunks().take, np.split(order, starts[1:]))
        return dict(zip(numbers.tolist(), pieces, strict=False))

    return from_stashes(engine.shuffle(shards.map(split).work, shards.tasks, label))


def save(
    engine: Engine,
    shards: Shards[pa.Table],
    schema: pa.Schema,
    table: str,
    label: str,
    *,
    threads: bool = False,
) -> None:
    """Write one file a task. Those that an interrupted run finished are not computed again."""
    work, tasks = shards.work, shards.tasks
    # Work is cut by the number of cores, so parts from a run on another number would not fit.
    cut = f"of-{'all' if isinstance(tasks, Shuffled) else len(tasks)}-c{engine.cores}"
    finished = set(saved_tables.part_files(table))

    def write(number: int, task: Any) -> str:
        if (file := filesystem.join(table, f"part-{number:07}-{cut}.parquet")) not in finished:
            filesystem.check_visible(table)
            saved_tables.write_part(work(task), schema, file)
        return file

    def write_bucket(bucket: Bucket) -> str:
        return write(bucket.number, bucket)

    filesystem.make_folder(table)
    if isinstance(tasks, Shuffled):
        files = engine.map(write_bucket, tasks, label)
    else:
        files = engine.map(lambda each: write(*each), [*enumerate(tasks)], label, threads=threads)
    saved_tables.keep_only(table, files)
    if not files:
        saved_tables.write(schema.empty_table(), table)
