"""One pass over the source: where do enough of an item's rarest terms stand close together?"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.leaks.bank.lexicon import STOCK_WORD, Stream
from ishspark.leaks.bank.shards import Anchors
from ishspark.leaks.words import AFTER_QUESTION, OPENS, Floats, Ints

SHARE = 0.3
"""Of a probe's anchor weight, a window must hold this much."""
SENTENCE_COSINE = 0.36, 0.54
"""Or a sentence and the item's question must be this alike, though they weigh less."""
STATEMENT_FACTOR = 1.4
"""A sentence without a question mark must be so much more alike."""
SYNONYM_WEIGHT = 5.0
"""A rare word of the source may be a mere synonym, so none counts for more."""
LARGE = np.log([20_000, 100_000])
"""Between banks of these sizes, each limit goes from its lower value to its higher."""
NEVER = -(2**30)


def needed_weights(anchors: Anchors, bank_items: int) -> Floats:
    """What sets each probe off. The larger the bank, the more chance alone can supply."""
    total = anchors.weights.sum(axis=1)
    chance = np.log(bank_items + 1)
    most = np.interp(chance, LARGE, [0.6, 0.75]) * total
    beyond_chance = np.minimum(chance + np.interp(chance, LARGE, [0, 2 * chance - 12]), most)
    return np.maximum(np.maximum(SHARE * total, beyond_chance), 0.4 * chance).astype(np.float32)


def find_candidates(
    stream: Stream, text_offsets: NDArray[np.int64], anchors: Anchors, bank_items: int
) -> Ints:
    """Rows of item, text, first and last word, and whether a whole sentence is like the item."""
    opens = stream.flags & OPENS > 0
    opens[text_offsets[text_offsets < len(opens)]] = True
    sentence = opens.cumsum() - 1
    telling = np.minimum(stream.rarity, SYNONYM_WEIGHT) * (stream.rarity > STOCK_WORD)
    source_norms = np.sqrt(np.bincount(sentence, telling))
    asks = np.append(stream.flags[opens][1:] & AFTER_QUESTION > 0, True)
    source_norms *= np.where(asks[: len(source_norms)], 1, STATEMENT_FACTOR)
    is_question = np.diff(anchors.item, prepend=-1) > 0
    cosine = np.interp(np.log(bank_items + 1), LARGE, SENTENCE_COSINE)
    norms = np.where(is_question, cosine * np.sqrt(anchors.weights.sum(axis=1)), 1e9)
    sentences = np.flatnonzero(opens)[sentence], source_norms[sentence].astype(np.float32)
    needed = needed_weights(anchors, bank_items)
    least = np.full(len(norms), 0.6 * np.log(bank_items + 1))
    limits = np.stack([anchors.reach, needed, norms, least], axis=1).astype(np.float32)
    return _scan(stream.term, text_offsets, sentences, anchors, limits.take(anchors.probe, axis=0))


@njit(cache=True)
def _scan(
    terms: Ints,
    text_offsets: NDArray[np.int64],
    sentences: tuple[NDArray[np.int64], Floats],
    anchors: Anchors,
    limits: Floats,
) -> Ints:
    """`sentences` has a row for each word and `limits` for each posting, to be read in order."""
    offsets, probes, weights, probe_item, probe_terms, probe_weights, _ = anchors
    last_seen = np.full(len(offsets), NEVER, np.int32)
    # Side by side, so that a hit touches one cache line: a probe's last hit, and its sum.
    last_hit = np.full((len(probe_item), 2), NEVER, np.int32)
    sums = last_hit.view(np.float32)
    latest = np.full(probe_item[-1] + 1 if len(probe_item) else 0, -1, np.int32)
    found = [(0, 0, 0, 0, 0)]  # Numba makes no array of an empty list of tuples
    for text in range(len(text_offsets) - 1):
        begin = text_offsets[text]
        for place in range(begin, text_offsets[text + 1]):
            term, opening, norm = terms[place], sentences[0][place], sentences[1][place]
            if term < 0:
                continue
            last_seen[term] = place
            # Unsigned places spare each look-up its test for a negative index.
            for posting in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
                probe, reach = np.uint32(probes[posting]), int(limits[posting, 0])
                needed, alike = (
                    limits[posting, 1],
                    max(limits[posting, 2] * norm, limits[posting, 3]),
                )
                oldest = max(place - reach, begin)
                # The running sum is an upper bound: it counts repeats and forgets late.
                held = weights[posting] + np.float64(
                    sums[probe, 1] * (last_hit[probe, 0] >= oldest)
                )
                last_hit[probe, 0], sums[probe, 1] = place, held
                if held < min(needed, alike):
                    continue
                held, in_sentence, first = 0.0, 0.0, place
                for anchor in range(probe_terms.shape[1]):
                    seen = last_seen[np.uint32(probe_terms[probe, anchor])]
                    weight = probe_weights[probe, anchor] * (seen >= oldest)
                    held, in_sentence = held + weight, in_sentence + weight * (seen >= opening)
                    first = min(first, seen if weight > 0 else place)
                sums[probe, 1], whole = held, int(in_sentence >= alike)
                if held < needed and not whole:
                    continue
                item: Any = np.int64(probe_item[probe])
                row = latest[item]
                if row >= 0 and found[row][3] >= max(first - reach, begin):
                    _, _, earlier, _, was_whole = found[row]
                    found[row] = (item, text, min(first, earlier), place, whole | was_whole)
                else:
                    latest[item] = len(found)
                    found.append((item, text, first, place, whole))
    return np.array(found, np.int32)[1:]
