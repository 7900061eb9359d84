"""The few items that share most with each passage, by a TF-IDF cosine."""

import numpy as np
import pyarrow as pa
from numba import njit

from ishspark.leaks.bank.lexicon import FUNCTION_WORD, Stream
from ishspark.leaks.bank.shards import Postings, Shard
from ishspark.leaks.compare import compare
from ishspark.leaks.haystack import Haystack
from ishspark.leaks.voice import POST_WORDS
from ishspark.leaks.words import LINE, TALK, Floats, Ints, Longs

LENGTHS = np.array([5, 12, 40, 3])
"""Of the shortlist of a passage that states, asks or tells; and of a part of running text."""
SHARES = np.array([0.7, 0.6, 0.3, 0.8], np.float32)
"""Likewise, the least share of the best item's cosine."""
LEAST_COSINE = np.array([0.12, 0.12, 0.06, 0.15], np.float32)
RUNNING = 3
ITEM = ["id", "stem", "options", "key", "question", "answer", "identity", "keyed"]


def shortlist(haystack: Haystack, passages: Ints, shard: Shard) -> pa.Table:
    """Rows of `passage` and item, the best first, with the features that `compare` gives."""
    voices = haystack.voice.describe(*passages.T)
    is_line = np.append(haystack.words.flags & LINE > 0, True)[passages[:, 1:]].all(axis=1)
    is_running = ~is_line & (passages[:, 2] - passages[:, 1] > POST_WORDS)
    sort = np.where(is_running, RUNNING, voices["voice"])
    best = np.full((len(passages), LENGTHS.max()), -1, np.int32)
    cosines = np.repeat(LEAST_COSINE[sort, None], LENGTHS.max(), axis=1)
    weights, items = haystack.lexicon.search_weights, len(shard.items)
    _rank(passages, LENGTHS[sort], haystack.stream, weights, shard.postings, items, best, cosines)
    passage, rank = np.nonzero((best >= 0) & (cosines >= SHARES[sort, None] * cosines[:, :1]))
    item, (text, first, last) = best[passage, rank], passages[passage].T
    columns = {"passage": passage, "sort": sort[passage], "cosine": cosines[passage, rank]}
    start, end = haystack.characters(first, last).T
    columns |= {"text": text, "first": first, "last": last, "start": start, "end": end}
    columns |= {name: values[passage] for name, values in voices.items()}
    columns |= compare(haystack, shard.words, item, first, last, with_key=True)
    return pa.table(
        columns | dict(zip(ITEM, shard.items.select(ITEM).take(item).columns, strict=True))
    )


def merged(shortlists: list[pa.Table]) -> pa.Table:
    """Those that one shard holding the whole bank would give."""
    if len(shortlists) == 1:
        return shortlists[0]
    rows = pa.concat_tables(shortlists)
    rows = rows.sort_by([("passage", "ascending"), ("cosine", "descending"), ("id", "ascending")])
    passage, cosine, sort = (rows[name].to_numpy() for name in ("passage", "cosine", "sort"))
    best = passage.searchsorted(passage)
    is_listed = np.arange(len(rows)) - best < LENGTHS[sort]
    return rows.filter(is_listed & (cosine >= SHARES[sort] * cosine[best]))


@njit(cache=True, nogil=True)
def _rank(
    passages: Ints,
    lengths: Longs,
    stream: Stream,
    weights: Floats,
    postings: Postings,
    items: int,
    best: Ints,
    cosines: Floats,
) -> None:
    """Ties go to the first item."""
    sums, touched = np.zeros(items, np.float32), np.empty(items + 1, np.uint32)
    last_seen = np.full(len(weights), -1, np.int32)
    offsets, holders, shares = postings
    for row in range(len(passages)):
        count, norm = 0, 0.0
        for place in range(passages[row, 1], passages[row, 2]):
            term = stream.term[place]
            if stream.rarity[place] <= FUNCTION_WORD or stream.flags[place] & TALK:
                continue
            if term < 0:
                norm += min(stream.rarity[place], 4.0)
            elif last_seen[term] != row:
                last_seen[term], weight = row, weights[term]
                norm += weight**2
                for at in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
                    item = np.uint32(holders[at])
                    touched[np.uint32(count)] = item
                    count += sums[item] == 0
                    sums[item] += weight * shares[at]
        scale = np.float32(1 / np.sqrt(norm + 1))
        for item in touched[:count]:
            cosine, sums[item] = sums[item] * scale, 0
            for rank in range(lengths[row] - 1, -1, -1):
                held, other = cosines[row, rank], best[row, rank]
                if cosine < held or (cosine == held and item > other):
                    break
                if rank + 1 < lengths[row]:
                    cosines[row, rank + 1], best[row, rank + 1] = held, other
                cosines[row, rank], best[row, rank] = cosine, item
