"""The score of a pair of items. It depends on those two, and on nothing else in their bank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies import network
from ishspark.enemies.features import features
from ishspark.enemies.kinds import key_similarity, relate
from ishspark.enemies.network import Floats
from ishspark.enemies.refit import Refit
from ishspark.enemies.scoring import SCORED, Scored
from ishspark.matching.agreement import Agreement
from ishspark.matching.profiles import Profiles

Rows = NDArray[np.integer]

DIGITS, HIGHEST = 6, 0.999999
NEARNESS, CEILING = np.array([[-1, 0.51, 0.52, 1], [-15, -0.4, 0, 19]])
"""The most log odds that a pair may have at each nearness, unless its stems have one gist. So a
search by vectors misses no pair that scoring every pair would list."""
REFIT_REACH = 0.1
"""A refit may list pairs that are so much further apart."""
DEFINED = 1.1
"""The least log odds of a pair that is listed by definition: three to one."""
PAIRS_AT_ONCE = 5000
"""Few enough for the processor's cache, and no power of 2, whose rows would collide there."""


@dataclass(frozen=True)
class Judge:
    refit: Refit | None = None

    def __call__(self, left: Profiles, a: Rows, right: Profiles, b: Rows) -> Scored:
        scored = np.empty(len(a), SCORED)
        scored["a"], scored["b"] = a, b
        for start in range(0, len(a), PAIRS_AT_ONCE):
            batch = slice(start, start + PAIRS_AT_ONCE)
            self._fill(scored[batch], Agreement.of(left, a[batch], right, b[batch]))
        return scored

    def least_nearness(self, score: float) -> float:
        """That of any pair with such a score, unless its stems have one gist."""
        score = min(max(score, 1 - HIGHEST), HIGHEST)
        return float(np.interp(np.log(score / (1 - score)), CEILING, self._nearness))

    @property
    def _nearness(self) -> Floats:
        return NEARNESS - REFIT_REACH * bool(self.refit)

    def _fill(self, scored: Scored, pairs: Agreement) -> None:
        weighed, related = features(pairs), relate(pairs)
        logits = network.logits(weighed)
        if self.refit:  # a programme's own verdicts outrank our definitions
            logits = self.refit.logits(weighed, related.kind, logits)
        else:
            logits[related.by_definition] = np.logaddexp(DEFINED, logits[related.by_definition])
        ceiling = np.interp(pairs.nearness + 2 * pairs.same("gist"), self._nearness, CEILING)
        chance = (1 + np.tanh(np.minimum(logits, ceiling) / 2)) / 2
        scored["score"] = np.where(related.certain, 1, chance.round(DIGITS).clip(0, HIGHEST))
        scored["kind"], scored["direction"] = related.kind, related.direction
        scored["negated"], scored["stem"] = related.negated, pairs.similarity("stem")
        scored["key"] = np.where(pairs.both_have("key"), key_similarity(pairs), np.nan)
        alike = pairs.similarity("distractors")
        scored["distractors"] = np.where(pairs.both_hold("distractors"), alike, np.nan)


def scores(left: Profiles, a: Rows, right: Profiles, b: Rows) -> Floats:
    """Of `left[a[i]]` with `right[b[i]]`. By default, `enemies` lists those from 0.5 up."""
    return Judge()(left, a, right, b)["score"].copy()


def score_matrix(items: Profiles) -> Floats:
    """Every item with every other, and 0 with itself."""
    a, b = np.triu_indices(len(items), 1)
    matrix = np.zeros((len(items), len(items)))
    matrix[a, b] = matrix[b, a] = scores(items, a, items, b)
    return matrix
