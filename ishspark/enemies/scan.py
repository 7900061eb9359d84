"""The part of a search that one task does: some items against each block in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies import index
from ishspark.enemies.blocks import Blocks
from ishspark.enemies.index import Lists
from ishspark.enemies.kinds import Kind
from ishspark.enemies.model import SMALLEST_BANK, USUAL_BANK
from ishspark.enemies.profile import Profile
from ishspark.enemies.scope import Pairs, Rows, Scope, best_of_each, code_rows
from ishspark.enemies.scoring import Scored, Scorer, joined
from ishspark.enemies.settings import DEFAULT_CUT, EnemySettings
from ishspark.engine.base import Engine
from ishspark.engine.scratch import Stash
from ishspark.errors import InputError

BAR, BAR_GROWTH, HIGHEST_BAR = 0.36, 0.125, 0.57
"""The hint from which a pair is a candidate, at the default cut in a bank of the usual size. The
score asks more of a larger bank, and so does the bar, by this power of its size."""
REFIT_MARGIN = 0.7
SCREEN = 0.8
"""In a large English bank, a candidate's word vectors must also be as near as this many bars."""
SMALLEST_TASK, LARGEST_TASK = 1024, 16_384
SPARE_CANDIDATES = 60
"""Where an item's K nearest are wanted, it has this many more candidates than K."""
NEIGHBOURS = 20
"""The candidates that an item gets by its vectors."""
VECTOR_PAIRS = 10**9
"""Up to so many pairs, an item's nearest are also sought by word vectors."""


@dataclass(frozen=True)
class Index:
    postings: Sequence[Stash[Lists]]
    lengths: Rows
    """Of each term's postings, over all blocks."""

    @classmethod
    def of(cls, engine: Engine, blocks: Blocks, searched: NDArray[np.bool_]) -> "Index":
        scratch = engine.scratch

        def build(number: int) -> tuple[Stash[Lists], Rows]:
            own = searched[number * blocks.size :][: blocks.size]
            found = index.postings(blocks.profiles[number].load(), len(blocks.lexicon), own)
            return scratch.put([found])[0], np.diff(found.offsets).astype(np.int32)

        built = engine.map(build, range(len(blocks.profiles)), "Indexing", threads=True)
        return cls([parcel for parcel, _ in built], np.sum([sizes for _, sizes in built], axis=0))


@dataclass(frozen=True)
class Scan:
    blocks: Blocks
    scorer: Scorer
    scope: Scope
    """Its line is the rows in their order."""
    searched: NDArray[np.bool_]
    settings: EnemySettings
    index: Index | None
    """None to score every pair."""
    spare: int = 0
    """So many of an item's nearest may be dropped later, as decided."""

    def tasks(self) -> list[slice]:
        if self.index is None:
            return self.scope.tasks()
        count = len(self.scope.queries)
        step = min(LARGEST_TASK, max(SMALLEST_TASK, count // 16))
        return [slice(start, min(start + step, count)) for start in range(0, count, step)]

    def __call__(self, task: slice) -> tuple[Scored, int]:
        return self.compare(self.blocks.take(self.scope.queries[task]), task)

    def compare(self, left: Profile, task: slice) -> tuple[Scored, int]:
        """The pairs that may be listed or exported, and how many of the queries were crowded."""
        queries, settings, size = self.scope.queries[task], self.settings, self.blocks.size
        found, crowded, wanted = [], np.zeros(len(left), bool), None
        if self.index is not None:
            wanted = index.look_ups(left, self.scorer.matches, self.index.lengths, settings.lookups)
        for number in range(len(self.blocks.profiles)):
            start = number * size
            first, stop = (
                (end[task] - start).clip(0, size) for end in (self.scope.first, self.scope.stop)
            )
            if not (first < stop).any():
                continue
            right, enemies = self.blocks.block(number), np.zeros(len(left), np.int64)
            for a, b in self._pairs(left, wanted, number, right, first, stop):
                others = self.searched[b + start] & (queries[a] != b + start)
                pairs = self.scorer(left, a[others], right, b[others])
                sure = (pairs["score"] >= settings.enemy_cut) & (pairs["kind"] > Kind.key_conflict)
                enemies += np.bincount(pairs["a"][sure], minlength=len(left))
                if wanted is not None:
                    # Where an item's room was full and much of it held enemies, more may be left.
                    full = np.bincount(a, minlength=len(left)) >= settings.max_candidates
                    crowded |= full & (enemies > settings.max_candidates / 4)
                pairs["a"], pairs["b"] = queries[pairs["a"]], pairs["b"] + start
                found.append(self._worth_keeping(pairs))
        return self._worth_keeping(joined(*found)), int(crowded.sum())

    def _pairs(
        self,
        left: Profile,
        wanted: Lists | None,
        number: int,
        right: Profile,
        first: Rows,
        stop: Rows,
    ) -> Iterator[Pairs]:
        """Rows of the two profiles, in batches that keep a query's pairs together."""
        settings, places = self.settings, np.arange(len(left), dtype=np.int32)
        rows = np.arange(len(right), dtype=np.int32)
        if self.index is None or wanted is None:
            yield from Scope(rows, places, first, stop, False).stretched(slice(None))
            return
        bar = BAR * (max(self.scorer.statistics.items, SMALLEST_BANK) / USUAL_BANK) ** BAR_GROWTH
        bar = (
            min(bar, HIGHEST_BAR)
            * min(1, settings.enemy_cut / DEFAULT_CUT)
            * (REFIT_MARGIN if self.scorer.refit else 1)
        )
        best = settings.ranked and settings.ranked + self.spare + SPARE_CANDIDATES
        postings = self.index.postings[number].load()
        found = [
            index.candidates(wanted, postings, first, stop, bar, settings.max_candidates, best)
        ]
        if right.of_large_bank and self.scorer.statistics.language == "en" and not best:
            found = [_near(left, right, *found[0], SCREEN * bar)]
        searched = self.searched[number * self.blocks.size :][: len(right)]
        count = NEIGHBOURS + settings.ranked
        if left.embeddings and right.embeddings:
            known, line = left.embeddings.known, rows[searched & right.embeddings.known]
            if known.any():
                ends = first[known], stop[known]
                found.append(
                    left.embeddings.neighbours(places[known], right.embeddings, line, *ends, count)
                )
        elif best and self.scope.pairs <= VECTOR_PAIRS:
            line = rows[searched]
            found.append(left.vectors.neighbours(places, right.vectors, line, first, stop, count))
        if best:  # an item with nothing in common still has its K nearest
            line = rows[searched]
            low, high = (line.searchsorted(end).astype(np.int32) for end in (first, stop))
            few = np.minimum(high, low + settings.ranked + self.spare + 1)
            found += Scope(line, places, low, few, False).stretched(slice(None))
        if len(found) == 1:
            yield found[0]
        else:
            a, b = np.concatenate(found, axis=1)
            yield code_rows(np.unique(a.astype(np.int64) << 32 | b))

    def _worth_keeping(self, pairs: Scored) -> Scored:
        settings = self.settings
        if not settings.ranked:
            return pairs[pairs["score"] >= settings.near_cut]
        count = settings.ranked + self.spare
        best = best_of_each(pairs["a"], pairs["b"], pairs["score"], count)
        if not self.scope.both_ways and not settings.nearest:
            best |= best_of_each(pairs["b"], pairs["a"], pairs["score"], count)
        return pairs[best | (pairs["score"] >= settings.enemy_cut)]


def _near(left: Profile, right: Profile, a: Rows, b: Rows, least: float) -> Pairs:
    """By their stems, and by their keys or each key with the other's stem."""
    (stems, stem_to_key), (key_to_stem, keys) = left.vectors.cosines(a, right.vectors, b)
    kept = stems + np.maximum(0.4 * keys, (stem_to_key + key_to_stem) / 2).clip(0) >= least
    return a[kept], b[kept]


def is_exhaustive(scope: Scope, settings: EnemySettings) -> bool:
    if settings.lists_every_pair and scope.pairs > settings.max_pairs:
        raise InputError(
            f"--min-score 0 would list all {scope.pairs:,} pairs, over the limit of "
            f"{settings.max_pairs:,}. Add --nearest, or raise max_pairs"
        )
    return settings.lists_every_pair or scope.pairs <= settings.exhaustive_up_to
