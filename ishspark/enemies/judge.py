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
from ishspark.enemies.settings import DEFAULT_CUT, EnemySettings
from ishspark.matching.agreement import Agreement
from ishspark.matching.cues import Askers, cue_terms
from ishspark.matching.profiles import Profiles

Rows = NDArray[np.integer]

DIGITS, HIGHEST = 6, 0.999999
NEARNESS, CEILING = np.array([[-1, 0.555, 0.56, 1], [-15, -0.4, 0, 19]])
"""The most log odds that a pair may have at each nearness, unless its stems have one gist or one
may cue the other. So the search misses no pair that scoring every pair would list."""
REFIT_REACH, SPELLING_REACH = 0.1, 0.18
"""Pairs may be so much further apart after a refit, and in a language without word vectors."""
DEFINED = 1.1
"""The least log odds of a pair that is listed by definition: three to one."""
PAIRS_AT_ONCE = 5000
"""Few enough for the processor's cache, and no power of 2, whose rows would collide there."""


@dataclass(frozen=True)
class Judge:
    english: bool = True
    refit: Refit | None = None

    @classmethod
    def of(cls, items: Profiles) -> "Judge":
        return cls(bool(items.marks["english"].all()))

    def __call__(self, left: Profiles, a: Rows, right: Profiles, b: Rows) -> Scored:
        scored = np.empty(len(a), SCORED)
        scored["a"], scored["b"] = a, b
        for start in range(0, len(a), PAIRS_AT_ONCE):
            batch = slice(start, start + PAIRS_AT_ONCE)
            self._fill(scored[batch], Agreement.of(left, a[batch], right, b[batch]))
        return scored

    def least_nearness(self, score: float) -> float:
        """That of any pair with such a score, but for the exceptions to the `CEILING`."""
        score = min(max(score, 1 - HIGHEST), HIGHEST)
        return float(np.interp(np.log(score / (1 - score)), CEILING, self._nearness))

    @property
    def _nearness(self) -> Floats:
        return NEARNESS - REFIT_REACH * bool(self.refit) - SPELLING_REACH * (not self.english)

    def _fill(self, scored: Scored, pairs: Agreement) -> None:
        weighed, related = features(pairs), relate(pairs)
        logits = network.logits(weighed)
        if self.refit:  # a programme's own verdicts outrank our definitions
            logits = self.refit.logits(weighed, related.kind, logits)
        else:
            logits[related.by_definition] = np.logaddexp(DEFINED, logits[related.by_definition])
        exempt = pairs.same("gist") | pairs.may_cue
        ceiling = np.interp(pairs.nearness + 2 * exempt, self._nearness, CEILING)
        chance = (1 + np.tanh(np.minimum(logits, ceiling) / 2)) / 2
        scored["score"] = np.where(related.certain, 1, chance.round(DIGITS).clip(0, HIGHEST))
        scored["kind"], scored["direction"] = related.kind, related.direction
        scored["negated"], scored["stem"] = related.negated, pairs.similarity("stem")
        scored["key"] = np.where(pairs.both_have("key"), key_similarity(pairs), np.nan)
        alike = pairs.similarity("distractors")
        scored["distractors"] = np.where(pairs.both_hold("distractors"), alike, np.nan)


def scores(left: Profiles, a: Rows, right: Profiles, b: Rows) -> Floats:
    """Of `left[a[i]]` with `right[b[i]]`. By default, `enemies` lists those from 0.5 up."""
    return Judge.of(left)(left, a, right, b)["score"].copy()


def kin(items: Profiles, cut: float = DEFAULT_CUT) -> Rows:
    """A number for each item. Two that reach the cut from beyond `least_nearness` share theirs."""
    judge, gists = Judge.of(items), items.marks["gist"]
    a, b = Askers.of(cue_terms(items.bags)).cued_by(items.bags, EnemySettings().max_candidates)
    far = Agreement.of(items, a, items, b).nearness < judge.least_nearness(cut)
    a, b = a[far], b[far]
    listed = judge(items, a, items, b)["score"] >= cut
    groups = np.unique(gists, return_inverse=True)[1]
    if not listed.any():
        return groups
    from scipy.sparse import coo_array, csgraph  # slow to load

    links = coo_array(
        (listed[listed], groups[np.array([a, b])[:, listed]]), (len(items), len(items))
    )
    return csgraph.connected_components(links, directed=False)[1][groups]
