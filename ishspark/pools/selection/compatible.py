"""Items that can be used together: no two are a pair that `enemies` lists by default."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.enemies.judge import Judge, score_matrix, scores
from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.engine.shards import runs
from ishspark.matching.matcher import Matcher
from ishspark.matching.parts import Spans, item_texts, spans_of, with_spans
from ishspark.matching.profiles import Profiles
from ishspark.pools.selection.picking import Balance, Flags, Rows, Vectors, farthest_first

LEAST_NEARNESS = Judge().least_nearness(DEFAULT_CUT) - 0.01  # less what rounding may cost
FEW_ITEMS = 20
"""All their pairs cost less than a second call of the judge."""
ITEMS_AT_ONCE, CELLS_AT_ONCE = 10_000, 4_000_000


@dataclass(frozen=True)
class Candidates:
    """Items, read as one bank: a pasted passage is known only where several stems hold it."""

    items: pa.Table
    spans: Spans
    """Of those passages."""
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

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def vectors(self) -> Vectors:
        return self.profiles.vectors()

    def take(self, rows: Rows) -> "Candidates":
        """As they are read in this bank."""
        items, profiles = self.items.take(rows), self.profiles.take(rows)
        return Candidates(items, self.spans[rows], profiles, self.matcher)

    def alone(self, rows: Rows) -> "Candidates":
        """As they are read in a bank of their own."""
        some = self.take(rows)
        return some._read_again() if some.spans.any() else some

    def _read_again(self) -> "Candidates":
        spans = spans_of(self.items)
        if not len(changed := np.flatnonzero((spans != self.spans).any(axis=1))):
            return self
        anew = self.matcher.items(with_spans(self.items.take(changed), spans[changed]))
        places = np.arange(len(self))
        places[changed] = len(self) + np.arange(len(changed))
        profiles = Profiles.concat([self.profiles, anew]).take(places)
        return replace(self, spans=spans, profiles=profiles)

    def scores(self, a: Rows, b: Rows) -> NDArray[np.float64]:
        if len(self) <= FEW_ITEMS:
            return self._all_scores[a, b]
        return scores(self.profiles, a, self.profiles, b)

    @cached_property
    def _all_scores(self) -> NDArray[np.float64]:
        return score_matrix(self.profiles)

    def are_enemies(self, a: Rows, b: Rows) -> Flags:
        return self.scores(a, b) >= DEFAULT_CUT

    def may_be_enemies(self, a: Rows, b: Rows, likeness: Vectors) -> Flags:
        """For each of `a` with each of `b`. The judge lists no other pair."""
        gists = self.profiles.marks["gist"]
        return (likeness >= LEAST_NEARNESS) | (gists[a, None] == gists[b])

    def _tiles(self, a: Rows, b: Rows) -> Iterator[tuple[Rows, Vectors]]:
        """Some of `a` at a time, with their likeness to each of `b`."""
        step, theirs = max(CELLS_AT_ONCE // max(len(b), 1), 1), self.vectors[b].T
        for start in range(0, len(a) * bool(len(b)), step):
            yield a[start : start + step], self.vectors[a[start : start + step]] @ theirs

    def without_enemies(self) -> Flags:
        """Which items stay, if each in turn gives way to an earlier enemy that has stayed."""
        stays, every = np.ones(len(self), bool), np.arange(len(self))
        for rows, likeness in self._tiles(every, every):
            suspects = self.may_be_enemies(rows, every, likeness) & (every < rows[:, None]) & stays
            places, earlier = np.nonzero(suspects)
            listed = self.are_enemies(earlier, rows[places])
            for first, second in zip(earlier[listed], rows[places[listed]], strict=True):
                stays[second] &= not stays[first]
        return stays

    def have_enemies_in(self, bank: "Candidates") -> Flags:
        """For each item. The two are read together, as by `enemies --against`."""
        texts = pa.concat_tables(
            [item_texts(self.items), item_texts(bank.items)], promote_options="permissive"
        )
        profiles = Profiles.concat([self.profiles, bank.profiles])
        both = Candidates(texts, np.vstack([self.spans, bank.spans]), profiles, self.matcher)
        both = both._read_again()
        found, others = np.zeros(len(self), bool), np.arange(len(self), len(both))
        for rows, likeness in both._tiles(np.arange(len(self)), others):
            # Where there are many suspects, the nearest mostly settles it.
            found[rows] = both.are_enemies(rows, others[likeness.argmax(axis=1)])
            suspects = both.may_be_enemies(rows, others, likeness) & ~found[rows, None]
            places, partners = np.nonzero(suspects)
            found[rows[places[both.are_enemies(rows[places], others[partners])]]] = True
        return found

    def closest_pairs(self, count: int) -> tuple[Rows, Rows]:
        """By their vectors, the closest first, each with its earlier row first."""
        every, found = np.arange(len(self)), []
        for rows, likeness in self._tiles(every, every):
            cells = np.where(every < rows[:, None], -likeness.round(5), np.inf).ravel()
            best = np.flatnonzero(cells <= np.partition(cells, k := min(count, cells.size) - 1)[k])
            best = best[cells[best].argsort(kind="stable")[:count]]
            found.append([cells[best], best % len(self), rows[best // len(self)]])
        distance, earlier, later = np.hstack(found)
        order = distance.argsort(kind="stable")[: min(count, np.isfinite(distance).sum())]
        return earlier[order].astype(np.intp), later[order].astype(np.intp)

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
        picks, is_open = np.arange(taken), np.arange(len(self)) >= taken
        while True:
            before, picks = len(picks), farthest_first(self, count, balance, picks, is_open)
            is_open[picks] = False
            unfit = excluded(picks[before:], np.flatnonzero(is_open)) if excluded else picks[:0]
            fit = picks[~np.isin(picks, unfit)]
            if len(fit) > 1 and self.spans[fit].any():
                fit = fit[self.alone(fit).without_enemies()]
            if len(fit) == len(picks):
                return picks
            picks, is_open[unfit] = fit, False
