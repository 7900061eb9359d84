"""The tables of an evaluation, from its tally."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.errors import InputError
from ishspark.scoring.evaluation.bootstrap import OVERALL, Bootstrap, pooled, with_interval
from ishspark.scoring.evaluation.metrics import class_figures
from ishspark.scoring.evaluation.tally import BANDS, CONFIDENCE_UNIT, RATERS, Tally, ratings_of
from ishspark.scoring.responses.labels import in_order, is_number
from ishspark.scoring.responses.rows import table_of
from ishspark.text.spellings import usual_spellings

LOWEST_AGREEMENT = 0.70
LARGEST_DEGRADATION = 0.10
LARGEST_SMD = 0.15
LARGEST_SUBGROUP_SMD = 0.10
SUBGROUP_FIGURES = ("accuracy", "kappa", "qwk", "sd_ratio", "smd")

Row = Sequence[Any]
_COLUMNS = {
    "metrics": "prompt_id metric value:f low:f high:f",
    "classes": "prompt_id label support:i precision:f recall:f f1:f",
    "confusion": "prompt_id label predicted count:i",
    "subgroups": "prompt_id subgroup group responses:i metric value:f low:f high:f",
    "flags": "prompt_id flag subgroup group responses:i value:f limit:f",
    "review_curve": "min_confidence:f reviewed:f accuracy:f kappa:f qwk:f",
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
    metrics += [(OVERALL, name, value, None, None) for name, value in _review_figures(cells)]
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
        "flags": _flags(metrics, subgroups, sizes, "qwk" if bootstrap.numeric else "kappa"),
        "review_curve": _review_curve(cells[cells.band >= 0], replace(bootstrap, resamples=0)),
    }
    return {name: table_of(found, _COLUMNS[name]) for name, found in rows.items()}


def _subgroups(cells: pd.DataFrame, bootstrap: Bootstrap) -> Iterator[Row]:
    for group, own in cells.groupby(["subgroup", "group"]):
        for prompt, figures in bootstrap.by_prompt(prompts := ratings_of(own)):
            size = (pooled(prompts) if prompt == OVERALL else prompts[prompt]).total()
            for name in filter(figures.__contains__, SUBGROUP_FIGURES):
                yield prompt, *group, size, name, *with_interval(figures[name])


def _flags(
    metrics: Sequence[Row], subgroups: Sequence[Row], sizes: Mapping[str, int], main: str
) -> Iterator[Row]:
    """Williamson, Xi and Breyer (2012). For names, kappa stands in for QWK."""
    for prompt, name, value, _, _ in metrics:
        if prompt == OVERALL or value is None:
            continue
        for metric, flag, limit, excess in [
            (main, f"low_{main}", LOWEST_AGREEMENT, LOWEST_AGREEMENT - value),
            ("degradation", "below_humans", LARGEST_DEGRADATION, value - LARGEST_DEGRADATION),
            ("smd", "mean_difference", LARGEST_SMD, abs(value) - LARGEST_SMD),
        ]:
            if name == metric and excess > 1e-9:
                yield prompt, flag, None, None, sizes[prompt], value, limit
    for prompt, column, group, size, name, value, low, high in subgroups:
        # Small groups pass the limit by chance, so the interval must also leave out zero.
        certain = name == "smd" and low is not None and low * high > 0
        if certain and prompt != OVERALL and abs(value) > LARGEST_SUBGROUP_SMD + 1e-9:
            yield prompt, "subgroup_difference", column, group, size, value, LARGEST_SUBGROUP_SMD


def _review_figures(cells: pd.DataFrame) -> Iterator[tuple[str, float]]:
    """Pooled over prompts."""
    cells = cells.assign(right=cells.responses * (cells.label == cells.predicted))
    if len(rated := cells[cells.band >= 0]):
        gaps = (rated.units / CONFIDENCE_UNIT - rated.right).groupby(rated.band).sum()
        yield "calibration_error", gaps.abs().sum() / rated.responses.sum()
    if (cells.review != "").any():
        kept = cells[cells.review == "no"]
        yield "reviewed", 1 - kept.responses.sum() / cells.responses.sum()
        if len(kept):
            yield "unreviewed_accuracy", kept.right.sum() / kept.responses.sum()


def _review_curve(cells: pd.DataFrame, bootstrap: Bootstrap) -> Iterator[Row]:
    """Agreement on the responses that are left when those under a confidence go to review."""
    for lowest in range(BANDS):
        if len(kept := cells[cells.band >= lowest]):
            prompts = ratings_of(kept if bootstrap.numeric else kept.assign(prompt_id=""))
            figures = dict(bootstrap.by_prompt(prompts))[OVERALL]
            found = [figures.get(name, [None])[0] for name in ("accuracy", "kappa", "qwk")]
            yield lowest / BANDS, 1 - kept.responses.sum() / cells.responses.sum(), *found
