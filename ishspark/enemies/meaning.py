"""Likeness in meaning: vectors of an item's parts, from word vectors or a sentence encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from ishspark.enemies.scope import Pairs, Rows, best_of_each
from ishspark.enemies.texts import Texts
from ishspark.models.encoder import Encoder
from ishspark.text.analyzer import Analyzer

Values = NDArray[np.float32]

STEM, KEY, FACT = range(3)
"""The views of an item. An encoder also reads its fact: the question followed by the key."""
VIEW_WEIGHTS = (1.0, 0.7, 1.0)
"""In the one vector by which neighbours are sought."""
LEAST_COSINE = 0.15
ITEMS_AT_ONCE, QUERIES_AT_ONCE = 32_768, 256
BASELINE_ITEMS = 300


@dataclass(frozen=True)
class Vectors:
    """In whole numbers, so that a product is exact however the work is cut."""

    levels: NDArray[np.int8]
    """Items by views by dimensions."""
    scales: Values
    """What brings each to length 1; 0 where an item lacks the view."""

    @classmethod
    def of(cls, vectors: NDArray[np.floating]) -> "Vectors":
        largest = np.abs(vectors).max(axis=-1, keepdims=True, initial=1e-9)
        return cls.from_levels(np.rint(vectors * (127 / largest)).astype(np.int8))

    @classmethod
    def from_levels(cls, levels: NDArray[np.int8]) -> "Vectors":
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", levels, levels, dtype=np.int32))
        return cls(levels, ((lengths > 0) / lengths.clip(1)).astype(np.float32))

    @classmethod
    def concat(cls, parts: Sequence["Vectors"]) -> "Vectors":
        levels = np.concatenate([part.levels for part in parts])
        return cls(levels, np.concatenate([part.scales for part in parts]))

    def take(self, rows: NDArray[np.integer]) -> "Vectors":
        return Vectors(self.levels[rows], self.scales[rows])

    @property
    def known(self) -> NDArray[np.bool_]:
        return self.scales[:, STEM] > 0

    def cosines(self, a: Rows, other: "Vectors", b: Rows) -> Values:
        """Our views by theirs by pairs; 0 where one is missing."""
        return _cosines(self.levels, self.scales, a, other.levels, other.scales, b)

    def neighbours(
        self, queries: Rows, other: "Vectors", line: Rows, first: Rows, stop: Rows, count: int
    ) -> Pairs:
        """For query i, the `count` nearest of the rows in `line` from `first[i]` to `stop[i]`."""
        found = [np.empty((3, 0))]
        line = line[(line >= first.min()) & (line < stop.max())]
        for start in range(0, len(line), ITEMS_AT_ONCE):
            rows = line[start : start + ITEMS_AT_ONCE]
            theirs, place = other._wholes[rows].astype(np.float32).T, min(count, len(rows))
            for at in range(0, len(queries), QUERIES_AT_ONCE):
                some = slice(at, at + QUERIES_AT_ONCE)
                products = self._whole(queries[some]) @ theirs
                if first[some].max() > rows[0] or stop[some].min() <= rows[-1]:
                    products *= (rows >= first[some, None]) & (rows < stop[some, None])
                least = np.partition(products, -place, axis=1)[:, -place, None]
                row, column = np.nonzero(products >= least.clip(LEAST_COSINE * 1e6))
                found.append(np.stack([queries[some][row], rows[column], products[row, column]]))
        a, b, products = np.concatenate(found, axis=1)
        best = best_of_each(a, b, products, count)
        return a[best].astype(np.int32), b[best].astype(np.int32)

    @cached_property
    def _wholes(self) -> NDArray[np.int16]:
        rows = np.arange(len(self.scales), dtype=np.int32)
        parts = np.array_split(rows, len(rows) // ITEMS_AT_ONCE + 1)
        return np.concatenate([self._whole(part).astype(np.int16) for part in parts])

    def _whole(self, rows: Rows) -> Values:
        """Whole numbers again, of length 1,000."""
        shares = self.scales[rows] * np.array(VIEW_WEIGHTS[: self.scales.shape[1]], np.float32)
        summed = np.einsum("ij,ijk->ik", shares, self.levels[rows].astype(np.float32))
        return np.rint(summed * (1000 / np.linalg.norm(summed, axis=1, keepdims=True).clip(1e-9)))


def embed(items: pa.Table, encoder: Encoder, analyzer: Analyzer) -> Vectors:
    """The three views of rows of `ITEM_TEXT`."""
    texts = Texts.of(items)
    parts = texts.stem, texts.question, texts.joined(texts.is_right)
    views = [
        analyzer.rewrite(text)
        for stem, question, key in zip(*(part.to_pylist() for part in parts), strict=True)
        # To an encoder, all numbers look alike.
        for text in (stem, key * any(map(str.isalpha, key)), f"{question} {key}" if key else stem)
    ]
    vectors = encoder.encode(views) * np.array(list(map(bool, views)), bool)[:, None]
    return Vectors.of(vectors.reshape(len(items), len(VIEW_WEIGHTS), vectors.shape[1]))


def unrelated_cosines(sample: Vectors) -> Values:
    """Views by views: the cosine that items of this bank have by chance, under this encoder.

    It is the lower quartile, so that a bank may be mostly one family.
    """
    a, b = np.nonzero(~np.eye(len(sample.scales), dtype=bool))
    cosines = sample.cosines(a.astype(np.int32), sample, b.astype(np.int32))
    quartiles = [[np.quantile(c[c != 0], 0.25) if c.any() else 0 for c in row] for row in cosines]
    return np.array(quartiles, np.float32)


def baseline_rows(hashes: NDArray[np.uint64]) -> Rows:
    """Distinct items drawn by hash, so that their ids and order do not matter."""
    return np.sort(np.unique(hashes, return_index=True)[1][:BASELINE_ITEMS]).astype(np.int32)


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
