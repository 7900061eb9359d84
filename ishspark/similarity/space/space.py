"""A semantic space: one co-occurrence vector for each kept word of a corpus."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.errors import InputError
from ishspark.similarity.space.cells import weigh
from ishspark.similarity.space.neighbours import count_cooccurrence, neighbour_unit
from ishspark.similarity.space.settings import APPLIED_TO_ITEMS, SpaceSettings
from ishspark.similarity.space.vocabulary import Vocabulary, count_words
from ishspark.text.languages import ENGLISH
from ishspark.text.tokens import Tokens

DENSE_BYTES = 48 << 20
"""Room for dense copies of the most frequent words' rows, which are nearly full anyway."""


@dataclass(frozen=True)
class Space:
    settings: SpaceSettings
    vocabulary: Vocabulary
    cells: sparse.csr_array
    """Row w is the vector of `vocabulary.words[w]`."""

    @classmethod
    def from_texts(cls, texts: Iterable[str], settings: SpaceSettings | None = None) -> "Space":
        """Build a space in this process, without Spark."""
        settings = settings or SpaceSettings()
        return cls.from_tokens(settings.analyzer.tokens(texts), settings)

    @classmethod
    def from_tokens(cls, tokens: Tokens, settings: SpaceSettings) -> "Space":
        words = count_words(tokens, settings)
        vocabulary = Vocabulary.from_counts(words, settings)
        counts = count_cooccurrence([tokens], vocabulary, settings)
        return cls.from_counts(counts, vocabulary, settings)

    @classmethod
    def from_counts(
        cls, counts: sparse.csr_array, vocabulary: Vocabulary, settings: SpaceSettings
    ) -> "Space":
        counts.sort_indices()
        counts.data /= neighbour_unit(settings)
        return cls(settings, vocabulary, weigh(counts, settings))

    def __reduce__(self) -> tuple[type, tuple[SpaceSettings, Vocabulary, sparse.csr_array]]:
        return Space, (self.settings, self.vocabulary, self.cells)  # without what is cached

    @property
    def dimensions(self) -> int:
        return int(self.cells.shape[1])

    @cached_property
    def word_weights(self) -> NDArray[np.float64]:
        """What TF-IDF multiplies a word's share of an item by."""
        return self.vocabulary.idf**self.settings.idf_power

    @cached_property
    def kernel_arrays(self) -> tuple[NDArray[np.generic], ...]:
        """The cells as the kernels of `vectors` read them."""
        cells = self.cells
        # Counts are mostly whole and small. Single precision then holds them exactly, in half the
        # bytes, and reading these is most of the work of composing.
        if np.array_equal(singles := cells.data.astype(np.float32), cells.data):
            cells = sparse.csr_array((singles, cells.indices, cells.indptr), shape=cells.shape)
        dense = cells[: DENSE_BYTES // (cells.data.itemsize * max(1, self.dimensions))].toarray()
        columns = cells.indices.astype(np.int32, copy=False).view(np.uint32)
        return dense, cells.indptr.astype(np.int64), columns, cells.data

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two spaces exactly when they give every item the same vector."""
        digest = hashlib.sha256("\n".join(self.vocabulary.words).encode())
        facts = [self.vocabulary.texts, self.settings.alpha, self.settings.tfidf, self.dimensions]
        facts += [self.settings.idf_power, self.settings.stemming]
        whole: list[Any] = [facts, self.vocabulary.document_frequency]
        whole += [self.cells.indptr, self.cells.indices]
        for numbers, kind in [*((each, "<f8") for each in whole), (self.cells.data, "<f4")]:
            for start in range(0, len(numbers), 1 << 20):
                digest.update(np.asarray(numbers[start : start + (1 << 20)], kind).data)
        if self.settings.language != ENGLISH:
            digest.update(self.settings.language.encode())
        return digest.hexdigest()[:16]

    def adjusted(self, wanted: SpaceSettings) -> "Space":
        """This space under the settings that were set by name in `wanted`."""
        changes = {name: getattr(wanted, name) for name in sorted(wanted.model_fields_set)}
        clashes = [
            f"{name} = {getattr(self.settings, name)!r}, not {value!r}"
            for name, value in changes.items()
            if name not in APPLIED_TO_ITEMS and value != getattr(self.settings, name)
        ]
        if clashes:
            raise InputError(
                f"the space was built with {'; '.join(clashes)}. "
                "Drop these settings, or build a space with them"
            )
        return replace(self, settings=self.settings.model_copy(update=changes))
