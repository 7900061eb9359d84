"""From the probability of each label to a score and a confidence."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import special

from ishspark.scoring.lexical.texts import Floats
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.rows import replaced

MAX_STRETCH = 2.0
RARE = 0.3
"""A label is rare if it has under this part of an even share of a prompt's responses."""
BALANCE, ADDED_COUNT = 0.3, 10
"""A label's probability is divided by its count in training, plus the second, to this power."""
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

    def confidence(self, probabilities: Floats) -> Floats:
        logits = special.logit(probabilities.clip(0, 1))
        return special.expit(self.intercept + self.slope * logits).round(4)

    def apply(self, scores: pa.Table) -> pa.Table:
        confidence = self.confidence(scores["confidence"].to_numpy())
        return replaced(scores, "confidence", pa.array(confidence))


class Decisions(NamedTuple):
    codes: NDArray[np.int64]
    probabilities: Floats
    """Of the chosen labels."""
    continuous: Floats
    """NaN for named labels."""


class Rule(NamedTuple):
    """How a label is chosen. By default, it is the most probable."""

    stretch: Stretch | None = None
    """For three or more numbers: the label that is nearest to the stretched score."""
    counts: tuple[int, ...] = ()
    """For other labels. The most probable one would give a rare label less often than people do."""

    @classmethod
    def fit(cls, probabilities: Floats, scale: Scale, codes: NDArray[np.int64]) -> "Rule":
        if scale.values is not None and len(scale.values) > 2:
            return cls(Stretch.fit(probabilities, scale.values, codes))
        return cls(None, tuple(np.bincount(codes, minlength=len(scale.labels)).tolist()))

    def decide(self, probabilities: Floats, scale: Scale) -> Decisions:
        codes = (probabilities / np.add(self.counts or 0, ADDED_COUNT) ** BALANCE).argmax(axis=1)
        continuous = np.full(len(probabilities), np.nan)
        if (values := scale.values) is not None:
            intercept, slope, rare = self.stretch or Stretch()
            expected = intercept + slope * probabilities @ values
            continuous = expected.clip(values[0], values[-1]).round(4)
            if self.stretch:
                # Where raters seldom give a 1, an answer that is a 0 or a 2 should not get one.
                below = np.maximum.accumulate(probabilities, axis=1)
                above = np.maximum.accumulate(probabilities[:, ::-1], axis=1)[:, ::-1]
                is_passed = (probabilities < np.minimum(below, above)) & np.isin(values, rare)
                codes = np.where(is_passed, np.inf, abs(continuous[:, None] - values)).argmin(1)
        return Decisions(codes, probabilities[np.arange(len(codes)), codes], continuous)


def count_outcomes(probabilities: Floats, is_right: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each band of probability, how many choices were wrong and how many right."""
    bands = np.minimum((probabilities * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    return np.bincount(2 * bands + is_right, minlength=2 * CONFIDENCE_BINS).reshape(-1, 2)
