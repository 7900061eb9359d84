"""Enemy pairs in the shapes that test assembly needs: lists, cliques and families."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from ishspark.enemies.bank import Identities
from ishspark.enemies.catalog import Catalog
from ishspark.enemies.copies import first_alike
from ishspark.matching.hashes import mixed
from ishspark.matching.vectors import Rows


class Sets(NamedTuple):
    """Set i is `members[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    members: Rows

    def followed_by(self, other: "Sets") -> "Sets":
        offsets = np.append(self.offsets, self.offsets[-1] + other.offsets[1:])
        return Sets(offsets, np.append(self.members, other.members))


def neighbours(a: Rows, b: Rows, items: int) -> Sets:
    """Each item's partners, in order."""
    ends = np.append(a, b), np.append(b, a)
    graph = sparse.csr_array((np.ones(2 * len(a), bool), ends), (items, items))
    return Sets(graph.indptr.astype(np.int64), graph.indices.astype(np.int32))


def cluster_order(a: Rows, b: Rows, items: int) -> NDArray[np.intp]:
    """An order of pairs in which those that share items are close."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee  # slow to load, for a small bank

    graph = sparse.csr_array((np.ones(len(a), bool), (a, b)), (items, items))
    place = reverse_cuthill_mckee(graph).argsort()
    return np.minimum(place[a], place[b]).argsort(kind="stable")


def copies(identities: Identities, catalog: Catalog) -> Sets:
    """Items of one group with the same question and options, in the order of their first rows.

    Where new items are checked against old ones, a set holds some of each.
    """
    copy, key = identities["copy"], identities["key"]
    keys = first_alike(copy + identities["exact"], catalog.groups)
    # Where the keys are equal, a capital or an indent has evidently made no other question.
    alike = first_alike(copy + mixed(key + identities["exact"] * (key == 0)), catalog.groups)
    np.minimum.at(keys, alike, keys)
    keys = keys[alike]
    _, first, number, sizes = np.unique(keys, True, True, True)
    kept = sizes[number] > 1
    if catalog.split is not None:
        kept &= (first[number] < catalog.split) & np.isin(number, number[catalog.split :])
    rows = np.flatnonzero(kept)
    return led_by(first[number[rows]], rows)


def led_by(leaders: NDArray[np.integer], members: NDArray[np.integer]) -> Sets:
    """The members of each leader, in the order of the leaders."""
    offsets = np.append(0, np.unique(leaders, return_counts=True)[1].cumsum())
    return Sets(offsets, members[leaders.argsort(kind="stable")].astype(np.int32))


def cliques(graph: Sets) -> Sets:
    """Sets in which every two items are partners, and that together hold every pair.

    So "at most one of each set" forbids exactly the pairs. The sets are grown greedily.
    """
    offsets, members = np.zeros(len(graph.members) // 2 + 1, np.int64), graph.members.copy()
    count = _cover(*graph, offsets, members)
    return Sets(offsets[: count + 1], members[: offsets[count]])


def families(graph: Sets) -> Sets:
    """Disjoint sets, each an item and then its free partners. Items with more partners go first.

    Every member is a partner of the first, so a family cannot drift as a chain of pairs does.
    """
    sizes = np.diff(graph.offsets)
    free = np.ones(len(sizes), bool)
    found = []
    for centre in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        if free[centre]:
            partners = graph.members[graph.offsets[centre] : graph.offsets[centre + 1]]
            if len(partners := partners[free[partners]]):
                found.append(np.append(centre, partners))
                free[found[-1]] = False
    members = np.concatenate([np.empty(0, np.int32), *found]).astype(np.int32)
    return Sets(np.cumsum([0, *map(len, found)], dtype=np.int64), members)


@njit(cache=True)
def _cover(
    starts: NDArray[np.int64], partners: Rows, offsets: NDArray[np.int64], members: Rows
) -> int:
    """Each member but the first uses up a pair, so the sets need no more room than the graph."""
    covered = np.zeros(len(partners), np.bool_)
    links = np.zeros(len(starts), np.int32)  # to the members so far, but for the first
    inside = np.zeros(len(starts), np.bool_)
    count = end = 0
    for item in range(len(starts) - 1):
        for seed in range(starts[item], starts[item + 1]):
            if covered[seed]:
                continue
            members[end], inside[item] = item, True
            start, end = end, end + 1
            for edge in range(seed, starts[item + 1]):
                other = partners[edge]
                if not covered[edge] and links[other] == end - start - 1:
                    members[end], inside[other], covered[edge] = other, True, True
                    end += 1
                    for at in range(starts[other], starts[other + 1]):
                        links[partners[at]] += 1
            for place in range(start + 1, end):
                for at in range(starts[members[place]], starts[members[place] + 1]):
                    links[partners[at]] = 0
                    covered[at] |= inside[partners[at]]
            for place in range(start, end):
                inside[members[place]] = False
            count += 1
            offsets[count] = end
    return count
