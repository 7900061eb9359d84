"""Generating and auditing in a notebook. It needs no Java."""

import os

import pandas as pd
import pyarrow as pa

from ishspark.errors import InputError
from ishspark.formats.items import items_from_table
from ishspark.formats.source import Source
from ishspark.job.job import Job
from ishspark.pools.audit.pipeline import audit
from ishspark.pools.audit.settings import AuditSettings
from ishspark.pools.generation.model_files import read_models
from ishspark.pools.generation.pipeline import generate
from ishspark.pools.generation.settings import GenerateSettings
from ishspark.similarity.space.space import Space


def generate_items(
    *paths: str | os.PathLike[str],
    sample: int | None = None,
    seed: int = 0,
    balance: str | None = None,
) -> pd.DataFrame:
    """The table `items` of `ishspark generate`, for the item models in these files or folders."""
    if not paths:
        raise InputError("name a file or folder of item models")
    settings = GenerateSettings(
        sample=sample, seed=seed, balance=balance, max_combinations=5_000_000
    )
    with Job("generate") as job:
        generate(job, read_models([os.fspath(path) for path in paths])[0], settings)
        return job.writer.read("items").drop_columns("order").to_pandas()


def audit_items(
    items: pd.DataFrame,
    *,
    space: Space | None = None,
    sample: int | None = None,
    seed: int = 0,
    language: str = "en",
) -> pd.DataFrame:
    """The table `models` of `ishspark audit`. Without a `space`, one is built from the items.

    Items without a `model` column are grouped into families by their wording. A `space` has
    its own `language`.
    """
    read = items_from_table(pa.Table.from_pandas(items, preserve_index=False))
    if 0 < read["model"].null_count < len(read):
        raise InputError("an audit needs a model for each item, or for none")
    with Job("audit", wanted=["models"], language=language) as job:
        audit(
            job, job.reader.accept(Source.of(read)), AuditSettings(sample=sample, seed=seed), space
        )
        return job.writer.read("models").to_pandas()
