"""What responses share with the texts that a prompt knows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.scorers.ngrams import GramSets
from ishspark.scoring.scorers.texts import LETTERS, WORDS, Floats

Vectors = NDArray[np.float32]
Places = slice | NDArray[np.int64]


@dataclass(frozen=True)
class Comparison:
    """Some texts (rows) against the known texts (columns)."""

    shared: Sequence[NDArray[np.float32]]
    """For each view, how many n-grams two texts share."""
    sizes: NDArray[np.float32]
    known_sizes: NDArray[np.float32]
    meaning: Floats | None
    """The cosines of their vectors. Formats 1 and 2 have those only with an encoder."""

    @classmethod
    def of(
        cls,
        views: Sequence[GramSets],
        vectors: Vectors | None,
        known: Sequence[GramSets],
        known_vectors: Vectors | None,
    ) -> "Comparison":
        meaning = None
        if vectors is not None and known_vectors is not None:
            meaning = vectors @ known_vectors.astype(float).T
        ours, theirs = (np.stack([view.sizes for view in side]) for side in (views, known))
        return cls(list(map(GramSets.shared, views, known)), ours, theirs, meaning)

    def against(self, columns: Places) -> "Comparison":
        meaning = None if self.meaning is None else self.meaning[:, columns]
        shared = [counts[:, columns] for counts in self.shared]
        return Comparison(shared, self.sizes, self.known_sizes[:, columns], meaning)

    def cosines(self, view: int) -> NDArray[np.float32]:
        """For `CONTENT`, this is CSI."""
        ours, theirs = (np.maximum(s[view], 1) ** -0.5 for s in (self.sizes, self.known_sizes))
        return self.shared[view] * ours[:, None] * theirs

    @cached_property
    def nearness(self) -> NDArray[np.float32]:
        """In letters and in stems."""
        return (self.cosines(LETTERS) + self.cosines(WORDS)) / 2
