"""Vectors in whole numbers, so that a product is the same however the work is cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit, uint64
from numba.extending import intrinsic
from numpy.typing import NDArray

from ishspark.matching.words import Values

Rows = NDArray[np.int32]
Levels = NDArray[np.int8]
Signs = NDArray[np.uint64]


@dataclass(frozen=True)
class Vectors:
    levels: Levels
    """Items by views by dimensions. A view is a part of an item, such as its key."""
    scales: Values
    """What brings each view to length 1; 0 where an item lacks it."""
    mix: Values
    """How much of each view makes the item's one vector of length 1."""

    @classmethod
    def of(cls, levels: Levels, shares: Values) -> "Vectors":
        """`shares` are the `mix`, but for a factor."""
        rows = np.arange(len(levels), dtype=np.int32)
        ones = np.ones(levels.shape[:2], np.float32)
        products = _cosines(levels, ones, rows, levels, ones, rows)
        lengths = np.sqrt(np.einsum("iin->ni", products), order="C")
        scales = (lengths > 0) / lengths.clip(1)
        whole = np.sqrt(_mixed(products, shares * scales, shares * scales))
        return cls(levels, scales, shares * (lengths > 0) / whole.clip(1e-9)[:, None])

    @classmethod
    def concat(cls, parts: Sequence["Vectors"]) -> "Vectors":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def take(self, rows: NDArray[np.integer]) -> "Vectors":
        return Vectors(*(values.take(rows, axis=0) for values in vars(self).values()))

    def whole(self) -> Values:
        return _whole(self.levels, self.scales * self.mix)

    def cosines(self, a: Rows, other: "Vectors", b: Rows) -> Values:
        """Our views by theirs by pairs; 0 where one is missing."""
        return _cosines(self.levels, self.scales, a, other.levels, other.scales, b)

    def nearness(self, cosines: Values, a: Rows, other: "Vectors", b: Rows) -> Values:
        """The cosines of the `whole` vectors, from those of the views."""
        return _mixed(cosines, self.mix.take(a, axis=0), other.mix.take(b, axis=0))


def rounded(vectors: Values) -> Levels:
    """Along the last axis, with the largest value as 127."""
    largest = np.maximum(vectors.max(axis=-1, initial=1e-9), -vectors.min(axis=-1, initial=0))
    scaled = vectors * (127 / largest)[..., None]
    return np.rint(scaled, out=scaled).astype(np.int8)


def _mixed(products: Values, ours: Values, theirs: Values) -> Values:
    total = np.zeros(len(ours), np.float32)
    for first, second in np.ndindex(products.shape[:2]):
        total += products[first, second] * ours[:, first] * theirs[:, second]
    return total


@njit(inline="always")
def product(first: Levels, second: Levels) -> np.int32:
    total = np.int32(0)
    for at in range(len(first)):
        total = np.int32(total + np.int32(np.int16(first[at]) * np.int16(second[at])))
    return total


@intrinsic
def _popcount(_context: Any, _bits: Any) -> Any:
    return uint64(uint64), lambda _context, builder, _signature, given: builder.ctpop(given[0])


@njit(inline="always")
def differing_bits(left: Signs, first: int, right: Signs, second: int) -> np.uint64:
    """Between two rows of `signs_of`."""
    count, one, other = np.uint64(0), np.uint64(first), np.uint64(second)
    for word in range(4):  # a fixed number is unrolled, and most rows have no more
        count += _popcount(left[one, word] ^ right[other, word])
    for word in range(4, left.shape[1]):
        count += _popcount(left[one, word] ^ right[other, word])
    return count


@njit(cache=True, nogil=True)
def _whole(levels: Levels, factors: Values) -> Values:
    whole = np.zeros((len(levels), levels.shape[2]), np.float32)
    for row in range(len(levels)):
        for view in range(levels.shape[1]):
            factor = factors[row, view]
            for at in range(levels.shape[2]):
                whole[row, at] += factor * np.float32(levels[row, view, at])
    return whole


@njit(cache=True, nogil=True)
def _cosines(
    left: Levels, left_scales: Values, a: Rows, right: Levels, right_scales: Values, b: Rows
) -> Values:
    views = left.shape[1]
    cosines = np.zeros((views, views, len(a)), np.float32)
    for pair in range(len(a)):
        for ours in range(views):
            for theirs in range(views):
                scale = left_scales[a[pair], ours] * right_scales[b[pair], theirs]
                total = product(left[a[pair], ours], right[b[pair], theirs])
                cosines[ours, theirs, pair] = total * scale
    return cosines
