"""A bank held in memory, to compare a few items with it at once: changed ones, or drafts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.enemies import scoring
from ishspark.enemies.bank import Bank, Identities, identities_of
from ishspark.enemies.catalog import Catalog, Segments, in_runs, segment_size
from ishspark.enemies.copies import Copies
from ishspark.enemies.judge import Judge, kin
from ishspark.enemies.listing import ENEMY_SCHEMA, NEAREST_ORDER, ORDER, Lister
from ishspark.enemies.scope import best_of_each
from ishspark.enemies.search import SPARE_CANDIDATES, Found, Search
from ishspark.enemies.settings import EnemySettings
from ishspark.engine.base import Engine
from ishspark.engine.local import LocalEngine
from ishspark.errors import InputError
from ishspark.matching.cues import Askers, cue_terms
from ishspark.matching.index import Entries, Index, Wanted
from ishspark.matching.matcher import Matcher
from ishspark.matching.parts import Flags, item_texts, with_spans
from ishspark.matching.profiles import Profiles
from ishspark.matching.vectors import Rows
from ishspark.similarity.space.space import Space
from ishspark.storage.saved_tables import sort
from ishspark.text.passages import sentence_runs, shared_spans

CLOSEST_SCORED = 1500
"""Of a form's pairs that are too far apart to be enemies, so many of the nearest are scored."""


@dataclass(frozen=True)
class Reading:
    """What is worth keeping of a bank for the next time. Items are in the order given."""

    profiles: Profiles
    runs: NDArray[np.int64]
    """The stems' `sentence_runs`, by which pasted passages are found."""
    spans: NDArray[np.int32]


@dataclass(frozen=True)
class PreparedBank:
    """Its methods give rows of `ENEMY_SCHEMA`."""

    catalog: Catalog
    reading: Reading
    fresh: Flags
    """By row: whether an item was read now, and not taken from an earlier reading."""
    settings: EnemySettings
    matcher: Matcher
    space: Space
    engine: Engine

    @classmethod
    def of(
        cls,
        items: pa.Table,
        settings: EnemySettings,
        matcher: Matcher,
        space: Space,
        engine: Engine | None = None,
        earlier: tuple[Reading, NDArray[np.int64]] | None = None,
    ) -> "PreparedBank":
        """With an `earlier` reading comes each item's place in it, or -1 if its text is new."""
        engine = engine or LocalEngine()
        origins = earlier[1].copy() if earlier else np.full(len(items), -1)
        runs = sentence_runs(items["stem"].filter(origins < 0).to_pylist())
        runs[:, 0] = np.flatnonzero(origins < 0)[runs[:, 0]]
        runs = _with_kept_runs(runs, *earlier) if earlier else runs
        spans, parts = shared_spans(runs, len(items)), []
        if earlier:
            # A new item may show that an old stem holds a passage.
            origins[(spans != earlier[0].spans[origins]).any(axis=1)] = -1
            parts.append(earlier[0].profiles)
        catalog, new = Catalog.held(items, spans, settings.within), np.flatnonzero(origins < 0)
        texts, size = catalog.items.stashes[0].load(), segment_size(settings)
        origins[new] = sum(map(len, parts)) + np.arange(len(new))
        if len(new) or not parts:
            tasks = [texts.take(new[run]) for run in in_runs(len(new), size)]
            parts += engine.map(matcher.items, tasks, "Reading items")
        profiles = Profiles.concat(parts)
        if not np.array_equal(origins, np.arange(len(profiles))):
            profiles = profiles.take(origins)
        fresh = np.isin(catalog.items.places, new)
        return cls(catalog, Reading(profiles, runs, spans), fresh, settings, matcher, space, engine)

    @cached_property
    def bank(self) -> Bank:
        items = self.reading.profiles
        return Bank(Segments.held(items, self.catalog.items.places), Judge.of(items))

    @cached_property
    def identities(self) -> Identities:
        return identities_of(self.reading.profiles)[self.catalog.items.places]

    @cached_property
    def copies(self) -> Copies:
        groups = self.catalog.groups
        return Copies.of(self.engine, self.bank, self.identities, groups, None, self.settings)

    def enemies(self, only: Flags | None = None) -> tuple[pa.Table, int]:
        """The pairs from the cut up, or those of `only` some rows, and how many were crowded."""
        found = Found(scoring.joined(), 0)
        if only is None or only.any():
            known = self.bank, self.identities, self.catalog.groups, None, self.copies
            found = Search(self.engine, *known, self.settings).run(only=only)
        pairs = found.pairs[found.pairs["score"] >= self.settings.enemy_cut]
        return sort(self._lister.of_rows(self.catalog.items, pairs, True), ORDER), found.crowded

    def score(self, ids_a: Sequence[str], ids_b: Sequence[str]) -> pa.Table:
        """Some pairs in their order, each with its lower id first."""
        pairs = self.bank.score(self.rows(ids_a), self.rows(ids_b), self.engine)
        return self._lister.of_rows(self.catalog.items, pairs, True)

    def scores_among(self, ids: Sequence[str]) -> NDArray[np.float64]:
        """In the order of `np.triu_indices`. Pairs that are far from the closest get 0."""
        items = self.bank.profiles.take(self.rows(ids))
        (a, b), levels = np.triu_indices(len(ids), 1), Entries.of(items).levels
        near, groups = Index(levels).cosines()[a, b], kin(items, self.settings.least_score)
        least = self.bank.judge.least_nearness(self.settings.least_score)
        least = min(least, np.sort(near)[-CLOSEST_SCORED:].min(initial=1))
        chosen, scores = (near >= least) | (groups[a] == groups[b]), np.zeros(len(a))
        scores[chosen] = self.bank.judge(items, a[chosen], items, b[chosen])["score"]
        return scores

    def nearest_to(self, strangers: pa.Table, count: int = 0) -> pa.Table:
        """For each of some items, as `id_a`: its enemies in any group, and its `count` nearest."""
        size, given = len(self.catalog), item_texts(strangers)
        if not size or not len(given):
            return ENEMY_SCHEMA.empty_table()
        runs = sentence_runs(given["stem"].to_pylist())
        if len(runs):
            runs = np.vstack([runs, np.add(self.reading.runs, [len(given), 0, 0, 0, 0])])
        texts = with_spans(given, shared_spans(runs, len(given) + size)[: len(given)])
        items, cut = self.matcher.items(texts), self.settings.enemy_cut
        least, ends = self.bank.judge.least_nearness(cut), np.zeros(len(given), np.int32)
        wanted = Wanted(least, size, count and count + SPARE_CANDIDATES)
        near = self._index.nearest(Entries.of(items).levels, ends, ends + size, wanted)
        alike = np.nonzero(items.marks["gist"][:, None] == self.identities["gist"])
        giver, asker = Askers.of(cue_terms(items.bags)).cued_by(self.reading.profiles.bags, size)
        cued = self._askers.cued_by(items.bags, size), [asker, self._row_of_place[giver]]
        a, b = np.unique(np.hstack([near, alike, *cued]), axis=1)
        pairs = self.bank.judge(items, a, self.reading.profiles, self.catalog.items.places[b])
        pairs = pairs[best_of_each(a, b, pairs["score"], count) | (pairs["score"] >= cut)]
        places, found = np.unique(pairs["b"], return_inverse=True)
        pairs["b"] = len(texts) + found
        quoted = pa.concat_tables(
            [texts, self.catalog.items.stashes[0].load().take(places).cast(texts.schema)]
        )
        return sort(self._lister(quoted, pairs, np.zeros(len(pairs), bool)), NEAREST_ORDER)

    def rows(self, ids: Sequence[str]) -> Rows:
        if missing := [id for id in ids if id not in self._rows]:
            raise InputError(f"no item has the id {missing[0]}")
        return np.array([self._rows[id] for id in ids], np.int32)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.catalog.ids.to_pylist())}

    @cached_property
    def _index(self) -> Index:
        rows = np.arange(len(self.catalog), dtype=np.int32)
        return self.bank.index(rows, self.catalog.groups, None)

    @cached_property
    def _row_of_place(self) -> NDArray[np.intp]:
        return self.catalog.items.places.argsort()

    @cached_property
    def _askers(self) -> Askers:
        return Askers.of(self.identities["cue_terms"])

    @cached_property
    def _lister(self) -> Lister:
        return Lister(self.matcher, self.space)


def _with_kept_runs(
    added: NDArray[np.int64], earlier: Reading, origins: NDArray[np.int64]
) -> NDArray[np.int64]:
    places = np.full(len(earlier.spans), -1)
    places[origins[origins >= 0]] = np.flatnonzero(origins >= 0)
    kept = np.column_stack([places[earlier.runs[:, 0]], earlier.runs[:, 1:]])
    runs = np.vstack([kept[kept[:, 0] >= 0], added])
    return runs[runs[:, 0].argsort(kind="stable")]
