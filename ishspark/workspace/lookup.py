"""What one item, or a draft of one, is nearest to in the bank. For a program that keeps running."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ishspark.enemies.comparison import PreparedBank
from ishspark.formats.items import items_from_table
from ishspark.job.job import Job
from ishspark.workspace import forms, items, rows
from ishspark.workspace.analysis import Analysis
from ishspark.workspace.items import Item
from ishspark.workspace.search import Search
from ishspark.workspace.store import Store

DRAFT = "the draft"


class Near(NamedTuple):
    item: Item
    score: float
    kind: str
    reason: str
    is_enemy: bool
    is_leaked: bool
    """Whether the item has leaked, or is a clone of one that has."""
    evidence: dict[str, Any]
    """The row of `enemies`, in which the item that was asked about is `a`."""


class Lookup:
    """Threads may share it. It follows each sync."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._loaded: tuple[Any, PreparedBank, PreparedBank, dict[str, int]] | None = None

    @property
    def min_score(self) -> float:
        return Search.kept(self._store).settings.enemy_cut

    def warm(self) -> None:
        """Load and compile all that the first answer would wait for."""
        self.collisions("Which of these comes first?", ["This", "That"], "A")

    def collisions(
        self,
        stem: str,
        options: Sequence[str] = (),
        key: str | None = None,
        passage: str | None = None,
        count: int = 10,
        answer: str | None = None,
    ) -> list[Near]:
        """The best first, however far; and every retired item that is its enemy.

        `answer` is the key of a draft without options.
        """
        draft = {"id": DRAFT, "passage": passage, "stem": stem, "options": list(options)}
        draft["key"] = (key if options else answer or key) or None
        texts = dict.fromkeys(draft, pa.string()) | {"options": pa.list_(pa.string())}
        table = items_from_table(pa.Table.from_pylist([draft], pa.schema(texts)))
        return self._near(table, count, with_retired=True)

    def nearest(self, number: int, count: int = 10) -> list[Near]:
        """For an item of the workspace, which may be retired."""
        table = rows.table_of([each.row for each in rows.stored(self._store, [number])])
        near = self._near(table, count + 1) if len(table) else []
        return [each for each in near if each.item.number != number][:count]

    def _near(self, item: pa.Table, count: int, with_retired: bool = False) -> list[Near]:
        store = self._store
        with self._lock, store.transaction(write=False):
            bank, retired, retired_numbers = self._banks()
            in_use = bank.nearest_to(item, count).slice(0, count).to_pylist()
            found = {items.number_of(store, row["id_b"]) or 0: row for row in in_use}
            for row in retired.nearest_to(item).to_pylist() if with_retired else ():
                found[retired_numbers[row["id_b"]]] = row
            held, cut = items.get(store, found), self.min_score
            leaked = {each.item for each in forms.exposures(store, found)}
        near = [
            Near(held[n], r["score"], r["kind"], r["reason"], r["score"] >= cut, n in leaked, r)
            for n, r in found.items()
        ]
        return sorted(near, key=lambda each: -each.score)

    def _banks(self) -> tuple[PreparedBank, PreparedBank, dict[str, int]]:
        """The items in use, the retired ones, and the number of each of those."""
        store = self._store
        if not self._loaded or self._loaded[0] != store.fact("segments"):
            with Job("review") as job:
                bank = Analysis.current(job, store).bank
            gone = store.column("SELECT item FROM items WHERE retired")
            table, numbers = rows.as_retired(rows.stored(store, gone))
            settings = bank.settings.model_copy(update={"within": None})
            retired = PreparedBank.of(table, settings, bank.matcher, bank.space)
            self._loaded = store.fact("segments"), bank, retired, numbers
        return self._loaded[1:]
