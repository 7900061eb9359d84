"""Items as unit vectors under each of an audit's three measures."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ishspark.job.segments import item_tokens
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vectors import Floats, ItemVectors, Rows
from ishspark.text.numbers import masked
from ishspark.text.statistics import count_matrix, document_frequency
from ishspark.text.tokens import Tokens

MEASURES = ("ish", "csi", "csi_masked")
DENSE_TERMS = 300
"""A template has few terms, and dense arrays of those are many times faster."""

Unit: TypeAlias = Floats | sparse.csr_array
"""One row an item, of length 1, or of zeros for an item without a vector."""


def mask_numbers(tokens: Tokens) -> Tokens:
    return tokens.respell(map(masked, tokens.words))


@dataclass(frozen=True)
class Pool:
    tokens: Tokens
    space: Space

    @classmethod
    def from_items(cls, items: pa.Table, space: Space) -> "Pool":
        return cls(item_tokens(items, space.settings.analyzer), space)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def vectors(self) -> ItemVectors:
        return ItemVectors.from_tokens(self.tokens, self.space)

    @cached_property
    def stems(self) -> dict[str, Tokens]:
        """What each kind of CSI compares."""
        terms = self.space.settings.analyzer.terms
        return {"csi": terms(self.tokens), "csi_masked": terms(mask_numbers(self.tokens))}

    def unit(self, measure: str, rows: Rows) -> Unit:
        if measure == "ish":
            return self.vectors.unit(rows)
        return normalized(self.counts(measure, rows))

    def counts(self, measure: str, rows: Rows) -> sparse.csr_array:
        """Items by terms, as a kind of CSI counts them."""
        counts = count_matrix(self.stems[measure].take(rows)).astype(np.float64)
        if not self.space.settings.csi_counts:
            counts.data[:] = 1
        return counts

    def units(self, rows: Rows) -> dict[str, Unit]:
        units = {measure: self.unit(measure, rows) for measure in MEASURES}
        for measure, unit in units.items():
            if not isinstance(unit, np.ndarray) and unit.shape[1] <= DENSE_TERMS:
                units[measure] = unit.toarray()
        return units

    def varying_words_known(self) -> float | None:
        """The share that the space knows of the words that only some items hold.

        Each counts once for every item that holds it. Numbers count only if nothing else varies.
        """
        words, items = self.tokens.words, document_frequency(self.tokens)
        stop_words = self.space.settings.analyzer.stop_words
        items[(items == len(self)) | np.array([w in stop_words for w in words], bool)] = 0
        worded = items * np.array([masked(word) == word for word in words], bool)
        weights = worded if worded.any() else items
        if not weights.any():
            return None
        known = self.space.vocabulary.keep(Tokens.from_lists([w] for w in words)).lengths > 0
        return float(weights[known].sum() / weights.sum())

    def bigram_ratio(self, rows: Rows) -> float | None:
        """The median length of equation 2's bigram term, over that of its additive term."""
        additive = self.vectors.compose(rows, alpha=0)
        sizes, bigram_sizes = squares(additive), squares(self.vectors.compose(rows) - additive)
        ratios = np.sqrt(bigram_sizes[sizes > 0] / sizes[sizes > 0])
        return float(np.median(ratios)) if len(ratios) else None


def squares(rows: Unit) -> Floats:
    """Each row's squared length."""
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", rows, rows)
    return rows.power(2).sum(axis=1)


def normalized(counts: sparse.csr_array) -> sparse.csr_array:
    lengths = np.repeat(np.sqrt(squares(counts)), np.diff(counts.indptr))
    return sparse.csr_array((counts.data / lengths, counts.indices, counts.indptr), counts.shape)


def has_vector(rows: Unit) -> NDArray[np.bool_]:
    return squares(rows) > 0


def cosines(left: Unit, right: Unit) -> Floats:
    """Every row of `left` with every row of `right`."""
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return left @ right.T
    # A template's stems are in most items, where a dense product is many times faster.
    rare = document_frequency(right) <= right.shape[0] / 16
    scores = left[:, ~rare].toarray() @ right[:, ~rare].toarray().T
    scores += (left[:, rare] @ right[:, rare].T).toarray()
    return scores
