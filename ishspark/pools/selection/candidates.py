"""Items that can be used together: no two are a pair that `enemies` lists by default."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.enemies.judge import Judge, kin, scores
from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.matching.matcher import Matcher
from ishspark.matching.parts import Spans, item_texts, with_spans
from ishspark.matching.profiles import Profiles
from ishspark.pools.selection.known import item_keys
from ishspark.pools.selection.picking import Balance, Flags, Rows, Vectors, farthest_first
from ishspark.text.passages import find_passages

CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Candidates:
    """Items in one or more pools, each read as a bank of its own.

    A passage that was pasted into stems is known only where several hold it. So an item's reading,
    and with it its scores, can change when it is taken out of its pool.
    """

    items: pa.Table
    pools: Rows
    """The number of each item's pool, in ascending order."""
    spans: Spans
    """Of the passages."""
    profiles: Profiles
    matcher: Matcher
    decided: pd.Series | None = None
    """As from `known.decided_pairs`."""

    @classmethod
    def of(
        cls,
        items: pa.Table,
        matcher: Matcher,
        decided: pd.Series | None = None,
        pools: Rows | None = None,
    ) -> "Candidates":
        pools = np.zeros(len(items), np.intp) if pools is None else pools
        spans = find_passages(items["stem"].to_pylist(), pools)
        return cls(items, pools, spans, matcher.items(with_spans(items, spans)), matcher, decided)

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def vectors(self) -> Vectors:
        return self.profiles.vectors()

    @cached_property
    def slices(self) -> list[slice]:
        """The rows of each pool."""
        starts = np.flatnonzero(np.diff(self.pools, prepend=-1)).tolist()
        return [slice(*ends) for ends in pairwise([*starts, len(self)])]

    def take(self, rows: Rows) -> "Candidates":
        """As they are read in their pools."""
        items, profiles = self.items.take(rows), self.profiles.take(rows)
        pools, spans = self.pools[rows], self.spans[rows]
        return Candidates(items, pools, spans, profiles, self.matcher, self.decided)

    def alone(self, rows: Rows, pools: Rows | None = None) -> "Candidates":
        """As they are read without the others, and in smaller `pools` if these are given."""
        some = self.take(rows) if pools is None else replace(self.take(rows), pools=pools)
        return some._read_again() if some.spans.any() else some

    def _read_again(self) -> "Candidates":
        spans = find_passages(self.items["stem"].to_pylist(), self.pools)
        if not len(changed := np.flatnonzero((spans != self.spans).any(axis=1))):
            return self
        anew = self.matcher.items(with_spans(self.items.take(changed), spans[changed]))
        places = np.arange(len(self))
        places[changed] = len(self) + np.arange(len(changed))
        profiles = Profiles.concat([self.profiles, anew]).take(places)
        return replace(self, spans=spans, profiles=profiles)

    def scores(self, a: Rows, b: Rows) -> NDArray[np.float64]:
        return scores(self.profiles, a, self.profiles, b)

    def are_enemies(self, a: Rows, b: Rows) -> Flags:
        return self._unless_decided(self.scores(a, b) >= DEFAULT_CUT, a, b)

    def may_be_enemies(self, a: Rows, b: Rows, likeness: Vectors) -> Flags:
        """For each of `a` with each of `b`. The judge lists no other pair."""
        near = (likeness >= self._least_nearness) | (self._kin[a, None] == self._kin[b])
        return self._unless_decided(near, a[:, None], b)

    def _unless_decided(self, found: Flags, a: Rows, b: Rows) -> Flags:
        if self.decided is not None:
            places = self.decided.index.get_indexer((self._keys[a] + self._keys[b]).ravel())
            found.flat[places >= 0] = self.decided.to_numpy()[places[places >= 0]]
        return found

    @cached_property
    def _keys(self) -> NDArray[np.uint64]:
        return item_keys(self.items)

    @cached_property
    def _kin(self) -> NDArray[np.integer]:
        return kin(self.profiles)

    @cached_property
    def _least_nearness(self) -> float:
        """Less what rounding may cost."""
        return Judge.of(self.profiles).least_nearness(DEFAULT_CUT) - 0.01

    def tiles(self, a: Rows, b: Rows) -> Iterator[tuple[Rows, Vectors]]:
        """Some of `a` at a time, with their likeness to each of `b`."""
        step, theirs = max(CELLS_AT_ONCE // max(len(b), 1), 1), self.vectors[b].T
        for start in range(0, len(a) * bool(len(b)), step):
            yield a[start : start + step], self.vectors[a[start : start + step]] @ theirs

    def without_enemies(self) -> Rows:
        """Those that stay, if each gives way to an earlier enemy in its pool that has stayed."""
        stays, every = np.ones(len(self), bool), np.arange(len(self))
        for rows, likeness in self.tiles(every, every):
            rivals = (every < rows[:, None]) & (self.pools == self.pools[rows, None]) & stays
            places, earlier = np.nonzero(self.may_be_enemies(rows, every, likeness) & rivals)
            listed = self.are_enemies(earlier, rows[places])
            for first, second in zip(earlier[listed], rows[places[listed]], strict=True):
                stays[second] &= not stays[first]
        return every[stays]

    def have_enemies_in(self, bank: "Candidates") -> Flags:
        """For each item. The two are read together, as by `enemies --against`."""
        texts = [item_texts(self.items), item_texts(bank.items)]
        both = replace(
            self,
            items=pa.concat_tables(texts, promote_options="permissive"),
            pools=np.zeros(len(self) + len(bank), np.intp),
            spans=np.vstack([self.spans, bank.spans]),
            profiles=Profiles.concat([self.profiles, bank.profiles]),
        )._read_again()
        found, others = np.zeros(len(self), bool), np.arange(len(self), len(both))
        for rows, likeness in both.tiles(np.arange(len(self)), others):
            # Where there are many suspects, the nearest mostly settles it.
            found[rows] = both.are_enemies(rows, others[likeness.argmax(axis=1)])
            suspects = both.may_be_enemies(rows, others, likeness) & ~found[rows, None]
            places, partners = np.nonzero(suspects)
            found[rows[places[both.are_enemies(rows[places], others[partners])]]] = True
        return found

    def pick(
        self,
        count: int,
        taken: Rows,
        balance: Sequence[Balance] = (),
        excluded: Callable[[Rows, Rows], Rows] | None = None,
    ) -> Rows:
        """Pool after pool, at most `count` rows of each in the order picked, from those `taken` on.

        `excluded` is given new picks and the rows still open, and gives rows that may not be used.
        """
        is_open, pools, done = np.ones(len(self), bool), self.slices, [taken[:0]]
        while pools:
            picks = farthest_first(self, pools, count, balance, taken, is_open)
            is_open[picks] = False
            new = picks[~np.isin(picks, taken)]
            unfit = excluded(new, np.flatnonzero(is_open)) if excluded else new[:0]
            taken, is_open[unfit] = picks[~np.isin(picks, unfit)], False
            if self.spans[taken].any():
                taken = taken[self.alone(taken).without_enemies()]
            short = set(self.pools[np.setdiff1d(picks, taken)].tolist())
            done.append(taken[~np.isin(self.pools[taken], list(short))])
            pools = [pool for pool in pools if self.pools[pool.start] in short]
        picks = np.concatenate(done)
        return picks[self.pools[picks].argsort(kind="stable")]
