"""Vectors in whole numbers, so that a product is the same however the work is cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.matching.words import Values

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class Vectors:
    levels: NDArray[np.int8]
    """Items by views by dimensions. A view is a part of an item, such as its key."""
    scales: Values
    """What brings each to length 1; 0 where an item lacks the view."""

    @classmethod
    def of(cls, vectors: Values) -> "Vectors":
        return cls(*_rounded(np.ascontiguousarray(vectors, np.float32)))

    @classmethod
    def concat(cls, parts: Sequence["Vectors"]) -> "Vectors":
        levels = np.concatenate([part.levels for part in parts])
        return cls(levels, np.concatenate([part.scales for part in parts]))

    def take(self, rows: NDArray[np.integer]) -> "Vectors":
        return Vectors(self.levels.take(rows, axis=0), self.scales.take(rows, axis=0))

    def view(self, number: int) -> Values:
        return self.levels[:, number] * self.scales[:, number, None]

    def cosines(self, a: Rows, other: "Vectors", b: Rows) -> Values:
        """Our views by theirs by pairs; 0 where one is missing."""
        return _cosines(self.levels, self.scales, a, other.levels, other.scales, b)


@njit(cache=True, nogil=True)
def _rounded(vectors: Values) -> tuple[NDArray[np.int8], Values]:
    levels, scales = np.zeros(vectors.shape, np.int8), np.zeros(vectors.shape[:2], np.float32)
    for row in range(len(vectors)):
        for view in range(vectors.shape[1]):
            given, largest, square = vectors[row, view], np.float32(0), 0
            for value in given:
                largest = max(largest, abs(value))
            if largest > 0:
                for at in range(len(given)):
                    level = np.int32(np.rint(given[at] * (np.float32(127) / largest)))
                    levels[row, view, at] = level
                    square += level * level
                scales[row, view] = 1 / np.sqrt(square)
    return levels, scales


@njit(cache=True, nogil=True)
def _cosines(
    left: NDArray[np.int8],
    left_scales: Values,
    a: Rows,
    right: NDArray[np.int8],
    right_scales: Values,
    b: Rows,
) -> Values:
    views = left.shape[1]
    cosines = np.zeros((views, views, len(a)), np.float32)
    for pair in range(len(a)):
        for ours in range(views):
            for theirs in range(views):
                first, second, total = left[a[pair], ours], right[b[pair], theirs], np.int32(0)
                for at in range(len(first)):
                    total = np.int32(total + np.int32(np.int16(first[at]) * np.int16(second[at])))
                scale = left_scales[a[pair], ours] * right_scales[b[pair], theirs]
                cosines[ours, theirs, pair] = total * scale
    return cosines
