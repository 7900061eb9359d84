"""The items of one search, in the order that gives each its row, kept in segments."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.enemies.scope import Rows
from ishspark.enemies.statistics import SEGMENT_ITEMS
from ishspark.enemies.texts import ITEM_TEXT, with_spans
from ishspark.engine.base import Engine
from ishspark.engine.scratch import Stash
from ishspark.engine.shards import Shards, regroup
from ishspark.errors import InputError
from ishspark.formats import columns
from ishspark.formats.cells import text_of
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.items import ITEM_SPEC
from ishspark.formats.keys import positions_of
from ishspark.text.passages import sentence_runs, shared_spans
from ishspark.text.tokens import fold


@dataclass(frozen=True)
class Segments:
    """Tables of `ITEM_TEXT`, each of `size` rows but the last."""

    parcels: Sequence[Stash[pa.Table]]
    size: int

    def take(self, rows: Rows) -> pa.Table:
        """`rows` are ascending."""
        parts = [self.parcels[n].load().take(own) for n, own in by_part(rows, self.size)]
        return pa.concat_tables(parts or [ITEM_TEXT.empty_table()])


@dataclass(frozen=True)
class Catalog:
    """The bank, then any items that it is checked against; each by group, and then by id."""

    items: Segments
    ids: pa.Array
    split: int | None
    groups: Rows
    """Only items of one group are compared."""
    ungrouped: int = 0
    """Items with nothing in the column that names the groups."""

    @classmethod
    def of(
        cls, engine: Engine, sides: Sequence[Shards[pa.Table]], within: str | None = None
    ) -> "Catalog":
        """Workers keep the text. Only ids, groups and hashes of sentences come here."""
        scratch, shards = engine.scratch, []

        def read(column: str | None, items: pa.Table) -> tuple[Any, ...]:
            texts = item_texts(items)
            names = pa.table({"id": texts["id"], "group": group_names(items, column)})
            return scratch.put([texts])[0], names, sentence_runs(texts["stem"].to_pylist())

        for number, side in enumerate(sides):
            column = None
            if within:
                usable = side.map(_usable_columns).collect(engine, "Reading groups", threads=True)
                column = _column_named(within, dict.fromkeys(n for some in usable for n in some))
            found = side.map(partial(read, column)).collect(engine, "Finding passages")
            shards += [(number, *each) for each in found]
        numbers, parcels, tables, runs = zip(*shards, strict=True)
        starts, names = np.cumsum([0, *map(len, tables)]), pa.concat_tables(tables)
        for start, some in zip(starts, runs, strict=False):
            some[:, 0] += start
        spans = shared_spans(np.concatenate(runs), len(names))
        side_of, groups = np.repeat(numbers, np.diff(starts)), group_numbers(names["group"])
        order = row_order(names["id"], groups, side_of)
        rows, cuts = order.argsort(), starts[1:-1]
        placed = list(zip(parcels, np.split(rows, cuts), np.split(spans, cuts), strict=True))
        return cls(
            _in_order(engine, placed),
            names["id"].combine_chunks().take(order),
            int((side_of == 0).sum()) if len(sides) > 1 else None,
            groups[order],
            names["group"].null_count if within else 0,
        )

    def __len__(self) -> int:
        return len(self.ids)


def by_part(rows: Rows, size: int) -> Iterator[tuple[int, Rows]]:
    """Ascending rows as the numbers of parts of one size, each with the rows within it."""
    numbers, starts = np.unique(rows // size, return_index=True)
    return zip(numbers.tolist(), np.split(rows % size, starts[1:]), strict=False)


def row_order(ids: pa.ChunkedArray, groups: Rows, sides: NDArray[np.integer]) -> Rows:
    keys = pa.table({"side": sides, "group": groups, "id": ids})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    return order.to_numpy().astype(np.int32)


def item_texts(items: pa.Table) -> pa.Table:
    """Items as they are read, in the columns of `ITEM_TEXT` but `span`."""
    keys = pc.unique(items["key"])
    keyed = pa.array(map(positions_of, keys.to_pylist()), pa.list_(pa.int32()))
    typed = ANSWER_TEXT if ANSWER_TEXT in items.column_names else None
    texts = items.select(["id", "passage", "stem", "options", "media"])
    texts = texts.append_column("keyed", keyed.take(pc.index_in(items["key"], keys)))
    return texts.append_column("answer", group_names(items, typed))


def group_names(items: pa.Table, column: str | None) -> pa.Array:
    """The cells of a column of any type, as text."""
    if column is None:
        return pa.nulls(len(items), pa.string())
    return pa.array(map(text_of, items[column].to_pylist()), pa.string())


def group_numbers(names: pa.ChunkedArray) -> Rows:
    """One number for the spellings of one name."""
    encoded = names.fill_null("").combine_chunks().dictionary_encode()
    spellings = [" ".join(fold(name).split()) for name in encoded.dictionary.to_pylist()]
    numbers = np.unique(np.array(spellings, str), return_inverse=True)[1].astype(np.int32)
    return numbers[encoded.indices.to_numpy()]


def group_column(items: pa.Table, within: str) -> pa.ChunkedArray:
    return items[_column_named(within, _usable_columns(items))]


def _usable_columns(items: pa.Table) -> list[str]:
    return [
        name
        for name, column in zip(items.column_names, items.columns, strict=True)
        if not name.startswith("_")
        and not pa.types.is_nested(column.type)
        and (column.null_count < len(items) or not len(items))
    ]


def _column_named(within: str, usable: Collection[str]) -> str:
    """By its header in any case. `Subject` was read as `topic`, so that name finds it too."""
    folded = columns.fold(within)
    read_as = [column.name for column in ITEM_SPEC.columns if folded in column.spellings]
    for name in [within, *(name for name in usable if columns.fold(name) == folded), *read_as]:
        if name in usable:
            return name
    raise InputError(f"--within {within}: the items have no such column, only {', '.join(usable)}")


def _in_order(engine: Engine, shards: Sequence[tuple[Any, ...]]) -> Segments:
    """Each shard is a parcel of texts, with their rows and spans."""

    def numbered(shard: tuple[Any, ...]) -> list[pa.Table]:
        parcel, rows, spans = shard
        return [with_spans(parcel.load(), spans).append_column("row", pa.array(rows))]

    def keep(items: pa.Table) -> Stash[pa.Table]:
        return scratch.put([items.sort_by("row").drop_columns("row").combine_chunks()])[0]

    scratch, size = engine.scratch, SEGMENT_ITEMS
    rows = Shards(numbered, shards)
    dealt = regroup(engine, rows, lambda items: items["row"].to_numpy() // size, "Sorting items")
    parcels = dealt.map(keep).collect(engine, "Sorting items", threads=True)
    return Segments(parcels or scratch.put([ITEM_TEXT.empty_table()]), size)
