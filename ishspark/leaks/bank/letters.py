"""Words compared by their letters: runs of four, clipped words and initials."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.leaks.bank.typos import Spellings
from ishspark.leaks.words import Floats, Ints, Longs

GRAM_BITS = 17
VOWELS = tuple(map(ord, "aeiou"))
PLURAL = ord("s")
SMALL_WORD = 1.0

Letters = NDArray[np.uint32]


@njit(cache=True, nogil=True)
def grams_of(spellings: Spellings) -> tuple[Longs, Ints]:
    """Offsets by word, and a hash of each run of four letters, with a space at each end."""
    letters, ends = spellings.letters, spellings.offsets
    offsets, grams, count = np.zeros(len(ends), np.int64), np.empty(len(letters), np.int32), 0
    for word in range(len(ends) - 1):
        run = np.uint64(32)
        for at in range(ends[word], ends[word + 1] + 1):
            run = run << np.uint64(16) | np.uint64(
                letters[at] & 0xFFFF if at < ends[word + 1] else 32
            )
            if at >= ends[word] + 2 or at == ends[word + 1]:
                grams[count] = run * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - GRAM_BITS)
                count += 1
        offsets[word + 1] = count
    return offsets, grams[:count]


@njit(cache=True, nogil=True)
def spelled_out(typed: Letters, words: Ints, weights: Floats, bank: Spellings) -> tuple[int, int]:
    """The first place and the number of an item's words that a short form stands for; or -1, 0."""
    length = len(typed)
    singular = length - (length > 3 and typed[length - 1] == PLURAL)
    for place in range(len(words)):
        start, end = bank.offsets[words[place]], bank.offsets[words[place] + 1]
        if bank.letters[start] != typed[0] or weights[place] <= SMALL_WORD:
            continue
        same = consonants = 1
        while same < min(length, end - start) and typed[same] == bank.letters[start + same]:
            same += 1
        for at in range(start + 1, end):
            letter = bank.letters[at]
            consonants += (
                consonants < length and letter == typed[consonants] and letter not in VOWELS
            )
        if length >= 3 and max(same, consonants) >= singular:
            return place, 1
        spelled = _initials(typed, words[place:], weights[place:], bank) if length <= 5 else 0
        if spelled:
            return place, spelled
    return -1, 0


@njit(cache=True, nogil=True)
def _initials(typed: Letters, words: Ints, weights: Floats, bank: Spellings) -> int:
    """How many of the next words have these initials, or 0. Small words may be passed over."""
    at = 0
    for place in range(min(len(words), len(typed) + 2)):
        if bank.letters[bank.offsets[words[place]]] == typed[at]:
            at += 1
            if at == len(typed):
                # Two initials are too often chance, unless both words are telling.
                return place + 1 if at > 2 or min(weights[0], weights[place]) > 2 else 0
        elif weights[place] > SMALL_WORD:
            break
    return 0
