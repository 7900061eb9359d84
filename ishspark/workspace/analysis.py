"""The bank as the enemy search sees it, kept from one sync to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.enemies.blocks import Identities
from ishspark.enemies.catalog import Catalog, Segments
from ishspark.enemies.comparison import PreparedBank
from ishspark.enemies.copies import Copies
from ishspark.enemies.scope import Rows
from ishspark.engine.scratch import Held
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.models.encoder import Encoder
from ishspark.similarity.space.saved import load_space, save_space
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem
from ishspark.storage.workspaces import BANK
from ishspark.text.passages import sentence_runs
from ishspark.text.tokens import item_text
from ishspark.version import __version__
from ishspark.workspace import packing, segments
from ishspark.workspace.changes import Changes, origins
from ishspark.workspace.drift import Watched
from ishspark.workspace.search import Search
from ishspark.workspace.store import Store

ANALYZED, WATCHED = "analyzed.npz", "watched.npz"
LARGE_BANK, FEW_CHANGES = 30_000, 0.01
"""A large bank keeps its term statistics until this share of it has changed."""
_UNREADABLE = (
    OSError,
    AttributeError,
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    BadZipFile,
    InputError,
)


@dataclass(frozen=True)
class Analysis:
    items: pa.Table
    bank: PreparedBank
    search: Search
    space: Space
    runs: NDArray[np.int64]
    """The stems' runs of sentences, by which pasted passages are found."""
    changed: list[str] = field(default_factory=list)
    """The items that were analyzed now, if the others were kept."""
    watched: Watched = field(default_factory=Watched.none)
    """The pairs of the others."""
    uncounted: int = 0
    """The changes since the term statistics were counted."""

    @classmethod
    def fresh(cls, job: Job, items: pa.Table, search: Search) -> Self:
        with job.timed("space"):
            space = _count_space(items, search.space)
        runs = sentence_runs(items["stem"].to_pylist())
        return cls(items, _prepare(job, items, search, space, runs=runs), search, space, runs)

    @classmethod
    def kept(
        cls,
        job: Job,
        store: Store,
        items: pa.Table,
        before: pa.Table,
        changes: Changes | None = None,
    ) -> Self | None:
        """With what was kept of the unchanged items, or None if this release cannot use that."""
        if store.fact("analyzed_by") != __version__:
            return None
        try:
            with job.timed("load"):
                kept = packing.load(segments.folder(store, "bank") / ANALYZED)
                uncounted = kept.pop("uncounted") + (changes.moving_statistics if changes else 0)
                watched = packing.load(segments.folder(store, "bank") / WATCHED)
                space = load_space(segments.folder(store, "space"))
        except _UNREADABLE:
            return None
        search = Search.kept(store)
        rows = origins(before, items, changes, search.settings.within)
        if len(items) < LARGE_BANK or uncounted > FEW_CHANGES * len(items):
            kept["statistics"], uncounted = None, 0
        places = np.full(len(before), -1)
        places[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        runs = kept["runs"] = _moved_runs(kept["runs"], places, items, np.flatnonzero(rows < 0))
        bank = _prepare(job, items, search, space, origins=rows, **kept)
        changed = items["id"].filter(rows < 0).to_pylist()
        return cls(items, bank, search, space, runs, changed, watched.moved(places), uncounted)

    @classmethod
    def current(cls, job: Job, store: Store) -> Self:
        with store.transaction(write=False):
            items = segments.bank(store)
            if kept := cls.kept(job, store, items, items):
                return kept
            job.note("The kept analysis cannot be used, so the bank is analyzed anew. Sync again")
            return cls.fresh(job, items, Search.kept(store))

    def save(self, store: Store, watched: Watched, with_space: bool) -> segments.Names:
        places = {"bank": segments.new_folder(store, "bank")}
        segments.write_bank(self.items, places["bank"])
        kept = {"analyzed": self.bank.analyzed, "statistics": self.bank.statistics}
        kept |= {"runs": self.runs, "uncounted": self.uncounted}
        packing.save(kept, places["bank"] / ANALYZED)
        packing.save(watched, places["bank"] / WATCHED)
        if with_space:
            places["space"] = segments.new_folder(store, "space")
            save_space(self.space, places["space"])
        for place in places.values():
            segments.seal(store, place)
        return {part: place.name for part, place in places.items()}

    @cached_property
    def catalog(self) -> Catalog:
        texts, groups = self.bank.texts.take(self.bank.order), self.bank.groups[self.bank.order]
        ids = texts["id"].combine_chunks()
        return Catalog(Segments([Held(texts)], len(texts) + 1), ids, None, groups)

    @cached_property
    def identities(self) -> Identities:
        return Identities.of(self.bank.blocks.block(0), self.bank.blocks.lexicon)

    @cached_property
    def centres(self) -> Rows:
        """By row of the catalog, as `Copies.centre`: a large family has only some of its pairs."""
        bank, groups = self.bank, self.catalog.groups
        return Copies.of(
            bank.engine, bank.blocks, self.identities, groups, None, bank.settings
        ).centre

    def score(self, pairs: Sequence[Sequence[str]], least: float = 0) -> pa.Table:
        return self.bank.score([a for a, _ in pairs], [b for _, b in pairs], least)

    def scores_among(self, ids: Sequence[str]) -> NDArray[np.floating]:
        """Of every two of some items, in the order of `np.triu_indices`."""
        a, b = self.bank.rows(ids)[np.array(np.triu_indices(len(ids), 1))]
        return self.bank.blocks.score(a, b, self.bank.engine)["score"]

    def nearest_to(self, strangers: pa.Table, count: int) -> pa.Table:
        """For items that are not in the bank."""
        return self.bank.nearest_to(strangers, count)

    def enemies_of_strangers(self, strangers: pa.Table, count: int = 16) -> pa.Table:
        near = self.nearest_to(strangers, count)
        pairs = near.filter(pc.field("score") >= self.search.settings.enemy_cut)
        most = np.max(pc.value_counts(pairs["id_a"]).field("counts"), initial=0)
        return pairs if most < count else self.enemies_of_strangers(strangers, 8 * count)


def depend_on(job: Job, store: Store) -> None:
    job.reader.depend_on(filesystem.list_files(str(segments.folder(store, "bank") / BANK)), "bank")


def describe_statistics(store: Store) -> str:
    refreshed = store.fact("refreshed")
    share = store.fact("drift") / refreshed["items"]
    return f"Last refresh: {refreshed['at'][:10]}; {share:.1%} of the bank has changed since"


def space_of(store: Store, items: pa.Table) -> Space:
    try:
        return load_space(segments.folder(store, "space"))
    except InputError:
        return _count_space(items, Search.kept(store).space)


def _moved_runs(
    runs: NDArray[np.int64], places: NDArray[np.int64], items: pa.Table, new: NDArray[np.intp]
) -> NDArray[np.int64]:
    """Those of the unchanged items, at their `places`, with those of the `new` rows."""
    added = sentence_runs(items["stem"].take(new).to_pylist())
    runs[:, 0], added[:, 0] = places[runs[:, 0]], new[added[:, 0]]
    runs = np.vstack([runs[runs[:, 0] >= 0], added])
    return runs[runs[:, 0].argsort(kind="stable")]


def _count_space(items: pa.Table, settings: SpaceSettings) -> Space:
    texts = map(item_text, items["stem"].to_pylist(), items["options"].to_pylist())
    return Space.from_texts(texts, settings)


def _prepare(job: Job, items: pa.Table, search: Search, space: Space, **kept: Any) -> PreparedBank:
    encoder = Encoder.load(name) if (name := search.settings.encoder) else None
    with job.timed("analyze"):
        return PreparedBank.of(
            items,
            search.settings,
            engine=job.engine,
            encoder=encoder,
            space=space,
            glossary=search.glossary,
            **kept,
        )
