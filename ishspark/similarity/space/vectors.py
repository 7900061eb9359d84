"""Item vectors: equation 2 of Latifi et al. (2016).

A vector takes 16 KB and its tokens about 150 bytes, so items are kept and shipped as tokens, and
composed a block at a time where they are needed.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numba import njit, uint64
from numpy.typing import NDArray

from ishspark.similarity.space.space import Space
from ishspark.text.tokens import Tokens

Floats = NDArray[np.float64]
Rows = NDArray[np.integer]

CACHED_ITEMS = 64
"""So few vectors stay in the processor's cache from one kernel to the next."""


@dataclass(frozen=True)
class ItemVectors:
    space: Space
    kept: Tokens

    @classmethod
    def from_tokens(cls, tokens: Tokens, space: Space) -> "ItemVectors":
        return cls(space, space.vocabulary.keep(tokens))

    @property
    def dimensions(self) -> int:
        return self.space.dimensions

    def compose(self, rows: Rows, alpha: float | None = None) -> Floats:
        """sum(s_i v_i) + alpha sum((s_j v_j) * (s_j+1 v_j+1)) for each chosen item."""
        settings, items = self.space.settings, self.kept.take(rows)
        alpha = float(settings.alpha if alpha is None else alpha)
        vectors = np.zeros((len(rows), self.dimensions))
        weights = _weigh(items.codes, items.offsets, settings.tfidf, self.space.word_weights)
        dense, *cells = self.space.kernel_arrays
        for first in range(0, len(rows), CACHED_ITEMS):
            last = first + CACHED_ITEMS
            given = items.codes, items.offsets[first : last + 1], weights, alpha, dense
            _add_dense(*given, vectors[first:last])
            _add_sparse(*given, *cells, vectors[first:last])
        return vectors

    def unit(self, rows: Rows) -> Floats:
        """The chosen items' vectors at length 1. An item without a vector gets zeros."""
        return normalize(self.compose(rows))

    def absent(self) -> NDArray[np.bool_]:
        """Which items have no vector."""
        # One word with a weight and a cell makes a vector: words do not cancel out exactly.
        counts = np.diff(self.space.cells.indptr) > 0
        if self.space.settings.tfidf:
            counts &= self.space.word_weights > 0
        so_far = np.concatenate([[0], counts[self.kept.codes].cumsum(dtype=np.int32)])
        return np.diff(so_far[self.kept.offsets]) == 0

    def as_bytes(self) -> pa.Array:
        """A value for each item, the same for copies."""
        return _cut(self.kept.codes, self.kept.offsets)


@dataclass(frozen=True)
class StoredVectors:
    """Vectors that came without their text."""

    values: NDArray[np.float32]

    @property
    def dimensions(self) -> int:
        return int(self.values.shape[1])

    def compose(self, rows: Rows) -> Floats:
        return self.values[rows].astype(np.float64)

    def unit(self, rows: Rows) -> Floats:
        return normalize(self.compose(rows))

    def absent(self) -> NDArray[np.bool_]:
        return np.asarray(~self.values.any(axis=1))

    def as_bytes(self) -> pa.Array:
        return _cut(self.values, np.arange(len(self.values) + 1) * self.dimensions)


def _cut(values: np.ndarray, starts: Rows) -> pa.Array:
    buffers = [None, pa.py_buffer(starts * values.itemsize), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, buffers)


@njit(cache=True, nogil=True, fastmath=True)
def normalize(vectors: Floats) -> Floats:
    """Scale each row to length 1, in place. Rows of zeros stay."""
    for row in range(vectors.shape[0]):
        square = 0.0
        for column in range(vectors.shape[1]):
            square += vectors[row, column] * vectors[row, column]
        scale = 1 / np.sqrt(square) if square > 0 else 0.0
        for column in range(vectors.shape[1]):
            vectors[row, column] *= scale
    return vectors


@njit(cache=True, nogil=True)
def _weigh(codes: Rows, offsets: Rows, tfidf: bool, idf: Floats) -> Floats:
    """The s_i of each token."""
    weights, repeats = np.ones(len(codes)), np.zeros(len(idf), np.int32)
    for item in range(len(offsets) - 1 if tfidf else 0):
        words = codes[offsets[item] : offsets[item + 1]]
        for word in words:
            repeats[word] += 1
        for place, word in enumerate(words):
            weights[offsets[item] + place] = repeats[word] / len(words) * idf[word]
        for word in words:
            repeats[word] = 0
    return weights


@njit(cache=True, nogil=True, fastmath=True)
def _add_dense(
    codes: Rows, offsets: Rows, weights: Floats, alpha: float, dense: Floats, vectors: Floats
) -> None:
    """The terms of words with dense rows, and the products of two such neighbours.

    Four words go in one pass over the vector, which saves most of its loads and stores.
    """
    for item in range(len(offsets) - 1 if len(dense) else 0):
        vector, end = vectors[item], offsets[item + 1]
        v0, s0 = _dense_term(codes, weights, dense, end, end)
        for place in range(offsets[item], end, 4):
            v1, s1 = _dense_term(codes, weights, dense, place, end)
            v2, s2 = _dense_term(codes, weights, dense, place + 1, end)
            v3, s3 = _dense_term(codes, weights, dense, place + 2, end)
            v4, s4 = _dense_term(codes, weights, dense, place + 3, end)
            for at in range(len(vector)):
                t1, t2, t3, t4 = s1 * v1[at], s2 * v2[at], s3 * v3[at], s4 * v4[at]
                products = t1 * (s0 * v0[at] + t2) + t3 * (t2 + t4)
                vector[at] += t1 + t2 + t3 + t4 + alpha * products
            v0, s0 = v4, s4


@njit(cache=True, nogil=True, inline="always")
def _dense_term(codes: Rows, weights: Floats, dense: Floats, place: int, end: int) -> tuple:
    """A token's row and weight. The weight is 0 past the end, and for a word with a sparse row."""
    if place < end and codes[place] < len(dense):
        return dense[codes[place]], weights[place]
    return dense[0], 0.0


@njit(cache=True, nogil=True, fastmath=True)
def _add_sparse(
    codes: Rows,
    offsets: Rows,
    weights: Floats,
    alpha: float,
    dense: Floats,
    starts: Rows,
    columns: Rows,
    cells: Floats,
    vectors: Floats,
) -> None:
    """Each other word's term, and its products with the word before and a dense one after."""
    spread = np.zeros(vectors.shape[1], cells.dtype)  # the previous word's row, if it is sparse
    for item in range(len(offsets) - 1):
        vector = vectors[item]
        for place in range(offsets[item], offsets[item + 1]):
            word, weight = codes[place], weights[place]
            if word < len(dense):
                continue
            first, last = place == offsets[item], place == offsets[item + 1] - 1
            follows_dense = not first and codes[place - 1] < len(dense)
            before = dense[codes[place - 1]] if follows_dense else spread
            by_before = 0.0 if first else alpha * weight * weights[place - 1]
            leads_dense = not last and codes[place + 1] < len(dense)
            after = dense[codes[place + 1]] if leads_dense else before
            by_after = alpha * weight * weights[place + 1] if leads_dense else 0.0
            row_cells = range(uint64(starts[word]), uint64(starts[word + 1]))
            for cell in row_cells:
                at = columns[cell]
                vector[at] += cells[cell] * (weight + by_before * before[at] + by_after * after[at])
            if not first and not follows_dense:
                spread[:] = 0
            if not last and not leads_dense:
                for cell in row_cells:
                    spread[columns[cell]] = cells[cell]
