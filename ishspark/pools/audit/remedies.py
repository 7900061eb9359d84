"""The smallest change to a model that brings its masked CSI under the threshold, and its effect.

CSI is a cosine of words, so the mean over a changed pool follows from the words of today's.
"""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ishspark.pools.audit.pool import Pool, Unit, has_vector, normalized, squares
from ishspark.pools.columns import DISTRACTOR_SET
from ishspark.report.wording import counted
from ishspark.similarity.space.vectors import Floats
from ishspark.text.numbers import masked

MARGIN = 0.03
"""A change aims this far under the threshold, as new words are never quite as foreseen."""
MOST_NEW_VALUES = 20
MOST_VERSIONS = 8
REPLACEABLE = 0.75
"""The share of a stem's fixed words that a rewording can do without."""


class Remedy(NamedTuple):
    writing: int
    """How many values or words it takes."""
    expected: float
    """The mean masked CSI after the change."""
    change: str


def find_remedy(
    pool: Pool, first: pa.Table, mean: float, threshold: float, feedback: Sequence[dict[str, Any]]
) -> tuple[Remedy | None, list[str]]:
    """More values if they suffice, else other words for the stem's own, else a further sentence.

    `first` are the pool's first items. It also gives the fixed words.
    """
    counts = pool.counts("csi_masked", np.arange(len(first)))
    counts, target = counts[has_vector(counts)], threshold - MARGIN
    fixed = _fixed_words(pool, first, counts)
    weights = normalized(counts).mean(axis=0)[list(fixed)] ** 2
    remedy = (
        _more_values(mean, target, feedback)
        or _more_versions(mean, target, len(pool), weights)
        or _further_sentence(mean, target, len(pool), counts)
    )
    return remedy, list(fixed.values())


def _fixed_words(pool: Pool, first: pa.Table, counts: Unit) -> dict[int, str]:
    """The terms that every stem holds, and no option, as the first stem spells them."""
    analyzer, terms = pool.space.settings.analyzer, pool.terms["csi_masked"].words
    options = analyzer.words(
        " ".join(first["options"].combine_chunks().flatten().unique().tolist())
    )
    in_options = set(analyzer.stems(set(options)))
    in_all = np.flatnonzero((counts > 0).sum(axis=0) == counts.shape[0]).tolist()
    free = {terms[term]: term for term in in_all if terms[term] not in in_options}
    words = [word for word in analyzer.words(first["stem"][0].as_py()) if masked(word) == word]
    spelled = zip(analyzer.word_terms(words), words, strict=True)
    return {free[term]: word for term, word in spelled if term is not None and term in free}


def _more_values(
    mean: float, target: float, feedback: Sequence[Mapping[str, Any]]
) -> Remedy | None:
    """The pairs that share a value become fewer in proportion, and each loses the element's drop.

    An element that never differs alone has no drop of its own to go by.
    """
    found = []
    for row in feedback:
        element, floor, values = row["element"], row["csi_masked_floor"], row["values"]
        if row["method"] == "fitted" or element == DISTRACTOR_SET or floor is None:
            continue
        if floor < target < mean:
            added = ceil(values * (mean - floor) / (target - floor)) - values
            what = "wordings of" if element.partition(".")[0] == "stem" else "values to"
            change = f"add {added} {what} {element}, as long and as varied as today's"
            found.append(Remedy(added, floor + (mean - floor) * values / (values + added), change))
    return min((each for each in found if each.writing <= MOST_NEW_VALUES), default=None)


def _more_versions(mean: float, target: float, items: int, weights: Floats) -> Remedy | None:
    """Items of different versions no longer share the replaced words, which have `weights`."""
    # The lightest are counted, so that any that are replaced will do.
    lost, found = np.sort(weights).cumsum()[: int(REPLACEABLE * len(weights))], []
    for added in range(1, MOST_VERSIONS):
        same_version, same_item = _shares_of_pairs(items, added + 1)
        expected = mean + same_item * (1 - mean) - (1 - same_version) * lost
        if (words := int((expected > target).sum()) + 1) <= len(lost):
            change = (
                f"add {counted(added, 'version')} of the stem. In each, replace the same {words} "
                f"of its {len(weights)} fixed words with words that no other version has"
            )
            found.append(Remedy(added * words, float(expected[words - 1]), change))
    return min(found, key=lambda remedy: remedy.writing, default=None)


def _further_sentence(mean: float, target: float, items: int, counts: Unit) -> Remedy | None:
    """Each item grows by words that it shares only with the items that get the same sentence."""
    unit, sizes = normalized(counts), squares(counts)
    if len(sizes) < 2:
        return None
    before = _mean_over_pairs(unit, np.ones(len(sizes)))
    for sentences in (5, 10, 20):
        same_sentence, same_item = _shares_of_pairs(items, sentences)
        for words in range(1, ceil(sizes.mean()) + 1):
            kept = sizes / (sizes + words)
            others = mean - before + _mean_over_pairs(unit, np.sqrt(kept))
            expected = (1 - same_item) * others + same_item * kept.mean()
            expected += same_sentence * words * np.mean((sizes + words) ** -0.5) ** 2
            if expected <= target:
                change = (
                    f"add a part to the stem with {sentences} alternative sentences, each with "
                    f"{counted(words, 'content word')} found nowhere else in the model"
                )
                return Remedy(sentences * words, float(expected), change)
    return None


def _shares_of_pairs(items: int, values: int) -> tuple[float, float]:
    """If each item comes with each of some new values: the pairs of one value, and of one item."""
    others = items * values - 1
    return (items - 1) / others, (values - 1) / others


def _mean_over_pairs(unit: Unit, scales: Floats) -> float:
    total, n = scales @ unit, len(scales)
    return float(total @ total - scales @ scales) / (n * (n - 1))
