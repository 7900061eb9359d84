"""A bank analyzed once, into immutable segments that any worker can map and read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.base import Engine
from ishspark.engine.scratch import Held
from ishspark.engine.shards import Shards, from_stashes
from ishspark.errors import InputError
from ishspark.storage import filesystem
from ishspark.text.analyzer import Analyzer
from ishspark.text.tokens import Tokens

FORMAT_VERSION = 1


class Segment(NamedTuple):
    """The items of one shard of a bank, in the order of its file."""

    ids: pa.Array
    tokens: Tokens


@dataclass(frozen=True)
class SavedSegment:
    """An Arrow file, with the columns `id` and `words`."""

    file: str

    def save(self, segment: Segment) -> None:
        ids, tokens = segment
        words = pa.DictionaryArray.from_arrays(tokens.codes, pa.array(tokens.words, pa.string()))
        columns = {"id": ids, "words": pa.LargeListArray.from_arrays(tokens.offsets, words)}
        batch = pa.record_batch(columns, metadata={"format_version": str(FORMAT_VERSION)})
        with (
            filesystem.open_output(self.file) as sink,
            pa.ipc.new_file(sink, batch.schema) as writer,
        ):
            writer.write_batch(batch)

    def load(self) -> Segment:
        opened = pa.memory_map if filesystem.can_map(self.file) else filesystem.open_input
        with opened(self.file) as source:
            batch = pa.ipc.open_file(source).get_batch(0)
        if int(batch.schema.metadata[b"format_version"]) > FORMAT_VERSION:
            raise InputError(f"{self.file}: written by a later ishspark; upgrade to read it")
        words = batch["words"].values
        codes, offsets = np.array(words.indices), np.array(batch["words"].offsets)
        return Segment(batch["id"], Tokens(words.dictionary.to_pylist(), codes, offsets))


class Stored(NamedTuple):
    """Where a segment is, and how large."""

    place: SavedSegment | Held[Segment]
    items: int
    words: int


def item_tokens(items: pa.Table, analyzer: Analyzer) -> Tokens:
    """What ISH and CSI see of each item: its stem, then its options."""
    options = pc.binary_join(items["options"].cast(pa.list_(pa.string())), " ").fill_null("")
    return analyzer.tokens(pc.binary_join_element_wise(items["stem"], options, " "))


def analyze(
    engine: Engine, items: Shards[pa.Table], analyzer: Analyzer, folder: str | None
) -> list[Stored]:
    """A segment for each shard. Those that an interrupted run left in `folder` are kept."""

    def segment(table: pa.Table) -> Segment:
        return Segment(table["id"].combine_chunks(), item_tokens(table, analyzer))

    def stored(place: SavedSegment | Held[Segment]) -> Stored:
        ids, tokens = place.load()
        return Stored(place, len(ids), len(tokens.codes))

    def save(task: tuple[int, Any]) -> Stored:
        place = SavedSegment(f"{folder}/{task[0]:05}-of-{count:05}-c{cores}.arrow")
        if not filesystem.exists(place.file):
            filesystem.check_visible(str(folder))
            place.save(segment(pa.concat_tables(read(task[1]))))
        return stored(place)

    if folder is None:
        return items.map(segment).map(Held).map(stored).collect(engine, "Reading words")
    read, count, cores = items.work, len(items.tasks), engine.cores
    filesystem.make_folder(folder)
    return engine.map(save, list(enumerate(items.tasks)), "Reading words", threads=True)


def tokens_of(segments: Iterable[Stored]) -> Shards[Tokens]:
    places: list[Any] = [[segment.place] for segment in segments]
    return from_stashes(places).map(lambda segment: segment.tokens)
