"""What the shared models see of a response: numbers that mean the same for every prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.scoring.lexical.texts import Floats, Rows
from ishspark.scoring.responses.labels import Scale

TERM_COLUMNS = 2**16


@dataclass(frozen=True)
class Evidence:
    """Rounded, so that the last bits of a matrix product do not decide a score."""

    general: NDArray[np.float32]
    """Responses by features, from the question and the references alone."""
    terms: sparse.csr_array
    gaps: NDArray[np.float32]
    """`hashed_terms` and what pretrained models add, which owe nothing to training responses."""
    by_label: NDArray[np.float32]
    """Responses by labels by features, from the prompt's training responses.

    The first feature is the prompt's own estimate of the label's probability.
    """

    @classmethod
    def of(
        cls, general: Floats, terms: sparse.csr_array | None = None, *gaps: NDArray[np.float32]
    ) -> "Evidence":
        terms = sparse.csr_array((len(general), TERM_COLUMNS)) if terms is None else terms
        none = np.zeros((len(general), 0), np.float32)
        return cls(general.round(6).astype("f4"), terms, np.hstack([none, *gaps]), none[:, None])

    @classmethod
    def concat(cls, parts: Sequence["Evidence"]) -> "Evidence":
        """With nothing `by_label`, for prompts differ in their labels."""
        general, terms, gaps, _ = zip(*(vars(part).values() for part in parts), strict=True)
        return cls.of(np.vstack(general), sparse.vstack(terms, format="csr"), np.vstack(gaps))

    def with_own(self, by_label: Floats) -> "Evidence":
        return replace(self, by_label=by_label.round(6).astype("f4"))

    def __len__(self) -> int:
        return len(self.general)

    def take(self, rows: np.ndarray) -> "Evidence":
        return Evidence(*(part[rows] for part in vars(self).values()))


class Examples(NamedTuple):
    """One prompt's training responses."""

    scale: Scale
    evidence: Evidence
    codes: Rows
