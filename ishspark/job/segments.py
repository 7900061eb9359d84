"""A bank analyzed once, into segments that any worker can load."""

from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.base import Engine
from ishspark.engine.scratch import Stash
from ishspark.engine.shards import Shards, from_stashes
from ishspark.text.analyzer import Analyzer
from ishspark.text.tokens import Tokens


class Segment(NamedTuple):
    """The items of one shard of a bank, in the order of its file."""

    ids: Stash[pa.Array]
    tokens: Stash[Tokens]
    items: int
    words: int


def item_tokens(items: pa.Table, analyzer: Analyzer) -> Tokens:
    """What ISH and CSI see of each item: its stem, then its options."""
    options = pc.binary_join(items["options"].cast(pa.list_(pa.string())), " ").fill_null("")
    return analyzer.tokens(pc.binary_join_element_wise(items["stem"], options, " "))


def analyze(engine: Engine, items: Shards[pa.Table], analyzer: Analyzer) -> list[Segment]:
    put = engine.scratch.put

    def segment(rows: pa.Table) -> Segment:
        tokens = item_tokens(rows, analyzer)
        ids, words = put([rows["id"].combine_chunks(), tokens])
        return Segment(ids, words, len(rows), len(tokens.codes))

    return items.map(segment).collect(engine, "Reading words", threads=True)


def tokens_of(segments: Iterable[Segment]) -> Shards[Tokens]:
    return from_stashes([[segment.tokens] for segment in segments])
