"""DataFrames and catalog tables as a job's inputs and outputs.

Each input becomes Parquet in the job's private folder, so it is read exactly as a file is.
"""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from ishspark.engine import TABLE
from ishspark.errors import InputError
from ishspark.formats.tables import is_read_at_once
from ishspark.job.job import Job
from ishspark.storage import filesystem, saved_tables


def is_spark(given: object) -> bool:
    return type(given).__module__.startswith("pyspark.sql") and hasattr(type(given), "mapInArrow")


def is_frame(given: object) -> bool:
    return isinstance(given, pd.DataFrame | pa.Table) or is_spark(given)


def as_file(job: Job, frame: Any, name: str) -> str:
    """The place of a frame's rows. Messages call it `name`."""
    place = job.reader.place_for(name)
    if isinstance(frame, pa.Table):
        rows = frame
    elif isinstance(frame, pd.DataFrame):
        rows = from_pandas(frame)
    elif not job.engine.is_remote:
        rows = from_pandas(frame.toPandas())
    else:
        from ishspark.engine import spark_tables

        spark_tables.save(job.spark_engine(), frame, parts := f"{place}.parquet")
        if not is_read_at_once(filesystem.table_parts(parts)):
            return parts
        rows = saved_tables.read(parts)
    saved_tables.write_part([rows], rows.schema, place)
    return place


def from_pandas(frame: pd.DataFrame) -> pa.Table:
    """An index with a name is a column. A column of mixed types is text, as in a CSV file."""

    def column(cells: pd.Series) -> pa.Array:
        try:
            return pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return pa.array(cells.map(_as_text, na_action="ignore"), from_pandas=True)

    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    return pa.table([column(cells) for _, cells in frame.items()], list(map(str, frame.columns)))


def _as_text(cell: object) -> str:
    return "|".join(map(str, cell)) if isinstance(cell, list | tuple) else str(cell)


def open_catalog(job: Job, flags: Mapping[str, Any], prefix: str | None) -> dict[str, Any]:
    """A command's flags with a file in place of each `table:NAME`. `prefix` is checked early."""
    from ishspark.engine import spark_tables

    spark = job.spark_engine().spark
    if prefix:
        spark_tables.check_replaceable(spark, _checked(prefix + job.name), job.overwrite)

    def opened(given: Any) -> Any:
        if isinstance(given, str) and given.startswith(TABLE):
            name = _checked(given.removeprefix(TABLE))
            return as_file(job, spark_tables.catalog_table(spark, name), name)
        return list(map(opened, given)) if isinstance(given, list) else given

    return {name: opened(given) for name, given in flags.items()}


def save_tables(job: Job, prefix: str) -> None:
    """Put each table of the result into the catalog too, as `prefix` and then its name."""
    from ishspark.engine import spark_tables

    engine, names = job.spark_engine(), {prefix + name: name for name in job.result.tables}
    for name in names:
        spark_tables.check_replaceable(engine.spark, name, job.overwrite)
    for name, own in names.items():
        spark_tables.save_as(
            engine, saved_tables.table_in(filesystem.absolute(str(job.out)), own), name
        )
    job.say(f"Saved in the catalog: {', '.join(names)}")


def _checked(name: str) -> str:
    """A name goes into SQL, so it may hold nothing else."""
    if not re.fullmatch(r"(?:\w+|`[^`/]+`)(?:\.(?:\w+|`[^`/]+`))*", name):
        raise InputError(f"{name}: is no name of a table. Write it as in exams.bank")
    return name
