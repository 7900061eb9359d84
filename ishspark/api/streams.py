"""A function of the API on a streaming Spark frame, which it sees a batch at a time."""

import os
import warnings
from collections.abc import Callable

import pyarrow as pa

from ishspark.api.calls import Frame
from ishspark.errors import ResultWarning
from ishspark.job.frames import is_spark


def is_stream(given: Frame) -> bool:
    return is_spark(given) and bool(given.isStreaming)


def in_batches(stream: Frame, work: Callable[[pa.Table], pa.Table]) -> Frame:
    """`work` goes to the executors. It first runs here on no rows, which shows any mistake now."""
    from ishspark.engine import spark_tables

    def on_executor(rows: pa.Table) -> pa.Table:
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # a task has one core
        return work(rows)

    with warnings.catch_warnings(action="ignore", category=ResultWarning):
        schema = work(spark_tables.no_rows(stream)).schema
    return spark_tables.mapped(stream, on_executor, schema)
