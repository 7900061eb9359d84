"""The stems that may give away an item's key, however much else they say.

Such a stem holds the item's ANSWER term and two of its three ASKED terms. The two items' vectors
may be far apart, as when one sentence of a vignette does it.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.matching.hashes import MULTIPLIER
from ishspark.matching.profiles import ANSWER, ASKED, STEM, Bags, leading
from ishspark.matching.vectors import Rows

Terms = NDArray[np.uint32]
NO_TERM = np.uint32((1 << 31) - 1)
LEAST_ASKED = 2
ANSWER_SLOTS = 1 << 18


def cue_terms(bags: Bags) -> Terms:
    """For each item, its ANSWER and its three ASKED terms, or `NO_TERM`."""
    places = [
        leading(bags.offsets, bags.weights * (bags.parts >> bit & 1), count)
        for bit, count in ((ANSWER, 1), (ASKED, 3))
    ]
    return np.append(bags.terms, NO_TERM)[np.hstack(places)]


class Askers(NamedTuple):
    """Items, each filed twice: under its answer with its first asked term, and with its second."""

    terms: Terms
    starts: Rows
    """Of each slot among the `rows`."""
    rows: Rows
    is_answer: NDArray[np.bool_]
    """Spares most look-ups, where the items are few."""
    filled: NDArray[np.uint8]
    """A bit for each eighth of a slot. It spares most look-ups where they are many."""

    @classmethod
    def of(cls, terms: Terms, chosen: NDArray[np.bool_] | bool = True) -> "Askers":
        """From `cue_terms`."""
        rows = np.flatnonzero(chosen & (terms[:, 0] != NO_TERM) & (terms[:, 2] != NO_TERM))
        size, answers = 4 << len(rows).bit_length(), terms[rows, :1].astype(np.uint64)
        eighths = _slot.py_func(answers, terms[rows, 1:3], 8 * size).astype(np.int64).ravel()
        slots, filled = eighths % size, np.zeros(8 * size, bool)
        filled[eighths] = True
        starts = np.append(0, np.bincount(slots, minlength=size).cumsum()).astype(np.int32)
        filed = rows[slots.argsort(kind="stable") // 2].astype(np.int32)
        is_answer = np.zeros(ANSWER_SLOTS, bool)
        is_answer[answers % ANSWER_SLOTS] = True
        return cls(
            np.ascontiguousarray(terms),
            starts,
            filed,
            is_answer,
            np.packbits(filled, None, "little"),
        )

    def cued_by(self, givers: Bags, room: int) -> Rows:
        """Two rows: a giver, and an item that it may cue. It reads `room` items of a slot."""
        codes = np.unique(_cued(self, givers, room))
        return np.array([codes >> 32, codes & 0xFFFFFFFF], np.int32)


@njit(inline="always")
def _slot(answer: Any, asked: Any, size: int) -> Any:
    """Of two terms, or of arrays of them."""
    return ((answer << np.uint64(32) | asked) * MULTIPLIER >> np.uint64(36)) & np.uint64(size - 1)


@njit(cache=True, nogil=True)
def _cued(askers: Askers, givers: Bags, room: int) -> NDArray[np.int64]:
    terms, starts, rows, is_answer, filled = askers
    size = len(starts) - 1
    found, stem = [0][:0], np.empty(len(givers.terms), np.uint32)
    for giver in range(len(givers.offsets) - 1):
        count = 0
        for at in range(givers.offsets[giver], givers.offsets[giver + 1]):
            stem[count] = givers.terms[at]
            count += givers.parts[at] >> STEM & 1
        for first in range(count):
            answer = stem[first]
            for second in range(count * is_answer[answer % ANSWER_SLOTS]):
                eighth = _slot(np.uint64(answer), stem[np.uint64(second)], 8 * size)
                if not filled[eighth >> np.uint64(3)] >> (eighth & np.uint64(7)) & np.uint64(1):
                    continue
                slot = np.int64(eighth) & (size - 1)
                for at in range(starts[slot], min(starts[slot + 1], starts[slot] + room)):
                    row, held = rows[at], 0
                    if terms[row, 0] == answer:
                        for nth in range(count):
                            for asked in range(1, 4):
                                held += stem[nth] == terms[row, asked]
                        if held >= LEAST_ASKED:
                            found.append(giver << 32 | row)
    return np.array(found, np.int64)
