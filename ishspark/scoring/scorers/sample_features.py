"""How a response compares with the question and the sample references. It needs no training."""

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.responses.words import Words
from ishspark.scoring.scorers.comparison import Comparison
from ishspark.scoring.scorers.overlap import overlap_measures
from ishspark.scoring.scorers.reading import Reading
from ishspark.scoring.scorers.texts import CONTENT, LETTERS, VIEWS, Floats, Texts
from ishspark.text.numbers import is_numeral
from ishspark.text.tokens import Tokens, numbers_of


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
    texts: Texts, negated: NDArray[np.bool_], reading: Reading, alike: NDArray[np.float32]
) -> list[np.ndarray]:
    """Whether negation, numbers and length differ from the closest reference's."""
    if not reading.samples:
        return [np.zeros(len(texts))] * 5
    samples, closest = Texts.of(reading.reader, reading.samples), alike.argmax(axis=1)
    opposed = negated != (samples.total(samples.among(reading.reader.negations)) > 0)[closest]
    numbers = {word: n for n, word in enumerate(filter(is_numeral, samples.tokens.words))}

    def numbers_held(side: Texts) -> NDArray[np.bool_]:
        """The last column is for any number that no sample has."""
        held, marks = np.zeros((len(side), len(numbers) + 1), bool), side.each(is_numeral)
        columns = numbers_of(side.tokens.words, numbers)[side.tokens.codes]
        held[side.rows[marks], columns[marks]] = True
        return held

    ours, theirs, length = numbers_held(texts), numbers_held(samples)[closest], samples.lengths
    return [
        opposed,
        opposed * _best(alike),
        (theirs > ours).any(axis=1),
        (ours > theirs).any(axis=1),
        (texts.lengths - length[closest]) / (texts.lengths + length[closest] + 1),
    ]


def _best(matches: NDArray[np.floating] | None) -> Floats:
    return np.asarray(matches).max(axis=1, initial=0).astype(float)
