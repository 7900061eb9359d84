"""What speaks against a prompt's machine scores, after Williamson, Xi and Breyer (2012)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ishspark.scoring.evaluation.bootstrap import OVERALL, Bootstrap, Ratings
from ishspark.scoring.evaluation.tally import ratings_of

Row = Sequence[Any]

COLUMNS = "prompt_id flag subgroup group responses:i value:f limit:f"
FEWEST_RESPONSES = 20
LOWEST_AGREEMENT = 0.70
LARGEST_DEGRADATION = 0.10
LARGEST_SMD = 0.15
LARGEST_SUBGROUP_SMD = 0.10
LARGEST_SUBGROUP_GAP = 0.10
SIGNIFICANCE = 0.05


def prompt_flags(metrics: Sequence[Row], sizes: Mapping[str, int], main: str) -> Iterator[Row]:
    """For names, kappa stands in for QWK as the `main` figure."""
    for prompt, name, value, _, _ in metrics:
        if prompt == OVERALL:
            continue
        if name == "responses" and value < FEWEST_RESPONSES:
            yield prompt, "too_few_responses", None, None, value, value, FEWEST_RESPONSES
        if value is None:
            if name == main:
                yield prompt, "one_label", None, None, sizes[prompt], None, None
            continue
        for metric, flag, limit, excess in [
            (main, f"low_{main}", LOWEST_AGREEMENT, LOWEST_AGREEMENT - value),
            ("degradation", "below_humans", LARGEST_DEGRADATION, value - LARGEST_DEGRADATION),
            ("smd", "mean_difference", LARGEST_SMD, abs(value) - LARGEST_SMD),
        ]:
            if name == metric and excess > 1e-9:
                yield prompt, flag, None, None, sizes[prompt], value, limit


def subgroup_differences(subgroups: Sequence[Row]) -> Iterator[Row]:
    for prompt, column, group, size, name, value, low, high in subgroups:
        # Small groups pass the limit by chance, so the interval must also leave out zero.
        certain = name == "smd" and low is not None and low * high > 0
        if certain and prompt != OVERALL and abs(value) > LARGEST_SUBGROUP_SMD + 1e-9:
            yield prompt, "subgroup_difference", column, group, size, value, LARGEST_SUBGROUP_SMD


def subgroup_gaps(cells: pd.DataFrame, numeric: bool) -> Iterator[Row]:
    """Groups on which the machine agrees less than on the others, for a prompt or for all."""
    quick, main = Bootstrap(numeric, 0, 0), "qwk" if numeric else "kappa"
    found: dict[tuple[str, str], dict[str, Ratings]] = defaultdict(dict)
    for (column, group), own in cells.groupby(["subgroup", "group"]):
        pooled = ratings_of(own.assign(prompt_id=OVERALL)) if cells.prompt_id.nunique() > 1 else {}
        for prompt, ratings in (ratings_of(own) | pooled).items():
            found[prompt, column][group] = ratings
    for (prompt, column), groups in sorted(found.items()):
        everyone = sum(groups.values(), Ratings())
        for group, ratings in groups.items():
            others = everyone - ratings
            if others and _by_chance(ratings, others) < SIGNIFICANCE / len(groups):
                ours, theirs = (quick.figures(side, prompt)[main][0] for side in (ratings, others))
                gap = np.nan_to_num(theirs, nan=1) - ours
                if gap > LARGEST_SUBGROUP_GAP:
                    size = ratings.total()
                    yield (
                        prompt,
                        "subgroup_agreement",
                        column,
                        group,
                        size,
                        gap,
                        LARGEST_SUBGROUP_GAP,
                    )


def _by_chance(ours: Ratings, theirs: Ratings) -> float:
    """Fisher's exact test: the chance that this many of all errors, or more, fall to our group."""
    mine, other = (sum(n for (a, b, _), n in side.items() if a != b) for side in (ours, theirs))
    counts = np.arange(mine, min(ours.total(), mine + other) + 1)

    def ways(total: int, chosen: Any) -> Any:
        return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)

    each = ways(ours.total(), counts) + ways(theirs.total(), mine + other - counts)
    return float(np.exp(each - ways(ours.total() + theirs.total(), mine + other)).sum())
