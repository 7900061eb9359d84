"""What responses share with the texts that a prompt knows, and the features that need no label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.lexical.ngrams import GramSets
from ishspark.scoring.lexical.overlap import overlap_measures
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import CONTENT, LETTERS, VIEWS, WORDS, Floats, Rows, Texts
from ishspark.scoring.responses.words import Words
from ishspark.text.numbers import is_numeral
from ishspark.text.tokens import Tokens

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Comparison:
    """Some texts (rows) against the known texts (columns)."""

    shared: Sequence[Vectors]
    """For each view, how many n-grams two texts share."""
    sizes: Vectors
    known_sizes: Vectors
    meaning: Floats | None
    """The cosines of their vectors. Formats 1 and 2 have those only with an encoder."""

    @classmethod
    def of(
        cls, texts: Texts, vectors: Vectors | None, known: Texts, known_vectors: Vectors | None
    ) -> "Comparison":
        meaning = None
        if vectors is not None and known_vectors is not None:
            meaning = vectors @ known_vectors.astype(float).T
        ours, theirs = (np.stack([view.sizes for view in side.views]) for side in (texts, known))
        return cls(list(map(GramSets.shared, texts.views, known.views)), ours, theirs, meaning)

    def against(self, columns: slice | Rows) -> "Comparison":
        meaning = None if self.meaning is None else self.meaning[:, columns]
        shared = [counts[:, columns] for counts in self.shared]
        return Comparison(shared, self.sizes, self.known_sizes[:, columns], meaning)

    def cosines(self, view: int) -> Vectors:
        """For `CONTENT`, this is CSI."""
        ours, theirs = (np.maximum(s[view], 1) ** -0.5 for s in (self.sizes, self.known_sizes))
        return self.shared[view] * ours[:, None] * theirs

    @cached_property
    def nearness(self) -> Vectors:
        """In letters and in stems."""
        return (self.cosines(LETTERS) + self.cosines(WORDS)) / 2


def beyond_question(sample: Words, question: Words) -> Words:
    """What a reference adds: repeating the question earns nothing."""
    asked = {word[:5] for word in question}
    return [word for word in sample if word[:5] not in asked]


def general_features(texts: Texts, reading: Reading, pairs: Comparison) -> Floats:
    """`pairs` has a column for each sample, for each `beyond_question`, and for the question."""
    samples, question, count = reading.samples, reading.question, len(reading.samples)
    whole, added = pairs.against(slice(count)), pairs.against(slice(count, 2 * count))
    asked = pairs.against(slice(2 * count, None))
    overlap = overlap_measures(texts.tokens, Tokens.from_lists([*samples, question]))
    lengths = np.log1p(texts.lengths)
    negated = texts.total(texts.among(reading.reader.negations)) > 0
    features = [lengths / 2 - 1, np.exp(-lengths), negated]
    features += [np.full(len(texts), float(bool(given))) for given in (samples, question)]
    for side in (overlap[:, :-1].max(axis=1, initial=0), overlap[:, -1]):
        features += [np.log1p(side[:, 0]) / 2, side[:, 1], np.sqrt(side[:, 2])]
    features += [_best(side.cosines(view)) for side in (whole, asked) for view in VIEWS]
    for side in (whole, added, asked):
        for view in (CONTENT, LETTERS):
            features.append(_best(side.shared[view] / np.maximum(side.known_sizes[view], 1)))
            features.append(_best(side.shared[view]) / np.maximum(side.sizes[view], 1))
    features += _against_closest(texts, negated, reading, whole.cosines(LETTERS))
    if pairs.meaning is not None:
        features += [_best(side.meaning) for side in (whole, added, asked)]
    return np.column_stack(features)


def _against_closest(
    texts: Texts, negated: NDArray[np.bool_], reading: Reading, alike: Vectors
) -> list[np.ndarray]:
    """Whether negation, numbers and length differ from the closest reference's."""
    if not reading.samples:
        return [np.zeros(len(texts))] * 5
    samples, closest = reading.samples, alike.argmax(axis=1)
    denies = np.array([not reading.reader.negations.isdisjoint(sample) for sample in samples])
    length, opposed = np.array(list(map(len, samples)))[closest], negated != denies[closest]
    numbers, is_numeric = (
        [set(filter(is_numeral, each)) for each in samples],
        texts.each(is_numeral),
    )
    lacks, adds = np.zeros((2, len(texts)), bool)
    for place in np.unique(closest):
        rows, held = closest == place, [texts.among({number}) for number in numbers[place]]
        lacks |= rows & np.any([texts.total(marks) == 0 for marks in held], axis=0)
        adds |= rows & (texts.total(is_numeric > np.any(held, axis=0)) > 0)
    gap = (texts.lengths - length) / (texts.lengths + length + 1)
    return [opposed, opposed * _best(alike), lacks, adds, gap]


def _best(matches: NDArray[np.floating] | None) -> Floats:
    return np.asarray(matches).max(axis=1, initial=0).astype(float)
