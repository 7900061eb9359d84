"""The smallest change to a model that brings its masked CSI under the threshold, and its effect.

CSI is a cosine of words, so the mean over a changed pool follows from the words of today's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ishspark.pools.audit.pool import Pool, has_vector, mask_numbers, normalized, squares
from ishspark.pools.generation.model import DISTRACTOR_SET
from ishspark.similarity.space.vectors import Floats, Rows
from ishspark.text.numbers import masked
from ishspark.text.statistics import document_frequency

MARGIN = 0.03
"""A change aims this far under the threshold, as new words are never quite as foreseen."""
MOST_NEW_VALUES = 20
MOST_VERSIONS = 8
REPLACEABLE = 0.75
"""The share of a stem's fixed words that a rewording can do without."""


@dataclass(frozen=True)
class Remedy:
    change: Literal["values", "versions", "sentences"]
    expected: float
    """The mean masked CSI after the change."""
    added: int
    """How many values, versions of the stem, or sentences to write."""
    words: int = 0
    """How many new words each version or sentence brings."""
    element: str = ""


@dataclass(frozen=True)
class Wording:
    """The words of a model's items, or of a random share of them."""

    counts: sparse.csr_array
    """Items by terms, as masked CSI counts them. No row is empty."""
    fixed: Rows
    """The terms that every stem holds, and no option."""
    fixed_words: list[str]
    """The same, as the first stem spells them."""
    items: int
    """In the pool from which these were taken."""

    @classmethod
    def of(cls, pool: Pool, first: pa.Table) -> "Wording":
        """From the pool's first items."""
        counts = pool.counts("csi_masked", np.arange(len(first)))
        counts = counts[has_vector(counts)]
        analyzer, terms = pool.space.settings.analyzer, pool.stems["csi_masked"].words
        in_all = np.flatnonzero(document_frequency(counts) == counts.shape[0])
        options = analyzer.terms(mask_numbers(analyzer.tokens(pc.list_flatten(first["options"]))))
        free = {terms[term]: term for term in in_all if terms[term] not in options.words}
        words = [word for word in analyzer.words(first["stem"][0].as_py()) if masked(word) == word]
        spelt = {t: w for w, t in zip(words, analyzer.word_terms(words), strict=True) if t in free}
        fixed = np.array([free[term] for term in spelt if term is not None], np.intp)
        return cls(counts, fixed, list(spelt.values()), len(pool))


def find_remedy(
    mean: float, threshold: float, feedback: Sequence[Mapping[str, Any]], wording: Wording
) -> Remedy | None:
    """More values if they suffice, else other words for the stem's own, else a further sentence."""
    if wording.counts.shape[0] < 2:
        return None
    target = threshold - MARGIN
    return (
        _more_values(mean, target, feedback)
        or _more_versions(mean, target, wording)
        or _further_sentence(mean, target, wording)
    )


def _more_values(
    mean: float, target: float, feedback: Sequence[Mapping[str, Any]]
) -> Remedy | None:
    """The pairs that share a value become fewer in proportion, and each loses the element's drop.

    An element that never differs alone has no drop of its own to go by.
    """
    found = []
    for row in feedback:
        floor, values = row["csi_masked_floor"], row["values"]
        if row["method"] == "fitted" or row["element"] == DISTRACTOR_SET or floor is None:
            continue
        if floor < target < mean:
            wanted = ceil(values * (mean - floor) / (target - floor))
            expected = floor + (mean - floor) * values / wanted
            found.append(Remedy("values", expected, wanted - values, element=row["element"]))
    feasible = (remedy for remedy in found if remedy.added <= MOST_NEW_VALUES)
    return min(feasible, key=lambda remedy: remedy.added, default=None)


def _more_versions(mean: float, target: float, wording: Wording) -> Remedy | None:
    """Items of different versions no longer share the replaced words."""
    # Of the fixed words, the lightest are counted, so that any that are replaced will do.
    weights = np.sort(normalized(wording.counts).mean(axis=0)[wording.fixed] ** 2).cumsum()
    found = []
    for versions in range(2, MOST_VERSIONS + 1):
        same_version, same_item = _shares_of_pairs(wording.items, versions)
        expected = mean + same_item * (1 - mean) - (1 - same_version) * weights
        if len(enough := np.flatnonzero(expected[: int(REPLACEABLE * len(weights))] <= target)):
            words = int(enough[0]) + 1
            found.append(Remedy("versions", float(expected[words - 1]), versions - 1, words))
    return min(found, key=lambda remedy: remedy.added * remedy.words, default=None)


def _further_sentence(mean: float, target: float, wording: Wording) -> Remedy | None:
    """Each item grows by words that it shares only with the items that get the same sentence."""
    unit, sizes = normalized(wording.counts), squares(wording.counts)
    before = _mean_over_pairs(unit, np.ones(len(sizes)))
    longest = ceil(sizes.mean())
    for sentences in (5, 10, 20):
        same_sentence, same_item = _shares_of_pairs(wording.items, sentences)
        for words in range(1, longest + 1):
            kept = sizes / (sizes + words)
            others = mean - before + _mean_over_pairs(unit, np.sqrt(kept))
            expected = (1 - same_item) * others + same_item * kept.mean()
            expected += same_sentence * words * np.mean((sizes + words) ** -0.5) ** 2
            if expected <= target:
                return Remedy("sentences", float(expected), sentences, words)
    return None


def _shares_of_pairs(items: int, values: int) -> tuple[float, float]:
    """If each item comes with each of some new values: the pairs of one value, and of one item."""
    others = items * values - 1
    return (items - 1) / others, (values - 1) / others


def _mean_over_pairs(unit: sparse.csr_array, scales: Floats) -> float:
    total, n = scales @ unit, len(scales)
    return float(total @ total - scales @ scales) / (n * (n - 1))
