"""From candidates to alignments: the exact span of each, and its features."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.leaks.bank.lexicon import Stream
from ishspark.leaks.bank.shards import ASKED, FIRST_OPTION, QUOTED, ItemWords
from ishspark.leaks.bank.typos import Spellings, closest_word
from ishspark.leaks.copies.align import best_window
from ishspark.leaks.copies.candidates import LARGE
from ishspark.leaks.copies.context import OPTIONS_MATCHED, describe_layout, describe_whole
from ishspark.leaks.copies.features import (
    COLUMN,
    FEATURES,
    LAYOUT_AT,
    OPTIONS_AT,
    SURROUNDINGS_AT,
    Item,
    Stretch,
    describe_options,
    describe_question,
    describe_surroundings,
)
from ishspark.leaks.words import AFTER_QUESTION, LABEL, OPENS, UNKNOWN, Flags, Floats, Ints

ITEM, TEXT, START, END, QUESTION_START, QUESTION_END, SENTENCE_START, SENTENCE_END = range(8)
WIDTH = len(FEATURES)
LEAST_GAIN = 4.0
SENTENCE_CHANCE = 3.0
"""Luck explains less where a whole sentence is like the question."""
MARGIN = 24
"""Words read on both sides of a candidate, beyond the item's own length."""
QUESTION_SHARE, OPTIONS_SHARE = 0.25, 0.5
"""A window with less of both the question's and the options' weight is not looked at."""
STRAY_GAP = 10
"""So many other words between a question and a few faint options say that they are not its own."""
OPTIONS_FOUND, OPTIONS_WHOLE = COLUMN["options_found"], COLUMN["options_whole"]


Least = tuple[float, float]
"""The share of its question that a match must hold, and the weight that chance could give."""


class Alignments(NamedTuple):
    places: Ints
    """Columns ITEM to SENTENCE_END, in words of the stream."""
    options: Ints
    """For each option its start and end; both are equal if it was not found."""
    features: Floats


@njit(cache=True)
def verify(
    candidates: Ints,
    text_offsets: NDArray[np.int64],
    stream: Stream,
    typed: Spellings,
    bank: ItemWords,
    spellings: Spellings,
    slot_of: Ints,
    bank_chance: float,
    out: Alignments,
) -> tuple[int, int]:
    """Align candidates until `out` is full. Gives how many are done, and the rows written.

    `bank_chance` is the log of the bank's size: the weight that some item will match by luck.
    `slot_of` is scratch space: -1 for every term, and one more -1 for words that the bank lacks.
    """
    rows, offsets, bank_terms, source_terms = 0, bank.offsets, bank.term, stream.term
    for done in range(len(candidates)):
        item, text = candidates[done, 0], candidates[done, 1]
        chance = min(bank_chance, SENTENCE_CHANCE) if candidates[done, 4] else bank_chance
        # In a large bank, nearly every sentence is a little like some question.
        large = min(max((bank_chance - LARGE[0]) / (LARGE[1] - LARGE[0]), 0.0), 1.0)
        least = 0.45 + 0.15 * large, chance + large * (1.1 * bank_chance - chance)
        head, length = offsets[item], offsets[item + 1] - offsets[item]
        begin = max(candidates[done, 2] - length - MARGIN, text_offsets[text])
        stop = min(candidates[done, 3] + length + MARGIN + 1, text_offsets[text + 1])
        own, slots = np.empty(length, np.int32), np.empty(stop - begin, np.int32)
        for word in range(length - 1, -1, -1):
            slot_of[bank_terms[head + word]] = word
        for word in range(length):
            own[word] = slot_of[bank_terms[head + word]]
        for place in range(begin, stop):
            slots[place - begin] = slot_of[source_terms[place]]
        for word in range(length):
            slot_of[bank_terms[head + word]] = -1
        words = slice(head, head + length)
        weights, roles = bank.weight[words], bank.role[words]
        if not _holds_enough(own, weights, roles, slots, least, 0.85):
            continue
        flags, item_words = stream.flags[begin:stop], bank.word[words]
        family, own_family = np.empty(len(slots), np.int64), np.empty(len(own), np.int64)
        for word in range(len(own)):
            own_family[word] = spellings.family[item_words[word]]
        for place in range(len(slots)):
            family[place] = typed.family[stream.word[begin + place]]
            if flags[place] & UNKNOWN and slots[place] < 0:
                meant = closest_word(stream.word[begin + place], typed, item_words, spellings)
                slots[place] = own[meant] if meant >= 0 else -1
        stretch = (slots, stream.rarity[begin:stop], flags, _in_order(own, slots), family)
        parts = (own, weights, roles, bank.flags[words], own_family)
        written = _align(parts, stretch, chance, least, out, rows)
        if written < 0:
            return done, rows
        for row in range(rows, written):
            out.places[row, ITEM], out.places[row, TEXT] = item, text
            for column in range(START, SENTENCE_END + 1):
                out.places[row, column] += begin
            for option in range(out.options.shape[1]):
                out.options[row, option, 0] += begin
                out.options[row, option, 1] += begin
        rows = written
    return len(candidates), rows


@njit(cache=True)
def _holds_enough(
    own: Ints,
    weights: Floats,
    roles: NDArray[np.int16],
    slots: Ints,
    least: Least,
    leniency: float,
) -> bool:
    """The smaller the share of the item that is there, the more beyond chance it must weigh."""
    present = np.zeros(len(own) + 1, np.int32)  # the last counts the words that have no slot
    for slot in slots:
        present[slot] += 1
    asked = asked_held = offered = offered_held = 0.0
    for word in range(len(own)):
        if roles[word] == QUOTED:
            continue
        held = weights[word] * (present[own[word]] > 0)
        present[own[word]] -= 1
        if roles[word] == ASKED:
            asked, asked_held = asked + weights[word], asked_held + held
        else:
            offered, offered_held = offered + weights[word], offered_held + held
    held, share = (asked_held + offered_held) / leniency, asked_held / leniency / (asked + 1e-6)
    least_share, chance = least
    return (
        (share >= 0.85 and held >= 0.7 * min(chance, SENTENCE_CHANCE))
        or (share >= least_share and held >= 0.7 * chance)
        or (share >= QUESTION_SHARE and held >= 2 * chance)
        or (offered_held > leniency * OPTIONS_SHARE * offered and held >= 1.2 * chance)
    )


@njit(cache=True)
def _in_order(own: Ints, slots: Ints) -> Flags:
    """Whether each source word and the one before it are neighbours in the item too."""
    ordered = np.zeros(len(slots), np.uint16)
    for place in range(1, len(slots)):
        if slots[place] >= 0 and slots[place - 1] >= 0:
            for word in range(slots[place - 1], len(own) - 1):
                if own[word] == slots[place - 1] and own[word + 1] == slots[place]:
                    ordered[place] = 1
                    break
    return ordered


@njit(cache=True)
def _are_strays(spans: Ints, question_end: int, features: Floats, chance: float) -> bool:
    """Whether the options that were found are chance words in what follows a bare question."""
    between = (
        spans[:, 1].max() - question_end - (spans[:, 1] - spans[:, 0]).sum() if len(spans) else 0
    )
    telling = features[OPTIONS_WHOLE] > 0 and features[OPTIONS_MATCHED] >= chance
    return bool(features[OPTIONS_FOUND] <= 0.5 and between > (2 if telling else 1) * STRAY_GAP)


@njit(cache=True)
def _align(
    item: Item, stretch: Stretch, chance: float, least: Least, out: Alignments, row: int
) -> int:
    """Write a row for each copy of the item in the stretch. The next free row, or -1 if full."""
    own, weights, roles, own_flags, _ = item
    slots, rarity, flags, ordered, _ = stretch
    # Row 0 is for the whole item, row 1 for its question. Quoted words gain next to nothing.
    supply, worth = np.zeros((2, len(own)), np.int32), np.zeros((2, len(own)), np.float32)
    options = 0
    for word in range(len(own)):
        options = max(options, roles[word] - FIRST_OPTION + 1)
        for part in range(2 if roles[word] == ASKED else 1):
            supply[part, own[word]] += 1
            weight = 0.1 if roles[word] == QUOTED else weights[word]
            worth[part, own[word]] += (weight - worth[part, own[word]]) / supply[part, own[word]]
    costs, gap_penalty = (
        np.empty((2, len(slots)), np.float32),
        np.zeros((2, len(slots)), np.float32),
    )
    quotes, breaks = False, 0
    for word in range(1, len(own)):
        quotes |= roles[word] == QUOTED and roles[0] == ASKED
        if roles[word] == ASKED and roles[word - 1] == ASKED:
            breaks |= own_flags[word]
    for place in range(len(slots)):
        cost = 0.25 + 0.1 * rarity[place] + (1.5 if flags[place] & OPENS else 0.0)
        costs[0, place] = 0.1 if flags[place] & LABEL else 0.7 * cost
        costs[1, place] = cost + (2.0 if flags[place] & LABEL else 0.0)
        # A question seldom runs on past a kind of break that the item does not have.
        foreign = flags[place] & ~breaks
        gap_penalty[1, place] = 1.5 * (foreign & OPENS > 0) + 5.0 * (foreign & AFTER_QUESTION > 0)
        gap_penalty[0, place] = 0.3 * gap_penalty[1, place]
        if quotes and ordered[place]:
            costs[1, place] = 0.0
    # A short question cannot gain much, however well it is copied.
    asked = 0.0
    for slot in range(len(own)):
        asked += supply[1, slot] * worth[1, slot]
    least_gain = max(min(0.9 * chance, 0.5 * asked), min(LEAST_GAIN, chance))
    longest = 2 * len(own) + MARGIN
    pending = [(0, len(slots))]
    while pending:
        low, high = pending.pop()
        rest = slice(low, high)
        start, end, gain = best_window(
            slots[rest],
            ordered[rest],
            costs[0, rest],
            gap_penalty[0, rest],
            supply[0],
            worth[0],
            longest,
            least_gain,
        )
        start, end = start + low, end + low
        if gain < least_gain:
            continue
        if not _holds_enough(own, weights, roles, slots[start:end], least, 1.0):
            # Chance words of the options may gain more than the question does beside them.
            for first, last in ((low, start), (end, high)):
                if _holds_enough(own, weights, roles, slots[first:last], least, 1.0):
                    pending.append((first, last))
            continue
        if row == len(out.places):
            return -1
        near = slice(max(start - 6, low), end)
        first, last, _ = best_window(
            slots[near],
            ordered[near],
            costs[1, near],
            gap_penalty[1, near],
            supply[1],
            worth[1],
            longest,
            0.0,
        )
        first, last = (first + near.start, last + near.start) if last else (start, start)
        taken, features = np.zeros(len(slots), np.uint16), out.features[row]
        describe_question(item, stretch, first, last, taken, features)
        left, right = describe_surroundings(
            item, stretch, first, last, taken, features[2], features[SURROUNDINGS_AT:]
        )
        spans = out.options[row]
        spans[:] = 0
        # What little matched of an absent question may be words of its options.
        absent = features[3] < QUESTION_SHARE
        if absent:
            taken[:] = 0
        reach = min(max(end, last + len(own) - int(features[0])) + 2 * options + 4, high)
        describe_options(
            item, stretch, start if absent else last, reach, last, taken, spans,
            features[OPTIONS_AT:],
        )  # fmt: skip
        if not absent and _are_strays(spans, last, features, chance):
            taken[last:], spans[:] = 0, 0
            reach = min(max(last, right) + STRAY_GAP, reach)
            describe_options(item, stretch, last, reach, last, taken, spans, features[OPTIONS_AT:])
        begin, stop = (end, start) if absent else (first, last)
        for option in range(options):
            if spans[option, 1]:
                begin, stop = min(begin, spans[option, 0]), max(stop, spans[option, 1])
        if begin < stop:
            for column, place in enumerate((begin, stop, first, last, left, right)):
                out.places[row, START + column] = place
            describe_whole(item, stretch, out.places[row, START:], taken, features)
            describe_layout(flags, last, features[LAYOUT_AT:])
            row += 1
        pending.append((low, start))
        pending.append((max(end, stop), high))
    return row
