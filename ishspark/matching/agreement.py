"""How two items agree and differ, in numbers for a judge to weigh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ishspark.matching import overlap
from ishspark.matching.alignment import Alignment, align
from ishspark.matching.cues import LEAST_ASKED
from ishspark.matching.parts import Flags
from ishspark.matching.profiles import ENCODER_SHARE, Profiles
from ishspark.matching.vectors import Rows
from ishspark.matching.words import Values

_PLACES = {name: place for place, name in enumerate(overlap.MEASURES)}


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
    def encoder_cosines(self) -> Values | None:
        """The same by the encoder, for stem and key."""
        if self.left.encoded is None or self.right.encoded is None:
            return None
        return self.left.encoded.cosines(self.a, self.right.encoded, self.b)

    @cached_property
    def encoder_cosine(self) -> Values | None:
        """Of the items as wholes."""
        ours, theirs, cosines = self.left.encoded, self.right.encoded, self.encoder_cosines
        if ours is None or theirs is None or cosines is None:
            return None
        return ours.nearness(cosines, self.a, theirs, self.b)

    @cached_property
    def may_cue(self) -> Flags:
        """Whether `cues` would find the pair, either way round."""
        return np.logical_or(*(self.shared("answer") > 0) & (self.shared("asked") >= LEAST_ASKED))

    @cached_property
    def nearness(self) -> Values:
        """The cosine of the items' `vectors`."""
        words = self.left.views.nearness(self.cosines, self.a, self.right.views, self.b)
        if self.encoder_cosine is None:
            return words
        return (1 - ENCODER_SHARE) * words + ENCODER_SHARE * self.encoder_cosine

    @cached_property
    def alignment(self) -> Alignment:
        return align(self.left.bags, self.a, self.right.bags, self.b)

    def shared(self, measure: str) -> Values:
        """By one of `overlap.MEASURES`."""
        return self._shared[:, _PLACES[measure]]

    def total(self, measure: str) -> Values:
        """What `shared` would be if the other item had every term."""
        return self._totals[:, _PLACES[measure]]

    def cover(self, measure: str) -> Values:
        """The share of a part of each item that the other has."""
        return self.shared(measure) / self.total(measure).clip(1e-9)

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
    def _shared(self) -> Values:
        return overlap.shared(self.left.bags, self.a, self.right.bags, self.b)

    @cached_property
    def _totals(self) -> Values:
        sides = (self.left, self.a), (self.right, self.b)
        return np.array([side.totals.take(rows, axis=0).T for side, rows in sides], order="C")
