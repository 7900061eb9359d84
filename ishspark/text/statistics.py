"""How often terms occur, and in how many texts."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ishspark.text.tokens import Tokens


def count_matrix(tokens: Tokens) -> sparse.csr_array:
    """How often each text (row) holds each word (column)."""
    ones = np.ones(len(tokens.codes), np.int32)
    shape = (len(tokens), len(tokens.words))
    # Summing works in place, so it gets copies.
    counts = sparse.csr_array((ones, tokens.codes.copy(), tokens.offsets.copy()), shape=shape)
    counts.sum_duplicates()
    return counts


def count_lists(tokens: Tokens) -> sparse.csc_array:
    """`count_matrix`, column by column. It needs no sorting, so it is faster for many texts."""
    ones = np.ones(len(tokens.codes), np.int32)
    offsets = tokens.offsets.astype(np.int32 if len(ones) < 2**31 else np.int64)
    shape = (len(tokens), len(tokens.words))
    counts = sparse.csr_array((ones, tokens.codes, offsets), shape=shape).tocsc()
    counts.sum_duplicates()
    return counts


def document_frequency(texts: Tokens | sparse.csr_array) -> NDArray[np.int64]:
    """How many texts hold each word, from their tokens or a matrix of texts by words."""
    if isinstance(texts, Tokens):
        return np.diff(count_lists(texts).indptr).astype(np.int64)
    return np.bincount(texts.indices, minlength=texts.shape[1])


@dataclass(frozen=True, eq=False)
class TermStatistics:
    """Counts by word, which add up over the shards of a corpus in any order."""

    texts: int
    words: pa.Array
    counts: NDArray[np.int64]
    """Two rows: how often each word occurs, and in how many texts."""

    @classmethod
    def from_tokens(cls, tokens: Tokens) -> "TermStatistics":
        occurrences = np.bincount(tokens.codes, minlength=len(tokens.words))
        counts, used = np.stack([occurrences, document_frequency(tokens)]), occurrences > 0
        return cls(len(tokens), pa.array(tokens.words, pa.string()).filter(used), counts[:, used])

    def __add__(self, other: "TermStatistics") -> "TermStatistics":
        joined = pa.concat_arrays([self.words, other.words]).dictionary_encode()
        places = np.split(joined.indices.to_numpy(), [len(self.words)])
        counts = np.zeros((2, len(joined.dictionary)), np.int64)
        counts[:, places[0]] = self.counts
        counts[:, places[1]] += other.counts
        return TermStatistics(self.texts + other.texts, joined.dictionary, counts)

    @cached_property
    def occurrences(self) -> Counter[str]:
        return self._by_word(self.counts[0])

    @cached_property
    def document_frequency(self) -> Counter[str]:
        return self._by_word(self.counts[1])

    def _by_word(self, counts: NDArray[np.int64]) -> Counter[str]:
        return Counter(dict(zip(self.words.to_pylist(), counts.tolist(), strict=True)))
