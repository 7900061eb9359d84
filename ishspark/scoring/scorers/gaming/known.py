"""The texts of a prompt that a response is held against."""

from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.scorers.ngrams import Symbols, look_up, symbols_of
from ishspark.scoring.scorers.reading import Reading
from ishspark.scoring.scorers.texts import Floats, Marks, Texts
from ishspark.text import opposites
from ishspark.text.negation import DENIALS


class Shares:
    """For each key, its uses over some total. Zero for any other."""

    def __init__(self, keys: NDArray[np.integer], total: float = 1) -> None:
        self.keys, counts = np.unique(keys, return_counts=True)
        self.values = counts / total

    def of(self, keys: NDArray[np.integer]) -> Floats:
        return look_up(self.keys, self.values, keys)


class Known:
    """The responses, the samples, the criteria, all criteria as one, and the question.

    Good answers are top-scorers, samples and criteria. Credited ones earned anything.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading, self.reader, scale = reading, reading.reader, reading.prompt.scale
        self.negations = self.reader.negations | DENIALS
        self._unsaid = self.negations | {"do", "does", "did"}
        whole_rubric = [list(chain.from_iterable(reading.criteria))] if reading.criteria else []
        given = [*reading.samples, *reading.criteria, *whole_rubric]
        self.texts = Texts.concat(
            [reading.responses, Texts.of(self.reader, [*given, reading.question])]
        )
        codes, rest = reading.prompt.codes, np.array([True] * len(given) + [False])
        self.is_given = np.append(np.zeros(len(codes), bool), rest)
        self.is_good = np.append(codes == scale.labels.index(scale.top), rest)
        self.is_credited = np.append(scale.earning[codes], rest)
        self.is_wrong = np.append(~scale.earning[codes], np.zeros_like(rest))
        self.in_good, self.in_credited = self.shares(self.is_good), self.shares(self.is_credited)
        self.asked = frozenset(self.reader.content(reading.question))

    def shares(self, chosen: NDArray[np.bool_]) -> Shares:
        """For each content stem, about the share of some texts that hold it."""
        texts = self.texts
        return Shares(texts.symbols[texts.is_term & chosen[texts.rows]], chosen.sum() + 0.5)

    @cached_property
    def stems(self) -> Shares:
        """Of all words that the prompt has met."""
        return Shares(symbols_of(self.reader.analyzer.stems(list(self.reading.vocabulary))))

    def neutral(self, texts: Texts) -> tuple[Symbols, Marks]:
        """Each word's stem, with opposites as one, and whether it is other than a negation."""
        words = [opposites.NEUTRAL.get(word, word) for word in texts.tokens.words]
        symbols = symbols_of(self.reader.analyzer.stems(words))[texts.tokens.codes]
        return symbols, ~texts.among(self._unsaid)

    def reverses(self, texts: Texts) -> Marks:
        return texts.among(self.negations | opposites.REVERSING)


def paired(firsts: Symbols, seconds: Symbols) -> NDArray[np.uint64]:
    return firsts.astype(np.uint64) << np.uint64(32) | seconds
