"""A bank as numbers, and the exact ISH and CSI of any pairs of its items."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vectors import Floats, ItemVectors, Rows, StoredVectors
from ishspark.text.statistics import count_lists
from ishspark.text.tokens import Tokens

Singles = NDArray[np.float32]

TOLERANCE = 1e-9
"""A score meets a threshold t at t - TOLERANCE, so that identical items meet a threshold of 1."""
BLOCK_BYTES = 32 << 20


@dataclass(frozen=True)
class EncodedBank:
    """Items are known by their row. A score is NaN where an item has no vector."""

    vectors: ItemVectors | StoredVectors
    stems: sparse.csr_array
    """CSI's vectors: items by stems, in whole numbers."""

    @classmethod
    def from_texts(cls, texts: Iterable[str], space: Space) -> "EncodedBank":
        return cls.from_tokens(space.settings.analyzer.tokens(texts), space)

    @classmethod
    def from_tokens(cls, tokens: Tokens, space: Space) -> "EncodedBank":
        stems = csi_vectors(space.settings.analyzer.terms(tokens), space.settings.csi_counts)
        return cls(ItemVectors.from_tokens(tokens, space), stems)

    @classmethod
    def from_table(cls, rows: pa.Table, space: Space | None, stems: int) -> "EncodedBank":
        """Columns of lists: `stems` with their `counts`, and `words` of the space or a `vector`."""
        (starts, held), (_, counts) = unlisted(rows["stems"]), unlisted(rows["counts"])
        matrix = sparse.csr_array((counts, held, starts), shape=(len(rows), stems))
        if space is None:
            return cls(StoredVectors(unlisted(rows["vector"])[1].reshape(len(rows), -1)), matrix)
        starts, codes = unlisted(rows["words"])
        kept = Tokens(space.vocabulary.words, codes, starts.astype(np.int64))
        return cls(ItemVectors(space, kept), matrix)

    def __len__(self) -> int:
        return int(self.stems.shape[0])

    @cached_property
    def stem_squares(self) -> Floats:
        """The squared length of each item's CSI vector."""
        return self.stems.power(2, np.float64).sum(axis=1)

    def singles(self, rows: range) -> Singles:
        """ISH vectors at length 1, in single precision."""
        singles = np.empty((len(rows), self.vectors.dimensions), np.float32)
        for start in range(0, len(rows), 256):
            singles[start : start + 256] = self.vectors.unit(np.array(rows[start : start + 256]))
        return singles

    def csi(self, a: Rows, b: Rows) -> Floats:
        """Equation 3 for each pair of rows (a[i], b[i])."""
        stems, a, b = self.stems, np.asarray(a, np.int64), np.asarray(b, np.int64)
        shared = _sparse_dots(stems.indptr, stems.indices, stems.data, a, b)
        with np.errstate(invalid="ignore"):
            return shared / np.sqrt(self.stem_squares[a] * self.stem_squares[b])

    def ish(self, a: Rows, b: Rows) -> Floats:
        """The cosine of the item vectors for each pair of rows (a[i], b[i])."""
        scores = np.empty(len(a))
        for batch in _batches_of_few_items(a, b, vectors_at_once(self.vectors.dimensions)):
            items, places = np.unique(np.concatenate([a[batch], b[batch]]), return_inverse=True)
            scores[batch] = _cosines(self.vectors.compose(items), *np.split(places, 2))
        return scores.round(12)  # the digits beyond are noise, and would put copies off 1


def vectors_at_once(dimensions: int) -> int:
    return int(np.clip(BLOCK_BYTES // (8 * max(1, dimensions)), 16, 4096))


def lists(starts: Rows, values: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(starts.astype(np.int32), values)


def unlisted(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], np.ndarray]:
    """Where each list starts, and all their values."""
    lengths = [np.diff(chunk.offsets) for chunk in column.chunks]
    values = np.concatenate([chunk.flatten().to_numpy() for chunk in column.chunks])
    return np.concatenate([[0], *lengths]).cumsum(dtype=np.int32), values


def csi_vectors(stems: Tokens, counts: bool) -> sparse.csr_array:
    vectors = count_lists(stems).tocsr()
    if not counts:
        vectors.data[:] = 1
    return vectors


def _batches_of_few_items(a: Rows, b: Rows, block: int) -> list[Rows]:
    """Group pairs so that a group names at most two blocks of items, and few items recur.

    Composing an item costs as much as 30 dot products. Similar pairs come in clusters, and a
    bandwidth-reducing order of their graph puts each cluster's items side by side.
    """
    items, places = np.unique(np.concatenate([a, b]), return_inverse=True)
    if len(items) <= 2 * block:
        return [np.arange(len(a))]
    first, second = np.split(places, 2)
    graph = sparse.csr_array((np.ones(len(a), bool), (first, second)), shape=(len(items),) * 2)
    blocks = np.argsort(reverse_cuthill_mckee(graph)) // block
    low, high = np.sort([blocks[first], blocks[second]], axis=0)
    tiles = low * len(items) + np.maximum(high, low + 1)
    order = np.argsort(tiles, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(tiles[order])) + 1)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _cosines(vectors: Floats, a: Rows, b: Rows) -> Floats:
    cosines = np.empty(len(a))
    for pair in range(len(a)):
        first, second = vectors[a[pair]], vectors[b[pair]]
        dot = first_square = second_square = 0.0
        for column in range(len(first)):
            dot += first[column] * second[column]
            first_square += first[column] * first[column]
            second_square += second[column] * second[column]
        cosines[pair] = dot / (np.sqrt(first_square) * np.sqrt(second_square))
    return cosines


@njit(cache=True, nogil=True)
def _sparse_dots(starts: Rows, columns: Rows, counts: Rows, a: Rows, b: Rows) -> Floats:
    dots = np.empty(len(a))
    for pair in range(len(a)):
        i, j, total = starts[a[pair]], starts[b[pair]], 0
        while i < starts[a[pair] + 1] and j < starts[b[pair] + 1]:
            left, right = columns[i], columns[j]
            if left == right:
                total += counts[i] * counts[j]
            i += left <= right
            j += right <= left
        dots[pair] = total
    return dots
