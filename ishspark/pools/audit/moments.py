"""The exact mean and SD over all pairs, in linear time.

For n unit vectors X, the cosines of the n(n - 1) ordered pairs sum to |sum x|^2 - n, and their
squares to |X'X|^2 - n. Both `sum x` and `X'X` add up over any split of the items, and their squared
lengths add up over any split of their cells, so no task needs a whole model.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import blas, lapack

from ishspark.pools.audit.pool import Pool, Unit, has_vector
from ishspark.pools.audit.spread import Spread
from ishspark.pools.columns import stable_hash
from ishspark.similarity.space.vectors import Floats, Rows

Keys = NDArray[np.uint64]

BLOCK = 1024
PROBES = 8
NOISE = 1e-14
"""A variance below this is what rounding leaves of zero."""
_NO_KEYS = np.empty(0, np.uint64)


@dataclass(frozen=True)
class Cells:
    """The cells of a sum. Without `keys`, a cell is known by its position."""

    values: Floats
    keys: Keys

    def split(self, ranges: int) -> list["Cells"]:
        """Every task puts the same cell in the same range."""
        if not len(self.keys):
            return [Cells(values, _NO_KEYS) for values in np.array_split(self.values, ranges)]
        place = (self.keys >> np.uint64(32)) % np.uint64(ranges)
        order = np.argsort(place)
        cuts = np.searchsorted(place[order], np.arange(1, ranges))
        return [Cells(self.values[rows], self.keys[rows]) for rows in np.split(order, cuts)]


def squared_length(terms: Iterable[Cells]) -> float:
    """Of the terms' sum."""
    values, keys = zip(*((term.values, term.keys) for term in terms), strict=True)
    if len(keys) > 1 and any(map(len, keys)):
        cells = np.unique(np.concatenate(keys), return_inverse=True)[1]
        total = np.bincount(cells, np.concatenate(values))
    else:
        total = reduce(np.add, values)
    return float(np.square(total).sum())


def set_mean_and_sd(spread: Spread, first: float, second: float) -> None:
    """Fill in mean and SD, from the squared lengths of `sum x` and of `X'X`."""
    n = spread.items
    if n > 1:
        mean = (first - n) / (n * (n - 1))
        variance = (second - n) / (n * (n - 1)) - mean**2
        spread.mean = round(mean, 12)
        spread.sd = round(sqrt(variance), 12) if variance > NOISE else 0.0


def sums(pool: Pool, measure: str, order: Rows, spread: Spread) -> tuple[Cells, Cells]:
    """`sum x` and `X'X`. On the way, `spread` gets its item count and wider extremes.

    `X'X` is symmetric, so one triangle stands for both, its cells scaled by the root of 2.
    """
    spread.items = 0
    return (_dense_sums if measure == "ish" else _sparse_sums)(pool, measure, order, spread)


def _dense_sums(pool: Pool, measure: str, order: Rows, spread: Spread) -> tuple[Cells, Cells]:
    size, search = max(1, pool.space.dimensions), ExtremeSearch(spread)
    total, gram = np.zeros(size), np.zeros((size, size), order="F")
    for start in range(0, len(order), BLOCK):
        block = pool.unit(measure, order[start : start + BLOCK])
        if not (present := has_vector(block)).all():
            block = block[present]
        if len(block):
            spread.items += len(block)
            search.visit(block)
            total += block.sum(axis=0)
            blas.dsyrk(2**0.5, block.T, beta=1, c=gram, overwrite_c=True)
    gram[np.diag_indices(size)] /= 2**0.5
    return Cells(total, _NO_KEYS), Cells(lapack.dtrttp(gram)[0], _NO_KEYS)


def _sparse_sums(pool: Pool, measure: str, order: Rows, spread: Spread) -> tuple[Cells, Cells]:
    unit, search = sparse.csr_array(pool.unit(measure, order)), ExtremeSearch(spread)
    unit = unit[has_vector(unit)]
    spread.items = unit.shape[0]
    for start in range(0, spread.items, BLOCK):
        search.visit(unit[start : start + BLOCK])
    # Tasks number their stems apart, so cells go by hash. Of a hundred million cells, some two
    # collide in one run of a thousand, and move a mean square by their tiny product.
    stems = np.array([stable_hash(stem) for stem in pool.terms[measure].words], np.uint64)
    by_stem, values, keys = sparse.csr_array(unit.T), [np.empty(0)], [_NO_KEYS]
    for first in range(0, len(stems), BLOCK):
        gram = sparse.triu(by_stem[first : first + BLOCK] @ unit, first)
        a, b = stems[first + gram.row], stems[gram.col]
        keys.append(np.minimum(a, b) * np.uint64(0x9E3779B97F4A7C15) + np.maximum(a, b))
        values.append(gram.data * np.where(first + gram.row == gram.col, 1, 2**0.5))
    return Cells(unit.sum(axis=0), stems), Cells(np.concatenate(values), np.concatenate(keys))


class ExtremeSearch:
    """Looks for the least and most alike pairs in one pass over blocks of rows.

    For the most alike, it compares neighbours, so give it rows sorted by text. For the least, it
    compares each block with a few earlier rows that were themselves the farthest from theirs.
    """

    def __init__(self, spread: Spread) -> None:
        self._spread = spread
        self._probes: list[Unit] = []

    def visit(self, block: Unit) -> None:
        """Every row of `block` has a vector."""
        dense = isinstance(block, np.ndarray)
        first, second = block[:-1], block[1:]
        neighbours = np.einsum("ij,ij->i", first, second) if dense else (first * second).sum(axis=1)
        self._spread.widen(neighbours)
        farthest = 0
        if self._probes:
            probes = np.vstack(self._probes) if dense else sparse.vstack(self._probes).toarray()
            scores = block @ probes.T
            self._spread.widen(scores)
            farthest = int(scores.min(axis=1).round(9).argmin())
        self._probes = [*self._probes[1 - PROBES :], block[[farthest]]]
