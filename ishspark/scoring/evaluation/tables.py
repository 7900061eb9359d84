"""The tables of an evaluation, from its tally."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.errors import InputError
from ishspark.scoring.evaluation import flags
from ishspark.scoring.evaluation.bootstrap import OVERALL, Bootstrap, pooled, with_interval
from ishspark.scoring.evaluation.metrics import class_figures
from ishspark.scoring.evaluation.release import CURVE_COLUMNS, review_curve
from ishspark.scoring.evaluation.tally import CONFIDENCE_UNIT, RATERS, Tally, ratings_of
from ishspark.scoring.responses.labels import in_order, is_number
from ishspark.scoring.responses.rows import table_of
from ishspark.text.spellings import usual_spellings

SUBGROUP_FIGURES = ("accuracy", "kappa", "qwk", "sd_ratio", "smd")

Row = Sequence[Any]
_COLUMNS = {
    "metrics": "prompt_id metric value:f low:f high:f",
    "classes": "prompt_id label support:i precision:f recall:f f1:f",
    "confusion": "prompt_id label predicted count:i",
    "subgroups": "prompt_id subgroup group responses:i metric value:f low:f high:f",
    "flags": flags.COLUMNS,
    "review_curve": CURVE_COLUMNS,
}


def comparable(tally: Tally) -> pd.DataFrame:
    """The cells that have both labels, in one spelling. Refuses what cannot be evaluated."""
    spellings = usual_spellings(tally.labels())
    cells = tally.cells.query("label != '' and predicted != ''")
    cells = cells.assign(**{name: cells[name].map(spellings).fillna("") for name in RATERS})
    if cells.empty:
        raise InputError("no response has both a human label and a predicted one to compare")
    if (cells.prompt_id == OVERALL).any():
        raise InputError(f"a prompt's id is {OVERALL}, which stands for all prompts; rename it")
    if not all(map(is_number, spellings)):
        in_order(spellings.values())  # refuses a mix of kinds, or too many
    for ratings in ratings_of(cells).values():
        in_order(label for cell in ratings for label in cell if label)
    return cells


def evaluation_tables(tally: Tally, resamples: int, seed: int) -> dict[str, pa.Table]:
    cells = comparable(tally)
    cells, groups = cells[cells.subgroup == ""], cells[cells.subgroup != ""]
    prompts = ratings_of(cells)
    bootstrap = Bootstrap(all(map(is_number, tally.labels())), resamples, seed)
    everyone = prompts | {OVERALL: pooled(prompts)}
    sizes = {prompt: ratings.total() for prompt, ratings in everyone.items()}
    metrics: list[Row] = []
    for prompt, figures in bootstrap.by_prompt(prompts):
        metrics.append((prompt, "responses", sizes[prompt], None, None))
        metrics += [(prompt, name, *with_interval(values)) for name, values in figures.items()]
    subgroups = list(_subgroups(groups, bootstrap))
    classes: list[Row] = []
    confusion: list[Row] = []
    for prompt, ratings in everyone.items():
        labels = bootstrap.labels(ratings)
        counts = np.zeros((len(labels), len(labels)))
        for (label, predicted, _), count in ratings.items():
            counts[labels.index(label), labels.index(predicted)] += count
        found = zip(labels, counts.sum(axis=1), *class_figures(counts).values(), strict=True)
        classes += [(prompt, *row) for row in found]
        confusion += [(prompt, labels[a], labels[b], n) for (a, b), n in np.ndenumerate(counts)]
    rows: dict[str, Iterable[Row]] = {
        "metrics": metrics,
        "classes": classes,
        "confusion": confusion,
        "subgroups": subgroups,
        "flags": [
            *flags.prompt_flags(metrics, sizes, "qwk" if bootstrap.numeric else "kappa"),
            *flags.subgroup_differences(subgroups),
            *flags.subgroup_gaps(groups, bootstrap.numeric),
        ],
        "review_curve": review_curve(cells, bootstrap),
    }
    return {name: table_of(found, _COLUMNS[name]) for name, found in rows.items()}


def _subgroups(cells: pd.DataFrame, bootstrap: Bootstrap) -> Iterator[Row]:
    for group, own in cells.groupby(["subgroup", "group"]):
        for prompt, figures in bootstrap.by_prompt(prompts := ratings_of(own)):
            size = (pooled(prompts) if prompt == OVERALL else prompts[prompt]).total()
            for name in filter(figures.__contains__, SUBGROUP_FIGURES):
                yield prompt, *group, size, name, *with_interval(figures[name])


def review_figures(cells: pd.DataFrame, kept: pd.DataFrame | None) -> pa.Table:
    """More rows of `metrics`, all pooled over prompts. `kept` are the cells that are released."""

    def right(cells: pd.DataFrame) -> pd.Series:
        return cells.responses * (cells.label == cells.predicted)

    figures = {"pooled_accuracy": right(cells).sum() / cells.responses.sum()}
    if len(rated := cells[cells.band >= 0]):
        gaps = (rated.units / CONFIDENCE_UNIT - right(rated)).groupby(rated.band // 5).sum()
        figures["calibration_error"] = gaps.abs().sum() / rated.responses.sum()
    if kept is not None:
        figures["reviewed"] = 1 - kept.responses.sum() / cells.responses.sum()
        if len(kept):
            figures["unreviewed_accuracy"] = right(kept).sum() / kept.responses.sum()
    return table_of([(OVERALL, *each, None, None) for each in figures.items()], _COLUMNS["metrics"])
