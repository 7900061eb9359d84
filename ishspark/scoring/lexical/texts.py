"""Many texts as one array of words, so that what is asked of a word is worked out once."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.scoring.lexical.ngrams import GramSets, Hashes, Symbols, keys_of, look_up, symbols_of
from ishspark.scoring.responses.words import CAPITAL, Reader, Words
from ishspark.text.tokens import Tokens

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]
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

    def followed_by(self, texts: Sequence[Words]) -> "Texts":
        """For known texts, whose own spelling nobody asks for."""
        tokens = Tokens.concat([self.tokens, Tokens.from_lists(texts)])
        return Texts(self.reader, tokens, tokens)

    def __len__(self) -> int:
        return len(self.tokens)

    def take(self, rows: Rows) -> "Texts":
        return Texts(self.reader, self.tokens.take(rows).compact(), self.typed.take(rows))

    def lists(self) -> list[Words]:
        words = np.array(self.tokens.words, object)[self._codes].tolist()
        return [words[start:end] for start, end in pairwise(self.tokens.offsets.tolist())]

    @cached_property
    def lengths(self) -> Rows:
        return self.tokens.lengths

    @cached_property
    def rows(self) -> Rows:
        """The text of each word."""
        return np.arange(len(self)).repeat(self.lengths)

    @cached_property
    def _codes(self) -> Rows:
        """NumPy would widen them for each look-up."""
        return self.tokens.codes.astype(np.int64)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.tokens.words)}

    def each(self, ask: Callable[[str], Any], kind: type = bool) -> np.ndarray:
        """The answer for each word of each text."""
        words = self.tokens.words
        return np.fromiter(map(ask, words), kind, len(words))[self._codes]

    def among(self, words: Collection[str]) -> Marks:
        if len(words) > len(self._numbers):
            return self.each(words.__contains__)
        marks = np.zeros(len(self._numbers), bool)
        marks[[self._numbers[word] for word in self._numbers.keys() & words]] = True
        return marks[self._codes]

    def look_up(self, keys: Hashes, values: np.ndarray) -> np.ndarray:
        """For each word, the value of its stem's key, or zero."""
        return look_up(keys, values, keys_of(self._stem_symbols)).take(self.stems.codes, axis=0)

    def total(self, values: np.ndarray) -> Floats:
        """For each text, the sum of its words' values."""
        if values.dtype == bool:
            return np.bincount(self.rows[values], minlength=len(self)).astype(float)
        return np.bincount(self.rows, values, len(self)).astype(float)

    def most(self, values: Floats) -> Floats:
        """For each text, the greatest of its words' values, or zero."""
        return greatest(values[:, None], np.arange(len(values)), self.lengths)[:, 0]

    def listed(self, marks: Marks, most: int) -> list[str | None]:
        """For each text, its first few distinct marked words as they were spelt."""
        return self.joined(np.flatnonzero(marks & self.is_first), most)

    def joined(self, places: Rows, most: int) -> list[str | None]:
        """For each text, the first few of some words, which are given in the order of texts."""
        rows = self.rows[places]
        places = places[np.arange(len(rows)) - rows.searchsorted(rows) < most]
        chosen = list(map(self.typed.words.__getitem__, self.typed.codes[places].tolist()))
        ends = self.rows[places].searchsorted(np.arange(len(self) + 1)).tolist()
        return [
            " ".join(chosen[a:b]).replace(CAPITAL, "") if a < b else None for a, b in pairwise(ends)
        ]

    @cached_property
    def stems(self) -> Tokens:
        return self.tokens.respell(self.reader.analyzer.stems(self.tokens.words))

    @cached_property
    def _stem_symbols(self) -> Symbols:
        return symbols_of(self.stems.words)

    @cached_property
    def symbols(self) -> Symbols:
        """Of each word's stem."""
        return self._stem_symbols[self.stems.codes]

    @cached_property
    def is_content(self) -> Marks:
        return ~self.among(self.reader.function_words)

    @cached_property
    def is_first(self) -> Marks:
        """Whether a word is its text's first with that stem. A function word is counted apart."""
        return _firsts(self.rows, 2 * self.stems.codes + self.is_content, 2 * len(self.stems.words))

    @cached_property
    def is_term(self) -> Marks:
        """Each content stem, once for each text."""
        return self.is_content & self.is_first

    def neighbours(self, reach: int, marks: Marks | None = None) -> tuple[Rows, Rows]:
        """The places of every two marked words of a text that are at most `reach` apart."""
        places = np.arange(len(self.rows)) if marks is None else np.flatnonzero(marks)
        rows = self.rows[places]
        firsts = [np.flatnonzero(rows[:-gap] == rows[gap:]) for gap in range(1, reach + 1)]
        seconds = [at + gap for gap, at in enumerate(firsts, 1)]
        return places[np.concatenate(firsts)], places[np.concatenate(seconds)]

    @cached_property
    def views(self) -> list[GramSets]:
        """Stems; content stems; phrases of 2 and 3; nearby content stems; 3 to 5 letters."""
        symbols, lengths = self.symbols, self.lengths
        content = symbols[self.is_content], self.total(self.is_content)
        bounded = lengths + 2 * (lengths > 0)
        ends, (opening, closing) = bounded.cumsum()[lengths > 0], symbols_of("^$")
        phrases = np.full(bounded.sum(), opening)
        phrases[np.arange(len(symbols)) + 2 * (lengths > 0).cumsum()[self.rows] - 1] = symbols
        phrases[ends - 1] = closing
        return [
            GramSets.of(symbols, lengths, [1]),
            GramSets.of(*content, [1]),
            GramSets.of(phrases, bounded, [2, 3]),
            GramSets.of(*content, [2], reach=4),
            GramSets.of(*self._letters(), [3, 4, 5]),
        ]

    def _letters(self) -> tuple[Symbols, Floats]:
        """Each text's words, with a space before, between and after them."""
        words = np.array([*self.tokens.words, ""], object)
        spaced = " ".join([*words[np.insert(self._codes, self.tokens.offsets[:-1], -1)], ""])
        lengths = self.total(self.each(len, int)) + self.lengths + 1
        return np.frombuffer(bytearray(spaced, "utf-32-le"), np.uint32), lengths


@njit(cache=True, nogil=True)
def greatest(values: np.ndarray, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each run of `lengths` of some `rows` of values, the greatest in each column, or zero."""
    found, end = np.zeros((len(lengths), values.shape[1]), values.dtype), 0
    for run, length in enumerate(lengths):
        end += length
        for row in rows[end - length : end]:
            for column in range(values.shape[1]):
                found[run, column] = max(found[run, column], values[row, column])
    return found


@njit(cache=True, nogil=True)
def _firsts(rows: np.ndarray, codes: np.ndarray, distinct: int) -> np.ndarray:
    last_holder, is_first = np.full(distinct, -1), np.empty(len(codes), np.bool_)
    for at, code in enumerate(codes):
        is_first[at], last_holder[code] = last_holder[code] != rows[at], rows[at]
    return is_first
