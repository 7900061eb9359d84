"""Every pair whose CSI reaches a threshold t, without looking at most pairs.

Stems are ordered rarest first, and a pair belongs to the first stem that both items hold. An
item's *suffix norm* at a stem is the length of its unit vector from that stem on. Three exact
filters leave few pairs to multiply out:

- Prefix (Bayardo et al. 2007): an item is listed only under stems where that norm is t or more.
- Position (Xiao et al. 2008): without counts, a pair shares at most the r stems that x has left,
  so y has at most r^2 / (t^2 |x|) stems. Lists are sorted by length, and x tries a short stretch.
  With counts they are sorted by suffix norm, whose product bounds CSI (Anastasiu and Karypis 2014).
- Bitmap: each stem flips one of 512 bits. Every bit on which two items differ is a stem that only
  one has, so |x - y|^2 >= differing bits, which bounds x.y from above. All pairs of a list are
  tried on the bitmaps folded to half, and those that pass on the whole ones.
"""

from typing import Any

import numpy as np
from numba import njit, uint64
from numba.extending import intrinsic

from ishspark.similarity.search.bank import TOLERANCE
from ishspark.similarity.search.blocks import BlockedBank
from ishspark.similarity.search.scope import PAIRS_AT_ONCE, Candidates, Tile, candidates
from ishspark.similarity.space.vectors import Floats, Rows

Index = tuple[np.ndarray, ...]

# A list entry packs four fields into one number, so one sort orders them all: the stem, the rank
# by which lists are sorted, the last rank that the item can pair with, and the item.
STEM_SHIFT, RANK_SHIFT, REACH_SHIFT, LAST_RANK = 37, 29, 21, 255
LARGEST_TILE = 1 << REACH_SHIFT
BYTES_A_STEM, BYTES_AN_ITEM = 14, 80
SMALLEST_SHARED = 5000
LANES = 16
"""The pairs that are tried at once."""
LARGEST_GROUP = 2048
"""Pairs are grouped by their stem. A longer list makes several groups, which share the work."""


def tasks(bank: BlockedBank, memory: int, cores: int) -> list[tuple[Tile, range]]:
    """Tiles as large as memory allows, since each has to index its items. Cores share a tile by
    taking its stems in turn.
    """
    size = bank.scope.size
    needed = BYTES_A_STEM * sum(block.stems for block in bank.blocks) + BYTES_AN_ITEM * size
    side = size if needed <= memory else size * memory // (2 * needed)
    side = min(max(side, *(block.size for block in bank.blocks)), LARGEST_TILE)
    tiles = bank.scope.tiles(side, side)
    shares = (
        1 if size < SMALLEST_SHARED else cores if len(tiles) == 1 else -(-2 * cores // len(tiles))
    )
    return [(tile, range(share, bank.stems, shares)) for tile in tiles for share in range(shares)]


def join(bank: BlockedBank, threshold: float, task: tuple[Tile, range]) -> Candidates:
    """Of each pair, the item that comes first in the order of the lists looks for the other."""
    (tile, own_stems), floor = task, threshold - 2 * TOLERANCE
    same = tile[0] == tile[1]
    sides = [(rows, _index(bank, rows, own_stems, floor)) for rows in tile[same:]]
    found = np.empty((PAIRS_AT_ONCE + max(map(len, tile)), 3), np.int64)
    for later, ((rows, left), (columns, right)) in enumerate(zip(sides, sides[::-1], strict=True)):
        stem = entry = 0
        room = max(np.diff(side[-2]).max(initial=0) for side in (left, right)) + LANES
        spare = np.zeros((2, 4, room), np.uint64), np.zeros((2, room))
        while stem < bank.stems:
            count, stem, entry = _search(
                left, right, same, later, floor, stem, entry, found, *spare
            )
            a, b, group = found[:count].T
            yield candidates(a + rows.start, b + columns.start, group.copy())


def _index(bank: BlockedBank, rows: range, listed: range, floor: float) -> Index:
    """The items' stems and bitmaps, then a list for each of the `listed` stems."""
    starts, stems, counts = bank.stem_lists(rows)
    squares, bitmaps = np.zeros(len(rows)), np.zeros((len(rows), 8), np.uint64)
    entries = np.empty(len(stems), np.int64)
    wanted = np.zeros(bank.stems, bool)
    wanted[listed.start :: listed.step] = True
    filled = _describe(
        starts, stems, counts, wanted, bank.counted, floor, squares, bitmaps, entries
    )
    entries = entries[:filled]
    entries.sort()
    list_starts = entries.searchsorted(np.arange(bank.stems + 1) << STEM_SHIFT)
    return starts, stems, counts, squares, bitmaps, list_starts, entries


@intrinsic
def popcount(_context: Any, _bits: Any) -> Any:
    return uint64(uint64), lambda _context, builder, _signature, given: builder.ctpop(given[0])


@njit(cache=True, nogil=True)
def _passing(own: Any, square: float, twice: float, bits: Any, lengths: Floats, first: int) -> Any:
    """Bit k tells whether item `first + k` of a list passes. With no branch, all go at once."""
    passed = uint64(0)
    for lane in range(uint64(LANES)):
        k = uint64(first) + lane
        differing = popcount(own[0] ^ bits[0, k]) + popcount(own[1] ^ bits[1, k])
        differing += popcount(own[2] ^ bits[2, k]) + popcount(own[3] ^ bits[3, k])
        passed |= uint64(np.int32(differing) <= square + lengths[k] * (lengths[k] - twice)) << lane
    return passed


@njit(cache=True, nogil=True)
def _describe(
    starts: Rows,
    stems: Rows,
    counts: Rows,
    wanted: Any,
    counted: bool,
    floor: float,
    squares: Floats,
    bits: Any,
    entries: Rows,
) -> int:
    """Fill in squared lengths, bitmaps, and an entry for each stem of each prefix. Counts these."""
    count = 0
    for item in range(len(squares)):
        remaining = 0.0
        for at in range(starts[item], starts[item + 1]):
            remaining += counts[at] * counts[at]
            bits[item, stems[at] & 7] ^= uint64(1) << uint64((stems[at] >> 3) & 63)
        squares[item] = remaining
        for at in range(starts[item], starts[item + 1]):
            norm = np.sqrt(remaining / squares[item])
            if norm < floor:
                break
            if counted:
                rank, reach = (1 - norm) * LAST_RANK, (1 - floor / norm) * LAST_RANK
            else:
                rank, reach = squares[item], (remaining / floor) ** 2 / squares[item]
            ranks = (
                int(min(rank, LAST_RANK)) << RANK_SHIFT | int(min(reach, LAST_RANK)) << REACH_SHIFT
            )
            entries[count] = np.int64(stems[at]) << STEM_SHIFT | ranks | item
            count += wanted[stems[at]]
            remaining -= counts[at] * counts[at]
    return count


@njit(cache=True, nogil=True)
def _search(
    left: Index,
    right: Index,
    same: bool,
    later: int,
    floor: float,
    first_stem: int,
    first: int,
    found: Rows,
    folded: Any,
    lengths: Floats,
) -> tuple[int, int, int]:
    """Fill `found` with pairs and their groups. Returns their count and where to go on from.

    `later` is 1 to leave out partners of the same rank, which the other side has found.
    `folded` and `lengths` are room for one list of each side.
    """
    own_starts, own_stems, own_counts, own_squares, own_bitmaps, own_lists, own_entries = left
    starts, stems, counts, squares, bitmaps, lists, entries = right
    bits, length, count = folded[0], lengths[0], 0
    own_bits, own_length = folded[1 - same], lengths[1 - same]
    for stem in range(first_stem, len(lists) - 1):
        own = own_entries[own_lists[stem] : own_lists[stem + 1]]
        listed = entries[lists[stem] : lists[stem + 1]]
        begin, end = 0, len(listed)
        if not len(own) or end <= same:
            continue
        _gather(listed, squares, bitmaps, length, bits)
        if not same:
            _gather(own, own_squares, own_bitmaps, own_length, own_bits)
        for i in range(first if stem == first_stem else 0, len(own)):
            a, reach = _item(own[i]), own[i] >> REACH_SHIFT & LAST_RANK
            if same:
                begin = i + 1
            while begin < end and _rank(listed[begin]) < _rank(own[i]) + later:
                begin += 1
            if count + end > len(found):
                return count, stem, i
            square, needed = own_length[i] ** 2, floor * own_length[i]
            bitmap = own_bits[0, i], own_bits[1, i], own_bits[2, i], own_bits[3, i]
            for lane in range(begin, end, LANES):
                if _rank(listed[lane]) > reach:
                    break
                passed = _passing(bitmap, square, 2 * needed, bits, length, lane)
                while passed:
                    j = lane + np.int64(popcount((passed - uint64(1)) & ~passed))
                    passed &= passed - uint64(1)
                    if j >= end:
                        break
                    b, differing = _item(listed[j]), uint64(0)
                    for word in range(8):
                        differing += popcount(own_bitmaps[a, word] ^ bitmaps[b, word])
                    if differing > square + length[j] * (length[j] - 2 * needed):
                        continue
                    dot = _dot_from(
                        stem, a, own_starts, own_stems, own_counts, b, starts, stems, counts
                    )
                    if dot >= needed * length[j]:
                        found[count, 0], found[count, 1] = a, b
                        found[count, 2] = stem + i // LARGEST_GROUP
                        count += 1
    return count, len(lists) - 1, 0


@njit(cache=True, nogil=True)
def _gather(entries: Rows, squares: Floats, bitmaps: Any, lengths: Floats, folded: Any) -> None:
    """Lay a list's lengths and folded bitmaps side by side. Its misses of the cache overlap."""
    for place in range(len(entries)):
        item = _item(entries[place])
        lengths[place] = np.sqrt(squares[item])
        for word in range(4):
            folded[word, place] = bitmaps[item, word] ^ bitmaps[item, word + 4]


@njit(cache=True, nogil=True)
def _item(entry: int) -> int:
    return entry & LARGEST_TILE - 1


@njit(cache=True, nogil=True)
def _rank(entry: int) -> int:
    return entry >> RANK_SHIFT & LAST_RANK


@njit(cache=True, nogil=True)
def _dot_from(
    stem: int, a: int, starts: Rows, stems: Rows, counts: Rows, b: int, *others: Rows
) -> int:
    """The dot product of two items, or -1 if they belong to a rarer stem than this one."""
    other_starts, other_stems, other_counts = others
    i, j, total = starts[a], other_starts[b], 0
    while i < starts[a + 1] and j < other_starts[b + 1]:
        own, other = stems[i], other_stems[j]
        if own == other:
            if own < stem:
                return -1
            total += counts[i] * other_counts[j]
        i += own <= other
        j += other <= own
    return total
