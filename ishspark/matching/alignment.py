"""Matching each weighty term of an item with its likest term in the other, by their vectors."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.matching.profiles import KEY, NUMERAL, SALIENT, STEM, Bags
from ishspark.matching.vectors import Rows, differing_bits, product
from ishspark.matching.words import UNTRAINED, Trained, Values, trained

UNLIKE, ALIKE = 0.25, 0.8
"""The cosines between which two terms go from no match to a full one."""
UNLIKE_SIGNS = 108
"""Vectors that differ in more of their 256 signs are too unlike to be worth multiplying."""
MOST_TERMS = 32
"""More than an item has that are salient."""
SAME, OPPOSITE = 3, 2
"""As matches, these outrank any likeness."""


class Alignment(NamedTuple):
    """Each has a row for item a and one for item b. A term counts by its squared weight."""

    told: Values
    """The share of stem and key that the other's stem and key match."""
    stem: Values
    key: Values
    answer_in_stem: Values
    """The share of what the key adds to its stem that the other's stem matches."""
    missed: Values
    """The weight of the weightiest term that has no match."""
    opposed_stems: Values
    """1 if, for a term that the other's stem lacks, it has the opposite."""
    opposed_keys: Values


def align(left: Bags, a: Rows, right: Bags, b: Rows) -> Alignment:
    found = np.zeros((len(Alignment._fields), 2, len(a)), np.float32)
    _align(left, a, right, b, trained()[1], found)
    return Alignment(*found)


@njit(cache=True, nogil=True)
def _align(left: Bags, a: Rows, right: Bags, b: Rows, words: Trained, found: Values) -> None:
    places = np.zeros((2, MOST_TERMS), np.int64)
    # For each side's terms, the best match in the other's stem and in its key.
    best = np.zeros((2, MOST_TERMS, 2), np.float32)
    levels, scales, _, poles, signs = words
    for pair in range(len(a)):
        ours = _start(left, a[pair], right, b[pair], places[0], best[0])
        theirs = _start(right, b[pair], left, a[pair], places[1], best[1])
        for i in range(ours):
            first, first_parts = left.terms[places[0, i]], left.parts[places[0, i]]
            if first >= UNTRAINED or first_parts >> NUMERAL & 1:
                continue
            for j in range(theirs):
                second, second_parts = right.terms[places[1, j]], right.parts[places[1, j]]
                if second >= UNTRAINED or second_parts >> NUMERAL & 1:
                    continue
                if poles[first] and poles[first] == -poles[second]:
                    match = float(OPPOSITE)
                elif differing_bits(signs, first, signs, second) > UNLIKE_SIGNS:
                    continue
                else:
                    cosine = product(levels[first], levels[second])
                    cosine *= scales[first] * scales[second]
                    match = min((cosine - UNLIKE) / (ALIKE - UNLIKE), 1)
                for part in (STEM, KEY):
                    best[0, i, part] = max(best[0, i, part], match * (second_parts >> part & 1))
                    best[1, j, part] = max(best[1, j, part], match * (first_parts >> part & 1))
        _sum(left, places[0], ours, best[0], found[:, 0, pair])
        _sum(right, places[1], theirs, best[1], found[:, 1, pair])


@njit(cache=True, nogil=True)
def _start(
    own: Bags, row: int, other: Bags, partner: int, places: NDArray[np.int64], best: Values
) -> int:
    """Lists the salient terms, and marks each part of the other item that holds the very term."""
    count, there, end = 0, other.offsets[partner], other.offsets[partner + 1]
    for at in range(own.offsets[row], own.offsets[row + 1]):
        if own.parts[at] >> SALIENT & 1:
            while there < end and other.terms[there] < own.terms[at]:
                there += 1
            held = other.parts[there] if there < end and other.terms[there] == own.terms[at] else 0
            for part in (STEM, KEY):
                best[count, part] = SAME * (held >> part & 1)
            places[count] = at
            count += 1
    return count


@njit(cache=True, nogil=True)
def _sum(own: Bags, places: NDArray[np.int64], count: int, best: Values, found: Values) -> None:
    told = stem = key = answer = 1e-9
    for nth in range(count):
        weight, parts = own.weights[places[nth]], own.parts[places[nth]]
        in_stem = min(best[nth, STEM], 1) * (best[nth, STEM] != OPPOSITE)
        in_key = min(best[nth, KEY], 1) * (best[nth, KEY] != OPPOSITE)
        square, match = weight * weight, max(in_stem, in_key)
        told, found[0] = told + square, found[0] + square * match
        found[4] = max(found[4], weight * (1 - match))
        if parts >> STEM & 1:
            stem, found[1] = stem + square, found[1] + square * in_stem
            found[5] = max(found[5], np.float32(best[nth, STEM] == OPPOSITE))
        if parts >> KEY & 1:
            key, found[2] = key + square, found[2] + square * in_key
            found[6] = max(found[6], np.float32(best[nth, KEY] == OPPOSITE))
            if not parts >> STEM & 1:
                answer += square
                found[3] += square * in_stem * (1 - (parts >> NUMERAL & 1))
    for measure, total in enumerate((told, stem, key, answer)):
        found[measure] /= total
