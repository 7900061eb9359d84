"""What is released under a cut or a policy, and how well that agrees with people."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.scoring.evaluation.bootstrap import OVERALL, Bootstrap, pooled, with_interval
from ishspark.scoring.evaluation.tally import BANDS, ratings_of
from ishspark.scoring.policy import Clearance
from ishspark.scoring.responses.rows import table_of

Row = Sequence[Any]

POLICY_COLUMNS = (
    "prompt_id status min_confidence:f reason responses:i released:f expected_agreement:f"
)
CURVE_COLUMNS = "min_confidence:f reviewed:f accuracy:f kappa:f qwk:f"
CURVE_STEP = 5
"""In hundredths of confidence."""


def review_curve(cells: pd.DataFrame, bootstrap: Bootstrap) -> Iterator[Row]:
    """At each cut: the share that goes to review for any reason, and the agreement on the rest."""
    quick, rated = replace(bootstrap, resamples=0), cells[cells.band >= 0]
    releasable = rated[rated.review != "always"]
    for lowest in range(0, BANDS, CURVE_STEP):
        if len(kept := releasable[releasable.band >= lowest]):
            figures = _overall(kept, quick)
            found = [figures.get(name, [None])[0] for name in ("accuracy", "kappa", "qwk")]
            yield lowest / BANDS, 1 - kept.responses.sum() / rated.responses.sum(), *found


def released(cells: pd.DataFrame, clearances: Mapping[str, Clearance]) -> pd.DataFrame:
    cuts = {name: own.min_confidence for name, own in clearances.items() if own.is_cleared}
    is_sure = cells.band >= (cells.prompt_id.map(cuts).astype(float) * BANDS).round(6)
    return cells[is_sure & (cells.review != "always")]


def policy_table(
    cells: pd.DataFrame,
    kept: pd.DataFrame,
    clearances: Mapping[str, Clearance],
    reasons: Mapping[str, str],
) -> pa.Table:
    """`kept` are the released cells. `reasons` say why each prompt would not be cleared."""
    sizes, out = (each.groupby("prompt_id").responses.sum() for each in (cells, kept))
    rows = [
        (
            name,
            "cleared",
            own.min_confidence,
            None,
            sizes[name],
            out.get(name, 0) / sizes[name],
            own.agreement,
        )
        if own.is_cleared
        else (name, "not_cleared", None, reasons[name], sizes.get(name, 0), 0.0, None)
        for name, own in sorted(clearances.items())
    ]
    return table_of(rows, POLICY_COLUMNS)


def review_plan(
    cells: pd.DataFrame,
    kept: pd.DataFrame,
    clearances: Mapping[str, Clearance],
    bootstrap: Bootstrap,
    target: tuple[str, float],
) -> pa.Table:
    """One row for all prompts. Its cut is the highest of theirs."""
    cuts = [own.min_confidence for own in clearances.values() if own.is_cleared]
    figure = with_interval(_overall(kept, bootstrap)[target[0]]) if len(kept) else [None] * 3
    row = (
        *target,
        max(cuts, default=None),
        1 - kept.responses.sum() / cells.responses.sum(),
        *figure,
    )
    return table_of([row], "metric target:f min_confidence:f reviewed:f value:f low:f high:f")


def _overall(cells: pd.DataFrame, bootstrap: Bootstrap) -> Mapping[str, np.ndarray]:
    """Exact agreement is over all responses together, as the share released is."""
    prompts = ratings_of(cells if bootstrap.numeric else cells.assign(prompt_id=""))
    figures = dict(bootstrap.by_prompt(prompts))[OVERALL]
    return figures | {"accuracy": bootstrap.figures(pooled(prompts), OVERALL)["accuracy"]}
