"""Words as letters, and which word a mistyped one was meant to be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

FAMILY_LETTERS = 5
FEWEST_LETTERS = 5
"""A shorter word is one slip away from too many others."""


class Spellings(NamedTuple):
    """Words as code points, to compare by edit distance."""

    letters: NDArray[np.uint32]
    offsets: NDArray[np.int64]
    alphabet: NDArray[np.uint32]
    """A bit for each letter used: words whose bits differ much cannot be close."""
    family: NDArray[np.int64]
    """Equal for words that begin alike, such as `conservative` and `conservatism`."""

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spellings":
        words = [word or " " for word in words] or [" "]
        letters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).copy()
        offsets = np.cumsum([0, *map(len, words)])
        alphabet = np.bitwise_or.reduceat(np.uint32(1) << (letters % 32), offsets[:-1])
        family = np.zeros(len(words), np.int64)
        for place in range(FAMILY_LETTERS):
            family = family * 1021 + letters[np.minimum(offsets[:-1] + place, offsets[1:] - 1)]
        return cls(letters, offsets, alphabet, family)


class Speller(NamedTuple):
    """Two words are one slip apart if they agree once each has lost at most one letter."""

    hashes: NDArray[np.int64]
    terms: NDArray[np.int32]

    @classmethod
    def of(
        cls, spellings: Spellings, terms: NDArray[np.int32], rarity: NDArray[np.float32]
    ) -> "Speller":
        """Given each word's term. Of the terms that fit, the commonest is guessed."""
        hashes, words = _shortened(spellings, np.argsort(rarity[terms], kind="stable"))
        hashes, first = np.unique(hashes, return_index=True)
        return cls(hashes, terms[words[first]])

    def guess(self, spellings: Spellings, words: NDArray[np.int64]) -> NDArray[np.int32]:
        """A term for every word of `spellings`; -1 unless it is in `words` and one fits."""
        guesses = np.full(len(spellings.family), -1, np.int32)
        hashes, owners = _shortened(spellings, words)
        places = self.hashes.searchsorted(hashes)
        known = np.flatnonzero(places < len(self.hashes))
        known = known[self.hashes[places[known]] == hashes[known]]
        mended, first = np.unique(owners[known], return_index=True)
        guesses[mended] = self.terms[places[known[first]]]
        return guesses


@njit(cache=True)
def _shortened(
    spellings: Spellings, words: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Hashes of each word whole, then without each of its letters; and the word of each hash."""
    hashes, owners = [], []
    for word in words:
        letters = spellings.letters[spellings.offsets[word] : spellings.offsets[word + 1]]
        for lost in range(-1, len(letters) if FEWEST_LETTERS <= len(letters) < 30 else -1):
            code = np.int64(0)
            for place, letter in enumerate(letters):
                code = code if place == lost else code * 1_000_003 + np.int64(letter)
            hashes.append(code)
            owners.append(word)
    return np.array(hashes), np.array(owners)


@njit(cache=True)
def closest_word(typed: int, source: Spellings, words: NDArray[np.int32], bank: Spellings) -> int:
    """The place in `words` of the one that a mistyped word was meant to be, or -1."""
    text = source.letters[source.offsets[typed] : source.offsets[typed + 1]]
    alphabet, letters, offsets = source.alphabet[typed], bank.letters, bank.offsets
    best, least = -1, 4
    for place in range(len(words)):
        word = words[place]
        length = offsets[word + 1] - offsets[word]
        allowed = min(1 + length // 6, 3, least - 1)
        lacking = bank.alphabet[word] & ~alphabet
        for _ in range(allowed):
            lacking &= lacking - np.uint32(1)
        if lacking or length < 2 or length > len(text) + allowed:
            continue
        meant = letters[offsets[word] : offsets[word + 1]]
        distance = 4
        if len(text) - length <= allowed:
            distance = _edit_distance(text, meant)
        # A lost space leaves the word whole at one end of a longer one.
        if 4 <= length < len(text) and (
            np.array_equal(text[:length], meant) or np.array_equal(text[-length:], meant)
        ):
            distance = min(distance, allowed)
        if distance <= allowed:
            best, least = place, distance
    return best


@njit(cache=True)
def _edit_distance(a: NDArray[np.uint32], b: NDArray[np.uint32]) -> int:
    """Levenshtein's, with a swap of neighbours as one edit."""
    table = np.empty((len(a) + 1, len(b) + 1), np.int32)
    for i in range(len(a) + 1):
        for j in range(len(b) + 1):
            if i == 0 or j == 0:
                table[i, j] = i + j
                continue
            cost = min(table[i - 1, j - 1] + (a[i - 1] != b[j - 1]), table[i - 1, j] + 1)
            cost = min(cost, table[i, j - 1] + 1)
            if i > 1 and j > 1 and a[i - 1] == b[j - 2] and a[i - 2] == b[j - 1]:
                cost = min(cost, table[i - 2, j - 2] + 1)
            table[i, j] = cost
    return table[len(a), len(b)]
