"""Laying an item over a stretch of source.

Both sides come as slots: an item word's slot is the place of the item's first word with that
term, and a source word's slot is that of the item word it matches, or -1.
"""

import numpy as np
from numba import njit

from ishspark.leaks.words import LABEL, LINE, OPENS, Flags, Floats, Ints

IN_ORDER = 1.2
"""Nats gained by a word that follows the same word as in the item."""
OPTION_JUMP = 4
OPTION_GAP = 3
_LOST, _GAINED, _HOPE = range(3)
"""What a word adds without and with supply, and the most that it and later words could add."""


@njit(cache=True)
def best_window(
    slots: Ints,
    ordered: Flags,
    costs: Floats,
    gap_penalty: Floats,
    supply: Ints,
    worth: Floats,
    longest: int,
    least: float,
) -> tuple[int, int, float]:
    """The window that gains most: start, end and gain. Empty, if none gains `least`.

    A word gains its slot's `worth` while the `supply` of that slot lasts, in any order, since
    rewording moves clauses. Every other word has its cost. Crossing a break has a gap penalty.
    """
    size = len(slots)
    steps = np.empty((size + 1, 3))
    steps[size, _HOPE], most = 0, 0.0
    for place in range(size - 1, -1, -1):
        slot, lost = slots[place], -np.float64(costs[place]) - gap_penalty[place]
        gained = np.float64(worth[slot]) + IN_ORDER * ordered[place] - gap_penalty[place]
        gained = gained if (slot >= 0) & (supply[slot] > 0) else lost
        hope = steps[place + 1, _HOPE] + gained
        steps[place, _LOST], steps[place, _GAINED], steps[place, _HOPE] = lost, gained, max(hope, 0)
        most = max(most, hope + gap_penalty[place])
    if most < least:
        return 0, 0, 0.0
    spent_from = _spent_from(slots, supply)
    best_start, best_end, best = 0, 0, 0.0
    for start in range(size):
        if spent_from[start] == size or (ordered[start] and start and spent_from[start - 1] < size):
            continue
        gain, end, stop = np.float64(worth[slots[start]]), start + 1, min(size, start + longest)
        while gain > -6.0 and gain + steps[end, _HOPE] >= max(best, least):
            if gain > best + 1e-4:
                best_start, best_end, best = start, end, gain
            if end == stop:
                break
            gain += steps[np.uint64(end), np.uint64(spent_from[np.uint64(end)] < start)]
            end += 1
    return (best_start, best_end, best) if best >= least else (0, 0, 0.0)


@njit(cache=True)
def _spent_from(slots: Ints, supply: Ints) -> Ints:
    """For each word, the last start of a window that has used up its supply on reaching it."""
    size = len(slots)
    room = np.full(2 * size + len(supply), -1, np.int32)
    spent_from, earlier, latest = room[:size], room[size : 2 * size], room[2 * size :]
    for place in range(size):
        slot, at = slots[place], size
        if slot >= 0 and supply[slot] > 0:
            at = earlier[place] = latest[slot]
            latest[slot] = place
            for _ in range(supply[slot] - 1):
                if at < 0:
                    break
                at = earlier[at]
        spent_from[place] = at
    return spent_from


@njit(cache=True)
def place_option(
    option: Ints, weights: Floats, slots: Ints, flags: Flags, taken: Flags, start: int, end: int
) -> tuple[int, int, float, int]:
    """Where an option's words stand in order among those not `taken`.

    Gives the start, the end, the weight matched and the number of words matched.
    """
    best, found = 0.0, (0, 0, 0.0, 0)
    for first in range(start, end):
        if slots[first] < 0 or taken[first]:
            continue
        at, gaps, matched, weight, gain = 0, 0, 0, 0.0, 0.0
        for place in range(first, end):
            if taken[place]:
                break
            step = at
            limit = len(option) if matched == 0 else min(len(option), at + OPTION_JUMP + gaps)
            while step < limit and option[step] != slots[place]:
                step += 1
            if step == limit:
                gaps += 1
                gain -= 2.0 if flags[place] & LABEL else 0.5
                if gaps > OPTION_GAP or matched == 0:
                    break
                continue
            at, gaps, matched, weight = step + 1, 0, matched + 1, weight + weights[step]
            gain += weights[step] + 0.3 - (0.6 if flags[place] & LABEL else 0.0)
            # Between equals, such as "2" and the 2 of "2 and 3", take the one that stands alone.
            edges = 0.2 * ((flags[first] & (OPENS | LINE)) > 0)
            edges += 0.2 * (place + 1 == len(flags) or (flags[place + 1] & (OPENS | LINE)) > 0)
            if gain + edges > best + 1e-4:
                best, found = gain + edges, (first, place + 1, weight, matched)
    return found
