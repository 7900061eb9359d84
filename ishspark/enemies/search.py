"""The search of a bank, or of new items in one, for the pairs that may be listed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies.bank import Bank, Identities
from ishspark.enemies.copies import Copies, first_alike
from ishspark.enemies.kinds import Kind
from ishspark.enemies.scope import Pairs, Scope, best_of_each, code_rows
from ishspark.enemies.scoring import Scored, distinct, joined
from ishspark.enemies.settings import EnemySettings
from ishspark.engine.base import Engine
from ishspark.engine.scratch import Stash
from ishspark.errors import InputError
from ishspark.matching.cues import Askers
from ishspark.matching.index import Index, Wanted
from ishspark.matching.parts import Flags
from ishspark.matching.profiles import stretches
from ishspark.matching.vectors import Rows

SMALLEST_TASK, LARGEST_TASK = 1024, 16_384
SPARE_CANDIDATES = 40
"""Where an item's K nearest are wanted, so many more than K are scored."""


class Found(NamedTuple):
    pairs: Scored
    """Distinct. From just under the cut, or with each item's nearest."""
    crowded: int


@dataclass(frozen=True)
class Scan:
    """What one task does: some items find their partners, and are scored with them."""

    bank: Bank
    settings: EnemySettings
    line: Rows
    """The rows that are searched, by group. The scope and the index count places in this."""
    scope: Scope
    index: Stash[Index] | None
    """None to score every pair."""
    gists: NDArray[np.int64]
    """For each place: the first with its gist and group, and then itself, as one number."""
    by_gist: NDArray[np.int64]
    """The same, sorted."""
    spare: int = 0
    """So many of an item's nearest may be dropped later, as decided."""

    def tasks(self) -> list[slice]:
        if self.index is None:
            return self.scope.tasks()
        count = len(self.scope.queries)
        step = min(LARGEST_TASK, max(SMALLEST_TASK, count // 16))
        return [slice(start, start + step) for start in range(0, count, step)]

    def __call__(self, task: slice) -> Found:
        settings = self.settings
        if self.index is None:
            a, b = np.concatenate(list(self.scope.stretched(task)), axis=1)
        else:
            a, b = self._partners(self.index.load(), task)
        pairs = self.bank.score(self.line[a[a != b]], self.line[b[a != b]])
        # Where an item's room was full and much of it held enemies, more may be left.
        sure = (pairs["score"] >= settings.enemy_cut) & (pairs["kind"] > Kind.key_conflict)
        met, enemies = np.bincount(pairs["a"]), np.bincount(pairs["a"], sure)
        crowded = (met >= settings.max_candidates) & (enemies > settings.max_candidates / 4)
        return Found(self._worth_keeping(pairs), int(crowded.sum()) if self.index else 0)

    def _partners(self, index: Index, task: slice) -> Pairs:
        settings, scope = self.settings, self.scope
        queries, first, stop = scope.queries[task], scope.first[task], scope.stop[task]
        room = settings.max_candidates + scope.both_ways
        count = settings.ranked and settings.ranked + self.spare + 1
        least = self.bank.judge.least_nearness(settings.least_score)
        wanted = Wanted(least, room, count and count + SPARE_CANDIDATES)
        places, partners = index.partners(queries, first, stop, wanted)
        gist = self.gists[queries] >> 32 << 32
        is_other = (self.gists[partners] >> 32 << 32 != gist[places]) | bool(count)
        places, partners = places[is_other], partners[is_other]
        low, high = (self.by_gist.searchsorted(gist | end) for end in (first, stop))
        # An item with nothing in common still has its K nearest.
        alike, few = np.minimum(high - low, room), np.minimum(stop - first, count)
        a = np.hstack([queries[places], queries.repeat(alike), queries.repeat(few)])
        others = self.by_gist[stretches(low, alike)] & 0xFFFFFFFF
        b = np.hstack([partners, others, stretches(first, few)])
        codes = np.sort(a.astype(np.int64) << 32 | b)
        return code_rows(codes[np.diff(codes, prepend=-1) > 0])

    def _worth_keeping(self, pairs: Scored) -> Scored:
        settings = self.settings
        kept = pairs["score"] >= settings.least_score
        if settings.ranked:
            count = settings.ranked + self.spare
            kept |= best_of_each(pairs["a"], pairs["b"], pairs["score"], count)
            if not self.scope.both_ways and not settings.nearest:
                kept |= best_of_each(pairs["b"], pairs["a"], pairs["score"], count)
        return pairs[kept]


Runner = Callable[[Scan, Sequence[slice]], Iterable[Found]]


@dataclass(frozen=True)
class Search:
    """Each distinct text is scored once, and a large family only against its centre."""

    engine: Engine
    bank: Bank
    identities: Identities
    groups: Rows
    split: int | None
    copies: Copies
    settings: EnemySettings

    def run(self, runner: Runner | None = None, spare: int = 0, only: Flags | None = None) -> Found:
        """With `only`, just the pairs of those rows that the whole search would give."""
        engine, bank, copies, settings = self.engine, self.bank, self.copies, self.settings
        is_wanted = np.ones(len(self.groups), bool) if only is None else only
        stands_for_wanted = np.bincount(copies.first, is_wanted, len(is_wanted)) > 0
        has_copies = np.bincount(copies.first, minlength=len(is_wanted)) > 1
        repeated = np.flatnonzero(has_copies & stands_for_wanted & (self.split is None)).astype(
            np.int32
        )
        found = [bank.score(repeated, repeated, engine)]
        if (count := copies.count(found[0])) > settings.max_pairs:
            raise InputError(
                f"copies of the same items alone make {count:,} pairs, over the limit of "
                f"{settings.max_pairs:,}. Remove the copies, or raise max_pairs"
            )
        scan, crowded, listed = self._scan(stands_for_wanted, spare, only is not None), 0, 0
        runner = runner or partial(engine.map, label="Comparing items", threads=True)
        for pairs, in_crowds in runner(scan, scan.tasks()):
            found.append(pairs)
            crowded, listed = crowded + in_crowds, listed + self._listable(pairs).sum()
            self._check_size(listed // (1 + scan.scope.both_ways))
        pairs = distinct(*found, *self._cues(stands_for_wanted))
        self._check_size(copies.count(pairs[self._listable(pairs)]))
        centres, members = copies.spokes()
        kept = is_wanted[centres] | is_wanted[members]
        inner = [bank.score(centres[kept], members[kept], engine)]
        inner[0]["score"] = inner[0]["score"].clip(settings.enemy_cut)
        if settings.ranked:
            inner.append(bank.score(*copies.neighbours(settings.ranked), engine))
        pairs = distinct(joined(copies.spread(pairs), *inner))
        return Found(pairs[is_wanted[pairs["a"]] | is_wanted[pairs["b"]]], crowded)

    def _scan(self, queried: Flags, spare: int, both_ways: bool) -> Scan:
        settings, bank, scratch = self.settings, self.bank, self.engine.scratch
        line = np.flatnonzero(self.copies.searched).astype(np.int32)
        split = None if self.split is None else int(line.searchsorted(self.split))
        # For its nearest, an item must look at earlier items too.
        scope = Scope.of(self.groups[line], split, both_ways or bool(settings.ranked))
        lookups = None if is_exhaustive(scope, settings) else settings.lookups
        line, scope = line[scope.order], scope.of_queries(queried[line[scope.queries]]).by_place()
        groups, index = self.groups[line], None
        if not settings.lists_every_pair:
            [index] = self.engine.map(
                lambda _: scratch.put([bank.index(line, groups, lookups)])[0],
                [None],
                "Indexing",
                threads=True,
            )
        gists = first_alike(self.identities["gist"][line], groups).astype(np.int64) << 32
        gists |= np.arange(len(line))
        return Scan(bank, settings, line, scope, index, gists, np.sort(gists), spare)

    def _cues(self, queried: Flags) -> list[Scored]:
        """The pairs in which a stem may give away a key. Each task reads one segment's stems."""
        bank, groups, split, settings = self.bank, self.groups, self.split, self.settings
        segments, searched = bank.profiles, self.copies.searched
        rows = segments.places.argsort().astype(np.int32)
        [askers] = self.engine.scratch.put([Askers.of(self.identities["cue_terms"], searched)])

        def cued(number: int) -> Scored:
            a, b = askers.load().cued_by(segments.stashes[number].load().bags, room)
            a = rows[segments.starts[number] + a]
            kept = searched[a] & (groups[a] == groups[b]) & (queried[a] | queried[b])
            kept &= a != b if split is None else (a < split) != (b < split)
            pairs = bank.score(a[kept], b[kept])
            return pairs[pairs["score"] >= settings.least_score]

        room, numbers = settings.max_candidates, range(len(segments.stashes))
        return self.engine.map(cued, numbers, "Finding cues", threads=True)

    def _listable(self, pairs: Scored) -> Any:
        return pairs["score"] >= (0 if self.settings.ranked else self.settings.min_score)

    def _check_size(self, pairs: int) -> None:
        if pairs > self.settings.max_pairs:
            raise InputError(
                f"there are more than {self.settings.max_pairs:,} pairs to list. Raise "
                "--min-score, narrow the search with --within, or raise max_pairs"
            )


def is_exhaustive(scope: Scope, settings: EnemySettings) -> bool:
    if settings.lists_every_pair and scope.pairs > settings.max_pairs:
        raise InputError(
            f"--min-score 0 would list all {scope.pairs:,} pairs, over the limit of "
            f"{settings.max_pairs:,}. Add --nearest, or raise max_pairs"
        )
    return settings.lists_every_pair or scope.pairs <= settings.exhaustive_up_to
