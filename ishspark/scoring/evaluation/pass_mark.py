"""Whose results would change if the machine's scores stood in for people's."""

from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow as pa

from ishspark.scoring.evaluation.tally import is_true, text_column

SCORERS = ("human", "machine", "released")
"""People alone, the machine alone, and the machine with people for what goes to review."""


def count_totals(candidate: str, points: Mapping[str, float], scores: pa.Table) -> pd.DataFrame:
    """A response that only one side has scored counts the same on both."""
    human, machine = (
        text_column(scores, name).map(points).astype(float) for name in ("label", "predicted")
    )
    rows = pd.DataFrame({"candidate_id": text_column(scores, candidate), "responses": 1})
    rows["compared"] = (human.notna() & machine.notna()).astype(int)
    rows["human"], rows["machine"] = human.fillna(machine), machine.fillna(human)
    rows["released"] = rows.human.where(is_true(scores, "review"), rows.machine)
    return rows.groupby("candidate_id", as_index=False).sum()


def results_table(parts: Iterable[pd.DataFrame], pass_mark: float) -> pa.Table:
    totals = pd.concat(parts).groupby("candidate_id", as_index=False).sum()
    columns = {name: totals[name] for name in ("candidate_id", "responses", "compared")}
    for name in SCORERS:
        columns[f"{name}_total"] = totals[name].round(9)
        columns[f"{name}_passes"] = totals[name].round(9) >= pass_mark
    return pa.table(columns)
