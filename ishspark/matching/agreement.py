"""How two items agree and differ, in numbers for a judge to weigh."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.matching.parts import Flags
from ishspark.matching.profiles import (
    DISTRACTORS,
    KEY,
    NUMERAL,
    PASSAGE,
    QUESTION,
    STEM,
    Bags,
    Profiles,
)
from ishspark.matching.vectors import Rows
from ishspark.matching.words import Values


class Measure(NamedTuple):
    """The sum of weight ** power over the terms of some parts that the other item has too."""

    ours: tuple[int, ...]
    theirs: tuple[int, ...]
    power: int
    unless: tuple[int, ...] = ()


MEASURES = {
    "stem": Measure((STEM,), (STEM,), 2),
    "question": Measure((QUESTION,), (STEM,), 2),
    "key": Measure((KEY,), (KEY,), 2),
    "distractors": Measure((DISTRACTORS,), (DISTRACTORS,), 2),
    "passage": Measure((PASSAGE,), (PASSAGE,), 2),
    "told": Measure((STEM, KEY), (STEM, KEY), 2),
    "answer_in_stem": Measure((KEY,), (STEM,), 2, unless=(STEM, NUMERAL)),
    "words": Measure((STEM, PASSAGE), (STEM, PASSAGE), 0, unless=(NUMERAL,)),
    "terms": Measure((STEM, PASSAGE), (STEM, PASSAGE), 0),
}
_PLACES = {name: place for place, name in enumerate(MEASURES)}
_KINDS = np.arange(2 << NUMERAL)


def _among(parts: tuple[int, ...]) -> Flags:
    return _KINDS & sum(1 << part for part in parts) > 0


_OURS = np.array([_among(each.ours) & ~_among(each.unless) for each in MEASURES.values()]).T.copy()
_THEIRS = np.array([_among(each.theirs) for each in MEASURES.values()]).T.copy()
_POWERS = np.array([each.power for each in MEASURES.values()])


@dataclass(frozen=True)
class Agreement:
    """Of the pairs `left[a[i]]` and `right[b[i]]`. An array of two rows has one for each side."""

    left: Profiles
    a: Rows
    right: Profiles
    b: Rows

    @classmethod
    def of(
        cls, left: Profiles, a: NDArray[np.integer], right: Profiles, b: NDArray[np.integer]
    ) -> "Agreement":
        first, second = (np.ascontiguousarray(rows, np.int32) for rows in (a, b))
        return cls(left, first, right, second)

    @cached_property
    def cosines(self) -> Values:
        """By word vectors: the views of a, by those of b, by pairs."""
        return self.left.views.cosines(self.a, self.right.views, self.b)

    @cached_property
    def encoder_cosine(self) -> Values | None:
        if self.left.encoded is None or self.right.encoded is None:
            return None
        return self.left.encoded.cosines(self.a, self.right.encoded, self.b)[0, 0]

    def shared(self, measure: str) -> Values:
        return self._sums[0, :, _PLACES[measure]]

    def total(self, measure: str) -> Values:
        """What `shared` would be if the other item had every term."""
        return self._sums[1, :, _PLACES[measure]]

    def cover(self, measure: str) -> Values:
        """The share of a part of each item that the other has."""
        return self.shared(measure) / np.maximum(self.total(measure), 1e-9)

    def similarity(self, measure: str) -> Values:
        """The TF-IDF cosine of a part."""
        return np.sqrt(np.multiply(*self.cover(measure)))

    def both_hold(self, measure: str) -> Flags:
        return np.logical_and(*(self.total(measure) > 0))

    def mark(self, name: str) -> NDArray[np.integer]:
        return np.array([marks[name] for marks in self._marks])

    def same(self, name: str) -> Flags:
        return self._marks[0][name] == self._marks[1][name]

    def both_have(self, name: str) -> Flags:
        return (self._marks[0][name] != 0) & (self._marks[1][name] != 0)

    @cached_property
    def same_key(self) -> Flags:
        return self.both_have("key") & self.same("key")

    @cached_property
    def key_is_wrong(self) -> Flags:
        """Whether each item's key is a distractor of the other."""
        right, wrong = self.mark("right"), self.mark("wrong")[::-1]
        found = np.zeros(right.shape, bool)
        for place in range(wrong.shape[2]):
            found |= wrong[:, :, place] == right
        return found & (right != 0) & ~self.same_key

    @cached_property
    def _marks(self) -> tuple[NDArray[np.void], NDArray[np.void]]:
        return self.left.marks.take(self.a), self.right.marks.take(self.b)

    @cached_property
    def _sums(self) -> Values:
        return _sums(self.left.bags, self.a, self.right.bags, self.b)


@njit(cache=True, nogil=True)
def _sums(left: Bags, a: Rows, right: Bags, b: Rows) -> Values:
    """Shared and total, by sides by measures by pairs."""
    sums = np.zeros((2, 2, len(_POWERS), len(a)), np.float32)
    for pair in range(len(a)):
        for side, (own, row, other, partner) in enumerate(
            ((left, a[pair], right, b[pair]), (right, b[pair], left, a[pair]))
        ):
            there, end = other.offsets[partner], other.offsets[partner + 1]
            for at in range(own.offsets[row], own.offsets[row + 1]):
                while there < end and other.terms[there] < own.terms[at]:
                    there += 1
                is_shared = there < end and other.terms[there] == own.terms[at]
                for measure in range(len(_POWERS)):
                    if _OURS[own.parts[at], measure]:
                        value = own.weights[at] ** _POWERS[measure]
                        sums[1, side, measure, pair] += value
                        if is_shared and _THEIRS[other.parts[there], measure]:
                            sums[0, side, measure, pair] += value
    return sums
