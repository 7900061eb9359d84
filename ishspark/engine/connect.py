"""Spark through DataFrames alone, which is all that Spark Connect offers."""

import errno
import os
import pickle
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count, groupby
from typing import Any, TypeVar

import cloudpickle
import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from ishspark.engine.base import Bucket, Engine, Shuffled, Split
from ishspark.engine.scratch import Cached, Held, discard
from ishspark.errors import InputError
from ishspark.version import __version__

T = TypeVar("T")
R = TypeVar("R")
Batches = Iterator[pa.RecordBatch]

INLINE_BYTES = 1 << 20
"""What is larger goes through a file, since Connect limits the size of a plan."""


class ConnectEngine(Engine):
    name = "Spark Connect"

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self._tag = f"ishspark-{uuid.uuid4().hex}"

    @cached_property
    def cores(self) -> int:
        self.check_executors()
        with suppress(PySparkException):  # serverless platforms hide their settings
            if given := self.spark.conf.get("spark.default.parallelism", None):
                return int(given)
        # A range is cut into as many partitions as the cluster has cores.
        last = self.spark.range(100_000).selectExpr("spark_partition_id()").tail(1)
        return int(last[0][0]) + 1

    def check_executors(self) -> None:
        try:
            [found] = self.map(_installed_version, [0], "Starting executors")
        except (Py4JError, PySparkException) as error:
            causes = re.findall(r"(?:Error|IOException): (.*)", str(error)) or ["a task failed"]
            raise InputError(
                f"the executors cannot run ishspark ({causes[0]}). Install it there, or pack the "
                "environment with deploy/pack_env.py and give it to spark-submit --archives"
            ) from None
        if found != __version__:
            raise InputError(f"the executors have ishspark {found}, and the driver {__version__}")

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"version": self.spark.version, "master": None}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around each action. Our jobs get a tag, so that `cancel` stops no job of the user's."""
        self._set_tag(True)
        try:
            with _users_faults():
                yield
        finally:
            with suppress(Py4JError, OSError):  # after Ctrl-C the JVM may be gone
                self._set_tag(False)

    def _set_tag(self, on: bool) -> None:
        (self.spark.addTag if on else self.spark.removeTag)(self._tag)

    def cancel(self) -> None:
        with suppress(PySparkException):
            self.spark.interruptTag(self._tag)

    def _send(self, work: Any) -> Any:
        """A small handle, whose `value` each worker loads once."""
        sent = Pickled(work)
        if sent.size <= INLINE_BYTES:
            return Cached(_Inline(pickle.dumps(sent, 5)))
        return self._send_large(sent)

    def _send_large(self, sent: "Pickled") -> Any:
        """Connect has no broadcast."""
        return Cached(self.scratch.put([sent])[0])

    def map(
        self,
        work: Callable[[T], R],
        tasks: Sequence[T],
        label: str = "Working",
        *,
        threads: bool = False,
    ) -> list[R]:
        sent = self._send(work)
        with self.running():
            if isinstance(tasks, Shuffled) and (plan := tasks.take_plan()) is not None:
                found = self._collect(self._then(plan, partial(_reduce, sent)), label)
                results = [result for _, result in sorted(found, key=lambda each: each[0])]
            else:
                results = self._collect(self._each(lambda task: [sent.value(task)], tasks), label)
        if isinstance(sent, Cached):
            discard([sent.stash])
        else:
            sent.destroy()
        return results

    def shuffle(self, split: Split, tasks: Sequence[Any], label: str) -> Shuffled:
        sent, partitions = self._send(split), max(len(tasks), 2 * self.cores)

        def pieces(task: tuple[int, Any]) -> Iterator[tuple[tuple[int, int], Any]]:
            # The second part of the key keeps a bucket's rows in the order of the input.
            for order, buckets in enumerate(sent.value(task[1]), task[0] << 32):
                yield from (((number, order), rows) for number, rows in buckets.items())

        return Shuffled(self, self._sorted(pieces, list(enumerate(tasks)), partitions), label)

    # A plan is a DataFrame here, and an RDD where there is a SparkContext.

    def _each(self, work: Callable[[Any], Iterable[Any]], tasks: Sequence[Any]) -> Any:
        numbers, task_of = self._numbered(tasks)

        def run(batches: Batches) -> Batches:
            for number in _values(batches, "id"):
                yield from map(_batch, work(task_of(number)))

        return numbers.mapInArrow(run, "value binary")

    def _sorted(
        self, work: Callable[[Any], Iterable[Any]], tasks: Sequence[Any], partitions: int
    ) -> Any:
        numbers, task_of = self._numbered(tasks)
        keys = _keys_of_partitions(partitions)

        def run(batches: Batches) -> Batches:
            for number in _values(batches, "id"):
                for (bucket, order), rows in work(task_of(number)):
                    key = keys[bucket % partitions]
                    yield _batch(((bucket, order), rows), key=key, bucket=bucket, order=order)

        pieces = numbers.mapInArrow(run, "value binary, key long, bucket long, order long")
        # With a number of partitions, adaptive execution does not merge small ones of heavy work.
        by_key = pieces.repartition(partitions, pieces["key"].cast("int"))
        return by_key.sortWithinPartitions("bucket", "order")

    def _then(self, plan: Any, work: Callable[[Iterable[Any]], Iterable[Any]]) -> Any:
        def run(batches: Batches) -> Batches:
            return map(_batch, work(map(pickle.loads, _values(batches, "value"))))

        return plan.mapInArrow(run, "value binary")

    def _collect(self, plan: Any, label: str) -> list[Any]:
        return [pickle.loads(row[0]) for row in plan.collect()]

    def _numbered(self, tasks: Sequence[T]) -> tuple[DataFrame, Callable[[int], T]]:
        """A frame with a partition for each task, and how to get a task from its number."""
        numbers, listed = self.spark.range(0, len(tasks), 1, max(1, len(tasks))), list(tasks)
        if Pickled(listed).size <= INLINE_BYTES:
            return numbers, listed.__getitem__
        saved = self.scratch.put(listed)
        return numbers, lambda number: saved[number].load()


def _reduce(work: Any, pieces: Iterable[tuple[tuple[int, int], Any]]) -> Iterator[Any]:
    for number, own in groupby(pieces, lambda piece: piece[0][0]):
        yield number, work.value(Bucket(number, (Held(rows) for _, rows in own)))


def _batch(value: Any, **numbers: int) -> pa.RecordBatch:
    pickled = pa.array([cloudpickle.dumps(value)], pa.binary())
    return pa.record_batch({"value": pickled} | {name: [n] for name, n in numbers.items()})


def _values(batches: Batches, column: str) -> Iterator[Any]:
    return (cell.as_py() for batch in batches for cell in batch.column(column))


def _keys_of_partitions(partitions: int) -> list[int]:
    """For each partition an int that Spark's hash sends there. Any others would load some twice."""
    from sklearn.utils import murmurhash3_32

    keys: dict[int, int] = {}
    for key in count():
        keys.setdefault(murmurhash3_32(key, seed=42) % partitions, key)
        if len(keys) == partitions:
            break
    return [keys[partition] for partition in range(partitions)]


class Pickled:
    """Arrives as the value itself. Spark's own pickler takes no closure for a broadcast."""

    def __init__(self, value: Any) -> None:
        # Kept apart, arrays are not copied here, and a worker holds them once and not twice.
        self._arrays: list[pickle.PickleBuffer] = []
        self._pickled = cloudpickle.dumps(value, 5, self._arrays.append)
        self.size = len(self._pickled) + sum(array.raw().nbytes for array in self._arrays)

    def __reduce__(self) -> tuple[Any, tuple[bytes]]:
        return partial(pickle.loads, buffers=self._arrays), (self._pickled,)


@dataclass(frozen=True)
class _Inline:
    pickled: bytes

    def load(self) -> Any:
        return pickle.loads(self.pickled)


def _installed_version(_task: int) -> str:
    import numba  # noqa: F401  (the dependency that an executor most often lacks)

    return __version__


@contextmanager
def _users_faults() -> Iterator[None]:
    """An executor's exception reaches the driver only as text. Raise the user's as themselves."""
    try:
        yield
    except (Py4JError, PySparkException) as error:
        pattern = r"( *)ishspark\.errors\.InputError: (.*?)(?:\n *\n|\n\s+at |\s*\Z)"
        if found := re.search(pattern, str(error), re.DOTALL):
            raise InputError(found[2].replace("\n" + found[1], "\n")) from None
        if os.strerror(errno.ENOSPC) in str(error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
        raise
