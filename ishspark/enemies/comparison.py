"""A bank held in memory, to compare a few items with it at once: changed ones, or drafts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.enemies import catalog, hashes, scoring
from ishspark.enemies.analysis import Analyzed
from ishspark.enemies.blocks import Blocks, Identities
from ishspark.enemies.catalog import Segments, item_texts
from ishspark.enemies.copies import first_alike
from ishspark.enemies.lexicon import Lexicon
from ishspark.enemies.listing import ENEMY_SCHEMA, NEAREST_ORDER, ORDER, Lister
from ishspark.enemies.meaning import baseline_rows, embed, unrelated_cosines
from ishspark.enemies.profile import Profile
from ishspark.enemies.scan import Index, Scan
from ishspark.enemies.scope import Rows, Scope
from ishspark.enemies.search import Search
from ishspark.enemies.settings import EnemySettings
from ishspark.enemies.statistics import SEGMENT_ITEMS, Counts, Statistics, in_segments
from ishspark.enemies.texts import with_spans
from ishspark.engine.base import Engine
from ishspark.engine.local import LocalEngine
from ishspark.engine.scratch import Held
from ishspark.errors import InputError
from ishspark.models.encoder import Encoder
from ishspark.similarity.space.space import Space
from ishspark.storage.saved_tables import sort
from ishspark.text.analyzer import Analyzer
from ishspark.text.glossary import Glossary
from ishspark.text.passages import sentence_runs, shared_spans

ITEMS_TO_EMBED = 400


def content_hashes(items: pa.Table) -> list[str]:
    """Those of the `enemies` table, for items as they are read."""
    return list(map(hashes.spell_hash, hashes.content_hashes(item_texts(items)).tolist()))


@dataclass(frozen=True)
class PreparedBank:
    """Its methods give rows of `ENEMY_SCHEMA`. Keep `analyzed` and `statistics` for the next."""

    texts: pa.Table
    """`ITEM_TEXT`, in the order given."""
    groups: Rows
    analyzed: Analyzed
    statistics: Statistics
    settings: EnemySettings
    engine: Engine
    analyzer: Analyzer
    encoder: Encoder | None
    space: Space

    @classmethod
    def of(
        cls,
        items: pa.Table,
        settings: EnemySettings,
        *,
        space: Space,
        engine: Engine | None = None,
        encoder: Encoder | None = None,
        language: str | None = None,
        glossary: Glossary | None = None,
        statistics: Statistics | None = None,
        analyzed: Analyzed | None = None,
        origins: NDArray[np.integer] | None = None,
        runs: NDArray[np.int64] | None = None,
    ) -> "PreparedBank":
        """`origins` has each item's row in an earlier `analyzed`, or -1 if it is new or changed.

        With the earlier `statistics`, pairs of unchanged items keep their scores. `runs` are the
        stems' `sentence_runs`, if these are known.
        """
        engine, texts = engine or LocalEngine(), item_texts(items)
        language = language or space.settings.language
        analyzer = Analyzer(joined=True, language=language, glossary=glossary)
        if analyzed is None or origins is None:
            analyzed, origins = None, np.full(len(items), -1)
        new, old = np.flatnonzero(origins < 0), np.flatnonzero(origins >= 0)
        parts = [] if analyzed is None else [analyzed.take(origins[old])]
        if len(new) or not parts:
            spans = _spans(texts, new) if runs is None else shared_spans(runs, len(texts))[new]
            fresh = with_spans(texts.take(new), spans)
            step = ITEMS_TO_EMBED if encoder else SEGMENT_ITEMS
            cuts = range(step, len(new), step)
            tasks = [fresh.take(rows) for rows in np.split(np.arange(len(new)), cuts)]
            parts += engine.map(partial(_analyze, analyzer, encoder), tasks, "Reading items")
        analyzed = Analyzed.concat(parts).take(np.append(old, new).argsort())
        analyzed = replace(analyzed, terms=analyzed.terms.compact())
        groups = np.zeros(len(items), np.int32)
        if settings.within:
            cells = pa.table({"group": catalog.group_column(items, settings.within)})
            groups = catalog.group_numbers(pa.chunked_array([catalog.group_names(cells, "group")]))
        statistics = statistics or _count(analyzed, analyzer.language)
        texts = with_spans(texts, analyzed.spans)
        return cls(texts, groups, analyzed, statistics, settings, engine, analyzer, encoder, space)

    def enemies(self, ids: Sequence[str] | None = None) -> pa.Table:
        """The pairs from the cut up: all of them, or those of some items."""
        return self.listed(self.search(ids)[0])

    def search(self, ids: Sequence[str] | None = None) -> tuple[scoring.Scored, int]:
        """Pairs of `rows` from just under the cut, and the number of crowded items."""
        whole = {"min_score": self.settings.enemy_cut, "top_k": None, "nearest": None}
        settings = self.settings.model_copy(update=whole)
        groups, blocks = self.groups[self.order], self.blocks
        if ids is None:
            identities = Identities.of(blocks.block(0), blocks.lexicon)
            found = Search(self.engine, blocks, identities, groups, None).run(settings)
            return found.pairs, found.crowded
        chosen = np.zeros(len(groups), bool)
        chosen[self.rows(ids)] = True
        scope = Scope.of(groups, both_ways=True).of_queries(chosen)
        near, crowded = self._scan(blocks.take(scope.queries), blocks.lexicon, scope, settings)
        # A whole search finds a pair only from its earlier item, and this one should agree.
        back = near[(near["b"] < near["a"]) & (near["score"] >= settings.min_score)]
        scope = Scope.of(groups).of_queries(np.isin(np.arange(len(groups)), back["b"]))
        again = self._scan(blocks.take(scope.queries), blocks.lexicon, scope, settings)[0]
        unmet = (near["score"] >= settings.min_score) & (near["b"] < near["a"])
        sets = Scope.of(first_alike(blocks.block(0).copy_hashes(), groups), both_ways=True)
        copies = blocks.score(*sets.of_queries(chosen[sets.queries]).all_pairs(), self.engine)
        return scoring.distinct(near[~unmet], again[chosen[again["b"]]], copies), crowded

    def listed(self, pairs: scoring.Scored) -> pa.Table:
        """Those that reach the cut."""
        pairs = pairs[pairs["score"] >= self.settings.enemy_cut]
        return sort(self._listed(pairs, by_id=True), ORDER)

    def score(self, ids_a: Sequence[str], ids_b: Sequence[str], least: float = 0) -> pa.Table:
        """Those of some pairs that reach `least`, in their order, each with its lower id first."""
        pairs = self.blocks.score(self.rows(ids_a), self.rows(ids_b), self.engine)
        return self._listed(pairs[pairs["score"] >= least], by_id=True)

    def nearest_to(self, strangers: pa.Table, count: int) -> pa.Table:
        """For each of some items, as `id_a`, the bank's nearest in any group, however far."""
        size, given = len(self.texts), item_texts(strangers)
        if not size or not len(given):
            return ENEMY_SCHEMA.empty_table()
        runs = sentence_runs(given["stem"].to_pylist())
        runs = (
            np.vstack([runs, np.add(self._runs, [len(given), 0, 0, 0, 0])]) if len(runs) else runs
        )
        texts = with_spans(given, shared_spans(runs, len(given) + size)[: len(given)])
        analyzed = _analyze(self.analyzer, self.encoder, texts)
        lexicon = Lexicon.of(analyzed.terms.words, self.statistics)
        queries = size + np.arange(len(texts), dtype=np.int32)
        scope = Scope(self.order, queries, 0 * queries, 0 * queries + size, False)
        settings = self.settings.model_copy(update={"nearest": count, "top_k": None})
        left = Profile.of(analyzed, lexicon, self.statistics)
        pairs = scoring.nearest(
            self._scan(left, lexicon, scope, settings)[0], count, both_ways=False
        )
        rows, places = np.unique(pairs["b"], return_inverse=True)
        pairs["a"], pairs["b"] = pairs["a"] - size, places + len(texts)
        items = pa.concat_tables([texts, self.texts.take(self.order[rows])])
        return sort(self._lister(items, pairs, np.zeros(len(pairs), bool)), NEAREST_ORDER)

    def _scan(
        self, left: Profile, lexicon: Lexicon, scope: Scope, settings: EnemySettings
    ) -> tuple[scoring.Scored, int]:
        scorer = self.blocks.scorer(left.holds(len(lexicon)), lexicon)
        every_pair = len(self.texts) ** 2 // 2 <= settings.exhaustive_up_to
        searched, index = np.ones(len(self.texts), bool), None if every_pair else self.index
        scan, places = (
            Scan(self.blocks, scorer, scope, searched, settings, index),
            np.arange(len(left)),
        )
        found = [scan.compare(left.take(places[task]), task) for task in scan.tasks()]
        return scoring.joined(*(pairs for pairs, _ in found)), sum(count for _, count in found)

    def _listed(self, pairs: scoring.Scored, by_id: bool) -> pa.Table:
        pairs["a"], pairs["b"] = self.order[pairs["a"]], self.order[pairs["b"]]
        return self._lister.of_rows(Segments([Held(self.texts)], len(self.texts) + 1), pairs, by_id)

    def rows(self, ids: Sequence[str]) -> Rows:
        rows = pc.index_in(pa.array(ids, pa.string()), self.texts["id"].take(self.order))
        if rows.null_count:
            raise InputError(f"no item has the id {ids[rows.to_pylist().index(None)]}")
        return rows.to_numpy()

    @cached_property
    def order(self) -> Rows:
        return catalog.row_order(self.texts["id"], self.groups, 0 * self.groups)

    @cached_property
    def blocks(self) -> Blocks:
        lexicon = Lexicon.of(self.analyzed.terms.words, self.statistics)
        profile = partial(Profile.of, lexicon=lexicon, statistics=self.statistics)
        segments = list(in_segments(self.analyzed.take(self.order)))
        whole = Profile.concat(self.engine.map(profile, segments, "Weighing terms", threads=True))
        return Blocks([Held(whole)], len(whole) + 1, lexicon, self.statistics)

    @cached_property
    def index(self) -> Index:
        return Index.of(LocalEngine(), self.blocks, np.ones(len(self.texts), bool))

    @cached_property
    def _lister(self) -> Lister:
        return Lister(self.analyzer, self.blocks.lexicon, self.space)

    @cached_property
    def _runs(self) -> NDArray[np.int64]:
        return sentence_runs(self.texts["stem"].to_pylist())


def _spans(texts: pa.Table, rows: NDArray[np.integer]) -> NDArray[np.int32]:
    """The pasted passages of some items. The others are read only if these may have one."""
    runs = sentence_runs(texts["stem"].take(rows).to_pylist())
    if len(runs) and len(rows) < len(texts):
        return shared_spans(sentence_runs(texts["stem"].to_pylist()), len(texts))[rows]
    return shared_spans(runs, len(rows))


def _analyze(analyzer: Analyzer, encoder: Encoder | None, texts: pa.Table) -> Analyzed:
    embeddings = embed(texts, encoder, analyzer) if encoder else None
    return replace(Analyzed.of(texts, analyzer), embeddings=embeddings)


def _count(analyzed: Analyzed, language: str) -> Statistics:
    statistics = Statistics.of(reduce(add, map(Counts.of, in_segments(analyzed))), language)
    if analyzed.embeddings is None:
        return statistics
    marks = analyzed.marks
    sample = baseline_rows(
        marks["question"] + np.uint64(3) * marks["options"] + hashes.mixed(marks["key"])
    )
    return replace(statistics, unrelated=unrelated_cosines(analyzed.embeddings.take(sample)))
