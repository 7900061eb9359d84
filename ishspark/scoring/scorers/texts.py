"""Many texts as one array of words, so that what is asked of a word is worked out once."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.responses.words import CAPITAL, Reader, Words
from ishspark.scoring.scorers.ngrams import GramSets, Symbols, symbols_of
from ishspark.text.tokens import Tokens

Floats = NDArray[np.float64]
Marks = NDArray[np.bool_]
"""One for each word of each text, in their order."""

VIEWS = WORDS, CONTENT, PHRASES, PAIRS, LETTERS = range(5)


@dataclass(frozen=True)
class Texts:
    reader: Reader
    tokens: Tokens
    """With their spelling corrected."""
    typed: Tokens
    """For each of `tokens`, the word as it was spelt."""

    @classmethod
    def of(cls, reader: Reader, texts: Iterable[Words]) -> "Texts":
        tokens = Tokens.from_lists(texts)
        return cls(reader, tokens, tokens)

    @classmethod
    def concat(cls, parts: Sequence["Texts"]) -> "Texts":
        """Of known texts, whose own spelling nobody asks for."""
        tokens = Tokens.concat([part.tokens for part in parts])
        return cls(parts[0].reader, tokens, tokens)

    def __len__(self) -> int:
        return len(self.tokens)

    def take(self, rows: NDArray[np.integer]) -> "Texts":
        return Texts(self.reader, self.tokens.take(rows).compact(), self.typed.take(rows))

    def lists(self) -> list[Words]:
        words = np.array(self.tokens.words, object)[self.tokens.codes].tolist()
        return [words[start:end] for start, end in pairwise(self.tokens.offsets.tolist())]

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return self.tokens.lengths

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        """The text of each word."""
        return np.arange(len(self)).repeat(self.lengths)

    def each(self, ask: Callable[[str], Any], kind: type = bool) -> np.ndarray:
        """The answer for each word of each text."""
        words = self.tokens.words
        return np.fromiter(map(ask, words), kind, len(words))[self.tokens.codes]

    def among(self, words: Container[str]) -> Marks:
        return self.each(words.__contains__)

    def total(self, values: np.ndarray) -> Floats:
        """For each text, the sum of its words' values."""
        return np.bincount(self.rows, values, len(self)).astype(float)

    def most(self, values: np.ndarray) -> Floats:
        """For each text, the greatest of its words' values, which may be rows. Else zero."""
        return over_texts(np.maximum, values, self.lengths)

    def listed(self, marks: Marks, most: int) -> list[str | None]:
        """For each text, its first few distinct marked words as they were spelt."""
        return self.joined(np.flatnonzero(marks & self.is_first), most)

    def joined(self, places: NDArray[np.int64], most: int) -> list[str | None]:
        """For each text, the first few of some words, which are given in the order of texts."""
        rows = self.rows[places]
        places = places[np.arange(len(rows)) - rows.searchsorted(rows) < most]
        words = [word.replace(CAPITAL, "") for word in self.typed.words]
        chosen = np.array(words, object)[self.typed.codes[places]].tolist()
        ends = self.rows[places].searchsorted(np.arange(len(self) + 1)).tolist()
        return [" ".join(chosen[start:end]) or None for start, end in pairwise(ends)]

    @cached_property
    def stems(self) -> Tokens:
        return self.tokens.respell(self.reader.analyzer.stems(self.tokens.words))

    @cached_property
    def symbols(self) -> Symbols:
        """Of each word's stem."""
        return symbols_of(self.stems.words)[self.stems.codes]

    @cached_property
    def is_content(self) -> Marks:
        return ~self.among(self.reader.function_words)

    @cached_property
    def is_first(self) -> Marks:
        """Whether a word is its text's first with that stem. A function word is counted apart."""
        cells = (self.rows * len(self.stems.words) + self.stems.codes) * 2 + self.is_content
        first = np.zeros(len(cells), bool)
        first[np.unique(cells, return_index=True)[1]] = True
        return first

    @cached_property
    def is_term(self) -> Marks:
        """Each content stem, once for each text."""
        return self.is_content & self.is_first

    def sets(self, symbols: Symbols, marks: Marks) -> GramSets:
        """Of the marked words' symbols."""
        return GramSets.of_runs(symbols[marks], self.total(marks).astype(int), [1])

    @cached_property
    def views(self) -> list[GramSets]:
        """Stems; content stems; phrases of 2 and 3; nearby content stems; 3 to 5 letters."""
        symbols, lengths, content = self.symbols, self.lengths, self.is_content
        bounded = lengths + 2 * (lengths > 0)
        ends, (opening, closing) = bounded.cumsum()[lengths > 0], symbols_of("^$")
        phrases = np.full(bounded.sum(), opening)
        phrases[np.arange(len(symbols)) + 2 * (lengths > 0).cumsum()[self.rows] - 1] = symbols
        phrases[ends - 1] = closing
        return [
            GramSets.of_runs(symbols, lengths, [1]),
            self.sets(symbols, content),
            GramSets.of_runs(phrases, bounded, [2, 3]),
            GramSets.of_pairs(symbols[content], self.total(content).astype(int), 4),
            GramSets.of_runs(*self._letters(), [3, 4, 5]),
        ]

    def _letters(self) -> tuple[Symbols, NDArray[np.int64]]:
        """Each text's words, with a space before, between and after them."""
        words = self.tokens.words
        letters = np.frombuffer(" ".join([*words, ""]).encode("utf-32-le"), np.int32)
        starts = np.cumsum([0, *(len(word) + 1 for word in words)])
        spelt = Tokens([], letters, starts).take(self.tokens.codes)
        offsets = spelt.offsets[self.tokens.offsets]
        return np.insert(spelt.codes, offsets[:-1], ord(" ")).view(np.uint32), np.diff(offsets) + 1


def over_texts(join: np.ufunc, values: np.ndarray, lengths: NDArray[np.int64]) -> np.ndarray:
    """Each text's values joined into one, which is zero for a text that has none."""
    found = np.zeros((len(lengths), *values.shape[1:]), np.result_type(values, np.float32))
    found[lengths > 0] = join.reduceat(values, (lengths.cumsum() - lengths)[lengths > 0])
    return found


def neighbours(rows: NDArray[np.int64], reach: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of every two words of one text that are at most `reach` apart, in order."""
    firsts = [np.flatnonzero(rows[:-gap] == rows[gap:]) for gap in range(1, reach + 1)]
    return np.concatenate(firsts), np.concatenate([at + gap for gap, at in enumerate(firsts, 1)])
