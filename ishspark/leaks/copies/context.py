"""The features of an alignment as a whole, and of the layout around it."""

import numpy as np
from numba import njit

from ishspark.leaks.bank.shards import FIRST_OPTION
from ishspark.leaks.copies.features import COLUMN, SENTENCE_REACH, TINY, WHOLE_AT, Item, Stretch
from ishspark.leaks.words import LABEL, LINE, OPENS, UNKNOWN, Flags, Floats, Ints

WEIGHT, MATCHED, KEY_COVER = COLUMN["weight"], COLUMN["matched"], COLUMN["key_cover"]
QUOTED = COLUMN["quoted_held"]
OPTIONS_WEIGHT, OPTIONS_MATCHED = COLUMN["options_weight"], COLUMN["options_matched"]
FAMILY_COVER, SENTENCE_PURITY = COLUMN["family_cover"], COLUMN["sentence_purity"]


@njit(cache=True)
def describe_whole(item: Item, stretch: Stretch, places: Ints, taken: Flags, out: Floats) -> None:
    """The question and the options together, given all the earlier features in `out`.

    `fit` is the rarity of the source words that the item explains, less half of what is missing.
    """
    start, end, _, question_end = places[:4]
    own, _, roles, _, own_family = item
    slots, rarity, flags, ordered, family = stretch
    explained = held = strange = 0.0
    words = swapped = rising = 0
    previous = -1
    for place in range(start, end):
        slot = slots[place]
        if slot < 0:
            strange += 0.0 if flags[place] & LABEL else min(rarity[place], 6.0)
            continue
        held += min(rarity[place], 6.0)
        if not taken[place]:
            continue
        same = (flags[place] & UNKNOWN) > 0
        following = -1
        for word in range(len(own) - 1, slot - 1, -1):
            if own[word] == slot:
                same |= own_family[word] == family[place]
                following = word if word > previous else following
        explained += (rarity[place] + 0.5) * (1.0 if same else 0.6)
        explained += 0.3 * (place > start and ordered[place])
        if taken[place] == 1:
            words, swapped, rising = words + 1, swapped + (not same), rising + (following >= 0)
            previous = following if following >= 0 else slot
    # What stands where the options would: this item's words, or another's?
    room = 0
    for word in range(len(own)):
        room += roles[word] >= FIRST_OPTION
    ours = theirs = 0.0
    listed = foreign = 0
    for place in range(question_end, min(question_end + room * 2 // 3 + 4, len(slots))):
        if flags[place] & LABEL:
            listed += 1
            foreign += place + 1 < len(slots) and slots[place + 1] < 0
        elif slots[place] >= 0:
            ours += min(rarity[place], 6.0)
        else:
            theirs += min(rarity[place], 6.0)
    matched, weight = out[MATCHED] + out[OPTIONS_MATCHED], out[WEIGHT] + out[OPTIONS_WEIGHT]
    whole = out[WHOLE_AT:]
    whole[0] = explained - 0.5 * (out[WEIGHT] - out[MATCHED]) + out[QUOTED] + out[KEY_COVER]
    whole[1], whole[2], whole[3] = (
        matched,
        matched / (weight + TINY),
        held / (held + strange + TINY),
    )
    whole[4], whole[5] = swapped / max(words, 1), rising / max(words, 1)
    whole[6], whole[7] = ours / (ours + theirs + TINY), foreign / max(listed, 1)
    whole[8] = np.sqrt(out[FAMILY_COVER] * out[SENTENCE_PURITY])


@njit(cache=True)
def describe_layout(flags: Flags, end: int, out: Floats) -> None:
    """Options without labels, or an answer, show as short lines and sentences after a question."""
    stop = end
    while stop < min(end + SENTENCE_REACH, len(flags) - 1) and not flags[stop] & OPENS:
        stop += 1
    out[0], out[1] = 0, SENTENCE_REACH
    for place in range(min(stop + SENTENCE_REACH, len(flags) - 1), stop, -1):
        out[0] += flags[place] & LINE > 0
        out[1] = place - stop if flags[place] & (OPENS | LINE) else out[1]
    opens = lines = 0
    for flag in flags:
        opens, lines = opens + (flag & OPENS > 0), lines + (flag & LINE > 0)
    out[2], out[3] = opens / len(flags), lines / len(flags)
