"""How much of each part of an item another item has, term for term."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ishspark.matching.parts import Flags
from ishspark.matching.profiles import (
    ANSWER,
    ASKED,
    DISTRACTORS,
    KEY,
    NUMERAL,
    PASSAGE,
    STEM,
    Bags,
)
from ishspark.matching.vectors import Rows
from ishspark.matching.words import Values


class Measure(NamedTuple):
    """The terms of some parts that the other item has too, each as its weight to some power."""

    ours: tuple[int, ...]
    theirs: tuple[int, ...]
    power: int = 2
    unless: tuple[int, ...] = ()


MEASURES = {
    "stem": Measure((STEM,), (STEM,)),
    "key": Measure((KEY,), (KEY,)),
    "distractors": Measure((DISTRACTORS,), (DISTRACTORS,)),
    "passage": Measure((PASSAGE,), (PASSAGE,)),
    "rare": Measure((STEM, KEY), (STEM, KEY), power=4),
    "answer_in_stem": Measure((KEY,), (STEM,), unless=(STEM, NUMERAL)),
    "words": Measure((STEM, PASSAGE), (STEM, PASSAGE), power=0, unless=(NUMERAL,)),
    "terms": Measure((STEM, PASSAGE), (STEM, PASSAGE), power=0),
    "asked": Measure((ASKED,), (STEM,), power=0),
    "answer": Measure((ANSWER,), (STEM,), power=0),
}


def _among(parts: tuple[int, ...]) -> Flags:
    """Of each set of parts, whether it holds one of these."""
    return np.arange(256) & sum(1 << part for part in parts) > 0


_OURS = np.column_stack([_among(m.ours) & ~_among(m.unless) for m in MEASURES.values()])
_THEIRS = np.column_stack([_among(each.theirs) for each in MEASURES.values()])
_HALF_POWERS = np.array([each.power // 2 for each in MEASURES.values()])


@njit(cache=True, nogil=True)
def totals(bags: Bags) -> Values:
    """Items by measures: what each would be if the other item had every term."""
    found = np.zeros((len(bags.offsets) - 1, len(_HALF_POWERS)), np.float32)
    for row in range(len(found)):
        for at in range(bags.offsets[row], bags.offsets[row + 1]):
            parts, square = bags.parts[at], bags.weights[at] * bags.weights[at]
            powers = np.float32(1), square, square * square
            for measure in range(len(_HALF_POWERS)):
                value = powers[_HALF_POWERS[measure]]
                found[row, measure] += value * np.float32(_OURS[parts, measure])
    return found


@njit(cache=True, nogil=True)
def shared(left: Bags, a: Rows, right: Bags, b: Rows) -> Values:
    """Sides by measures by pairs."""
    found = np.zeros((2, len(_HALF_POWERS), len(a)), np.float32)
    for pair in range(len(a)):
        here, stop = np.uint64(left.offsets[a[pair]]), np.uint64(left.offsets[a[pair] + 1])
        there, end = np.uint64(right.offsets[b[pair]]), np.uint64(right.offsets[b[pair] + 1])
        while here < stop and there < end:
            first, second = left.terms[here], right.terms[there]
            if first == second:
                ours, theirs = left.parts[here], right.parts[there]
                square = left.weights[here] * left.weights[here]
                powers = np.float32(1), square, square * square
                for measure in range(len(_HALF_POWERS)):
                    value = powers[_HALF_POWERS[measure]]
                    forth = _OURS[ours, measure] & _THEIRS[theirs, measure]
                    back = _OURS[theirs, measure] & _THEIRS[ours, measure]
                    found[0, measure, pair] += value * np.float32(forth)
                    found[1, measure, pair] += value * np.float32(back)
            here, there = here + np.uint64(first <= second), there + np.uint64(second <= first)
    return found
