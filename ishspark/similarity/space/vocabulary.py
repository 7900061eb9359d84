"""The words of a space, and what it keeps of a text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ishspark.similarity.space.settings import SpaceSettings
from ishspark.text.analyzer import PAPER, Analyzer
from ishspark.text.statistics import TermStatistics
from ishspark.text.tokens import Tokens, numbers_of

START, END = "<s>", "</s>"


def _stems(words: list[str], analyzer: Analyzer) -> list[str]:
    """Porter's rules leave nothing of the word `s`."""
    return [stem or word for stem, word in zip(analyzer.stems(words), words, strict=True)]


def count_words(tokens: Tokens, settings: SpaceSettings | None = None) -> TermStatistics:
    """Of stems, if the settings say so."""
    if settings and settings.stemming:
        tokens = tokens.respell(_stems(tokens.words, settings.analyzer))
    return TermStatistics.from_tokens(tokens)


@dataclass(frozen=True)
class Vocabulary:
    """The kept words, most frequent first. A word's place is its row, and its column if any."""

    words: list[str]
    document_frequency: NDArray[np.int64]
    texts: int
    stopwords: list[str]
    stemming: bool = False
    """Whether `words` and `stopwords` are stems."""
    analyzer: Analyzer = PAPER

    @classmethod
    def from_counts(cls, counts: TermStatistics, settings: SpaceSettings) -> "Vocabulary":
        def ranked(occurrences: dict[str, int]) -> list[str]:
            return sorted(sorted(occurrences), key=occurrences.__getitem__, reverse=True)

        analyzer = settings.analyzer
        if isinstance(settings.stopwords, int):
            stopwords = set(ranked(counts.occurrences)[: settings.stopwords])
        else:
            named = settings.stopwords == "function_words"
            listed = analyzer.words(" ".join(analyzer.stop_words if named else settings.stopwords))
            stopwords = set(_stems(listed, analyzer) if settings.stemming else listed)
        kept = {word: n for word, n in counts.occurrences.items() if word not in stopwords}
        symbols = dict.fromkeys([START, END] if settings.sentence_symbols else [], counts.texts)
        words = ranked(kept | symbols)
        frequency = np.array([symbols.get(w) or counts.document_frequency[w] for w in words], int)
        return cls(words, frequency, counts.texts, sorted(stopwords), settings.stemming, analyzer)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @property
    def idf(self) -> NDArray[np.float64]:
        return np.log(self.texts / self.document_frequency)

    def _spelled(self, words: list[str]) -> list[str]:
        return _stems(words, self.analyzer) if self.stemming else words

    def keep(self, tokens: Tokens) -> Tokens:
        """Drop stop words and unknown words, and put any sentence symbols round what is left."""
        kept = tokens.renumber(self.words, numbers_of(self._spelled(tokens.words), self.rows))
        if START not in self.rows:
            return kept
        filled = kept.lengths > 0
        places = np.column_stack([kept.offsets[:-1], kept.offsets[1:]])[filled].ravel()
        symbols = np.tile([self.rows[START], self.rows[END]], filled.sum())
        offsets = kept.offsets + 2 * np.concatenate([[0], filled.cumsum()])
        return Tokens(self.words, np.insert(kept.codes, places, symbols), offsets)

    def coverage(self, tokens: Tokens | TermStatistics) -> float:
        """The share of some texts' running words, stop words apart, that have a row."""
        counts = (count_words(tokens) if isinstance(tokens, Tokens) else tokens).occurrences
        known, wanted = self._known(list(counts), list(counts.values()))
        return known / wanted if wanted else 0.0

    def count_known(self, tokens: Tokens) -> tuple[int, int]:
        """The two counts behind `coverage`."""
        return self._known(tokens.words, np.bincount(tokens.codes, minlength=len(tokens.words)))

    def _known(self, words: list[str], counts: ArrayLike) -> tuple[int, int]:
        words, stopwords, counts = self._spelled(words), set(self.stopwords), np.asarray(counts)
        known = counts[[word in self.rows for word in words]].sum()
        return int(known), int(counts[[word not in stopwords for word in words]].sum())
