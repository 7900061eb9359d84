"""Counting which words stand near which. The counts add up over a corpus in any order."""

from collections.abc import Iterable, Iterator
from math import lcm

import numpy as np
from numba import njit
from scipy import sparse

from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.vocabulary import Vocabulary
from ishspark.text.tokens import Tokens

TOKENS_AT_ONCE = 4_000_000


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
    size, distances = len(vocabulary.words), np.arange(1, settings.window + 1)
    columns = size if settings.dimensions == "all" else min(size, settings.dimensions)
    weights = neighbour_unit(settings) / distances ** int(settings.distance_weights)
    total = sparse.csr_array((size, columns))
    for words in _spaced(map(vocabulary.keep, corpus), settings.window, size):
        counts, rows, starts = _count(words, size, columns, weights)
        counted = sparse.csc_array((counts, rows, starts), shape=total.shape).tocsr()
        del counts, rows
        total = total + counted if total.nnz else counted
    return total


def _spaced(corpus: Iterable[Tokens], window: int, blank: int) -> Iterator[np.ndarray]:
    """Long runs of words, with enough blanks around each text that no window spans two."""
    held: list[np.ndarray] = []
    for tokens in corpus:
        held.append(_with_blanks(tokens.codes, tokens.offsets, window, blank))
        if sum(map(len, held)) >= TOKENS_AT_ONCE:
            yield np.concatenate(held)
            held = []
    if held:
        yield np.concatenate(held)


@njit(cache=True, nogil=True)
def _with_blanks(codes: np.ndarray, offsets: np.ndarray, window: int, blank: int) -> np.ndarray:
    spaced = np.full(len(codes) + window * len(offsets), blank, np.int32)
    for text in range(len(offsets) - 1):
        for place in range(offsets[text], offsets[text + 1]):
            spaced[place + window * (text + 1)] = codes[place]
    return spaced


@njit(cache=True, nogil=True)
def _count(words: np.ndarray, size: int, columns: int, weights: np.ndarray) -> tuple:
    """Column by column: visit each place of the column's word, and add up its neighbours."""
    ends = np.zeros(columns + 1, np.int64)
    for word in words:
        if word < columns:
            ends[word + 1] += 1
    for column in range(columns):
        ends[column + 1] += ends[column]
    places = np.empty(ends[-1], np.int32)
    for place, word in enumerate(words):
        if word < columns:
            places[ends[word]] = place
            ends[word] += 1
    room = min(2 * len(weights) * len(places), size * columns) + 1  # only what is filled costs
    rows, counts = np.empty(room, np.int32), np.empty(room)
    starts, sums, filled = np.zeros(columns + 1, np.int32), np.zeros(size + 1), 0
    sums[size] = 1  # so the blank is never new
    for column in range(columns):
        for place in places[ends[column - 1] if column else 0 : ends[column]]:
            for step, weight in enumerate(weights):
                for word in (words[place - step - 1], words[place + step + 1]):
                    rows[filled] = word
                    filled += sums[word] == 0
                    sums[word] += weight
        for cell in range(starts[column], filled):
            counts[cell], sums[rows[cell]] = sums[rows[cell]], 0
        starts[column + 1] = filled
    return counts[:filled], rows[:filled], starts
