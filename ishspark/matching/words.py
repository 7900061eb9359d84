"""Each term's number, weight and vector. None of them depends on the bank that holds the term."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ishspark.matching.hashes import MULTIPLIER, hash_texts, mixed
from ishspark.models import word_vectors
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import stem_counts
from ishspark.text.languages import ENGLISH
from ishspark.text.numbers import is_numeral

Values = NDArray[np.float32]

DIMENSIONS = word_vectors.DIMENSIONS
LETTERS = 24
"""The spelling of a longer term is read this far."""


@dataclass(frozen=True)
class Vocabulary:
    terms: list[str]
    """Stems, as `Matcher.analyzer` gives them."""
    language: str = ENGLISH

    @cached_property
    def numbers(self) -> NDArray[np.uint32]:
        """The same for a term in every vocabulary."""
        return self._hashes.astype(np.uint32)

    @cached_property
    def weights(self) -> Values:
        """How much each term tells, from near 0 to about 1."""
        counts = stem_counts(Analyzer(joined=True))
        rates = np.array([counts[term] for term in self.terms]) * 10 / counts.total()
        return (np.log(rates.clip(0, 0.5) + 1e-4) / np.log(1e-4)).astype(np.float32)

    @cached_property
    def are_numerals(self) -> NDArray[np.bool_]:
        return np.fromiter(map(is_numeral, self.terms), bool, len(self.terms))

    def vectors(self) -> Values:
        """Of length 1. A term that has no trained vector gets one from its spelling."""
        rows = np.full(len(self.terms), -1)
        if self.language == ENGLISH:
            rows = word_vectors.english().rows_of(self.terms)
        vectors = np.empty((len(rows), DIMENSIONS), np.float32)
        if (known := rows >= 0).any():
            vectors[known] = word_vectors.english().levels[rows[known]]
        vectors[~known] = self._spelled(np.flatnonzero(~known))
        return unit(vectors)

    @cached_property
    def _hashes(self) -> NDArray[np.uint64]:
        return hash_texts(pa.array(self.terms, pa.large_string())).text

    def _spelled(self, rows: NDArray[np.intp]) -> Values:
        """Random signs for the term and each run of its letters. 1945 is no spelling of 1946."""
        padded = [f" {term} " * term.isalpha() for term in map(self.terms.__getitem__, rows)]
        letters = np.array(padded, f"U{LETTERS}").view(np.uint32).reshape(-1, LETTERS)
        row, at = np.nonzero(letters[:, 2:])
        runs = letters[row, 1].astype(np.uint64)  # "increase" is no spelling of "decrease"
        for step in range(3):
            runs = runs * MULTIPLIER + letters[row, at + step]
        seeds, column = np.unique(np.append(mixed(runs), self._hashes[rows]), return_inverse=True)
        words = mixed(seeds[:, None] + np.arange(DIMENSIONS // 64, dtype=np.uint64))
        signs = np.unpackbits(words.view(np.uint8), axis=1) - np.float32(0.5)
        held = np.ones(len(column), np.float32), (np.append(row, np.arange(len(rows))), column)
        return sparse.csr_array(held, (len(rows), len(seeds))) @ signs


def unit(vectors: Values) -> Values:
    """Along the last axis. Zeros stay."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-9)[..., None]
