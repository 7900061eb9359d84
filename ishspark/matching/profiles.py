"""All that comparing items needs, in flat arrays. An item's profile depends on that item alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.matching.marks import Marks
from ishspark.matching.vectors import Vectors
from ishspark.matching.words import Values

STEM, KEY, DISTRACTORS, PASSAGE, NUMERAL, SALIENT, ASKED, ANSWER = range(8)
"""The bits that say where an item has a term. The first are also the views of its vectors.
The weightiest terms of its stem and key are SALIENT. The weightiest three words of its stem are
ASKED, and the weightiest that its key adds is the ANSWER."""
SHARES = (1.0, 0.9, 0.3)
"""Of the views, in an item's one vector."""
ENCODER_SHARE = 0.7
"""Of a cosine, where there is an encoder. The rest is that of the word vectors."""


class Bags(NamedTuple):
    """Item i holds `terms[offsets[i]:offsets[i + 1]]`, in the order of their numbers."""

    offsets: NDArray[np.int64]
    terms: NDArray[np.uint32]
    weights: Values
    parts: NDArray[np.uint8]

    @classmethod
    def concat(cls, pieces: Sequence["Bags"]) -> "Bags":
        offsets, *columns = zip(*pieces, strict=True)
        ends = np.concatenate([[0], *map(np.diff, offsets)]).cumsum()
        return cls(ends, *map(np.concatenate, columns))

    def take(self, rows: NDArray[np.integer]) -> "Bags":
        sizes = self.offsets[rows + 1] - self.offsets[rows]
        at = stretches(self.offsets[rows], sizes)
        return Bags(np.append(0, sizes.cumsum()), self.terms[at], self.weights[at], self.parts[at])


@dataclass(frozen=True)
class Profiles:
    bags: Bags
    totals: Values
    """Items by `overlap.MEASURES`."""
    marks: Marks
    views: Vectors
    """From word vectors: stem, key and distractors."""
    encoded: Vectors | None = None
    """From an encoder: stem and key."""

    @classmethod
    def concat(cls, parts: Sequence["Profiles"]) -> "Profiles":
        if len(parts) == 1:
            return parts[0]
        encoded = [each.encoded for each in parts if each.encoded is not None]
        return cls(
            Bags.concat([each.bags for each in parts]),
            np.concatenate([each.totals for each in parts]),
            np.concatenate([each.marks for each in parts], dtype=parts[0].marks.dtype),
            Vectors.concat([each.views for each in parts]),
            Vectors.concat(encoded) if encoded else None,
        )

    def __len__(self) -> int:
        return len(self.marks)

    def take(self, rows: NDArray[np.integer]) -> "Profiles":
        encoded = None if self.encoded is None else self.encoded.take(rows)
        totals, marks = self.totals.take(rows, axis=0), self.marks.take(rows)
        return Profiles(self.bags.take(rows), totals, marks, self.views.take(rows), encoded)

    def vectors(self) -> Values:
        """One for each item, of length 1, or 0 if it has no words."""
        words = self.views.whole()
        if self.encoded is None:
            return words
        shares = np.sqrt([1 - ENCODER_SHARE, ENCODER_SHARE], dtype=np.float32)
        return np.hstack([shares[0] * words, shares[1] * self.encoded.whole()])


def stretches(starts: NDArray[np.integer], sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """range(start, start + size) for each, end to end."""
    ends = sizes.cumsum(dtype=np.int64)
    return np.repeat(starts - (ends - sizes), sizes) + np.arange(ends[-1] if len(ends) else 0)


@njit(cache=True, nogil=True)
def leading(offsets: NDArray[np.int64], weights: Values, count: int) -> NDArray[np.int64]:
    """For each run of weights, the places of its `count` highest above 0, and then -1."""
    places = np.full((len(offsets) - 1, count), -1)
    for row, best in enumerate(places):
        filled = 0
        for at in range(offsets[row], offsets[row + 1]):
            if weights[at] > (weights[best[-1]] if filled == count else 0):
                rank, filled = min(filled, count - 1), min(filled + 1, count)
                while rank and weights[best[rank - 1]] < weights[at]:
                    best[rank], rank = best[rank - 1], rank - 1
                best[rank] = at
    return places
