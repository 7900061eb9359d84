"""Scored responses as counts, which add up across shards and hold all that evaluation needs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.errors import InputError
from ishspark.scoring.evaluation.bootstrap import Ratings
from ishspark.scoring.policy import LOW_CONFIDENCE, NOT_CLEARED

BANDS = 100
MAX_GROUPS = 50
CONFIDENCE_UNIT = 10_000
RATERS = ["label", "predicted", "second_label"]
_KEYS = ["prompt_id", *RATERS, "review", "band", "subgroup", "group"]


@dataclass(frozen=True)
class Tally:
    cells: pd.DataFrame
    """By `_KEYS`: the `responses`, and the sum of their confidence in whole `units`.

    `review` is `no`, `unsure` for low confidence or a prompt that is not cleared, or `always`
    for any other reason. A response counts once with no subgroup, and once more for each subgroup
    column. What is missing is the empty text, or the band -1.
    """

    @classmethod
    def of(cls, scores: pa.Table, subgroups: Sequence[str] = ()) -> "Tally":
        texts = partial(text_column, scores)
        units = (pd.to_numeric(texts("confidence")) * CONFIDENCE_UNIT).round()
        if not units.dropna().between(0, CONFIDENCE_UNIT).all():
            raise InputError("confidence must be a probability, from 0 to 1")
        rows = pd.DataFrame({name: texts(name) for name in ["prompt_id", *RATERS]})
        rows = rows.assign(review="", band=-1, subgroup="", group="", responses=1, units=units)
        groups = []
        for name in subgroups:
            values = texts(name).str.strip().replace("", "(blank)")
            if values.nunique() > MAX_GROUPS:
                raise InputError(f"--subgroup {name}: has more than {MAX_GROUPS} values")
            groups.append(rows.assign(second_label="", subgroup=name, group=values))
        if "review" in scores.column_names:
            is_marked = is_true(scores, "review")
            is_unsure = texts("review_reason").isin(["", LOW_CONFIDENCE, NOT_CLEARED])
            rows["review"] = np.where(is_marked, np.where(is_unsure, "unsure", "always"), "no")
        rows["band"] = (units * BANDS // CONFIDENCE_UNIT).clip(upper=BANDS - 1).fillna(-1)
        return cls(pd.concat([rows, *groups]).groupby(_KEYS, as_index=False).sum())

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(pd.concat([self.cells, other.cells]).groupby(_KEYS, as_index=False).sum())

    def labels(self) -> dict[str, int]:
        """How often each label is given, by anyone."""
        given = self.cells.melt("responses", RATERS).query("value != ''")
        return given.groupby("value").responses.sum().to_dict()


def text_column(scores: pa.Table, name: str) -> pd.Series:
    """Empty where a cell or the whole column is missing."""
    given = scores[name] if name in scores.column_names else pa.nulls(len(scores))
    return given.cast(pa.string()).fill_null("").to_pandas()


def is_true(scores: pa.Table, name: str) -> pd.Series:
    return text_column(scores, name).str.lower().isin(["true", "1", "yes"])


def ratings_of(cells: pd.DataFrame) -> dict[str, Ratings]:
    """For each prompt, in order."""
    prompts: dict[str, Ratings] = defaultdict(Counter)
    sums = cells.groupby(["prompt_id", *RATERS]).responses.sum()
    for (prompt, label, predicted, second), count in sums.items():
        prompts[prompt][label, predicted, second or None] = count
    return prompts
