"""Texts as sets of hashed n-grams, and how many n-grams any two texts share."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

Hashes = NDArray[np.uint64]
Symbols = NDArray[np.uint32]
"""Letters or hashed words, one text after another."""
Lengths = NDArray[np.int64]

ROW_BITS = np.uint64(22)
"""A set holds up to 4 million texts, and the other 42 bits of a sort key are the hash."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SPREAD = np.uint64(0xBF58476D1CE4E5B9)


@dataclass(frozen=True)
class GramSets:
    """The texts that hold n-gram k are `rows[starts[k]:starts[k + 1]]`."""

    keys: Hashes
    """The distinct n-grams, sorted."""
    starts: NDArray[np.int32]
    rows: NDArray[np.int32]
    count: int

    @classmethod
    def of_runs(cls, symbols: Symbols, lengths: Lengths, sizes: Collection[int]) -> "GramSets":
        return cls._of_hashes(hashed_runs(symbols, sizes), lengths)

    @classmethod
    def of_pairs(cls, symbols: Symbols, lengths: Lengths, reach: int) -> "GramSets":
        """Two symbols in order, the second at most `reach` places after the first."""
        spread = _spread(symbols)
        firsts = _mixed(_MULTIPLIER + spread)
        pairs = ((gap, firsts[:-gap] + spread[gap:]) for gap in range(1, reach + 1))
        return cls._of_hashes(pairs, lengths)

    @classmethod
    def _of_hashes(cls, grams: Iterable[tuple[int, Hashes]], lengths: Lengths) -> "GramSets":
        """`grams` hash the joined texts at each place, and say how far a gram reaches from it."""
        rows = np.arange(len(lengths), dtype=np.uint64).repeat(lengths)
        found = []
        for reach, hashes in grams:
            cells = hashes & ~((np.uint64(1) << ROW_BITS) - np.uint64(1))
            cells |= rows[: len(hashes)]
            found.append(cells[rows[: len(hashes)] == rows[reach:]] if reach else cells)
        cells = np.concatenate(found)
        cells.sort()
        keys, starts, holders = _grouped(cells)
        return cls(keys, starts, holders, len(lengths))

    @cached_property
    def members(self) -> sparse.csc_array:
        """One where a text (row) holds an n-gram (column)."""
        cells = np.ones(len(self.rows), np.float32), self.rows, self.starts
        return sparse.csc_array(cells, shape=(self.count, len(self.keys)))

    @cached_property
    def sizes(self) -> NDArray[np.float32]:
        """How many distinct n-grams each text holds."""
        return np.bincount(self.rows, minlength=self.count).astype(np.float32)

    def select(self, keys: Hashes) -> sparse.csc_array:
        """`members` with one column for each of the given sorted keys."""
        places = places_in(self.keys, keys)
        chosen = self.members[:, places[places >= 0]]
        starts = chosen.indptr[np.concatenate([[0], (places >= 0).cumsum()])]
        return sparse.csc_array((chosen.data, chosen.indices, starts), (self.count, len(keys)))

    def weigh(self, keys: Hashes, weights: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each text, the sum of the rows of `weights` that its n-grams have among `keys`."""
        return np.asarray(self.members @ look_up(keys, weights, self.keys).astype(float))

    def shared(self, known: "GramSets") -> NDArray[np.float32]:
        """Our texts by the known ones. Whole numbers, so the same in any batch."""
        counts = np.zeros((self.count, known.count), np.float32)
        places = places_in(known.keys, self.keys)
        _count_shared(places, self.starts, self.rows, known.starts, known.rows, counts)
        return counts


def symbols_of(words: Iterable[str]) -> Symbols:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32)


def keys_of(symbols: Symbols) -> Hashes:
    """As `GramSets.of_runs` knows runs of one."""
    return (_MULTIPLIER + _spread(symbols)) >> ROW_BITS


def places_in(keys: NDArray[np.integer], wanted: NDArray[np.integer]) -> NDArray[np.int64]:
    """Among sorted keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def look_up(
    keys: NDArray[np.integer], values: np.ndarray, wanted: NDArray[np.integer]
) -> np.ndarray:
    """The values of sorted keys, and zeros for any other."""
    places = places_in(keys, wanted)
    found = np.zeros((len(wanted), *values.shape[1:]), values.dtype)
    found[places >= 0] = values[places[places >= 0]]
    return found


def hashed_runs(symbols: Symbols, sizes: Collection[int]) -> Iterator[tuple[int, Hashes]]:
    """For each size, how far a run reaches, and the hash of the run from each place."""
    spread = _spread(symbols)
    hashes = _MULTIPLIER + spread
    for reach in range(max(sizes)):
        if reach:
            hashes = _mixed(hashes[:-1])
            hashes += spread[reach:]
        if reach + 1 in sizes:
            yield reach, hashes


def _spread(symbols: Sequence[int] | Symbols) -> Hashes:
    return (np.asarray(symbols, np.uint64) + np.uint64(1)) * _SPREAD


def _mixed(hashes: Hashes) -> Hashes:
    mixed = hashes >> np.uint64(29)
    mixed ^= hashes
    mixed *= _MULTIPLIER
    return mixed


@njit(cache=True, nogil=True)
def _grouped(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys, starts and rows of sorted cells, each counted once."""
    keys, starts = np.empty(len(cells), np.uint64), np.empty(len(cells) + 1, np.int32)
    rows, distinct, filled = np.empty(len(cells), np.int32), 0, 0
    for at in range(len(cells)):
        if at and cells[at] == cells[at - 1]:
            continue
        key = cells[at] >> ROW_BITS
        if not distinct or key != keys[distinct - 1]:
            keys[distinct], starts[distinct] = key, filled
            distinct += 1
        rows[filled] = cells[at] - (key << ROW_BITS)
        filled += 1
    starts[distinct] = filled
    return keys[:distinct].copy(), starts[: distinct + 1].copy(), rows[:filled].copy()


@njit(cache=True, nogil=True)
def _count_shared(
    places: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    known_starts: np.ndarray,
    known_rows: np.ndarray,
    counts: np.ndarray,
) -> None:
    width = counts.shape[1]
    holders = np.zeros(width, np.float32)
    for key in range(len(places)):
        if places[key] < 0:
            continue
        theirs = known_rows[known_starts[places[key]] : known_starts[places[key] + 1]]
        is_common = 12 * len(theirs) > width + 60  # then whole rows add up faster
        if is_common:
            holders[:] = 0
            for column in theirs:
                holders[column] = 1
        for at in range(starts[key], starts[key + 1]):
            row = counts[rows[at]]
            if is_common:
                for column in range(width):
                    row[column] += holders[column]
            else:
                for column in theirs:
                    row[np.uint32(column)] += np.float32(1)
