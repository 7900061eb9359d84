"""The items of one search, in the order that gives each its row. Workers keep them, in segments."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.enemies.settings import EnemySettings
from ishspark.engine.base import Engine
from ishspark.engine.scratch import Held, Stash
from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.formats import columns
from ishspark.formats.cells import text_of
from ishspark.formats.items import ITEM_SPEC
from ishspark.matching.parts import item_texts, with_spans
from ishspark.matching.profiles import Profiles
from ishspark.matching.vectors import Rows
from ishspark.text.passages import sentence_runs, shared_spans
from ishspark.text.tokens import fold

T = TypeVar("T", pa.Table, Profiles)

SEGMENT_ITEMS, ENCODED_ITEMS = 16_384, 512
"""For one task to read; and with an encoder, which is some hundred times slower."""


@dataclass(frozen=True)
class Segments(Generic[T]):
    """Texts or profiles, which stay in the order in which they were read."""

    stashes: Sequence[Stash[T]]
    starts: NDArray[np.int64]
    """The place of each segment's first item, and then the number of items."""
    places: Rows
    """Of each row."""

    @classmethod
    def held(cls, items: T, places: Rows) -> "Segments[T]":
        return cls([Held(items)], np.array([0, len(items)]), places)

    def gather(self, *rows: NDArray[np.integer]) -> tuple[Any, ...]:
        """Items that include some rows, followed by where each array of rows is among them."""
        if len(self.stashes) == 1:
            return self.stashes[0].load(), *(self.places[each] for each in rows)
        places: Rows
        found: NDArray[np.intp]
        places, found = np.unique(self.places[np.concatenate(rows)], return_inverse=True)
        runs = np.split(places, places.searchsorted(self.starts[1:-1]))
        parts: list[Any] = [
            self.stashes[number].load().take(run - self.starts[number])
            for number, run in enumerate(runs)
            if len(run) or not (number or len(places))
        ]
        concat: Callable[[Any], T]
        concat = Profiles.concat if isinstance(parts[0], Profiles) else pa.concat_tables
        return concat(parts), *np.split(found, np.cumsum([len(each) for each in rows[:-1]], 0, int))

    def take(self, rows: NDArray[np.integer]) -> T:
        items, places = self.gather(rows)
        return items.take(places)


@dataclass(frozen=True)
class Catalog:
    """The bank, then any items that it is checked against; each by group, and then by id."""

    items: Segments[pa.Table]
    """`item_texts`, with their spans."""
    ids: pa.Array
    split: int | None
    groups: Rows
    """Only items of one group are compared."""
    ungrouped: int = 0
    """Items with nothing in the column that names the groups."""

    @classmethod
    def of(
        cls,
        engine: Engine,
        sides: Sequence[Shards[pa.Table]],
        within: str | None = None,
        size: int = SEGMENT_ITEMS,
    ) -> "Catalog":
        """Only ids, groups and hashes of sentences come here. Segments hold up to `size` items."""
        scratch, shards = engine.scratch, []

        def read(column: str | None, items: pa.Table) -> tuple[Any, ...]:
            texts = item_texts(items)
            names = pa.table({"id": texts["id"], "group": group_names(items, column)})
            return scratch.put([texts])[0], names, sentence_runs(texts["stem"].to_pylist())

        def cut(shard: tuple[Stash[pa.Table], NDArray[np.int32]]) -> list[tuple[Any, int]]:
            texts = with_spans(shard[0].load(), shard[1])
            parts = [texts.take(rows) for rows in in_runs(len(texts), size)]
            return list(zip(scratch.put(parts), map(len, parts), strict=True))

        for number, side in enumerate(sides):
            column = None
            if within:
                usable = side.map(_usable_columns).collect(engine, "Reading groups", threads=True)
                column = _column_named(within, dict.fromkeys(n for some in usable for n in some))
            found = side.map(partial(read, column)).collect(engine, "Finding passages")
            shards += [(number, *each) for each in found]
        numbers, stashes, tables, runs = zip(*shards, strict=True)
        starts, names = np.cumsum([0, *map(len, tables)]), pa.concat_tables(tables)
        for start, some in zip(starts, runs, strict=False):
            some[:, 0] += start
        spans = np.split(shared_spans(np.concatenate(runs), len(names)), starts[1:-1])
        cuts = engine.map(cut, list(zip(stashes, spans, strict=True)), "Reading", threads=True)
        segments, sizes = zip(*(each for own in cuts for each in own), strict=True)
        side_of, groups = np.repeat(numbers, np.diff(starts)), group_numbers(names["group"])
        order = _row_order(names["id"], groups, side_of)
        return cls(
            Segments(segments, np.cumsum([0, *sizes]), order),
            names["id"].combine_chunks().take(order),
            int((side_of == 0).sum()) if len(sides) > 1 else None,
            groups[order],
            names["group"].null_count if within else 0,
        )

    @classmethod
    def held(cls, items: pa.Table, spans: NDArray[np.int32], within: str | None) -> "Catalog":
        """Of one bank in memory."""
        column = within and _column_named(within, _usable_columns(items))
        groups = group_numbers(pa.chunked_array([group_names(items, column)]))
        order = _row_order(items["id"], groups, 0 * groups)
        texts = Segments.held(with_spans(item_texts(items), spans).combine_chunks(), order)
        return cls(texts, items["id"].combine_chunks().take(order), None, groups[order])

    def __len__(self) -> int:
        return len(self.ids)


def segment_size(settings: EnemySettings) -> int:
    return ENCODED_ITEMS if settings.encoder else SEGMENT_ITEMS


def in_runs(count: int, size: int) -> list[NDArray[np.int64]]:
    """So many rows in one or more runs of about equal length, of at most `size`."""
    return np.array_split(np.arange(count), -(-count // size) or 1)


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


def _row_order(ids: pa.ChunkedArray, groups: Rows, sides: NDArray[np.integer]) -> Rows:
    keys = pa.table({"side": sides, "group": groups, "id": ids})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    return order.to_numpy().astype(np.int32)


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
