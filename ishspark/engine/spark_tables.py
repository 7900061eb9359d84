"""A user's Spark DataFrames and catalog tables, to and from the Parquet files that jobs work on.

Executors write and read the files through Arrow, like all others, so rows pass through neither
the driver nor the plan.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import pyarrow as pa
from pyspark import TaskContext
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from ishspark.engine.connect import Batches, ConnectEngine
from ishspark.errors import InputError
from ishspark.storage import filesystem, saved_tables

WORK_FOLDER = "spark.ishspark.workDir"
_OURS = "written_by"
"""The property that marks a catalog table as one that `--overwrite` may replace."""


def work_folder(spark: SparkSession) -> str | None:
    """The shared folder that the session's settings name for our files, if any."""
    with suppress(PySparkException):  # serverless platforms hide their settings
        if given := spark.conf.get(WORK_FOLDER, None):
            return given
    return os.environ.get("ISHSPARK_WORK_DIR")


def sees(engine: ConnectEngine, folder: str) -> bool:
    """Whether the executors see a folder of the driver's."""
    if str(engine.describe()["master"]).startswith("local"):
        return True
    return all(engine.map(filesystem.is_writable, [folder] * engine.cores, "Starting executors"))


def save(engine: ConnectEngine, frame: DataFrame, table: str) -> None:
    """A file for each partition that has rows, in their order; or one empty file."""
    if frame.isStreaming:
        raise InputError("this job needs all its rows at once: call it in foreachBatch")
    names = frame.columns

    def write(batches: Batches) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context is not None
        tables = _tables(batches, names)
        for first in tables:
            filesystem.check_visible(table)
            file = filesystem.join(table, f"part-{context.partitionId():07}.parquet")
            saved_tables.write_part(chain([first], tables), first.schema, file)
        yield from ()

    filesystem.make_folder(table)
    with engine.running():
        _numbered(frame).mapInArrow(write, "nothing int").collect()
    if not saved_tables.part_files(table):
        saved_tables.write(no_rows(frame), table)


def load(spark: SparkSession, table: str, columns: Sequence[str] | None = None) -> DataFrame:
    """A saved table, whose files are read each time that the frame is used."""
    files = saved_tables.part_files(table)
    schema = spark_types(saved_tables.schema_of(table), columns)

    def read(batches: Batches) -> Batches:
        for number in (number for batch in batches for number in batch["id"].to_pylist()):
            for rows in saved_tables.read_part(files[number], schema.names):
                yield from rows.cast(schema).to_batches()

    return spark.range(0, len(files), 1, len(files)).mapInArrow(read, from_arrow_schema(schema))


def no_rows(frame: DataFrame) -> pa.Table:
    return to_arrow_schema(frame.schema).empty_table()


def mapped(frame: DataFrame, work: Callable[[pa.Table], pa.Table], schema: pa.Schema) -> DataFrame:
    """Lazy, and so fit for a stream."""
    names, schema = frame.columns, spark_types(schema)

    def run(batches: Batches) -> Batches:
        for rows in _tables(batches, names):
            yield from work(rows).select(schema.names).cast(schema).to_batches()

    return _numbered(frame).mapInArrow(run, from_arrow_schema(schema))


def _numbered(frame: DataFrame) -> DataFrame:
    """Spark's Python operators cannot find a column whose name holds a dot."""
    return frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))


def _tables(batches: Batches, names: Sequence[str]) -> Iterator[pa.Table]:
    return (pa.Table.from_batches([each]).rename_columns(names) for each in batches if len(each))


def from_driver(spark: SparkSession, rows: pa.Table) -> DataFrame:
    schema = spark_types(rows.schema)
    return spark.createDataFrame(rows.cast(schema).to_pylist(), from_arrow_schema(schema))


def spark_types(schema: pa.Schema, columns: Sequence[str] | None = None) -> pa.Schema:
    """The nearest types that Spark has."""
    return pa.schema([(n, _spark_type(schema.field(n).type)) for n in columns or schema.names])


def _spark_type(kind: pa.DataType) -> pa.DataType:
    types = pa.types
    if types.is_dictionary(kind):
        return _spark_type(kind.value_type)
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return pa.list_(_spark_type(kind.value_type))
    if types.is_struct(kind):
        return pa.struct([(field.name, _spark_type(field.type)) for field in kind])
    if types.is_unsigned_integer(kind):
        return pa.int64()
    if types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz or "UTC")
    return pa.string() if types.is_null(kind) or types.is_large_string(kind) else kind


def catalog_table(spark: SparkSession, name: str) -> DataFrame:
    try:
        frame = spark.table(name)
        _ = frame.columns  # Connect looks a table up only when it must
    except AnalysisException as error:
        raise InputError(f"table:{name}: {str(error).strip().splitlines()[0]}") from None
    return frame


def check_replaceable(spark: SparkSession, name: str, overwrite: bool) -> None:
    try:
        if not spark.catalog.tableExists(name):
            return
        properties = {row[0]: row[1] for row in spark.sql(f"SHOW TBLPROPERTIES {name}").collect()}
    except AnalysisException as error:
        raise InputError(f"table {name}: {str(error).strip().splitlines()[0]}") from None
    if properties.get(_OURS) != "ishspark":
        raise InputError(f"table {name}: ishspark did not write it, so it is never replaced")
    if not overwrite:
        raise InputError(f"table {name}: holds an earlier result; --overwrite replaces it")


def save_as(engine: ConnectEngine, table: str, name: str) -> None:
    try:
        with engine.running():
            load(engine.spark, table).write.saveAsTable(name, mode="overwrite")
            engine.spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('{_OURS}' = 'ishspark')")
    except AnalysisException as error:
        raise InputError(f"table {name}: {str(error).strip().splitlines()[0]}") from None
