"""Scores in use: their agreement batch after batch, and how severe each rater is."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import bdtr, betaincinv, stdtrit

from ishspark.scoring.evaluation.bootstrap import OVERALL
from ishspark.scoring.evaluation.tally import text_column
from ishspark.scoring.responses.rows import table_of

Row = Sequence[Any]

SIGNIFICANCE = 0.01
LEAST_SLIP = 0.05
"""A prompt has slipped if its agreement is this much under the expected, and not by chance."""
LEAST_SEVERITY = 0.1
"""In points, or for named labels in the share of responses that get the top one."""
_KEYS = ["prompt_id", "batch", "rater", "label", "predicted", "is_first"]


def count_ratings(scores: pa.Table) -> pd.DataFrame:
    """People's scores by `_KEYS`, in the rows' order, with the agreement that was `expected`."""
    batch = "batch" if "batch" in scores.column_names else "_file"
    expected = pd.to_numeric(text_column(scores, "expected_agreement"), errors="coerce")
    expected = expected.fillna(pd.to_numeric(text_column(scores, "confidence")))
    common = {name: text_column(scores, name) for name in ("prompt_id", "predicted")}
    common |= {"batch": text_column(scores, batch), "responses": 1, "expected": expected}
    rows = pd.concat(
        pd.DataFrame(common).assign(
            label=text_column(scores, f"{which}label"),
            rater=text_column(scores, f"{which}rater"),
            is_first=not which,
        )
        for which in ("", "second_")
    )
    rows = rows.query("label != '' and predicted != ''")
    return rows.groupby(_KEYS, as_index=False, sort=False).sum()


def monitoring_table(counts: pd.DataFrame, target: float | None) -> pa.Table:
    """Each prompt's batches in their order, then all together. `target` is exact agreement."""
    counts = counts[counts.is_first.astype(bool)]
    counts = counts.assign(right=counts.responses * (counts.label == counts.predicted))
    rows = []
    for prompt, own in counts.groupby("prompt_id"):
        sums = own.groupby("batch", sort=False)[["responses", "right", "expected"]].sum()
        sums.loc[OVERALL] = sums.sum()
        for batch, count, right, foretold in sums.itertuples():
            expected = target or foretold / count or np.nan
            low = betaincinv(right, count - right + 1, 0.025) if right else 0.0
            high = betaincinv(right + 1, count - right, 0.975) if right < count else 1.0
            is_unlikely = bdtr(right, int(count), expected) < SIGNIFICANCE
            slipped = bool(is_unlikely and right / count <= expected - LEAST_SLIP)
            rows.append((prompt, batch, int(count), right / count, low, high, expected, slipped))
    columns = "prompt_id batch responses:i agreement:f low:f high:f expected:f slipped:b"
    return table_of(rows, columns)


def slipped_flags(monitoring: pa.Table) -> Iterator[Row]:
    """For a prompt whose latest batch has slipped, or else all of its batches together."""
    for prompt, own in monitoring.to_pandas().groupby("prompt_id"):
        for row in own.tail(2).query("slipped").head(1).itertuples():
            yield prompt, "slipped", "batch", row.batch, row.responses, row.agreement, row.expected


def raters_table(counts: pd.DataFrame, points: Mapping[str, float]) -> pa.Table:
    """The machine is the common measure: severity is its mean score less the rater's."""
    rows = []
    for rater, own in counts[counts.rater != ""].groupby("rater"):
        count, weights = own.responses.sum(), own.responses
        gaps = own.predicted.map(points).astype(float) - own.label.map(points).astype(float)
        severity, margin = np.average(gaps, weights=weights), np.nan
        if count > 1:
            variance = (weights * (gaps - severity) ** 2).sum() / (count - 1)
            # A quarter of a squared point more, so that a few equal gaps prove nothing.
            margin = stdtrit(count - 1, 0.975) * np.sqrt((variance + 0.25 / count) / count)
        stands_out = abs(severity) > margin and abs(severity) >= LEAST_SEVERITY
        verdict = ("severe" if severity > 0 else "lenient") if stands_out else None
        same = weights[own.label == own.predicted].sum() / count
        rows.append((rater, count, same, severity, severity - margin, severity + margin, verdict))
    return table_of(rows, "rater responses:i agreement:f severity:f low:f high:f verdict")
