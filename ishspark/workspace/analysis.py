"""The bank as the enemy search sees it, kept from one sync to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.enemies.catalog import Catalog
from ishspark.enemies.comparison import PreparedBank
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.matching.matcher import Matcher, fingerprint
from ishspark.matching.parts import Flags
from ishspark.matching.vectors import Rows
from ishspark.similarity.space.saved import load_space, save_space
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem
from ishspark.storage.workspaces import BANK
from ishspark.text.tokens import item_text
from ishspark.workspace import packing, segments
from ishspark.workspace.changes import Changes, origins
from ishspark.workspace.search import Search
from ishspark.workspace.store import Store

ANALYZED = "analyzed.npz"
NO_CENTRE, GONE = -1, -2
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
    changed: Flags | None = None
    """By row of the catalog: the items whose pairs may differ from the last sync's. None if all."""

    @classmethod
    def fresh(cls, job: Job, items: pa.Table, search: Search) -> Self:
        with job.timed("space"):
            space = _count_space(items, search.space)
        with job.timed("analyze"):
            bank = PreparedBank.of(items, search.settings, search.matcher, space, job.engine)
        return cls(items, bank, search)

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
        search = Search.kept(store)
        if store.fact("analyzed_by") != analyst(search.matcher):
            return None
        try:
            with job.timed("load"):
                kept = packing.load(segments.folder(store, "bank") / ANALYZED)
                reading, centres = kept["reading"], kept["centres"]
                space = load_space(segments.folder(store, "space"))
        except _UNREADABLE:
            return None
        places = origins(before, items, changes, search.settings.within)
        with job.timed("analyze"):
            earlier = reading, places
            bank = PreparedBank.of(
                items, search.settings, search.matcher, space, job.engine, earlier
            )
        if changes is None:
            return cls(items, bank, search, bank.fresh)
        # A reason may quote an id, and a large family is listed by its centre.
        renamed = pc.not_equal(items["id"], before["id"].take(places.clip(0))).to_numpy()
        was, now = centres[places], _centres(bank)
        now = np.where(now == NO_CENTRE, now, np.where(places[now] < 0, GONE, places[now]))
        return cls(
            items, bank, search, bank.fresh | (renamed | (was != now))[bank.catalog.items.places]
        )

    @classmethod
    def current(cls, job: Job, store: Store) -> Self:
        with store.transaction(write=False):
            items = segments.bank(store)
            if kept := cls.kept(job, store, items, items):
                return kept
            job.note("The kept analysis cannot be used, so the bank is analyzed anew. Sync again")
            return cls.fresh(job, items, Search.kept(store))

    def save(self, store: Store, with_space: bool) -> segments.Names:
        places = {"bank": segments.new_folder(store, "bank")}
        segments.write_bank(self.items, places["bank"])
        kept = {"reading": self.bank.reading, "centres": _centres(self.bank)}
        packing.save(kept, places["bank"] / ANALYZED)
        if with_space:
            places["space"] = segments.new_folder(store, "space")
            save_space(self.bank.space, places["space"])
        for place in places.values():
            segments.seal(store, place)
        return {part: place.name for part, place in places.items()}

    @property
    def catalog(self) -> Catalog:
        return self.bank.catalog

    @property
    def centres(self) -> Rows:
        """By row of the catalog, as `Copies.centre`: a large family has only some of its pairs."""
        return self.bank.copies.centre

    def score(self, pairs: Sequence[Sequence[str]]) -> pa.Table:
        return self.bank.score([a for a, _ in pairs], [b for _, b in pairs])

    def scores_among(self, ids: Sequence[str]) -> NDArray[np.floating]:
        return self.bank.scores_among(ids)

    def enemies_of_strangers(self, strangers: pa.Table) -> pa.Table:
        """For items that are not in the bank."""
        return self.bank.nearest_to(strangers)


def analyst(matcher: Matcher) -> str:
    """Differs wherever a pair's score could: then nothing that was kept can be used."""
    code = fingerprint("ishspark.text", "ishspark.matching", "ishspark.enemies")
    return code + (matcher.adapted.fingerprint if matcher.encoder else "")


def depend_on(job: Job, store: Store) -> None:
    job.reader.depend_on(filesystem.list_files(str(segments.folder(store, "bank") / BANK)), "bank")


def space_of(store: Store, items: pa.Table) -> Space:
    try:
        return load_space(segments.folder(store, "space"))
    except InputError:
        return _count_space(items, Search.kept(store).space)


def _centres(bank: PreparedBank) -> Rows:
    """For the items in the order given: the place of each one's centre."""
    places, centre = bank.catalog.items.places, bank.copies.centre
    return np.where(centre < 0, NO_CENTRE, places[centre])[places.argsort()]


def _count_space(items: pa.Table, settings: SpaceSettings) -> Space:
    texts = map(item_text, items["stem"].to_pylist(), items["options"].to_pylist())
    return Space.from_texts(texts, settings)
