"""Responses that have a good answer's words and may say its opposite."""

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.scorers.gaming.known import Known
from ishspark.scoring.scorers.texts import Texts

NEAR, SAME = 0.75, 0.93
"""The cosines of two sets of words from which one is a variant of the other, and all but it."""
MARGIN = 0.1


class Reversals:
    """Word counts cannot see a `not` or a `less` that no training response had in that place."""

    def __init__(self, known: Known) -> None:
        self._known, self._sets = known, known.texts.sets(*known.neutral(known.texts))
        self._sides = self._side(known.texts)

    def nearness(self, texts: Texts) -> NDArray[np.float32]:
        """To a credited answer's reverse, if clearly nearer than any text of its own side."""
        sets = texts.sets(*self._known.neutral(texts))
        near = sets.shared(self._sets) * self._sets.sizes.clip(1) ** -0.5
        near *= sets.sizes.clip(1)[:, None] ** -0.5
        sides, credited = self._side(texts), self._known.is_credited
        reverse, like = (
            np.choose(sides, [near[:, each].max(axis=1, initial=0) for each in columns])
            for columns in (
                (credited & (self._sides == 1), credited & (self._sides == 0)),
                (self._sides == 0, self._sides == 1),
            )
        )
        return np.where(reverse > like + MARGIN, reverse, 0)

    def _side(self, texts: Texts) -> NDArray[np.int64]:
        """1 where a text has an odd number of reversing words, so `not less` sides with `more`."""
        return texts.total(self._known.reverses(texts)).astype(int) % 2
