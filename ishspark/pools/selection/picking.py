"""Farthest-first traversal that passes over enemies and keeps an even spread.

Each pick is, of the items that are no enemy of an earlier pick, one whose values have been picked
least, and of those the one least like its nearest pick. A call of the judge costs as much as
hundreds of pairs, so it is asked only when the next pick is in doubt, and for all pools at once.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Vectors = NDArray[np.float32]
Flags = NDArray[np.bool_]

JUDGED_AT_ONCE = 512


class Items(Protocol):
    @property
    def vectors(self) -> Vectors: ...

    def are_enemies(self, a: Rows, b: Rows) -> Flags:
        """For each pair of rows."""

    def may_be_enemies(self, a: Rows, b: Rows, likeness: Vectors) -> Flags:
        """For each of `a` with each of `b`, given their cosines."""


class Balance(NamedTuple):
    """A column to spread the picks over."""

    values: Rows
    """A number from 0 for each item's value."""
    weight: int = 1


def farthest_first(
    items: Items,
    pools: Sequence[slice],
    count: int,
    balance: Sequence[Balance],
    taken: Rows,
    is_open: Flags,
) -> Rows:
    """Pool after pool, at most `count` rows as picked: those `taken`, then some that are open."""
    is_open = is_open.copy()
    picks = [taken[(pool.start <= taken) & (taken < pool.stop)].tolist() for pool in pools]
    walks = [
        _walk(items, *each, count, balance, is_open) for each in zip(pools, picks, strict=True)
    ]
    for asked in zip_longest(*walks):
        rows, partners = np.hstack([pairs for pairs in asked if pairs is not None])
        is_open[rows[items.are_enemies(partners, rows)]] = False
    return np.array([row for own in picks for row in own], np.intp)


def _walk(
    items: Items,
    pool: slice,
    picks: list[int],
    count: int,
    balance: Sequence[Balance],
    is_open: Flags,
) -> Iterator[Rows]:
    """Adds to `picks`. It yields rows and picks to judge, and goes on once the enemies are shut."""
    vectors, rows, is_open = items.vectors[pool], np.arange(pool.start, pool.stop), is_open[pool]
    # What cannot be compared is no evidence of variety.
    likeness = np.where(vectors.any(axis=1), np.float32(-1), np.float32(1))
    crowding, in_doubt = np.zeros(len(rows)), np.zeros(len(rows), bool)
    judged_with = np.zeros(len(rows), np.intp)  # how many of the picks

    def take(row: int) -> None:
        # Rounded, so that equal items tie on every machine, and the earlier row wins.
        own = (vectors @ items.vectors[row]).round(5)
        np.maximum(likeness, own, out=likeness)
        in_doubt[items.may_be_enemies(rows, np.array([row]), own[:, None])[:, 0]] = True
        for values, weight in balance:
            crowding[values[pool] == values[row]] += 4 * weight  # more than any two cosines differ
        is_open[row - pool.start] = False

    for row in picks:
        take(row)
    while len(picks) < count and is_open.any():
        # The first pick is the least typical item.
        far = likeness if picks else np.maximum(likeness, (vectors @ vectors.mean(0)).round(5))
        order = np.where(is_open, crowding + far, np.inf)
        if not in_doubt[best := order.argmin()]:
            picks.append(int(rows[best]))
            take(picks[-1])
            continue
        some, earlier = np.flatnonzero(in_doubt & is_open), np.array(picks)
        if len(some) > JUDGED_AT_ONCE:
            some = np.union1d(some[order[some].argpartition(JUDGED_AT_ONCE)[:JUDGED_AT_ONCE]], best)
        new = np.arange(judged_with[some].min(), len(picks))
        near = vectors[some] @ items.vectors[earlier[new]].T
        suspects = items.may_be_enemies(rows[some], earlier[new], near)
        a, b = np.nonzero(suspects & (new >= judged_with[some, None]))
        in_doubt[some], judged_with[some] = False, len(picks)
        yield np.array([rows[some[a]], earlier[new[b]]])
