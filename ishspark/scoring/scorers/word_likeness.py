"""Words that are alike in meaning or in spelling, so that `hairline` stands in for `hair`."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler
from scipy import sparse

from ishspark.models import word_vectors
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import Texts, greatest
from ishspark.scoring.responses.words import Reader, Words
from ishspark.scoring.scorers.comparison import Vectors
from ishspark.text.english import stem_counts
from ishspark.text.languages import ENGLISH
from ishspark.text.tokens import numbers_of

KEY_WORDS = 256
ASKED_WEIGHT = 0.45
"""Of a word that the question holds too."""
LEAST_COSINE, LEAST_SPELLING = 0.2, 0.75
"""Up to these, two words are not alike at all."""


@dataclass(frozen=True)
class Terms:
    """The distinct content stems of some texts."""

    stems: Words
    codes: NDArray[np.int64]
    """One text's after another's."""
    lengths: NDArray[np.int64]
    levels: Vectors
    """Each stem's vector, in whole numbers, so that products are exact. Zero if it has none."""

    @classmethod
    def of(cls, texts: Texts) -> "Terms":
        terms = replace(texts.stems, codes=texts.stems.codes[texts.is_term]).compact()
        lengths = texts.total(texts.is_term).astype(int)
        return cls(
            terms.words, terms.codes.astype(int), lengths, _levels(texts.reader, terms.words)
        )

    def vectors(self, reading: Reading) -> Vectors:
        """Of each text: its stems' vectors added up, the rare ones counting most."""
        weights = _weights(reading, self.stems, 1) / _norms(self.levels)
        cells = weights[self.codes], self.codes, np.append(0, self.lengths.cumsum())
        sums = sparse.csr_array(cells, (len(self.lengths), len(self.stems))) @ self.levels
        return np.asarray(sums / _norms(sums)[:, None])


class KeyWords:
    """The stems of a prompt's samples, and those that its responses use most."""

    def __init__(self, reading: Reading, stems: Words) -> None:
        self.stems, self._levels = stems, _levels(reading.reader, stems)
        self.weights = _weights(reading, stems, 0.5)
        self._places = {stem: place for place, stem in enumerate(stems)}
        self._is_word = np.array(list(map(str.isalpha, stems)), bool)

    @classmethod
    def choose(cls, reading: Reading) -> "KeyWords":
        terms = Terms.of(reading.responses)
        uses = dict(zip(terms.stems, np.bincount(terms.codes).tolist(), strict=True))
        for stem in {stem for text in reading.samples for stem in reading.reader.content(text)}:
            uses[stem] = uses.get(stem, 0) + 3
        return cls(reading, sorted(uses, key=lambda stem: (-uses[stem], stem))[:KEY_WORDS])

    def matches(self, terms: Terms) -> NDArray[np.float32]:
        """Texts by key words: how like each is the most like of a text's stems."""
        alike = np.zeros((len(terms.stems), len(self.stems)), np.float32)
        words = np.flatnonzero([stem.isalpha() for stem in terms.stems])  # a number must be exact
        spelt = [terms.stems[place] for place in words.tolist()]
        spelling = process.cdist(spelt, self.stems, scorer=JaroWinkler.similarity)
        levels = terms.levels[words]
        cosines = levels @ self._levels.T / _norms(levels)[:, None] / _norms(self._levels)
        alike[words] = self._is_word * np.maximum(
            (cosines - LEAST_COSINE) / (1 - LEAST_COSINE),
            (spelling - LEAST_SPELLING) / (1 - LEAST_SPELLING),
        ).clip(0)
        same = numbers_of(terms.stems, self._places)
        alike[same >= 0, same[same >= 0]] = 1
        return greatest(np.floor(255 * alike) / 255, terms.codes, terms.lengths)


def _levels(reader: Reader, stems: Words) -> Vectors:
    if reader.language != ENGLISH:
        return np.zeros((len(stems), 1), np.float32)
    vectors = word_vectors.english()
    rows = numbers_of(stems, vectors.rows)
    return vectors.levels[rows] * (rows >= 0).astype(np.float32)[:, None]


def _weights(reading: Reading, stems: Words, power: float) -> NDArray[np.float32]:
    """By rarity in English, to some power, and less for the question's own words."""
    reader, asked = reading.reader, set(reading.reader.content(reading.question))
    counts = stem_counts(reader.analyzer) if reader.language == ENGLISH else {}
    rarity = np.log1p(3_000 / np.array([counts.get(stem, 0) + 10 for stem in stems])) / 5
    shares = [ASKED_WEIGHT if stem in asked else 1 for stem in stems]
    return np.asarray(rarity**power * shares, np.float32)


def _norms(vectors: Vectors) -> Vectors:
    return np.sqrt(np.square(vectors).sum(axis=1)) + np.float32(1e-9)
