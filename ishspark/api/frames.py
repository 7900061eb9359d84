"""The Python API for Spark DataFrames. It runs on the frame's own session."""

from typing import Literal

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ishspark.engine.choice import engine_of
from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.formats.items import ITEM_SCHEMA
from ishspark.job.config import Config
from ishspark.job.job import Job
from ishspark.similarity import pairs, spaces
from ishspark.similarity.search.plan import PAIR_SCHEMA, search
from ishspark.similarity.search.selection import Selection
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space


def build_space(items: DataFrame, settings: SpaceSettings | None = None) -> Space:
    """The space of a frame with `stem` and, if it has them, `options` (an array of strings)."""
    with Job("space", config=Config((settings or SpaceSettings()).model_dump())) as job:
        job.engine = engine_of(items.sparkSession)
        return spaces.of_texts(job, _shards(_select(items.withColumn("id", F.lit("")))))


def find_pairs(
    items: DataFrame,
    against: DataFrame | None = None,
    *,
    space: Space | None = None,
    min_ish: float | None = None,
    min_csi: float | None = None,
    top_k: int | None = None,
    by: Literal["ish", "csi"] = "csi",
    all: bool = False,
) -> DataFrame:
    """The pairs that `ishspark pairs` keeps, as id_a, id_b, ish and csi.

    Frames have `id`, `stem` and optionally `options`. They are read at once; the search runs
    each time that the result is used, so cache or save that.
    """
    selection = Selection(min_ish=min_ish, min_csi=min_csi, top_k=top_k, by=by, all=all)
    sides = [_select(frame) for frame in (items, against) if frame is not None]
    for side in sides:
        total, distinct = side.agg(F.count("*"), F.count_distinct("id")).collect()[0]
        if distinct < total:
            raise InputError("each item needs an id of its own; some are null or repeated")
    with Job("pairs") as job:
        job.engine = engine = engine_of(items.sparkSession)
        bank = pairs.encode(job, list(map(_shards, sides)), space)
        return engine.to_frame(search(job, bank, selection), PAIR_SCHEMA)


def _shards(items: DataFrame) -> Shards:
    none = ITEM_SCHEMA.empty_table()
    if items.isEmpty():  # it may have no partition at all
        return Shards(lambda _: [none], [None])
    return Shards(lambda tables: list(tables) or [none], items)


def _select(items: DataFrame) -> DataFrame:
    types = {name.lower(): kind for name, kind in items.dtypes}
    if missing := [name for name in ("id", "stem") if name not in types]:
        raise InputError(f"the DataFrame needs the column {' and '.join(missing)}")
    if not types.get("options", "array").startswith("array"):
        raise InputError("the column options must be an array of strings")
    options = F.col("options") if "options" in types else F.lit(None)
    return items.select(
        F.col("id").cast("string").alias("id"),
        F.coalesce(F.col("stem").cast("string"), F.lit("")).alias("stem"),
        F.array_compact(options.cast("array<string>")).alias("options"),
    )
