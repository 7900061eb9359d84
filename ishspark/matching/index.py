"""The search of a bank for each item's near partners.

A small bank is searched exactly. In a large one an item meets those with which it shares one of its
leading terms or, where these are common, two of them. It reads a bounded number of entries.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from ishspark.matching.hashes import Hashes, mixed
from ishspark.matching.profiles import KEY, STEM, Profiles, leading
from ishspark.matching.vectors import Levels, Rows, Signs, differing_bits, product
from ishspark.matching.words import signs_of

LENGTH, ROUNDING = 400, 0.015
"""Vectors are rounded at this length, which moves a cosine by less than so much."""
LEADING_TERMS = {STEM: 7, KEY: 3}
LEADING_DIMENSIONS = 6
"""An encoder's largest dimensions are looked up too, for a translation shares no term."""
SIGN_MARGIN = 0.75
"""One and a half standard deviations of a count of signs, over the root of their number."""
LISTS_AN_ITEM = 30
"""About so many share its look-ups."""
PRODUCTS_AT_ONCE, QUERIES_AT_ONCE, ITEMS_AT_ONCE = 1 << 24, 256, 8192


class Entries(NamedTuple):
    """All that the index needs of some items."""

    levels: Levels
    leaders: NDArray[np.uint32]
    """Hashes of what an item is looked up by, and 0 where it has none."""

    @classmethod
    def of(cls, items: Profiles) -> "Entries":
        vectors, bags, marks = items.vectors(), items.bags, items.marks
        terms = np.append(bags.terms + 1, np.uint32(0))
        leaders = [
            terms[leading(bags.offsets, bags.weights * (bags.parts & 1 << part > 0), count)]
            for part, count in LEADING_TERMS.items()
        ]
        if items.encoded is not None:
            own = items.encoded.whole()
            largest = np.argsort(-np.abs(own), axis=1, kind="stable")[:, :LEADING_DIMENSIONS]
            signed = 2 * largest + (np.take_along_axis(own, largest, axis=1) > 0)
            leaders.append(mixed(signed.astype(np.uint64) + np.uint64(1)))
        leaders += [(marks["key"] * ~marks["numeric"])[:, None], marks["options"][:, None]]
        vectors *= LENGTH
        levels = np.rint(vectors, out=vectors).clip(-127, 127, out=vectors).astype(np.int8)
        return cls(levels, np.hstack([each.astype(np.uint32) for each in leaders]))


class Wanted(NamedTuple):
    """Each query gets the `room` nearest that reach `least`, and its `best` nearest however far."""

    least: float
    room: int
    best: int = 0


class Lists(NamedTuple):
    offsets: Rows
    members: Rows


@dataclass(frozen=True)
class Index:
    levels: Levels
    lists: tuple[Lists, Lists, Signs] | None = None
    """Each item's lists, each list's items, and the signs of their vectors. None if exact. Signs
    stand with each entry, since reading them in order is twice as fast as looking them up."""

    @classmethod
    def of(cls, entries: Entries, groups: Rows, lookups: int | None) -> "Index":
        """Items of different groups never meet. Without `lookups`, the search is exact."""
        if lookups is None:
            return cls(entries.levels)
        own = _lists(entries.leaders, groups, max(lookups // LISTS_AN_ITEM, 2))
        members = own.tocsc()
        signs = np.concatenate([*map(signs_of, _runs(entries.levels))])
        lists = (Lists(m.indptr.astype(np.int32), m.indices.astype("i4")) for m in (own, members))
        return cls(entries.levels, (next(lists), next(lists), signs.take(members.indices, 0)))

    def partners(self, queries: Rows, first: Rows, stop: Rows, wanted: Wanted) -> NDArray[np.int32]:
        """Two rows: a place among the queries, and an item from its `first` to its `stop`."""
        if self.lists is None:
            return self.nearest(self.levels[queries], first, stop, wanted)
        angle = np.arccos(-1 if wanted.best else np.clip(wanted.least, -1, 1))
        width = self.levels.shape[1]
        signs = int(width * angle / np.pi + SIGN_MARGIN * width**0.5)
        asking = queries, signs_of(self.levels[queries]), first, stop
        return _unpacked(_looked_up(self.levels, *self.lists, *asking, signs, _scaled(wanted)))

    def cosines(self) -> NDArray[np.floating]:
        """Of every item with every other, or a little more."""
        levels = self.levels.astype(np.float32)
        return levels @ levels.T / LENGTH**2 + ROUNDING

    def nearest(self, levels: Levels, first: Rows, stop: Rows, wanted: Wanted) -> NDArray[np.int32]:
        """The same for any vectors, found exactly."""
        found = [np.empty(0, np.int64)]
        step = int(np.clip(PRODUCTS_AT_ONCE // (len(self.levels) + 1), 16, QUERIES_AT_ONCE))
        for at in range(0, len(levels), step):
            some = slice(at, at + step)
            low, high, ours = first[some].min(), stop[some].max(), levels[some].astype(np.float32)
            products = np.empty((len(ours), max(high - low, 0)), np.float32)
            for start, theirs in enumerate(_runs(self.levels[low:high])):
                columns = products[:, start * ITEMS_AT_ONCE :][:, : len(theirs)]
                np.matmul(ours, theirs.astype(np.float32).T, out=columns)
            chosen = _chosen(products, first[some] - low, stop[some] - low, _scaled(wanted))
            found.append(chosen + (at << 32 | int(low)))
        return _unpacked(np.concatenate(found))


def gathered(parts: Iterable[tuple[Entries, Rows]], count: int) -> Entries:
    """One set of entries from parts, each with the places of its items, or -1 to leave one out."""
    whole: Entries | None = None
    for (levels, leaders), places in parts:
        if whole is None:
            width, most = levels.shape[1], leaders.shape[1]
            whole = Entries(np.empty((count, width), np.int8), np.empty((count, most), np.uint32))
        kept = places >= 0
        whole.levels[places[kept]], whole.leaders[places[kept]] = levels[kept], leaders[kept]
    assert whole is not None
    return whole


def _runs(levels: Levels) -> Iterator[Levels]:
    return (levels[at : at + ITEMS_AT_ONCE] for at in range(0, len(levels) or 1, ITEMS_AT_ONCE))


def _scaled(wanted: Wanted) -> Wanted:
    return wanted._replace(least=(wanted.least - ROUNDING) * LENGTH**2)


def _unpacked(codes: NDArray[np.int64]) -> NDArray[np.int32]:
    return np.array([codes >> 32, codes & 0xFFFFFFFF], np.int32)


def _lists(leaders: NDArray[np.uint32], groups: Rows, longest: int) -> sparse.csr_array:
    """Items by lists. Lists of one item, or of more than `longest`, are left out."""
    bits = min(max(leaders.size.bit_length() + 1, 16), 26)
    hashes = mixed(leaders + (groups.astype(np.uint64) << np.uint64(32))[:, None]) * (leaders > 0)
    offsets, slots = _slots(hashes, bits, longest)
    sizes = np.bincount(slots, minlength=1)
    is_read = (sizes > 1) & (sizes <= longest)
    kept = np.flatnonzero(is_read[slots])
    lists = (is_read.cumsum(dtype=np.int32) - 1)[slots[kept]]
    held = np.ones(len(kept), np.int8), lists, kept.searchsorted(offsets).astype(np.int32)
    return sparse.csr_array(held, (len(leaders), max(int(is_read.sum()), 1)))


@njit(cache=True, nogil=True)
def _slots(hashes: Hashes, bits: int, longest: int) -> tuple[NDArray[np.int64], Rows]:
    """For each item: its leaders, and each two of those whose lists are too long."""
    shift, counts = np.uint64(64 - bits), np.zeros(1 << bits, np.int32)
    for own in hashes:
        for nth in range(len(own)):
            for earlier in range(nth):
                own[nth] *= np.uint64(own[nth] != own[earlier])
            counts[own[nth] >> shift] += 1
    offsets, slots = np.zeros(len(hashes) + 1, np.int64), [np.int32(0)][:0]
    common = np.zeros(hashes.shape[1], np.uint64)
    for row, own in enumerate(hashes):
        found = 0
        for leader in own:
            if leader and counts[leader >> shift] <= longest:
                slots.append(np.int32(leader >> shift))
            elif leader:
                for nth in range(found):
                    slots.append(np.int32((leader + common[nth]) >> shift))
                common[found] = leader
                found += 1
        offsets[row + 1] = len(slots)
    return offsets, np.array(slots, np.int32)


@njit(cache=True, nogil=True)
def _looked_up(
    levels: Levels,
    own: Lists,
    lists: Lists,
    signs: Signs,
    queries: Rows,
    query_signs: Signs,
    first: Rows,
    stop: Rows,
    differing: int,
    wanted: Wanted,
) -> NDArray[np.int64]:
    found, ranks = [0][:0], np.empty(_buffer_size(wanted, len(levels)), np.int64)
    met = np.full(len(levels), -1, np.int32)
    for place in range(len(queries)):
        query = queries[place]
        size, floor = 0, _floor(wanted)
        for number in own.members[own.offsets[query] : own.offsets[query + 1]]:
            for at in range(lists.offsets[number + 1] - 1, lists.offsets[number] - 1, -1):
                row = np.uint32(lists.members[np.uint32(at)])
                if row < first[place]:
                    break
                is_near = differing_bits(query_signs, place, signs, at) <= differing
                if is_near and row < stop[place] and met[row] != place:
                    met[row] = place
                    value = product(levels[query], levels[row])
                    if value >= floor:
                        size, floor = _offer(ranks, size, floor, value, row, wanted)
        for rank in ranks[: _trim(ranks, size, wanted)]:
            found.append(place << 32 | -rank & 0xFFFFFFFF)
    return np.array(found, np.int64)


@njit(cache=True, nogil=True)
def _chosen(
    products: NDArray[np.float32], first: Rows, stop: Rows, wanted: Wanted
) -> NDArray[np.int64]:
    found = [0][:0]
    ranks = np.empty(_buffer_size(wanted, products.shape[1]), np.int64)
    for place, values in enumerate(products):
        size, floor = 0, _floor(wanted)
        for row in range(first[place], stop[place]):
            if values[np.uint32(row)] >= floor:
                size, floor = _offer(ranks, size, floor, values[row], row, wanted)
        for rank in ranks[: _trim(ranks, size, wanted)]:
            found.append(place << 32 | -rank & 0xFFFFFFFF)
    return np.array(found, np.int64)


@njit(inline="always")
def _buffer_size(wanted: Wanted, items: int) -> int:
    return 2 * min(max(wanted.room, wanted.best), items) + 2


@njit(inline="always")
def _floor(wanted: Wanted) -> float:
    return -np.inf if wanted.best else wanted.least


@njit(cache=True, nogil=True)
def _offer(
    ranks: NDArray[np.int64], size: int, floor: float, value: float, row: int, wanted: Wanted
) -> tuple[int, float]:
    """Add a partner. Gives their number, and the value below which no other is wanted."""
    ranks[size] = (np.int64(value) << 32) - row
    if size + 1 < len(ranks):
        return size + 1, floor
    size = _trim(ranks, size + 1, wanted)
    last = float(ranks[size - 1] >> 32) if size else wanted.least
    return size, max(floor, last if size >= wanted.room else min(last, wanted.least))


@njit(cache=True, nogil=True)
def _trim(ranks: NDArray[np.int64], size: int, wanted: Wanted) -> int:
    """Move the wanted partners to the front, and count them. Ties go to the first row."""
    passing = 0
    for rank in ranks[:size]:
        passing += (rank >> 32) + 1 >= wanted.least
    kept = min(max(min(passing, wanted.room), wanted.best), size)
    if kept < size:
        ranks[:size] = -np.sort(-ranks[:size])
    return kept
