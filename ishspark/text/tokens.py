"""Text to tokens, and many texts to compact arrays of word numbers."""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, repeat
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import ArrayLike, NDArray

# Marks belong to their word: without \p{M}, Hindi and Thai words fall apart at each vowel.
TOKEN = regex.compile(r"\d+(?:\.\d+)+|[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
COMPILED_FROM = 200_000
"""Fewer bytes than these are read sooner than Numba is loaded. Once it is, a tenth as many."""

Texts: TypeAlias = Iterable[str] | pa.Array | pa.ChunkedArray


def fold(text: str) -> str:
    """One spelling for text that differs only in case or Unicode form. Symbols stay."""
    return unicodedata.normalize("NFKC", text).casefold()


def tokenize(text: str) -> list[str]:
    """Folded words and numbers in any script; `38.5` is one token."""
    return TOKEN.findall(fold(text))


def numbers_of(words: Sequence[str], numbers: Mapping[str, int]) -> NDArray[np.int32]:
    """With -1 for a word that has none."""
    return np.fromiter(map(numbers.get, words, repeat(-1)), np.int32, len(words))


def item_text(stem: str, options: Iterable[str] | None) -> str:
    """What ISH and CSI see of an item: its stem, then its options."""
    return " ".join([stem, *(options or ())])


@dataclass(frozen=True)
class Tokens:
    """Texts as word numbers: text i is `codes[offsets[i]:offsets[i + 1]]`, indexing `words`."""

    words: list[str]
    codes: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def from_texts(
        cls, texts: Texts, split: Callable[[str], list[str]] = tokenize, marks: str = ""
    ) -> "Tokens":
        """Words are numbered as first met. A null in an Arrow array is an empty text.

        `split` makes no word that spans a space, and equals `tokenize` on ASCII without `marks`.
        """
        if not isinstance(texts, pa.Array | pa.ChunkedArray):
            texts = pa.array([text.encode(errors="replace") for text in texts], pa.large_binary())
        texts = texts.cast(pa.large_binary()).fill_null(b"")
        if isinstance(texts, pa.ChunkedArray):
            texts = texts.combine_chunks()
        if texts.nbytes < COMPILED_FROM / (10 if "numba" in sys.modules else 1):
            # Most spaced runs recur: split each distinct one once.
            runs = cls.from_lists(text.decode().split() for text in texts.to_pylist())
            spelled = cls.from_lists(map(split, runs.words)).take(runs.codes)
            return cls(spelled.words, spelled.codes, spelled.offsets[runs.offsets])
        from ishspark.text.compiled_tokens import number_strings, spell_out

        strings, are_runs, codes, offsets = number_strings(texts, marks)
        split_runs, lengths = (
            list(map(split, compress(strings, are_runs))),
            np.ones(len(strings), int),
        )
        lengths[are_runs] = list(map(len, split_runs))
        spelled_out = np.array(strings, object).repeat(lengths)
        spelled_out[are_runs.repeat(lengths)] = np.fromiter(chain.from_iterable(split_runs), object)
        spelled, starts = cls.from_lists([spelled_out.tolist()]), np.append(0, lengths.cumsum())
        return cls(spelled.words, *spell_out(codes, offsets, spelled.codes, starts))

    @classmethod
    def from_lists(cls, texts: Iterable[list[str]]) -> "Tokens":
        numbers: dict[str, int] = defaultdict(count().__next__)
        codes: list[int] = []
        offsets = [0]
        for text in texts:
            codes.extend(map(numbers.__getitem__, text))
            offsets.append(len(codes))
        return cls(list(numbers), np.array(codes, np.int32), np.array(offsets, np.int64))

    @classmethod
    def concat(cls, parts: Sequence["Tokens"]) -> "Tokens":
        numbers: dict[str, int] = defaultdict(count().__next__)
        codes, lengths = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
        for part in parts:
            codes.append(np.array([numbers[word] for word in part.words], np.int32)[part.codes])
            lengths.append(part.lengths)
        return cls(list(numbers), np.concatenate(codes), np.concatenate(lengths).cumsum())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def take(self, texts: NDArray[np.integer]) -> "Tokens":
        """The chosen texts, in the order given."""
        lengths = self.lengths[texts]
        offsets = np.concatenate([[0], lengths.cumsum()])
        positions = np.repeat(self.offsets[texts] - offsets[:-1], lengths)
        positions += np.arange(offsets[-1])
        return Tokens(self.words, self.codes[positions], offsets)

    def respell(self, spellings: Iterable[str | None]) -> "Tokens":
        """Turn our word w into `spellings[w]`, or drop it where that is None."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        renumbering = [-1 if word is None else numbers[word] for word in spellings]
        return self.renumber(list(numbers), renumbering)

    def compact(self) -> "Tokens":
        """Without the words that no text holds."""
        used = np.bincount(self.codes, minlength=len(self.words)) > 0
        return Tokens(
            list(compress(self.words, used)),
            (used.cumsum(dtype="i4") - 1)[self.codes],
            self.offsets,
        )

    def renumber(self, words: list[str], numbers: ArrayLike) -> "Tokens":
        """Turn our word w into `words[numbers[w]]`, or drop it where that number is -1."""
        codes = np.asarray(numbers, np.int32)[self.codes]
        dropped = np.flatnonzero(codes < 0)
        return Tokens(words, codes[codes >= 0], self.offsets - dropped.searchsorted(self.offsets))
