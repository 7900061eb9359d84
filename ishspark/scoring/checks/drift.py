"""Whether a prompt's new responses, or their scores, differ from those it was trained on."""

from collections import Counter
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import chdtrc

FEWEST = 20
SIGNIFICANCE = 0.001
"""Strict, because hundreds of prompts are tested at once."""
SCORE_SHIFT = 0.1
RESPONSE_SHIFT = 0.5
PROFILED = ("predicted", "word_count", "novelty")

DRIFT_COLUMNS = (
    "prompt_id responses:i drifted:b reason score_shift:f length_shift:f novelty_shift:f"
)


@dataclass(frozen=True)
class Profile:
    """Whole-number sums over scored responses, so they add up the same in any order."""

    predicted: dict[str, int]
    length: list[int]
    """The sum of ln(1 + words), in thousandths, and the sum of its squares."""
    novelty: list[int]

    @classmethod
    def of(cls, scores: pa.Table) -> "Profile":
        def sums(values: np.ndarray) -> list[int]:
            whole = np.round(1000 * values).astype(np.int64)
            return [int(whole.sum()), int(whole @ whole)]

        predicted = dict(sorted(Counter(scores["predicted"].to_pylist()).items()))
        lengths = np.log1p(scores["word_count"].to_numpy())
        return cls(predicted, sums(lengths), sums(scores["novelty"].to_numpy()))

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(
            Counter(self.predicted) + Counter(other.predicted),
            [a + b for a, b in zip(self.length, other.length, strict=True)],
            [a + b for a, b in zip(self.novelty, other.novelty, strict=True)],
        )

    @property
    def count(self) -> int:
        return sum(self.predicted.values())


def compare(trained: Profile, new: Profile) -> tuple[Any, ...]:
    """`DRIFT_COLUMNS` after the first. A shift is drift if large and unlikely to be chance."""
    labels = sorted({*trained.predicted, *new.predicted})
    counts = np.array(
        [[side.predicted.get(label, 0) for label in labels] for side in (trained, new)]
    )
    totals = counts.sum(axis=1, keepdims=True)
    expected = totals * counts.sum(axis=0) / totals.sum()
    chance = chdtrc(max(len(labels) - 1, 1), ((counts - expected) ** 2 / expected).sum())
    moved = float(np.abs(np.diff(counts / totals, axis=0)).sum() / 2)
    length = _standardised(trained.length, trained.count, new.length, new.count)
    novelty = _standardised(trained.novelty, trained.count, new.novelty, new.count)

    def stands_out(shift: float) -> bool:
        squared = shift**2 / (1 / trained.count + 1 / new.count)
        return shift >= RESPONSE_SHIFT and chdtrc(1, squared) < SIGNIFICANCE

    signs = {
        "scores": moved >= SCORE_SHIFT and chance < SIGNIFICANCE,
        "longer": stands_out(length),
        "shorter": stands_out(-length),
        "new_words": stands_out(novelty),
    }
    reason = ", ".join(name for name, shows in signs.items() if shows)
    verdict = (bool(reason), reason or None) if new.count >= FEWEST else (None, "too_few_to_tell")
    return new.count, *verdict, *(round(shift, 4) for shift in (moved, length, novelty))


def _standardised(before: list[int], count: int, after: list[int], new_count: int) -> float:
    """The difference of two means over the root of the mean of the two variances."""
    sides = [(*before, count), (*after, new_count)]
    variance = sum((squares * n - total**2) / n**2 for total, squares, n in sides) / 2
    return (after[0] / new_count - before[0] / count) / sqrt(variance + 1)
