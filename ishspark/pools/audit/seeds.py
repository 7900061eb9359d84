"""Which of some seed items each item is close to, by CSI, without listing the close pairs.

The filters are those of `similarity.search.csi_join`: prefixes, norms and bitmaps. An item needs
only one close seed in each family, so it skips the others, and a tight family of any size costs it
one comparison.
"""

import numpy as np
from numba import njit, uint64
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ishspark.similarity.search.bank import TOLERANCE
from ishspark.similarity.search.csi_join import popcount
from ishspark.similarity.space.vectors import Floats, Rows
from ishspark.text.statistics import count_matrix, document_frequency
from ishspark.text.tokens import Tokens

BITMAP_WORDS = 8
PROBES = 100


def lowest_joined(edges: Rows, size: int) -> Rows:
    """For each node, the lowest that it is joined with. Each column is an edge."""
    graph = sparse.coo_array((np.ones(edges.shape[1], bool), tuple(edges)), (size, size))
    groups = connected_components(graph, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


class Seeds:
    def __init__(self, terms: Tokens, least_csi: float) -> None:
        self._least = least_csi - TOLERANCE
        rarest_first = np.argsort(document_frequency(terms), kind="stable")
        self._columns = {terms.words[term]: column for column, term in enumerate(rarest_first)}
        self._rows = self._in_columns(terms)
        self._index(np.arange(len(terms)))

    def group(self, terms: Tokens) -> "Seeds":
        """Join the seeds that are close to the first few, which makes `reach` faster."""
        probes = terms.take(np.arange(min(PROBES, len(terms))))
        self._index(lowest_joined(self.reach(probes)[1], len(terms)))
        return self

    def reach(self, terms: Tokens) -> tuple[Rows, Rows]:
        """For each item, a seed of its family or -1. Then, as two rows, seeds that are joined."""
        parents = self._families.copy()
        found = self._search(terms, parents, joining=True)
        joined = np.flatnonzero(parents != np.arange(len(parents)))
        return found, np.array([joined, parents[joined]])

    def closest(self, terms: Tokens) -> Rows:
        """For each item, the first of its closest seeds, or -1 if none is close."""
        return self._search(terms, self._families, joining=False)

    def _search(self, terms: Tokens, parents: Rows, joining: bool) -> Rows:
        items, sizes = self._in_columns(terms), np.diff(count_matrix(terms).indptr).astype(np.int64)
        return _search(items, sizes, self._rows, self._lists, self._least, parents, joining)

    def _in_columns(self, terms: Tokens) -> tuple[Rows, Rows, Rows]:
        """Where each item starts, its distinct terms that some seed holds, and their bitmap."""
        columns = [self._columns.get(term, -1) for term in terms.words]
        matrix = count_matrix(terms.renumber(list(self._columns), columns))
        starts, held = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        return starts, held, _bitmaps(starts, held)

    def _index(self, families: Rows) -> None:
        """List each term's seeds family by family, those with the longest rest first."""
        starts, terms, _ = self._rows
        seeds, places = np.repeat(np.arange(len(families)), np.diff(starts)), np.arange(len(terms))
        norms = np.sqrt((starts[seeds + 1] - places) / np.diff(starts)[seeds])
        places = places[norms >= self._least]
        keys = terms[places] * len(families) + families[seeds[places]]
        runs, best = np.unique(keys, return_inverse=True)[1], np.zeros(len(keys))
        np.maximum.at(best, runs, norms[places])
        order = np.lexsort([-norms[places], runs, -best[runs], terms[places]])
        places, runs = places[order], runs[order]
        run_ends = np.flatnonzero(np.diff(runs, append=-1)) + 1
        next_run = run_ends.repeat(np.diff(run_ends, prepend=0))
        lists = terms[places].searchsorted(np.arange(len(self._columns) + 1))
        self._families = families
        self._lists = lists, seeds[places], places, norms[places], next_run


@njit(cache=True, nogil=True)
def _search(
    items: tuple[Rows, Rows, Rows],
    sizes: Rows,
    seeds: tuple[Rows, Rows, Rows],
    index: tuple[Rows, Rows, Rows, Floats, Rows],
    least: float,
    parents: Rows,
    joining: bool,
) -> Rows:
    """Each item's closest seed or, if `joining`, its family. Its seeds are joined in `parents`."""
    found = np.full(len(sizes), -1)
    (starts, terms, bitmaps), (seed_starts, seed_terms, seed_bitmaps) = items, seeds
    lists, listed, places, norms, next_run = index
    held_by, compared_with = np.full(len(lists), -1), np.full(len(parents), -1)
    for item in range(len(sizes)):
        family, best, known = -1, 0.0, starts[item + 1] - starts[item]
        for at in range(starts[item], starts[item + 1]):
            held_by[terms[at]] = item
        for at in range(starts[item], starts[item + 1]):
            least_norm = least / np.sqrt((starts[item + 1] - at) / sizes[item])
            run = lists[terms[at]]
            while run < lists[terms[at] + 1] and norms[run] >= least_norm:
                for entry in range(run, next_run[run]):
                    seed = listed[entry]
                    if norms[entry] < least_norm or (
                        family >= 0 and _root(parents, seed) == family
                    ):
                        break
                    if compared_with[seed] == item:
                        continue
                    compared_with[seed], differing, shared = item, np.int64(0), 0
                    size = seed_starts[seed + 1] - seed_starts[seed]
                    needed = least * np.sqrt(sizes[item] * size)
                    for word in range(BITMAP_WORDS):
                        differing += np.int64(
                            popcount(bitmaps[item, word] ^ seed_bitmaps[seed, word])
                        )
                    if known + size - differing < 2 * needed:
                        continue
                    for place in range(places[entry], seed_starts[seed + 1]):
                        shared += held_by[seed_terms[place]] == item
                    if shared >= needed and joining:
                        root = _root(parents, seed)
                        family = root if family < 0 else family
                        parents[root] = found[item] = family
                    elif shared >= needed and (shared**2 / size, -seed) > (best, -found[item]):
                        best, found[item] = shared**2 / size, seed
                run = next_run[run]
    return found


@njit(cache=True, nogil=True)
def _bitmaps(starts: Rows, terms: Rows) -> Rows:
    bitmaps = np.zeros((len(starts) - 1, BITMAP_WORDS), np.uint64)
    for item in range(len(bitmaps)):
        for term in terms[starts[item] : starts[item + 1]]:
            bitmaps[item, term % BITMAP_WORDS] |= uint64(1) << uint64(term // BITMAP_WORDS % 64)
    return bitmaps


@njit(inline="always")
def _root(parents: Rows, seed: int) -> int:
    while parents[seed] != seed:
        parents[seed] = parents[parents[seed]]
        seed = parents[seed]
    return seed
