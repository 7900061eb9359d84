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
        words = (self.space.word_weights, *self.space.kernel_arrays)
        _compose(items.codes, items.offsets, alpha, settings.tfidf, *words, vectors)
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

    def unit(self, rows: Rows) -> Floats:
        return normalize(self.values[rows].astype(np.float64))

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


@njit(cache=True, nogil=True, fastmath=True)
def _compose(
    codes: Rows,
    offsets: Rows,
    alpha: float,
    tfidf: bool,
    idf: Floats,
    dense: Floats,
    starts: Rows,
    columns: Rows,
    cells: Floats,
    vectors: Floats,
) -> None:
    """Each token adds its own term and its products with its neighbours, in one pass over its row.

    A product of a dense and a sparse row falls to the sparse one, any other to the second.
    """
    repeats = np.zeros(len(idf), np.int32)
    spread = np.zeros(vectors.shape[1], cells.dtype)  # the previous word's row, if it is sparse
    for item in range(len(offsets) - 1):
        words, vector = codes[offsets[item] : offsets[item + 1]], vectors[item]
        weights = np.ones(len(words))
        if tfidf:
            for word in words:
                repeats[word] += 1
            for place, word in enumerate(words):
                weights[place] = repeats[word] / len(words) * idf[word]
            for word in words:
                repeats[word] = 0
        for place, word in enumerate(words):
            weight, first, last = weights[place], place == 0, place == len(words) - 1
            follows_dense = not first and words[place - 1] < len(dense)
            before = dense[words[place - 1]] if follows_dense else spread
            by_before = 0.0 if first else alpha * weight * weights[place - 1]
            if word < len(dense):
                row = dense[word]
                for at in range(len(vector)):
                    vector[at] += row[at] * (weight + by_before * before[at])
                continue
            row_cells = range(uint64(starts[word]), uint64(starts[word + 1]))
            leads_dense = not last and words[place + 1] < len(dense)
            after = dense[words[place + 1]] if leads_dense else before
            by_after = alpha * weight * weights[place + 1] if leads_dense else 0.0
            for cell in row_cells:
                at = columns[cell]
                vector[at] += cells[cell] * (weight + by_before * before[at] + by_after * after[at])
            if not first and not follows_dense:
                spread[:] = 0
            if not last and not leads_dense:
                for cell in row_cells:
                    spread[columns[cell]] = cells[cell]
