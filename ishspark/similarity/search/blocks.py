"""A bank as numbers, in blocks of a bounded size that workers load when they need them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ishspark.engine.base import Engine
from ishspark.engine.scratch import Stash
from ishspark.engine.shards import runs
from ishspark.job.segments import Segment
from ishspark.similarity.search.bank import (
    EncodedBank,
    csi_vectors,
    lists,
    unlisted,
    vectors_at_once,
)
from ishspark.similarity.search.scope import Scope
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vectors import Rows
from ishspark.similarity.space.vocabulary import Vocabulary
from ishspark.text.analyzer import Analyzer
from ishspark.text.statistics import TermStatistics
from ishspark.text.tokens import numbers_of

T = TypeVar("T")

BLOCKS_AT_ONCE = 4
"""A task holds two blocks, and as much again for their indexes."""
BYTES_A_WORD = 10
SMALLEST_BLOCK = 1 << 20


class Block(NamedTuple):
    """A table for `EncodedBank.from_table`, with the column `id`, by which it is sorted."""

    rows: Stash[pa.Table]
    size: int
    without_ish: int
    without_csi: int
    stems: int
    counted: bool
    """Whether any stem counts more than once."""


@dataclass(frozen=True)
class BlockedBank:
    """Items are known by their row, counted through the blocks. Stems are numbered rarest first."""

    blocks: Sequence[Block]
    sizes: list[int]
    """The number of items of each side: one, or two that are compared with each other."""
    space: Space | None
    """None if the blocks hold the vectors themselves."""
    dimensions: int
    stems: int

    @classmethod
    def build(
        cls,
        engine: Engine,
        sides: Sequence[Sequence[tuple[T, int]]],
        encode: Callable[[T], pa.Table],
        space: Space | None,
        dimensions: int,
        stems: int,
        memory: int,
    ) -> "BlockedBank":
        """Each side is a list of parts, each with the bytes that `encode` will make of it."""
        scratch = engine.scratch

        def block(parts: Sequence[T]) -> Block:
            rows = pa.concat_tables(map(encode, parts)).sort_by("id").combine_chunks()
            bank = EncodedBank.from_table(rows, space, stems)
            absent = int(bank.vectors.absent().sum()), int((np.diff(bank.stems.indptr) == 0).sum())
            counted = bool((bank.stems.data > 1).any())
            return Block(scratch.put([rows])[0], len(rows), *absent, bank.stems.nnz, counted)

        share = sum(size for side in sides for _, size in side) // engine.cores
        room = min(memory // BLOCKS_AT_ONCE, max(share, SMALLEST_BLOCK))
        tasks = [runs([part for part in side if part[1]], room) for side in sides]
        blocks = engine.map(
            block, [run for side in tasks for run in side], "Encoding", threads=True
        )
        ends = pairwise(accumulate(map(len, tasks), initial=0))
        sizes = [sum(each.size for each in blocks[a:b]) for a, b in ends]
        return cls(blocks, sizes, space, dimensions, stems)

    @classmethod
    def from_segments(
        cls,
        engine: Engine,
        sides: Sequence[Sequence[Segment]],
        words: TermStatistics,
        analyzer: Analyzer,
        space: Space,
        memory: int,
    ) -> "BlockedBank":
        parts = [
            [(each, BYTES_A_WORD * (each.words + each.items)) for each in side] for side in sides
        ]
        numbers = _stem_numbers(words, analyzer)
        encode = partial(_encode, numbers, space.vocabulary, space.settings.csi_counts)
        stems = max(numbers.values(), default=-1) + 1
        return cls.build(engine, parts, encode, space, space.dimensions, stems, memory)

    @property
    def vectors_at_once(self) -> int:
        return vectors_at_once(self.dimensions)

    @property
    def counted(self) -> bool:
        return any(block.counted for block in self.blocks)

    @property
    def scope(self) -> Scope:
        return Scope.of(self.sizes)

    @property
    def ranges(self) -> list[range]:
        """The rows of each block."""
        starts = accumulate((block.size for block in self.blocks), initial=0)
        return [range(*ends) for ends in pairwise(starts)]

    def table(self, rows: range | Rows) -> pa.Table:
        """`rows` are ascending, and at least one."""
        found = []
        for block, own in zip(self.blocks, self.ranges, strict=True):
            if isinstance(rows, range):
                first, last = max(rows.start, own.start), min(rows.stop, own.stop)
                if first < last:
                    found.append(block.rows.load().slice(first - own.start, last - first))
            elif len(inside := rows[slice(*rows.searchsorted([own.start, own.stop]))]):
                found.append(block.rows.load().take(inside - own.start))
        return pa.concat_tables(found)

    def take(self, rows: range | Rows) -> EncodedBank:
        return EncodedBank.from_table(self.table(rows), self.space, self.stems)

    def stem_lists(self, rows: range) -> tuple[np.ndarray, ...]:
        """Where each item starts, then all their stems, and the counts of these."""
        table = self.table(rows)
        return *unlisted(table["stems"]), unlisted(table["counts"])[1]

    def named(self, a: Rows, b: Rows) -> tuple[pa.Array, EncodedBank, Rows, Rows]:
        """The items that some pairs name: their ids, their bank, and the pairs as rows of it."""
        rows, places = np.unique(np.concatenate([a, b]), return_inverse=True)
        table = self.table(rows)
        items = EncodedBank.from_table(table, self.space, self.stems)
        return table["id"].combine_chunks(), items, places[: len(a)], places[len(a) :]


def rarest_first(frequencies: Iterable[tuple[T, int]]) -> dict[T, int]:
    """A number for each stem, from counts that may name a stem several times."""
    totals: Counter[Any] = Counter()
    for stem, count in frequencies:
        totals[stem] += count
    return {stem: n for n, stem in enumerate(sorted(sorted(totals), key=totals.__getitem__))}


def _stem_numbers(words: TermStatistics, analyzer: Analyzer) -> dict[str, int]:
    """For each word but the stop words, the number of its stem."""
    frequency = words.document_frequency
    terms = zip(frequency, analyzer.word_terms(list(frequency)), strict=True)
    stems = {word: stem for word, stem in terms if stem is not None}
    numbers = rarest_first((stem, frequency[word]) for word, stem in stems.items())
    return {word: numbers[stem] for word, stem in stems.items()}


def _encode(
    numbers: Mapping[str, int], vocabulary: Vocabulary, counts: bool, part: Segment
) -> pa.Table:
    tokens = part.tokens.load()
    kept = vocabulary.keep(tokens)
    names = [""] * len(numbers)
    stems = csi_vectors(tokens.renumber(names, numbers_of(tokens.words, numbers)), counts)
    return pa.table(
        {
            "id": part.ids.load(),
            "words": lists(kept.offsets, kept.codes),
            "stems": lists(stems.indptr, stems.indices.astype(np.int32)),
            "counts": lists(stems.indptr, stems.data),
        }
    )
