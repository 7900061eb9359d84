"""Texts as sets of hashed n-grams, and how many n-grams any two texts share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from zlib import crc32

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

Hashes = NDArray[np.uint64]
Symbols = NDArray[np.uint32]
"""Letters or hashed words, one text after another."""

# Saved scorers hold keys that were made with these.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SPREAD = np.uint64(0xBF58476D1CE4E5B9)
_MIX_BITS, _DROPPED_BITS = np.uint64(29), np.uint64(22)


@dataclass(frozen=True)
class GramSets:
    """Text t holds the n-grams `keys[grams[starts[t]:starts[t + 1]]]`, each once."""

    keys: Hashes
    grams: NDArray[np.int32]
    starts: NDArray[np.int32]

    @classmethod
    def of(
        cls, symbols: Symbols, lengths: np.ndarray, sizes: Sequence[int], reach: int = 1
    ) -> "GramSets":
        """Of rising `sizes`. An n-gram's symbols are evenly spaced, at most `reach` apart."""
        return cls(*_number_grams(symbols, lengths.astype(np.int64), np.array(sizes), reach))

    @cached_property
    def members(self) -> sparse.csr_array:
        """One where a text (row) holds an n-gram (column)."""
        return _ones(self.grams, self.starts, len(self.keys))

    @cached_property
    def sizes(self) -> NDArray[np.float32]:
        """How many distinct n-grams each text holds."""
        return np.diff(self.starts).astype(np.float32)

    @property
    def holders(self) -> NDArray[np.int64]:
        """How many texts hold each n-gram."""
        return np.bincount(self.grams, minlength=len(self.keys))

    def select(self, keys: Hashes) -> sparse.csr_array:
        """`members` with one column for each of the given keys."""
        columns = places_in(keys, self.keys).take(self.grams)
        kept = np.flatnonzero(columns >= 0)
        return _ones(columns[kept], kept.searchsorted(self.starts).astype(np.int32), len(keys))

    def weigh(self, keys: Hashes, weights: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each text, the sum of the rows of `weights` that its n-grams have among `keys`."""
        rows = look_up(keys, weights, self.keys).astype(float).reshape(-1, prod(weights.shape[1:]))
        return _sums(rows, self.grams, self.starts).reshape(-1, *weights.shape[1:])

    def shared(self, known: "GramSets") -> NDArray[np.float32]:
        """Our texts by the known ones. Whole numbers, so the same in any batch."""
        places, holders = places_in(known.keys, self.keys), known._by_gram
        return _count_shared(
            places, self.grams, self.starts, holders.indptr, holders.indices, len(known.sizes)
        )

    @cached_property
    def _by_gram(self) -> sparse.csc_array:
        return self.members.tocsc()

    def cosines(self, known: "GramSets") -> NDArray[np.float32]:
        return self.shared(known) * known.sizes.clip(1) ** -0.5 / self.sizes.clip(1)[:, None] ** 0.5


def symbols_of(words: Iterable[str]) -> Symbols:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32)


def keys_of(symbols: Symbols) -> Hashes:
    """As `GramSets` knows n-grams of one."""
    return (_MULTIPLIER + (symbols + np.uint64(1)) * _SPREAD) >> _DROPPED_BITS


def look_up(keys: Hashes, values: np.ndarray, wanted: Hashes) -> np.ndarray:
    """The values of distinct keys, and zeros for any other."""
    nothing = np.zeros((1, *values.shape[1:]), values.dtype)
    return np.concatenate([values, nothing]).take(places_in(keys, wanted), axis=0)


def _ones(columns: NDArray[np.int32], starts: NDArray[np.int32], width: int) -> sparse.csr_array:
    # SciPy may sort the columns in place, which would reorder the sums of another matrix.
    cells = np.ones(len(columns), np.float32), columns.copy(), starts
    return sparse.csr_array(cells, shape=(len(starts) - 1, width))


@njit(cache=True, nogil=True)
def places_in(keys: Hashes, wanted: Hashes) -> NDArray[np.int32]:
    """Among distinct keys, or -1."""
    bits = int(np.log2(len(keys) + 1)) + 3
    table, shift, last = np.full(1 << bits, -1, np.int32), np.uint64(64 - bits), (1 << bits) - 1
    places = np.empty(len(wanted), np.int32)
    for place, key in enumerate(keys):
        slot = np.int64(key * _MULTIPLIER >> shift)
        while table[slot] >= 0:
            slot = (slot + 1) & last
        table[slot] = place
    for at, key in enumerate(wanted):
        slot = np.int64(key * _MULTIPLIER >> shift)
        while table[slot] >= 0 and keys[table[slot]] != key:
            slot = (slot + 1) & last
        places[at] = table[slot]
    return places


@njit(cache=True, nogil=True)
def _number_grams(
    symbols: np.ndarray, lengths: np.ndarray, sizes: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """N-grams are numbered as first met, in a hash table whose slots head chains."""
    most = len(symbols) * reach * len(sizes)
    keys, grams = np.empty(most, np.uint64), np.empty(most, np.int32)
    following, last_holder = np.empty(most, np.int32), np.empty(most, np.int32)
    last_slot = (1 << int(np.log2(most // 2 + 1))) - 1
    heads, starts = np.full(last_slot + 1, -1, np.int32), np.zeros(len(lengths) + 1, np.int32)
    spread, distinct, filled, end = (symbols + np.uint64(1)) * _SPREAD, 0, 0, 0
    for text, length in enumerate(lengths):
        end += length
        for gap in range(1, reach + 1):
            for at in range(end - length, end):
                hashed, size = _MULTIPLIER + spread[at], 1
                for wanted in sizes:
                    if at + (wanted - 1) * gap >= end:
                        break
                    while size < wanted:
                        hashed = (hashed ^ hashed >> _MIX_BITS) * _MULTIPLIER
                        hashed, size = hashed + spread[at + size * gap], size + 1
                    key = hashed >> _DROPPED_BITS
                    slot = np.int64(key) & last_slot
                    gram = heads[slot]
                    while gram >= 0 and keys[gram] != key:
                        gram = following[gram]
                    if gram < 0:
                        gram, distinct = np.int32(distinct), distinct + 1
                        keys[gram], following[gram], last_holder[gram] = key, heads[slot], -1
                        heads[slot] = gram
                    grams[filled] = gram
                    filled += last_holder[gram] != text
                    last_holder[gram] = text
        starts[text + 1] = filled
    return keys[:distinct].copy(), grams[:filled], starts


@njit(cache=True, nogil=True)
def _sums(rows: np.ndarray, grams: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sums = np.empty((len(starts) - 1, rows.shape[1]))
    for text, column in np.ndindex(sums.shape):
        total = 0.0
        for gram in grams[starts[text] : starts[text + 1]]:
            total += rows[np.uint32(gram), column]
        sums[text, column] = total
    return sums


@njit(cache=True, nogil=True)
def _count_shared(
    places: np.ndarray,
    grams: np.ndarray,
    starts: np.ndarray,
    holder_starts: np.ndarray,
    holders: np.ndarray,
    width: int,
) -> np.ndarray:
    """A common n-gram gets a whole row of zeros and ones, which adds up faster than its holders."""
    slots, common = np.full(len(places), -1, np.int32), 0
    for gram, place in enumerate(places):
        if place >= 0 and 32 * (holder_starts[place + 1] - holder_starts[place]) > width + 64:
            slots[gram], common = common, common + 1
    padded = -(-width // 32) * 32
    rows, sums = np.zeros((common, padded), np.uint8), np.zeros(padded, np.uint16)
    for gram, place in enumerate(places):
        if slots[gram] >= 0:
            for at in range(holder_starts[place], holder_starts[place + 1]):
                rows[slots[gram], holders[at]] = 1
    counts = np.empty((len(starts) - 1, width), np.float32)
    for text in range(len(counts)):
        for gram in grams[starts[text] : starts[text + 1]]:
            slot, place = slots[gram], places[gram]
            if slot >= 0:
                for column in range(padded):
                    sums[column] += rows[slot, column]
            elif place >= 0:
                for at in range(holder_starts[place], holder_starts[place + 1]):
                    sums[holders[at]] += 1
        for column in range(width):
            counts[text, column], sums[column] = sums[column], 0
    return counts
