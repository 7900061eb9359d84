"""What one item, or a draft of one, is nearest to in the bank. For a program that keeps running."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ishspark.formats.items import items_from_table
from ishspark.job.job import Job
from ishspark.workspace import items, rows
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
    evidence: dict[str, Any]
    """The row of `enemies`, in which the item that was asked about is `a`."""


class Lookup:
    """Threads may share it. It follows each sync."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Analysis] | None = None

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
        """The best first, however far. `answer` is the key of a draft without options."""
        draft = {"id": DRAFT, "passage": passage, "stem": stem, "options": list(options)}
        draft["key"] = (key if options else answer or key) or None
        texts = dict.fromkeys(draft, pa.string()) | {"options": pa.list_(pa.string())}
        return self._near(items_from_table(pa.Table.from_pylist([draft], pa.schema(texts))), count)

    def nearest(self, number: int, count: int = 10) -> list[Near]:
        """For an item of the workspace, which may be retired."""
        table = rows.table_of([each.row for each in rows.stored(self._store, [number])])
        near = self._near(table, count + 1) if len(table) else []
        return [each for each in near if each.item.number != number][:count]

    def _near(self, item: pa.Table, count: int) -> list[Near]:
        store = self._store
        with self._lock, store.transaction(write=False):
            state = store.fact("segments")
            if not self._loaded or self._loaded[0] != state:
                with Job("review") as job:
                    self._loaded = state, Analysis.current(job, store)
            found = self._loaded[1].nearest_to(item, count).to_pylist()
            numbers = [items.number_of(store, row["id_b"]) or 0 for row in found]
            held, cut = items.get(store, numbers), self.min_score
        return [
            Near(held[number], row["score"], row["kind"], row["reason"], row["score"] >= cut, row)
            for number, row in zip(numbers, found, strict=True)
        ]
