"""How a run of a source's words and an item agree and differ: by terms, letters and meaning."""

import numpy as np
from numba import njit

from ishspark.leaks.bank.letters import spelled_out
from ishspark.leaks.bank.lexicon import FUNCTION_WORD, VECTOR_LENGTH, Stream, Vectors
from ishspark.leaks.bank.shards import ASKED, QUOTED, ItemWords
from ishspark.leaks.bank.typos import Spellings
from ishspark.leaks.haystack import Haystack
from ishspark.leaks.words import (
    AFTER_SIGN,
    BEFORE_QUESTION,
    KEY,
    NEGATES,
    NUMBER,
    OPENS,
    SYMBOL,
    TALK,
    UNKNOWN,
    Floats,
    Ints,
    Longs,
)

STEM, KEYED, DISTRACTING, QUOTING, NOWHERE = range(5)
"""The parts of an item. A source word belongs to the first that holds it."""
SUMS = (
    _, _, _, _, _, TERMS, PAIRS, NUMBERS, NUMBERS_ADDED, SYMBOLS, SIGNS, NEGATED, ITEM_ASKS,
    STEM_ALL, STEM_HELD, KEY_ALL, KEY_HELD, LAST_ALL, LAST_HELD, DISTRACTORS,
    NEAR_HELD, NEAR_SAID, WORST_LOST, WORST_ADDED, MEANING, GRAMS, GRAMS_TOLD, GRAMS_SAID,
) = range(28)  # fmt: skip
"""The first five are the weights of the source's words, by part."""
MOST = 8.0
"""No one word says more than this, in nats."""
LOOSE = 0.75
"""The worth of a short form that is matched by its letters alone."""
UNRELATED, SAME = 0.2, 0.7
"""The cosines between which one word counts for none, and for all, of another."""
_LOG_COUNT = np.append(0, 1 + np.log(np.arange(1, 64))).astype(np.float32)


def compare(
    haystack: Haystack, bank: ItemWords, item: Ints, first: Ints, last: Ints, with_key: bool
) -> dict[str, Floats]:
    """Named features of each item with the words from `first` up to `last`.

    What an item tells is its question, and `with_key` also its right answer.
    """
    lexicon, sums = haystack.lexicon, np.zeros((len(item), len(SUMS)), np.float32)
    pairs = np.stack([item, first, last], axis=1).astype(np.int32)
    source = haystack.stream, haystack.spellings, haystack.vectors
    _sum_terms(pairs, with_key, *source, bank, lexicon.spellings, lexicon.vectors, sums)
    grams = haystack.stream.word, haystack.grams, lexicon.grams, lexicon.gram_weights
    _sum_grams(pairs, with_key, bank, *grams, sums)
    of = sums.T
    shared, told = of[STEM] + of[KEYED] + of[DISTRACTING], of[STEM_ALL] + with_key * of[KEY_ALL]
    held, said = of[STEM_HELD] + with_key * of[KEY_HELD], shared + of[NOWHERE]
    return {
        "stem_shared": np.sqrt(of[STEM]),
        "key_shared": np.sqrt(of[KEYED]),
        "distractors_shared": np.sqrt(of[DISTRACTING]),
        "distractors_named": np.minimum(of[DISTRACTORS], 3),
        "terms_shared": of[TERMS],
        "pairs_shared": np.sqrt(of[PAIRS]),
        "numbers_shared": np.minimum(of[NUMBERS], 3),
        "numbers_new": np.minimum(of[NUMBERS_ADDED], 3),
        "symbols_changed": np.sqrt(of[SYMBOLS]),
        "signs_changed": np.sqrt(np.abs(of[SIGNS])),
        "negation_changed": np.abs(of[NEGATED]),
        "item_asks": of[ITEM_ASKS],
        "stem_held": of[STEM_HELD] / (of[STEM_ALL] + 2),
        "key_held": of[KEY_HELD] / (of[KEY_ALL] + 2),
        "question_held": of[LAST_HELD] / (of[LAST_ALL] + 2),
        "said_shared": shared / (said + 2),
        "near_held": (held + of[NEAR_HELD]) / (told + 2),
        "near_said": (shared + of[NEAR_SAID]) / (said + 2),
        "worst_lost": of[WORST_LOST],
        "worst_new": of[WORST_ADDED],
        "meaning": of[MEANING],
        "letters": of[GRAMS] / np.sqrt((of[GRAMS_TOLD] + 1) * (of[GRAMS_SAID] + 1)),
        "item_size": np.log(told + 2),
        "passage_size": np.log(said + 2),
    }


@njit(cache=True, nogil=True)
def _part(role: int, flags: int) -> int:
    if role == ASKED:
        return STEM
    return KEYED if flags & KEY else QUOTING if role == QUOTED else DISTRACTING


# Sums of products of small whole numbers are exact in any order.
@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
def _dot(vectors: Floats, one: int, other: int) -> np.float32:
    total = np.float32(0)
    for column in range(np.uint64(vectors.shape[1])):
        total += vectors[np.uint64(one), column] * vectors[np.uint64(other), column]
    return total


@njit(cache=True, nogil=True)
def _load(source: Vectors, row: int, weight: float, vectors: Floats, slot: int, total: int) -> None:
    """Put a word's vector in its slot, and add it to that of the `total`."""
    for column in range(np.uint64(vectors.shape[1])):
        vectors[np.uint64(slot), column] = source[np.uint64(row), column]
    for column in range(np.uint64(vectors.shape[1])):
        vectors[np.uint64(total), column] += np.float32(weight) * vectors[np.uint64(slot), column]


@njit(cache=True, nogil=True)
def _sum_terms(
    pairs: Ints,
    with_key: bool,
    stream: Stream,
    typed: Spellings,
    typed_vectors: Vectors,
    bank: ItemWords,
    spellings: Spellings,
    vectors: Vectors,
    sums: Floats,
) -> None:
    room, width = 1, vectors.shape[1]
    for row in range(len(pairs)):
        room = max(room, pairs[row, 2] - pairs[row, 1])
    # The run's distinct words, each in a slot. Terms and unknown words are numbered end to end.
    slot_of = np.full(len(vectors) + len(typed_vectors), -1, np.int32)
    names, places, parts, uses, unused = np.empty((5, room), np.int32)
    weights, nearest = np.empty((2, room), np.float32)
    # After those of the slots come the vectors of an item's word, of the run, and of the item.
    loaded = np.empty((room + 3, width), np.float32)
    own, whole, told = room, room + 1, room + 2
    follows = np.empty((room, 2), np.int32)
    held = np.zeros(np.diff(bank.offsets).max(), np.float32)
    count = signs = negated = 0
    for row in range(len(pairs)):
        item, first, last, out = pairs[row, 0], pairs[row, 1], pairs[row, 2], sums[row]
        if row == 0 or first != pairs[row - 1, 1] or last != pairs[row - 1, 2]:
            for slot in range(count):
                slot_of[names[slot]] = -1
            count, signs, negated, previous, loaded[whole] = 0, 0, 0, -1, 0
            for place in range(first, last):
                flags, term = stream.flags[place], stream.term[place]
                signs += flags & AFTER_SIGN > 0 and place > first
                negated |= flags & NEGATES > 0
                if stream.rarity[place] <= FUNCTION_WORD:
                    continue
                name = term if term >= 0 else len(vectors) + stream.word[place]
                if slot_of[name] < 0:
                    slot_of[name], names[count], places[count] = count, name, place
                    weights[count] = 0.5 if flags & TALK else min(stream.rarity[place], MOST)
                    follows[count, 0], uses[count] = previous, 0
                    _load(typed_vectors, stream.word[place], weights[count], loaded, count, whole)
                    count += 1
                follows[slot_of[name], 1] = previous
                previous = slot_of[name]
                uses[previous] += flags & SYMBOL > 0
        head, end = bank.offsets[item], bank.offsets[item + 1]
        parts[:count], nearest[:count], unused[:count], previous = NOWHERE, 0, uses[:count], -1
        for at in range(head, end):
            slot = slot_of[bank.term[at]]
            held[at - head] = slot >= 0
            if slot >= 0:
                if (
                    parts[slot] == NOWHERE
                    and previous >= 0
                    and (previous == follows[slot, 0] or previous == follows[slot, 1])
                ):
                    out[PAIRS] += min(weights[slot], weights[previous])
                parts[slot] = min(parts[slot], _part(bank.role[at], bank.flags[at]))
            previous = slot if slot >= 0 or bank.weight[at] > FUNCTION_WORD else previous
        for slot in range(count):
            flags, word, share = stream.flags[places[slot]], stream.word[places[slot]], 1.0
            size = typed.offsets[word + 1] - typed.offsets[word]
            is_short = flags & UNKNOWN or (size <= 4 and weights[slot] > 6 and with_key)
            if parts[slot] == NOWHERE and is_short and size > 1 and not flags & NUMBER:
                letters = typed.letters[typed.offsets[word] : typed.offsets[word + 1]]
                at, length = spelled_out(
                    letters, bank.word[head:end], bank.weight[head:end], spellings
                )
                if at >= 0:
                    parts[slot], share = _part(bank.role[head + at], bank.flags[head + at]), LOOSE
                    held[at : at + length] = np.maximum(held[at : at + length], LOOSE)
            out[parts[slot]] += share * weights[slot]
            out[TERMS] += parts[slot] < QUOTING
            if flags & NUMBER:
                out[NUMBERS_ADDED if parts[slot] == NOWHERE else NUMBERS] += 1
        loaded[told], named, item_negated = 0, -1, False
        for at in range(head, end):
            part, flags, weight = (
                _part(bank.role[at], bank.flags[at]),
                bank.flags[at],
                min(bank.weight[at], MOST),
            )
            share, slot = held[at - head], slot_of[bank.term[at]]
            if part == STEM:
                out[SIGNS] += flags & AFTER_SIGN > 0 and at > head
                if flags & BEFORE_QUESTION:
                    out[ITEM_ASKS] = 1
                item_negated |= flags & NEGATES > 0
                if flags & OPENS:
                    out[LAST_ALL] = out[LAST_HELD] = 0
            if weight <= FUNCTION_WORD or part == QUOTING:
                continue
            if part == DISTRACTING:
                if (
                    slot >= 0
                    and parts[slot] == DISTRACTING
                    and weight > 3
                    and bank.role[at] != named
                ):
                    out[DISTRACTORS], named = out[DISTRACTORS] + 1, bank.role[at]
                continue
            if part == STEM:
                out[LAST_ALL] += weight
                out[LAST_HELD] += weight * share
                if flags & SYMBOL and slot >= 0 and unused[slot]:
                    unused[slot] -= 1
                elif flags & SYMBOL:
                    out[SYMBOLS] += 1
            out[STEM_ALL if part == STEM else KEY_ALL] += weight
            out[STEM_HELD if part == STEM else KEY_HELD] += weight * share
            if part == KEYED and not with_key:
                continue
            _load(vectors, bank.term[at], weight, loaded, own, told)
            if share == 0:
                best = 0.0
                for slot in range(count):
                    if parts[slot] == NOWHERE:
                        cosine = _dot(loaded, own, slot) / VECTOR_LENGTH**2
                        near = min(max((cosine - UNRELATED) / (SAME - UNRELATED), 0.0), 1.0)
                        best, nearest[slot] = max(best, near), max(nearest[slot], near)
                out[NEAR_HELD] += weight * best
                out[WORST_LOST] = max(out[WORST_LOST], weight * (1 - best))
        for slot in range(count):
            out[SYMBOLS] += unused[slot] * (parts[slot] != QUOTING)
            if parts[slot] == NOWHERE:
                out[NEAR_SAID] += weights[slot] * nearest[slot]
                out[WORST_ADDED] = max(out[WORST_ADDED], weights[slot] * (1 - nearest[slot]))
        out[SIGNS] -= signs
        out[NEGATED] = item_negated != (negated > 0)
        norms = np.sqrt(_dot(loaded, whole, whole)) * np.sqrt(_dot(loaded, told, told))
        out[MEANING] = np.round(_dot(loaded, whole, told) / (norms + 1), 3)


@njit(cache=True, nogil=True)
def _sum_grams(
    pairs: Ints,
    with_key: bool,
    bank: ItemWords,
    words: Ints,
    typed: tuple[Longs, Ints],
    spelled: tuple[Longs, Ints],
    weights: Floats,
    sums: Floats,
) -> None:
    """The products that make a TF-IDF cosine of letter 4-grams, with logarithmic counts."""
    said, told = np.zeros((2, len(weights)), np.uint8)
    said_grams, told_grams = np.empty((2, len(weights) + 1), np.int32)
    saying, said_norm = 0, 0.0
    for row in range(len(pairs)):
        item, first, last = pairs[row, 0], pairs[row, 1], pairs[row, 2]
        if row == 0 or first != pairs[row - 1, 1] or last != pairs[row - 1, 2]:
            for at in range(saying):
                said[said_grams[at]] = 0
            saying, said_norm = 0, 0.0
            for place in range(first, last):
                for at in range(typed[0][words[place]], typed[0][words[place] + 1]):
                    gram = np.uint32(typed[1][at])
                    said_grams[saying] = gram
                    saying += said[gram] == 0
                    said[gram] = min(said[gram] + 1, len(_LOG_COUNT) - 1)
            for at in range(saying):
                said_norm += (weights[said_grams[at]] * _LOG_COUNT[said[said_grams[at]]]) ** 2
        telling, both, told_norm = 0, 0.0, 0.0
        for place in range(bank.offsets[item], bank.offsets[item + 1]):
            if bank.role[place] == ASKED or (with_key and bank.flags[place] & KEY):
                for at in range(spelled[0][bank.word[place]], spelled[0][bank.word[place] + 1]):
                    gram = np.uint32(spelled[1][at])
                    told_grams[telling] = gram
                    telling += told[gram] == 0
                    told[gram] = min(told[gram] + 1, len(_LOG_COUNT) - 1)
        for at in range(telling):
            gram = np.uint32(told_grams[at])
            value = weights[gram] * _LOG_COUNT[told[gram]]
            both += value * weights[gram] * _LOG_COUNT[said[gram]]
            told_norm, told[gram] = told_norm + value**2, 0
        sums[row, GRAMS], sums[row, GRAMS_TOLD], sums[row, GRAMS_SAID] = both, told_norm, said_norm
