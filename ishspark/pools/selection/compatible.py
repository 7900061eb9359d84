"""Items that can be used together: no two are a pair that `enemies` lists by default."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.enemies.judge import scores
from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.engine.shards import runs
from ishspark.matching.matcher import Matcher
from ishspark.matching.neighbours import nearest
from ishspark.matching.parts import Spans, spans_of, with_spans
from ishspark.matching.profiles import Profiles
from ishspark.pools.selection.picking import (
    JUDGED_NEIGHBOURS,
    Balance,
    Rows,
    Vectors,
    farthest_first,
)

Flags = NDArray[np.bool_]

ALL_PAIRS_UP_TO = 1_000
"""Of more items than these, each is judged against its nearest."""
ITEMS_AT_ONCE, PAIRS_AT_ONCE = 10_000, 100_000


@dataclass(frozen=True)
class Candidates:
    """Items as they are read, ready to be picked from."""

    items: pa.Table
    spans: Spans
    """Of the passages that were pasted into several of these stems."""
    profiles: Profiles
    matcher: Matcher

    @classmethod
    def of(cls, items: pa.Table, matcher: Matcher) -> "Candidates":
        spans = spans_of(items)
        return cls(items, spans, matcher.items(with_spans(items, spans)), matcher)

    @classmethod
    def of_each(cls, pools: Sequence[pa.Table], matcher: Matcher) -> Iterator["Candidates"]:
        """The same for many small pools, which the matcher reads far sooner together."""
        for some in runs(((pool, len(pool)) for pool in pools), ITEMS_AT_ONCE):
            spans = list(map(spans_of, some))
            every = matcher.items(with_spans(pa.concat_tables(some), np.concatenate(spans)))
            ends = np.cumsum(list(map(len, some)))
            for pool, own, end in zip(some, spans, ends, strict=True):
                yield cls(pool, own, every.take(np.arange(end - len(pool), end)), matcher)

    @cached_property
    def vectors(self) -> Vectors:
        return self.profiles.vectors()

    def pick(
        self,
        count: int,
        balance: Sequence[Balance] = (),
        taken: int = 0,
        excluded: Callable[[Rows, Rows], Rows] | None = None,
    ) -> Rows:
        """At most `count` rows, in the order picked. The first `taken` rows are picks already.

        `excluded` is given new picks and the rows still open, and gives rows that may not be used.
        """
        picks, rest = np.arange(taken), np.arange(taken, len(self.vectors))
        while True:
            rows, before = np.append(picks, rest), len(picks)
            picks = self._farthest_first(rows, count, balance, before)
            rest = np.setdiff1d(rest, picks)
            unfit = excluded(picks[before:], rest) if excluded else picks[:0]
            fit = picks[~np.isin(picks, unfit)]
            fit = fit[self._stand_alone(fit)]
            if len(fit) == len(picks):
                return picks
            picks, rest = fit, np.setdiff1d(rest, unfit)

    def _farthest_first(
        self, rows: Rows, count: int, balance: Sequence[Balance], taken: int
    ) -> Rows:
        def judge(a: Rows, b: Rows) -> Flags:
            return are_enemies(self.profiles, rows[a], self.profiles, rows[b])

        spread = [replace(column, values=column.values[rows]) for column in balance]
        return rows[farthest_first(self.vectors[rows], judge, count, spread, taken)]

    def _stand_alone(self, picks: Rows) -> Flags:
        """Judged again as a bank of their own, in which a passage may no longer be seen as one."""
        if len(picks) > 1 and self.spans[picks].any():
            items = self.items.take(picks)
            if ((spans := spans_of(items)) != self.spans[picks]).any():
                return without_enemies(self.matcher.items(with_spans(items, spans)))
        if len(picks) > JUDGED_NEIGHBOURS:
            return without_enemies(self.profiles.take(picks))
        return np.ones(len(picks), bool)


def pair_scores(left: Profiles, a: Rows, right: Profiles, b: Rows) -> NDArray[np.float64]:
    steps = (slice(at, at + PAIRS_AT_ONCE) for at in range(0, len(a), PAIRS_AT_ONCE))
    return np.concatenate([[], *(scores(left, a[step], right, b[step]) for step in steps)])


def are_enemies(left: Profiles, a: Rows, right: Profiles, b: Rows) -> Flags:
    return pair_scores(left, a, right, b) >= DEFAULT_CUT


def close_pairs(items: Profiles, neighbours: int | None = None) -> tuple[Rows, Rows]:
    """Earlier and later rows, by the later: each item with its nearest, or by default all."""
    if neighbours is None and len(items) <= ALL_PAIRS_UP_TO:
        later, earlier = np.tril_indices(len(items), -1)
        return earlier, later
    vectors = items.vectors()
    near = nearest(vectors, vectors, 1 + (neighbours or JUDGED_NEIGHBOURS))[0]
    own = np.arange(len(items))[:, None]
    codes = np.maximum(own, near) * len(items) + np.minimum(own, near)
    later, earlier = np.divmod(np.unique(codes[own != near]), len(items))
    return earlier, later


def without_enemies(items: Profiles, neighbours: int | None = None) -> Flags:
    """Which items stay, if each in turn gives way to an earlier enemy that has stayed."""
    earlier, later = close_pairs(items, neighbours)
    listed = are_enemies(items, earlier, items, later)
    stays = np.ones(len(items), bool)
    for first, second in zip(earlier[listed].tolist(), later[listed].tolist(), strict=True):
        stays[second] &= not stays[first]
    return stays


def have_enemies(items: Profiles, others: Profiles, neighbours: int) -> Flags:
    """Which of the items are enemies of one of their nearest among the others."""
    found = np.zeros(len(items), bool)
    if len(items) and len(others):
        near = nearest(items.vectors(), others.vectors(), neighbours)[0]
        for columns in (near[:, :1], near[:, 1:]):  # the nearest settles most
            rows = np.flatnonzero(~found)
            a, b = rows.repeat(columns.shape[1]), columns[rows].ravel().astype(np.intp)
            found[a[are_enemies(items, a, others, b)]] = True
    return found
