"""Farthest-first traversal that passes over enemies and keeps an even spread.

Each pick is, of the items that are no enemy of an earlier pick, one whose values have been picked
least, and of those the one least like its nearest pick. The judge is asked about many picks at
once; they stand up to the first that has an enemy, so the result is that of asking one by one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Vectors = NDArray[np.float32]
Flags = NDArray[np.bool_]

FIRST_BATCH, LARGEST_BATCH = 8, 256


class Items(Protocol):
    @property
    def vectors(self) -> Vectors: ...

    def are_enemies(self, a: Rows, b: Rows) -> Flags:
        """For each pair of rows."""

    def may_be_enemies(self, a: Rows, b: Rows, likeness: Vectors) -> Flags:
        """For each of `a` with each of `b`, given their cosines."""


@dataclass(frozen=True)
class Balance:
    """A column to spread the picks over."""

    values: Rows
    """A number from 0 for each item's value."""
    weight: float = 1.0


def farthest_first(
    items: Items, count: int, balance: Sequence[Balance], taken: Rows, is_open: Flags
) -> Rows:
    """At most `count` rows in the order picked: those `taken`, and then some that are open."""
    picks = _Picks(items.vectors, balance, is_open)
    picks.add(taken)
    size, judged_with = FIRST_BATCH, np.full(len(is_open), -1)
    while len(picks.rows) < count and picks.is_open.any():
        proposed = picks.propose(min(size, count - len(picks.rows)))
        later, earlier = _enemies_among(items, picks.rows, proposed)
        standing = int(later.min(initial=len(proposed)))
        picks.add(proposed[:standing])
        size = min(2 * size, LARGEST_BATCH) if standing == len(proposed) else max(2 * standing, 4)
        if standing < len(proposed):
            picks.is_open[proposed[later[earlier < len(picks.rows)]]] = False
            # Where one has an enemy, many do: most often their nearest pick.
            rows = np.flatnonzero(picks.is_open & (judged_with != picks.nearest))
            judged_with[rows] = picks.nearest[rows]
            picks.is_open[rows[items.are_enemies(rows, picks.nearest[rows])]] = False
    return picks.rows


def _enemies_among(items: Items, picks: Rows, proposed: Rows) -> tuple[Rows, Rows]:
    """Places in `proposed`, each with that of an earlier enemy in the picks and proposals."""
    every = np.append(picks, proposed)
    likeness = items.vectors[proposed] @ items.vectors[every].T
    later, earlier = np.nonzero(
        np.tril(items.may_be_enemies(proposed, every, likeness), len(picks) - 1)
    )
    are_enemies = items.are_enemies(every[earlier], proposed[later])
    return later[are_enemies], earlier[are_enemies]


class _Picks:
    def __init__(self, vectors: Vectors, balance: Sequence[Balance], is_open: Flags) -> None:
        self._vectors, self._balance = vectors, balance
        self.rows = np.empty(0, np.intp)
        self.is_open = is_open.copy()
        self.nearest = np.zeros(len(vectors), np.intp)
        self._likeness = np.full(len(vectors), -1, np.float32)
        self._crowding = np.zeros(len(vectors))
        # What cannot be compared is no evidence of variety.
        self._likeness[~vectors.any(axis=1)] = 1
        self._worked_out: dict[int, Vectors] = {}

    def add(self, rows: Rows) -> None:
        for row in rows.tolist():
            likeness = self._worked_out[row] if row in self._worked_out else self._likeness_to(row)
            self.nearest[(likeness > self._likeness) | (not len(self.rows))] = row
            np.maximum(self._likeness, likeness, out=self._likeness)
            self._crowd(self._crowding, row)
            self.rows = np.append(self.rows, row)
        self.is_open[rows] = False

    def propose(self, count: int) -> Rows:
        """The next picks, if none of them has an enemy."""
        likeness, crowding = self._likeness.copy(), np.where(self.is_open, self._crowding, np.inf)
        self._worked_out = {}
        for _ in range(min(count, int(self.is_open.sum()))):
            order = likeness
            if not len(self.rows) and not self._worked_out:  # the least typical item comes first
                typical = self._vectors @ self._vectors.mean(axis=0)
                order = np.maximum(likeness, typical.round(5))
            row = int(np.where(crowding <= crowding.min() + 1e-9, order, np.inf).argmin())
            self._worked_out[row] = self._likeness_to(row)
            np.maximum(likeness, self._worked_out[row], out=likeness)
            self._crowd(crowding, row)
            crowding[row] = np.inf
        return np.fromiter(self._worked_out, np.intp)

    def _likeness_to(self, row: int) -> Vectors:
        """Rounded, so that equal items tie on every machine, and the earlier row wins."""
        return (self._vectors @ self._vectors[row]).round(5)

    def _crowd(self, crowding: NDArray[np.float64], row: int) -> None:
        for column in self._balance:
            crowding[column.values == column.values[row]] += column.weight
