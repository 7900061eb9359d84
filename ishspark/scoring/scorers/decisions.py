"""From the probability of each label to a score and a confidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.texts import Floats

MAX_STRETCH = 2.0
RARE = 0.3
"""A label is rare if it has under this part of an even share of a prompt's responses."""
CONFIDENCE_BINS = 100


class Stretch(NamedTuple):
    """Expected scores crowd the mean. This line gives them the human scores' mean and spread."""

    intercept: float = 0.0
    slope: float = 1.0
    rare: tuple[float, ...] = ()

    @classmethod
    def fit(cls, probabilities: Floats, values: Floats, codes: NDArray[np.int64]) -> "Stretch":
        expected, human = probabilities @ values, values[codes]
        is_rare = np.bincount(codes, minlength=len(values)) < RARE * len(codes) / len(values)
        slope = np.clip(human.std() / (expected.std() + 1e-9), 1, MAX_STRETCH)
        intercept = round(float(human.mean() - slope * expected.mean()), 9)
        return cls(intercept, round(float(slope), 9), tuple(values[is_rare].tolist()))


class Calibration(NamedTuple):
    """Platt scaling of the chosen label's probability."""

    intercept: float = 0.0
    slope: float = 1.0

    @classmethod
    def fit(cls, outcomes: NDArray[np.int64]) -> "Calibration":
        """From `count_outcomes`, with a prior that leaves the probabilities as they are."""
        from scipy import optimize

        logits = special.logit((np.arange(CONFIDENCE_BINS) + 0.5) / CONFIDENCE_BINS)

        def loss(line: Floats) -> float:
            fitted = line[0] + line[1] * logits
            likelihood = (outcomes * special.log_expit(np.column_stack([-fitted, fitted]))).sum()
            return float(5 * ((line - [0, 1]) ** 2).sum() - likelihood)

        best = optimize.minimize(loss, [0, 1], bounds=[(None, None), (0.1, None)])
        return cls(*best.x.round(6).tolist())

    def apply(self, probabilities: Floats) -> Floats:
        return special.expit(self.intercept + self.slope * special.logit(probabilities.clip(0, 1)))


class Decisions(NamedTuple):
    codes: NDArray[np.int64]
    probabilities: Floats
    """Of the chosen labels."""
    continuous: Floats
    """NaN for named labels."""


def decide(probabilities: Floats, scale: Scale, stretch: Stretch | None) -> Decisions:
    """With a stretch, the label nearest to the continuous score. Else the most probable.

    Where raters seldom give a 1, an answer that is a 0 or a 2 should not get one. So a rare label
    is passed over if it has a likelier one on each side.
    """
    codes, continuous = probabilities.argmax(axis=1), np.full(len(probabilities), np.nan)
    if (values := scale.values) is not None:
        intercept, slope, rare = stretch or Stretch()
        expected = intercept + slope * probabilities @ values
        continuous = expected.clip(values[0], values[-1]).round(4)
        if stretch:
            below = np.maximum.accumulate(probabilities, axis=1)
            above = np.maximum.accumulate(probabilities[:, ::-1], axis=1)[:, ::-1]
            is_passed = (probabilities < np.minimum(below, above)) & np.isin(values, rare)
            codes = np.where(is_passed, np.inf, abs(continuous[:, None] - values)).argmin(axis=1)
    return Decisions(codes, probabilities[np.arange(len(codes)), codes], continuous)


def count_outcomes(probabilities: Floats, is_right: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each band of probability, how many choices were wrong and how many right."""
    bands = np.minimum((probabilities * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    return np.bincount(2 * bands + is_right, minlength=2 * CONFIDENCE_BINS).reshape(-1, 2)
