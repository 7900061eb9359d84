"""Counting which words stand near which. The counts add up over a corpus in any order."""

from collections.abc import Iterable, Iterator
from math import lcm

import numpy as np
from numba import njit, uint64
from scipy import sparse

from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.vocabulary import Vocabulary
from ishspark.text.tokens import Tokens

TOKENS_AT_ONCE = 20_000_000
FETCHED_AT_ONCE = 64


def neighbour_unit(settings: SpaceSettings) -> int:
    """What an adjacent word counts in `count_cooccurrence`.

    With it, 1/d is whole for windows up to 12. Sums of whole numbers are exact, so the space does
    not depend on how the corpus was split.
    """
    return lcm(*range(1, min(settings.window, 12) + 1)) if settings.distance_weights else 1


def count_cooccurrence(
    corpus: Iterable[Tokens], vocabulary: Vocabulary, settings: SpaceSettings
) -> sparse.csr_array:
    """Words by columns: how often the column's word stands within the window of the row's."""
    size, window = len(vocabulary.words), settings.window
    columns = size if settings.dimensions == "all" else min(size, settings.dimensions)
    distances = np.abs(np.arange(-window, window + 1)).clip(1)
    weights = neighbour_unit(settings) / distances ** int(settings.distance_weights)
    weights[window] = 0
    total = sparse.csr_array((size, columns))
    for words in _spaced(map(vocabulary.keep, corpus), window, size):
        counted = _count(words, size, columns, weights).tocsr()
        total = total + counted if total.nnz else counted
    return total


def _spaced(corpus: Iterable[Tokens], window: int, blank: int) -> Iterator[np.ndarray]:
    """Long runs of words, with enough blanks around each text that no window spans two."""
    held: list[np.ndarray] = []
    for tokens in corpus:
        held.append(np.full(len(tokens.codes) + window * len(tokens.offsets), blank, np.uint32))
        _spread(tokens.codes, tokens.offsets, window, held[-1])
        if sum(map(len, held)) >= TOKENS_AT_ONCE:
            held = [np.concatenate(held)]
            yield held.pop()
    if held:
        held = [np.concatenate(held)]
        yield held.pop()


def _count(words: np.ndarray, size: int, columns: int, weights: np.ndarray) -> sparse.csc_array:
    ends = np.zeros(columns + 1, np.int64)
    _tally(words, ends[1:])
    ends = ends.cumsum()
    places = np.zeros(ends[-1], np.uint32)
    room = min(len(weights) * len(places), size * columns) + 1  # only what is filled costs
    cells = np.empty(room), np.empty(room, np.int32), np.zeros(columns + 1, np.int32)
    _add_neighbours(words, ends[:-1], places, weights, np.zeros(size + 1), *cells)
    counts, rows, starts = cells
    return sparse.csc_array((counts[: starts[-1]], rows[: starts[-1]], starts), (size, columns))


@njit(cache=True, nogil=True)
def _spread(codes: np.ndarray, offsets: np.ndarray, window: int, spaced: np.ndarray) -> None:
    for text in range(len(offsets) - 1):
        for place in range(offsets[text], offsets[text + 1]):
            spaced[place + window * (text + 1)] = codes[place]


@njit(cache=True, nogil=True)
def _tally(words: np.ndarray, counts: np.ndarray) -> None:
    for word in words:
        if word < len(counts):
            counts[word] += 1


@njit(cache=True, nogil=True)
def _add_neighbours(
    words: np.ndarray,
    ends: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Column by column: visit each place of the column's word, and add up its neighbours."""
    width, blank, filled, first = uint64(len(weights)), len(sums) - 1, uint64(0), 0
    for place, word in enumerate(words):
        if word < len(ends):
            places[ends[word]] = place - len(weights) // 2
            ends[word] += 1
    sums[blank] = 1  # so it is never new
    for column, end in enumerate(ends):
        for at in range(first, end):
            if at % FETCHED_AT_ONCE == 0:  # read far-flung windows ahead, so that the waits overlap
                for ahead in places[at + FETCHED_AT_ONCE : at + 2 * FETCHED_AT_ONCE]:
                    sums[blank] += words[ahead] + words[ahead + width - uint64(1)]
            for step in range(width):
                rows[filled] = word = words[places[at] + step]
                filled += uint64((sums[word] == 0) & (weights[step] > 0))
                sums[word] += weights[step]
        for cell in range(starts[column], filled):
            counts[cell], sums[rows[cell]] = sums[rows[cell]], 0
        starts[column + 1], first = filled, end
