"""Scoring for pandas. It needs no Java."""

import os

import pandas as pd
import pyarrow as pa

from ishspark.job.job import Job
from ishspark.scoring import score
from ishspark.scoring.settings import DEFAULT_MIN_CONFIDENCE, ScoreSettings


def score_responses(
    responses: pd.DataFrame,
    model: str | os.PathLike[str],
    *,
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    encoder: str | None = None,
    entailment: str | None = None,
) -> pd.DataFrame:
    """The columns that `ishspark score` adds, in the order and with the index of `responses`.

    `model` is the output folder of `ishspark train`. If it has a rubric, the column `criteria`
    lists each response's criteria. `encoder` and `entailment` say where those models have moved.
    """
    settings = ScoreSettings(min_confidence=min_confidence, encoder=encoder, entailment=entailment)
    rows = pa.Table.from_pandas(responses, preserve_index=False)
    with Job("score", wanted=["scores"]) as job:
        score.run(job, rows, None, os.fspath(model), settings)
        scores = job.writer.read("scores").sort_by("position").drop_columns("position")
    return scores.to_pandas().set_axis(responses.index)
