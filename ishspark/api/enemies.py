"""The enemy search for pandas. It needs no Java."""

import warnings
from collections.abc import Iterable
from os import PathLike

import pandas as pd
import pyarrow as pa

from ishspark.enemies import pipeline
from ishspark.enemies.settings import DEFAULT_CUT, EnemySettings
from ishspark.errors import InputError
from ishspark.formats.items import items_from_table
from ishspark.formats.source import Source
from ishspark.job.job import Job
from ishspark.similarity.space.space import Space


def find_enemies(
    items: pd.DataFrame | Iterable[str],
    against: pd.DataFrame | Iterable[str] | None = None,
    *,
    min_score: float = DEFAULT_CUT,
    top_k: int | None = None,
    within: str | None = None,
    encoder: str | None = None,
    space: Space | None = None,
    nearest: int | None = None,
    language: str | None = None,
    glossary: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """The `enemies` table of `ishspark enemies`, for items as `read_items` gives them.

    Bare stems will do too. Their ids are then their positions, as text.
    """
    settings = EnemySettings(
        min_score=min_score, top_k=top_k, nearest=nearest, within=within, encoder=encoder
    )
    sources = [_source(side) for side in (items, against) if side is not None]
    language = language or (space.settings.language if space else "")
    with Job("enemies", wanted=["enemies"], language=language) as job:
        terms = job.reader.glossary(None if glossary is None else str(glossary))
        pipeline.run(job, list(map(job.reader.accept, sources)), settings, space, glossary=terms)
        for warning in job.result.warnings:
            warnings.warn(warning, stacklevel=2)
        return job.writer.read("enemies").to_pandas()


def _source(given: pd.DataFrame | Iterable[str]) -> Source:
    if isinstance(given, str):
        raise InputError("give a list of stems, not one text")
    frame = given if isinstance(given, pd.DataFrame) else pd.DataFrame({"stem": list(given)})
    if "id" not in frame:
        frame = frame.assign(id=[str(place) for place in range(len(frame))])
    return Source.of(items_from_table(pa.Table.from_pandas(frame, preserve_index=False)))
