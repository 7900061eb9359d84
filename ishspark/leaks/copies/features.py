"""What an alignment shows, as the numbers that the score is made from."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.leaks.bank.lexicon import STOCK_WORD
from ishspark.leaks.bank.shards import ASKED, FIRST_OPTION, QUOTED
from ishspark.leaks.copies.align import place_option
from ishspark.leaks.words import KEY, LINE, NAME, OPENS, UNKNOWN, Flags, Floats, Ints

QUESTION = {
    "words": 0, "weight": 0, "matched": 1, "cover": 1, "word_cover": 1, "rare_cover": 1,
    "family_cover": 1, "in_order": 0, "rarest_missing": -1, "names_missing": -1, "quoted_held": 0,
}  # fmt: skip
"""Each feature, with the one direction in which it may move the score (0: either)."""
SURROUNDINGS = {
    "added": 0, "added_words": 0, "purity": 1, "sentence_purity": 1, "names_added": -1, "left": 0,
    "right": 0, "left_words": 0, "right_words": 0, "breaks": -1, "typos": 0, "key_in_sentence": 1,
}  # fmt: skip
OPTIONS = {
    "options_weight": 0, "options_matched": 1, "options_cover": 1, "options_found": 1,
    "options_whole": 0, "key_weight": 0, "key_cover": 1, "options_gap": -1,
}  # fmt: skip
WHOLE = {
    "fit": 1, "all_matched": 1, "all_cover": 1, "all_purity": 1, "swapped": 0, "in_sequence": 0,
    "tail_purity": 1, "foreign_options": -1, "likeness": 1,
}  # fmt: skip
LAYOUT = {"tail_lines": 0, "tail_sentence": 0, "sentence_rate": 0, "line_rate": 0}
FEATURES = QUESTION | SURROUNDINGS | OPTIONS | WHOLE | LAYOUT
COLUMN = {name: column for column, name in enumerate(FEATURES)}
SURROUNDINGS_AT, OPTIONS_AT, WHOLE_AT, LAYOUT_AT = (
    COLUMN[next(iter(group))] for group in (SURROUNDINGS, OPTIONS, WHOLE, LAYOUT)
)

SENTENCE_REACH = 14
FOUND = 0.5
"""An option counts as found when this share of its weight is."""
TINY = 1e-6

Item = tuple[Ints, Floats, NDArray[np.int16], Flags, NDArray[np.int64]]
"""For each word: slot, weight, role, flags and family."""
Stretch = tuple[Ints, Floats, Flags, Flags, NDArray[np.int64]]
"""For each word: slot, rarity, flags, whether it follows its slot's neighbour, and family."""


@njit(cache=True)
def describe_question(
    item: Item, stretch: Stretch, start: int, end: int, taken: Flags, out: Floats
) -> None:
    """How much of the question is in the window. Marks the words that it accounts for."""
    own, weights, roles, own_flags, own_family = item
    slots, _, _, ordered, family = stretch
    stock = np.zeros((3, len(own)), np.int32)
    offered, wanted, nearby = stock[0], stock[1], stock[2]
    quoted_words = 0
    for word in range(len(own)):
        quoted_words += roles[word] == QUOTED
        if roles[word] == ASKED:
            wanted[own[word]] += 1
    in_order = 0
    for place in range(start, end):
        slot = slots[place]
        if slot >= 0 and offered[slot] < wanted[slot]:
            offered[slot] += 1
            taken[place] = 1
            in_order += place > start and ordered[place] and taken[place - 1]
    for place in range(max(start - 2 * quoted_words, 0), min(end + 2 * quoted_words, len(slots))):
        if slots[place] >= 0:
            nearby[slots[place]] = 1
    words = hits = names_missing = 0
    total = matched = squares = matched_squares = kin = 0.0
    rarest = quoted = quoted_matched = 0.0
    for word in range(len(own) - 1, -1, -1):
        weight, slot = weights[word], own[word]
        if roles[word] == QUOTED:
            quoted += weight
            quoted_matched += weight * nearby[slot]
        if roles[word] != ASKED:
            continue
        hit = offered[slot] > 0
        offered[slot] -= 1
        words, hits = words + 1, hits + hit
        total, matched = total + weight, matched + weight * hit
        squares, matched_squares = squares + weight**2, matched_squares + weight**2 * hit
        if hit:
            continue
        related = False
        for place in range(max(start - 4, 0), min(end + 4, len(slots))):
            related |= family[place] == own_family[word] and not taken[place]
        if related:
            kin += weight
        else:
            rarest = max(rarest, weight)
            names_missing += (own_flags[word] & NAME) > 0 and weight > STOCK_WORD
    out[0], out[1], out[2], out[3] = words, total, matched, matched / (total + TINY)
    out[4], out[5] = hits / (words + TINY), matched_squares / (squares + TINY)
    out[6], out[7] = (matched + kin) / (total + TINY), in_order / max(hits - 1, 1)
    out[8], out[9], out[10] = rarest, names_missing, max(2 * quoted_matched - quoted, 0)


@njit(cache=True)
def describe_surroundings(
    item: Item, stretch: Stretch, start: int, end: int, taken: Flags, matched: float, out: Floats
) -> tuple[int, int]:
    """What the source says that the item does not. Gives the sentences around the window."""
    own, weights, roles, own_flags, _ = item
    slots, rarity, flags, _, _ = stretch
    left, right = start, end
    while left > max(start - SENTENCE_REACH, 0) and not flags[left] & OPENS:
        left -= 1
    while right < min(end + SENTENCE_REACH, len(slots)) and not flags[right] & OPENS:
        right += 1
    seen = np.zeros(len(own), np.uint16)
    added = before = after = 0.0
    added_words = names = breaks = typos = 0
    for place in range(left, right):
        inside = start <= place < end
        breaks += inside and place > start and (flags[place] & OPENS) > 0
        added_words += inside and not taken[place]
        if slots[place] >= 0:
            seen[slots[place]] = 1
            typos += (flags[place] & UNKNOWN) > 0
            continue
        added += rarity[place] * inside
        before += rarity[place] * (place < start)
        after += rarity[place] * (place >= end)
        if start - 3 <= place < end + 3:
            names += (flags[place] & NAME) > 0 and rarity[place] > STOCK_WORD
    key = key_seen = 0.0
    for word in range(len(own)):
        breaks -= word > 0 and roles[word] < FIRST_OPTION and (own_flags[word] & OPENS) > 0
        if own_flags[word] & KEY:
            key, key_seen = key + weights[word], key_seen + weights[word] * seen[own[word]]
    out[0], out[1] = added, added_words / max(end - start, 1)
    out[2] = matched / (matched + added + TINY)
    out[3] = matched / (matched + added + before + after + TINY)
    out[4], out[5], out[6] = names, before, after
    out[7], out[8], out[9] = start - left, right - end, max(breaks, 0)
    out[10], out[11] = typos / max(right - left, 1), key_seen / (key + TINY)
    return left, right


@njit(cache=True)
def describe_options(
    item: Item,
    stretch: Stretch,
    start: int,
    end: int,
    question_end: int,
    taken: Flags,
    spans: Ints,
    out: Floats,
) -> None:
    """Which options stand between `start` and `end`. Fills `spans` for those found."""
    own, weights, roles, own_flags, _ = item
    slots, _, flags, _, _ = stretch
    # Rows of length, first word; long options choose first, so short ones take no part of them.
    extents = np.zeros((len(spans), 2), np.int32)
    for word in range(len(own) - 1, -1, -1):
        if roles[word] >= FIRST_OPTION:
            extents[roles[word] - FIRST_OPTION, 0] += 1
            extents[roles[word] - FIRST_OPTION, 1] = word
    options = found = whole = 0
    total = matched = key = key_matched = 0.0
    first = len(slots)
    while True:
        option = 0
        for other in range(len(spans)):
            option = other if extents[other, 0] > extents[option, 0] else option
        length, at = extents[option, 0], extents[option, 1]
        if length == 0:
            break
        extents[option, 0] = 0
        begin, stop, weight, words = place_option(
            own[at : at + length], weights[at : at + length], slots, flags, taken, start, end
        )
        full = 0.0
        for word in range(at, at + length):
            full += weights[word]
        options, total = options + 1, total + full
        if own_flags[at] & KEY:
            key, key_matched = key + full, key_matched + weight
        if weight >= FOUND * full or 2 * words > length:
            found, matched = found + 1, matched + weight
            whole += words == length == stop - begin
            spans[option, 0], spans[option, 1] = begin, stop
            first = min(first, begin)
            for place in range(begin, stop):
                taken[place] = 2
        elif words > 1 or (words and flags[begin] & (OPENS | LINE)):
            matched += 0.5 * weight
    out[0], out[1], out[2] = total, matched, matched / (total + TINY)
    out[3], out[4] = found / max(options, 1), whole / max(options, 1)
    out[5], out[6] = key, key_matched / (key + TINY)
    out[7] = max(first - question_end, 0) if found else 40
