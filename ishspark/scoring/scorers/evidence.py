"""What the shared models see of a response: numbers that mean the same for every prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.texts import Floats
from ishspark.scoring.scorers.wording import COLUMNS

Wording = tuple[sparse.csr_array, NDArray[np.float32]]


@dataclass(frozen=True)
class Evidence:
    general: NDArray[np.float32]
    """Responses by features, from the question and the references alone."""
    by_label: NDArray[np.float32]
    """Responses by labels by features, from the prompt's training responses.

    The first feature is the prompt's own estimate of the label's probability.
    """
    terms: sparse.csr_array
    gaps: NDArray[np.float32]
    """`hashed_terms` and `meaning_gaps`, which owe nothing to the training responses."""

    @classmethod
    def of(
        cls,
        general: NDArray[np.floating],
        by_label: Floats | None = None,
        wording: Wording | None = None,
    ) -> "Evidence":
        """Rounded, so that the last bits of a matrix product do not decide a score."""
        count = len(general)
        by_label = np.zeros((count, 1, 0)) if by_label is None else by_label
        terms, gaps = wording or (sparse.csr_array((count, COLUMNS)), np.zeros((count, 0), "f4"))
        return cls(general.round(6).astype("f4"), by_label.round(6).astype("f4"), terms, gaps)

    @classmethod
    def concat(cls, parts: Sequence["Evidence"]) -> "Evidence":
        general, by_label, terms, gaps = zip(*(vars(part).values() for part in parts), strict=True)
        stacked = sparse.vstack(terms, format="csr")
        return cls(np.concatenate(general), np.concatenate(by_label), stacked, np.concatenate(gaps))

    def with_own(self, by_label: Floats) -> "Evidence":
        return Evidence.of(self.general, by_label, (self.terms, self.gaps))

    def __len__(self) -> int:
        return len(self.general)

    def take(self, rows: np.ndarray) -> "Evidence":
        return Evidence(self.general[rows], self.by_label[rows], self.terms[rows], self.gaps[rows])


class Examples(NamedTuple):
    """One prompt's training responses."""

    scale: Scale
    evidence: Evidence
    codes: NDArray[np.int64]
