"""Which items may be paired with which."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ishspark.matching.profiles import stretches
from ishspark.matching.vectors import Rows

Pairs = tuple[Rows, Rows]

PAIRS_AT_ONCE = 100_000
PAIRS_A_TASK = 200_000


@dataclass(frozen=True)
class Scope:
    """Items stand in a line, group by group. A query's partners are one stretch of that line."""

    order: Rows
    """The item at each place."""
    queries: Rows
    first: Rows
    """For each query, the place of its first partner."""
    stop: Rows
    both_ways: bool
    """Whether a pair comes from both of its ends, and a query is in its own stretch."""

    @classmethod
    def of(cls, groups: Rows, split: int | None = None, both_ways: bool = False) -> "Scope":
        """All pairs within each group or, with a `split`, the rows before it against the rest."""
        rows = np.arange(len(groups), dtype=np.int32)
        order = groups.argsort(kind="stable").astype(np.int32)
        line = groups[order].astype(np.int64) * len(rows) + order
        queries = order if split is None else order[order < split]
        starts = groups[queries].astype(np.int64) * len(rows)
        lowest = split if split is not None else 0 if both_ways else queries + 1
        first, stop = (
            line.searchsorted(starts + row).astype(np.int32) for row in (lowest, len(rows))
        )
        return cls(order, queries, first, stop, both_ways and split is None)

    @property
    def pairs(self) -> int:
        partners = int((self.stop - self.first).sum(dtype=np.int64))
        return (partners - len(self.queries)) // 2 if self.both_ways else partners

    def of_queries(self, kept: NDArray[np.bool_]) -> "Scope":
        return replace(
            self, queries=self.queries[kept], first=self.first[kept], stop=self.stop[kept]
        )

    def by_place(self) -> "Scope":
        """With each item numbered by its place in the line."""
        places = self.order.argsort().astype(np.int32)
        return replace(self, order=places[self.order], queries=places[self.queries])

    def tasks(self) -> list[slice]:
        """Runs of queries that have about as many pairs each."""
        work = (self.stop - self.first).cumsum(dtype=np.int64) // PAIRS_A_TASK
        starts = np.unique(work, return_index=True)[1].tolist()
        return [slice(*ends) for ends in pairwise([*starts, len(work)])]

    def stretched(self, task: slice) -> Iterator[Pairs]:
        """Some queries with all of their stretches, in batches that keep a query's together."""
        queries, first = self.queries[task], self.first[task]
        sizes = self.stop[task] - first
        cuts = np.flatnonzero(np.diff(sizes.cumsum() // PAIRS_AT_ONCE)) + 1
        for batch in np.split(np.arange(len(queries)), cuts):
            a = np.repeat(queries[batch], sizes[batch])
            yield a, self.order[stretches(first[batch], sizes[batch])]


def pair_codes(a: NDArray[np.integer], b: NDArray[np.integer]) -> NDArray[np.int64]:
    """One number for a pair of rows, whichever comes first."""
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def code_rows(codes: NDArray[np.int64]) -> Pairs:
    return (codes >> 32).astype(np.int32), (codes & 0xFFFFFFFF).astype(np.int32)


def best_of_each(
    owners: Rows, partners: Rows, scores: NDArray[np.floating], k: int
) -> NDArray[np.bool_]:
    """Which pairs are among their owner's k best. Ties go to the first partner."""
    order = np.lexsort((partners, -scores, owners))
    best = np.zeros(len(owners), bool)
    best[order] = np.arange(len(order)) - owners[order].searchsorted(owners[order]) < k
    return best
