"""Responses that have a good answer's words and may say its opposite."""

from collections.abc import Sequence

import numpy as np

from ishspark.scoring.responses.words import Words
from ishspark.scoring.scorers.ngrams import GramIndex, GramSets
from ishspark.scoring.scorers.reading import Reading
from ishspark.text.opposites import NEUTRAL, REVERSING

NEAR = 0.75
"""The cosine of two sets of words from which one response is a variant of the other."""
MARGIN = 0.1


class Reversals:
    """Word counts cannot see a `not` or a `less` that no training response had in that place."""

    def __init__(self, reading: Reading) -> None:
        self._negations = reading.reader.negations
        known, scale = [*reading.responses, *reading.samples], reading.prompt.scale
        earning = [scale.earns(label) for label in reading.prompt.labels]
        self._earns = np.array(earning + [True] * len(reading.samples), bool)
        self._known, self._known_sides = GramIndex(self._neutral(known)), self._sides(known)

    def among(self, texts: Sequence[Words]) -> list[bool]:
        """Whether each is clearly nearer a good answer's reverse than any text of its own side."""
        words = self._neutral(texts)
        sizes = np.outer(words.sizes, self._known.sizes).astype(float).clip(1)
        near = self._known.shared(words) / np.sqrt(sizes)
        opposed = self._sides(texts)[:, None] != self._known_sides
        reverse = near.max(axis=1, initial=0, where=opposed & self._earns)
        like = near.max(axis=1, initial=0, where=~opposed)
        return ((reverse >= NEAR) & (reverse > like + MARGIN)).tolist()

    def _neutral(self, texts: Sequence[Words]) -> GramSets:
        """The words of each, without those that negate, and with opposites as one word."""
        unsaid = self._negations | {"do", "does", "did"}
        said = [[NEUTRAL.get(w, w) for w in text if w not in unsaid] for text in texts]
        return GramSets.of_words(said, [1])

    def _sides(self, texts: Sequence[Words]) -> np.ndarray:
        """1 where a text has an odd number of reversing words, so `not less` sides with `more`."""
        reversing = self._negations | REVERSING
        return np.array([sum(map(reversing.__contains__, text)) % 2 for text in texts], int)
