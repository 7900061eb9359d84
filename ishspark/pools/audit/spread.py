"""How similarity is spread over a pool's pairs, by visiting all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from ishspark.pools.audit.pool import Unit, cosines, has_vector
from ishspark.similarity.space.vectors import Floats, Rows

BINS_PER_UNIT = 50
"""Histogram bins are 0.02 wide and run from -1, as a space with `svd` gives negative ISH too."""
ROWS_A_TILE = 512


@dataclass
class Spread:
    """One measure over the pairs of the `items` that have a vector. None if there is no pair."""

    items: int = 0
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    sd: float | None = None
    histogram: list[int] = field(default_factory=list)

    def widen(self, scores: Floats) -> None:
        """Take in the scores of more pairs, for the minimum and maximum only."""
        if scores.size:
            low, high = round(float(scores.min()), 12), round(float(scores.max()), 12)
            self.low = low if self.low is None else min(self.low, low)
            self.high = high if self.high is None else max(self.high, high)


def scan_pairs(unit: Unit, groups: Rows | None = None) -> Spread:
    """Exact figures over all pairs of rows, or over those whose `groups` differ."""
    present = has_vector(unit)
    groups = (np.arange(len(present)) if groups is None else groups)[present]
    spread = Spread(items=len(groups))
    histogram = np.zeros(2 * BINS_PER_UNIT, np.int64)
    # Sums are taken about the first score, which keeps a small variance exact.
    pairs, origin, total, square = 0, 0.0, 0.0, 0.0
    for scores in _pair_scores(unit if present.all() else unit[present], groups):
        spread.widen(scores)
        bins = ((scores + (1 + 1e-9)) * BINS_PER_UNIT).astype(np.intp)
        histogram += np.bincount(np.minimum(bins, len(histogram) - 1), minlength=len(histogram))
        origin = origin if pairs else float(scores[0])
        scores -= origin
        pairs, total, square = (
            pairs + len(scores),
            total + scores.sum(),
            square + np.dot(scores, scores),
        )
    if pairs:
        spread.mean = round(origin + float(total) / pairs, 12)
        spread.sd = round(sqrt(max(square / pairs - (total / pairs) ** 2, 0)), 12)
        spread.histogram = histogram.tolist()
    return spread


def _pair_scores(unit: Unit, groups: Rows) -> Iterator[Floats]:
    for start in range(0, len(groups), ROWS_A_TILE):
        rows = slice(start, start + ROWS_A_TILE)
        places = np.arange(start, len(groups))
        wanted = (groups[rows, None] != groups[start:]) & (places[:ROWS_A_TILE, None] < places)
        if wanted.any():
            yield cosines(unit[rows], unit[start:])[wanted]
