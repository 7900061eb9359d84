"""Items as unit vectors under each of an audit's three measures."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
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
DENSE_TERMS, DENSE_ITEMS = 600, 5_000
"""A template has few terms, and dense arrays of those are many times faster."""

Unit: TypeAlias = Floats | sparse.csr_array
"""One row an item, of length 1, or of zeros for an item without a vector."""


def mask_numbers(tokens: Tokens) -> Tokens:
    return tokens.respell(map(masked, tokens.words))


@dataclass(frozen=True)
class Pool:
    space: Space
    tokens: Tokens
    vectors: ItemVectors
    terms: dict[str, Tokens]
    """What each kind of CSI compares."""

    @classmethod
    def from_items(cls, items: pa.Table, space: Space) -> "Pool":
        analyzer = space.settings.analyzer
        tokens = item_tokens(items, analyzer)
        terms = {"csi": analyzer.terms(tokens), "csi_masked": analyzer.terms(mask_numbers(tokens))}
        return cls(space, tokens, ItemVectors.from_tokens(tokens, space), terms)

    def __len__(self) -> int:
        return len(self.tokens)

    def part(self, rows: Rows) -> "Pool":
        """As if only these items had been read."""

        def own(tokens: Tokens) -> Tokens:
            codes, used = pd.factorize((some := tokens.take(rows)).codes)
            return Tokens([tokens.words[code] for code in used], codes.astype("i4"), some.offsets)

        vectors = ItemVectors(self.space, self.vectors.kept.take(rows))
        terms = {measure: own(each) for measure, each in self.terms.items()}
        return Pool(self.space, own(self.tokens), vectors, terms)

    def unit(self, measure: str, rows: Rows) -> Unit:
        if measure == "ish":
            return self.vectors.unit(rows)
        return normalized(self.counts(measure, rows))

    def units(self, rows: Rows) -> dict[str, Unit]:
        return {measure: self.unit(measure, rows) for measure in MEASURES}

    def counts(self, measure: str, rows: Rows) -> Unit:
        """Items by terms, as a kind of CSI counts them."""
        counts = _counted(self.terms[measure].take(rows))
        return (counts if self.space.settings.csi_counts else counts > 0).astype(np.float64)

    def varying_words_known(self) -> float | None:
        """The share that the space knows of the words that only some items hold.

        Each counts once for every item that holds it. Numbers count only if nothing else varies.
        """
        words, items = self.tokens.words, (_counted(self.tokens) > 0).sum(axis=0)
        stop_words = self.space.settings.analyzer.stop_words
        items[(items == len(self)) | np.array([w in stop_words for w in words], bool)] = 0
        worded = items * np.array([masked(word) == word for word in words], bool)
        weights = worded if worded.any() else items
        if not weights.any():
            return None
        each = Tokens(words, np.arange(len(words), dtype="i4"), np.arange(len(words) + 1))
        return float(weights[self.space.vocabulary.keep(each).lengths > 0].sum() / weights.sum())

    def bigram_ratio(self, rows: Rows) -> float | None:
        """The median length of equation 2's bigram term, over that of its additive term."""
        additive = self.vectors.compose(rows, alpha=0)
        sizes, bigram_sizes = squares(additive), squares(self.vectors.compose(rows) - additive)
        ratios = np.sqrt(bigram_sizes[sizes > 0] / sizes[sizes > 0])
        return float(np.median(ratios)) if len(ratios) else None


def _counted(tokens: Tokens) -> Unit:
    items, words = len(tokens), len(tokens.words)
    if words > DENSE_TERMS or items > DENSE_ITEMS:
        return count_matrix(tokens)
    cells = np.repeat(np.arange(items) * words, tokens.lengths) + tokens.codes
    return np.bincount(cells, minlength=items * words).reshape(items, words)


def squares(rows: Unit) -> Floats:
    """Each row's squared length."""
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", rows, rows)
    return rows.power(2).sum(axis=1)


def normalized(counts: Unit) -> Unit:
    lengths = np.sqrt(squares(counts)).clip(1)
    if isinstance(counts, np.ndarray):
        return counts / lengths[:, None]
    cells = counts.data / lengths.repeat(np.diff(counts.indptr))
    return sparse.csr_array((cells, counts.indices, counts.indptr), counts.shape)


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
