"""Spark with a `SparkContext`, which has broadcasts and runs tasks without starting Spark SQL."""

import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import itemgetter
from typing import Any

from py4j.protocol import Py4JError
from pyspark.sql import SparkSession

from ishspark.engine.connect import ConnectEngine, Pickled
from ishspark.engine.progress import following
from ishspark.errors import InputError
from ishspark.storage import filesystem


class SparkEngine(ConnectEngine):
    name = "Spark"

    def __init__(self, spark: SparkSession) -> None:
        super().__init__(spark)
        self._context = spark.sparkContext

    @property
    def master(self) -> str:
        return str(self._context.master)

    @cached_property
    def cores(self) -> int:
        if not self.master.startswith("local"):
            self.check_executors()  # a cluster counts its cores only as executors join
        return self._context.defaultParallelism

    def describe(self) -> dict[str, Any]:
        facts = {"version": self._context.version, "master": self.master, "cores": self.cores}
        return {"name": self.name} | facts

    def _set_tag(self, on: bool) -> None:
        (self._context.addJobTag if on else self._context.removeJobTag)(self._tag)

    def cancel(self) -> None:
        with suppress(Py4JError, OSError):
            self._context.cancelJobsWithTag(self._tag)

    def _send_large(self, sent: Pickled) -> Any:
        if self.scratch.folder and filesystem.can_map(self.scratch.folder):
            return super()._send_large(sent)  # a machine's workers then share one copy
        # The JVM holds a broadcast whole on its heap while it cuts it into blocks.
        if (size := sent.size) > 0.7 * self._heap_bytes():
            raise InputError(
                f"this job must send {size / 2**30:.1f} GB to every executor, too much for the "
                f"driver's heap. Set spark.driver.memory to {2 * size // 2**30 + 1}g or more "
                "(spark-submit --driver-memory, or the variable SPARK_DRIVER_MEMORY)"
            )
        return self._context.broadcast(sent)

    def _heap_bytes(self) -> int:
        memory = self._context.getConf().get("spark.driver.memory")
        memory = (memory or os.environ.get("SPARK_DRIVER_MEMORY", "1g")).lower().rstrip("b")
        return int(memory.rstrip("kmgt")) << {"k": 10, "g": 30, "t": 40}.get(memory[-1], 20)

    def _each(self, work: Callable[[Any], Iterable[Any]], tasks: Sequence[Any]) -> Any:
        return self._context.parallelize(list(map(Pickled, tasks)), len(tasks) or 1).flatMap(work)

    def _sorted(
        self, work: Callable[[Any], Iterable[Any]], tasks: Sequence[Any], partitions: int
    ) -> Any:
        pieces = self._each(work, tasks).mapValues(lambda rows: pickle.dumps(rows, 5))
        shuffled = pieces.repartitionAndSortWithinPartitions(partitions, itemgetter(0))
        return shuffled.mapValues(pickle.loads)

    def _then(self, plan: Any, work: Callable[[Iterable[Any]], Iterable[Any]]) -> Any:
        return plan.mapPartitions(work)

    def _collect(self, plan: Any, label: str) -> list[Any]:
        stages: set[int] = set()
        with following(label, lambda: self._count_done(stages), self.progress):
            return plan.collect()

    def _count_done(self, stages: set[int]) -> tuple[int, int]:
        tracker = self._context.statusTracker()
        try:
            stages.update(tracker.getActiveStageIds())
            known = [info for info in map(tracker.getStageInfo, stages) if info]
        except (Py4JError, OSError):  # the stage itself reports a lost JVM
            known = []
        done = sum(min(info.numCompletedTasks, info.numTasks) for info in known)
        return done, sum(info.numTasks for info in known)
