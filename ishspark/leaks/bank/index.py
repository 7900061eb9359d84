"""From the segments of a bank to its shards. No process holds more than one of either."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.base import Engine
from ishspark.engine.local import LocalEngine
from ishspark.engine.scratch import Stash, discard
from ishspark.engine.shards import Shards, from_stashes, runs
from ishspark.leaks.bank.lexicon import ANALYZER, Lexicon
from ishspark.leaks.bank.repeats import Counts, count_repeats
from ishspark.leaks.bank.segments import PHRASE_WORDS, Segment, texts_of
from ishspark.leaks.bank.shards import ItemWords, Shard, anchors_of, postings_of
from ishspark.text.analyzer import Analyzer
from ishspark.text.passages import QUESTION, RUN, sentence_runs

STOCK_PHRASE_ITEMS = 4
WORD_BYTES = 6


@dataclass(frozen=True)
class LeakIndex:
    lexicon: Lexicon
    shards: Sequence[Stash[Shard]]

    @classmethod
    def of(
        cls, items: pa.Table, shard_words: int = 2**62, analyzer: Analyzer = ANALYZER
    ) -> "LeakIndex":
        return cls.build(LocalEngine(1), Shards(list, [[items]]), shard_words, analyzer)

    @classmethod
    def build(
        cls, engine: Engine, items: Shards[pa.Table], shard_words: int, analyzer: Analyzer
    ) -> "LeakIndex":
        """From rows with id, stem, options, key and perhaps passage and answer_text."""
        found = items.map(lambda rows: sentence_runs(texts_of(rows, "stem")))
        passages = count_repeats(
            engine, found.map(lambda rows: (rows[:, RUN], rows[:, QUESTION])), 2
        )
        put, label = engine.scratch.put, "Indexing"
        read = items.flat_map(partial(_cut, shard_words))
        read = read.map(partial(Segment.read, analyzer, passages))
        sized = read.map(lambda one: (put([one])[0], len(one.role))).collect(engine, label)
        segments = from_stashes([[stash] for stash, _ in sized])
        words = segments.map(Segment.word_counts).total(engine, label, threads=True)
        counts = segments.map(Segment.statistics).total(engine, label, threads=True)
        lexicon = Lexicon.fit(words, counts, analyzer)
        held = segments.map(lambda one: one.phrases()[1:])
        phrases = count_repeats(engine, held, STOCK_PHRASE_ITEMS)
        build = partial(_shard, lexicon, sorted(words), phrases)
        shards = from_stashes(runs(sized, shard_words)).map_tasks(build).map_tasks(put)
        index = cls(lexicon, shards.collect(engine, label))
        discard(stash for stash, _ in sized)
        return index


def _cut(shard_words: int, items: pa.Table) -> Iterator[pa.Table]:
    size = shard_words * WORD_BYTES * len(items) // (items.select(["stem", "options"]).nbytes + 1)
    return (items.slice(first, size + 1) for first in range(0, len(items), size + 1))


def _shard(
    lexicon: Lexicon, spelled: list[str], phrases: Counts, segments: Iterable[Segment]
) -> list[Shard]:
    numbers = {word: number for number, word in enumerate(spelled)}
    segments = list(segments)
    items = pa.concat_tables(segment.items for segment in segments)
    weighed = [_weigh(segment, lexicon, numbers, phrases) for segment in segments]
    # In the order of their ids, so that ties fall alike however the bank was ordered or cut.
    order = pc.sort_indices(items["id"]).to_numpy()
    lengths = np.concatenate([segment.words.lengths for segment in segments])
    offsets = np.append(0, lengths[order].cumsum())
    places = np.repeat((lengths.cumsum() - lengths)[order] - offsets[:-1], lengths[order])
    places += np.arange(len(places))
    words = ItemWords(
        offsets, *(np.concatenate(each)[places] for each in zip(*weighed, strict=True))
    )
    items = items.take(order).combine_chunks()
    return [Shard(items, words, anchors_of(words, lexicon), postings_of(words, lexicon))]


def _weigh(
    segment: Segment, lexicon: Lexicon, numbers: dict[str, int], phrases: Counts
) -> tuple[np.ndarray, ...]:
    """The columns of `ItemWords`. A word counts less inside a phrase that many items share."""
    codes = segment.words.codes
    term = np.array([lexicon.terms[term] for term in segment.terms], np.int32)[codes]
    word = np.array([numbers[word] for word in segment.words.words], np.int32)[codes]
    starts, own, _ = segment.phrases()
    frequency = phrases.of(own)
    starts, frequency = starts[frequency > 1], frequency[frequency > 1]
    factor = np.maximum(((STOCK_PHRASE_ITEMS - 1) / frequency) ** 0.35, 0.2)
    discount = np.ones(len(term), np.float32)
    for step in range(PHRASE_WORDS):
        discount[starts + step] = np.minimum(discount[starts + step], factor)
    return term, word, lexicon.rarity[term] * segment.share * discount, segment.role, segment.flags
