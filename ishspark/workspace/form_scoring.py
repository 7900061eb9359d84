"""A sync scores only likely pairs. On a form every pair is scored, and the enemies are kept."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.job.job import Job
from ishspark.workspace import declared, recording, rows
from ishspark.workspace.analysis import Analysis
from ishspark.workspace.store import Store
from ishspark.workspace.verdict_files import pair_findings

Pair = tuple[int, int]


class Group(NamedTuple):
    held: frozenset[int]
    """A form's items."""
    items: frozenset[int]
    """Those, and the ones that may take their places."""

    @classmethod
    def of(cls, held: Iterable[int], others: Iterable[int] = ()) -> "Group":
        return cls(own := frozenset(held), own.union(others))


class _Scores(NamedTuple):
    """Of every two of some items."""

    ends: NDArray[np.intp]
    """Two rows of item numbers."""
    scores: NDArray[np.floating]

    def pairs(self, chosen: NDArray) -> list[Pair]:
        return [(a, b) for a, b in self.ends[:, chosen].T.tolist()]


class FormScorer:
    """It first records what a sync could not know of the bank."""

    def __init__(self, job: Job, store: Store) -> None:
        self._job, self._store = job, store
        self._analysis = analysis = Analysis.current(job, store)
        self._ids = dict(store.execute("SELECT item, id FROM items WHERE NOT retired").fetchall())
        self._numbers = {id: item for item, id in self._ids.items()}
        self._closest: dict[Group, list[Pair]] = {}
        self.family = np.zeros(1 + store.value("SELECT max(item) FROM items"), np.intp)
        """By item: 0, or the number of its family, if that is too large to list in pairs."""
        held = [self._numbers[id] for id in analysis.catalog.ids.to_pylist()]
        self.family[held] = analysis.centres + 1
        # Also those of leads and dismissed leaks, which a panel may yet confirm.
        query = "SELECT DISTINCT a FROM findings WHERE source IS NOT NULL AND (found OR upheld)"
        self._suspects = set(store.column(query))
        self._find_clones_of_retired_suspects()
        declared.record(job, store, analysis)

    def score(self, groups: Iterable[Group], closest: int = 0) -> int:
        """Gives the number of pairs of enemies that were not known."""
        enemies: set[Pair] = set()
        for group in set(groups).difference(self._closest):
            with self._job.timed("score"):
                scored = self._among(group.items | self._suspects_related_to(group.items))
            enemies.update(scored.pairs(scored.scores >= self._cut))
            self._closest[group] = _closest(scored, group, min(closest, len(group.held)))
        unknown = enemies - recording.found_pairs(
            self._store, {a for a, _ in enemies} | {b for _, b in enemies}
        )
        return self._record(self._described(unknown), self._numbers)

    def closest(self, groups: Iterable[Group]) -> list[list[int]]:
        """For groups that were scored, their closest pairs as findings."""
        chosen = [self._closest[group] for group in groups]
        pairs = {pair for own in chosen for pair in own}
        under_cut = pairs - recording.found_pairs(self._store, {end for p in pairs for end in p})
        self._record(self._described(under_cut), self._numbers, "close")
        known = {frozenset(ends): each for ends, each in pair_findings(self._store, pairs).items()}
        return [[known[frozenset(pair)] for pair in own] for own in chosen]

    @property
    def _cut(self) -> float:
        return self._analysis.search.settings.enemy_cut

    def _among(self, group: Iterable[int]) -> _Scores:
        held = np.array(sorted(item for item in group if item in self._ids), np.intp)
        scores = self._analysis.scores_among([self._ids[item] for item in held.tolist()])
        return _Scores(held[np.array(np.triu_indices(len(held), 1))], scores)

    def _suspects_related_to(self, group: Collection[int]) -> set[int]:
        """A large family is listed only by its centre, so a leaked member's clones are not."""
        if not (families := set(self.family[list(group)].tolist()) - {0}):
            return set()
        return {item for item in self._suspects if self.family[item] in families}

    def _find_clones_of_retired_suspects(self) -> None:
        """A sync compares no retired item, but a new clone of one that leaked is no safer."""
        retired = rows.stored(self._store, self._suspects - self._ids.keys())
        if retired:
            texts, numbers = rows.as_retired(retired)
            self._record(self._analysis.enemies_of_strangers(texts), self._numbers | numbers)

    def _described(self, pairs: Iterable[Pair]) -> pa.Table:
        with self._job.timed("reasons"):
            return self._analysis.score([(self._ids[a], self._ids[b]) for a, b in sorted(pairs)])

    def _record(self, pairs: pa.Table, numbers: dict[str, int], queue: str = "pair") -> int:
        if not len(pairs):
            return 0
        named = {id: numbers[id] for end in ("id_a", "id_b") for id in pairs[end].to_pylist()}
        with self._store.transaction():
            run = self._store.add_run("forms")
            return recording.record_unlisted(self._store, run, pairs, named, queue == "pair", queue)


def _closest(scored: _Scores, group: Group, count: int) -> list[Pair]:
    """The `count` closest of those held, and the pairs with the others that are as close."""
    if not count:
        return []
    own = np.isin(scored.ends, list(group.held)).all(axis=0)
    best = np.flatnonzero(own)[np.argsort(-scored.scores[own], kind="stable")[:count]]
    least = scored.scores[best[-1]] if len(best) == count else -np.inf
    others = np.isin(scored.ends, list(group.items)).all(axis=0) & ~own & (scored.scores > least)
    return scored.pairs(np.append(best, np.flatnonzero(others)))
