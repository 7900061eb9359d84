"""The smallest repair of a form, as an integer program. Items are rows of a `Pool`."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp

from ishspark.errors import InputError

Rows = NDArray[np.intp]

SHORTLIST = 10
"""The nearest candidates of each faulty item whose distance the program weighs."""
UNKNOWN_GAP = 10.0
"""In SDs: an item that lacks a value ranks after those that have one."""
SOLVER_SECONDS = 60


@dataclass(frozen=True)
class Pool:
    enemies: sparse.csr_array
    """Symmetric."""
    barred: NDArray[np.bool_]
    """Retired, leaked, or a clone of a leaked item."""
    category: Rows
    """A substitute has the category of the item that it replaces."""
    values: NDArray[np.float64]
    """A column, in SDs, for each number in which a substitute should be near. NaN if unknown."""
    family: Rows | None = None
    """Items with one number here, other than 0, are all enemies: too many to list in pairs."""
    unfit: NDArray[np.bool_] | None = None
    """May stay on a form, but is no substitute: a draft, say, or not yet sought in the sources."""

    @cached_property
    def has_enemies(self) -> NDArray[np.bool_]:
        return np.diff(self.enemies.indptr) > 0

    def enemies_of(self, rows: Rows | list[int]) -> Rows:
        return self.enemies[np.asarray(rows, np.intp)].indices

    def distances(self, item: int, others: Rows) -> NDArray[np.float64]:
        known = ~np.isnan(self.values[item])
        gaps = np.abs(self.values[others][:, known] - self.values[item, known])
        return np.nan_to_num(gaps, nan=UNKNOWN_GAP).sum(axis=1)

    def ranked(self, item: int, free: NDArray[np.bool_], uses: Rows) -> Rows:
        """The free items of an item's category: the nearest first, then the least used."""
        others = np.flatnonzero(free & (self.category == self.category[item]))
        return others[np.lexsort((uses[others], self.distances(item, others)))]


class _Credit(NamedTuple):
    """What the program gains if it puts `candidate` in the place of `item`: below 1."""

    item: int
    candidate: int
    gain: float


def repair(
    pool: Pool, form: Rows, uses: Rows, ranks: int = 1, locked: Collection[int] = ()
) -> dict[int, list[int]]:
    """The items to take out, each with up to `ranks` substitutes, of which any may be chosen.

    It leaves as few places empty as can be, then changes as few items, then keeps the values near.
    `uses` counts the forms that hold each item. A `locked` item stays, whatever its fault.
    """
    stays = np.isin(form, list(locked))
    faulty = form[(pool.barred[form] | np.isin(form, pool.enemies_of(form))) & ~stays]
    if not len(faulty):
        return {}
    free = ~(pool.barred if pool.unfit is None else pool.barred | pool.unfit)
    free[form] = False
    free &= _lone_of_their_family(pool, form, free, uses)
    credits = _credits(pool, form, faulty, free, uses)
    shortlisted = np.array([credit.candidate for credit in credits], np.intp)
    candidates = np.union1d(_enough_candidates(pool, form, free, uses), shortlisted)
    out, taken = _solve(pool, form, stays, candidates, credits)
    chosen = _assign(pool, out, taken)
    free[taken] = False
    free[pool.enemies_of(np.append(np.setdiff1d(form, out), taken))] = False
    others = {item: iter(pool.ranked(item, free, uses).tolist()) for item in chosen}
    for _ in range(ranks - 1):
        for item, substitutes in chosen.items():
            if (other := next((each for each in others[item] if free[each]), None)) is not None:
                substitutes.append(other)
                free[[other, *pool.enemies_of([other])]] = False
    return chosen


def _lone_of_their_family(
    pool: Pool, form: Rows, free: NDArray[np.bool_], uses: Rows
) -> NDArray[np.bool_]:
    """A large family offers its least used item, unless one of its items may stay on the form."""
    if pool.family is None:
        return free
    allowed = pool.family == 0
    members = np.flatnonzero(free & ~allowed)
    members = members[~np.isin(pool.family[members], pool.family[form[~pool.barred[form]]])]
    members = members[uses[members].argsort(kind="stable")]
    allowed[members[np.unique(pool.family[members], return_index=True)[1]]] = True
    return allowed


def _enough_candidates(pool: Pool, form: Rows, free: NDArray[np.bool_], uses: Rows) -> Rows:
    """Candidates that allow a smallest repair.

    Where a category has an item without enemies for each of its places, it needs no others.
    """
    enough = []
    for category, places in zip(*np.unique(pool.category[form], return_counts=True), strict=True):
        rows = np.flatnonzero(free & (pool.category == category))
        peaceful = rows[~pool.has_enemies[rows]]
        least_used = peaceful[uses[peaceful].argsort(kind="stable")[:places]]
        enough.append(least_used if len(least_used) == places else rows)
    return np.concatenate(enough)


def _credits(
    pool: Pool, form: Rows, faulty: Rows, free: NDArray[np.bool_], uses: Rows
) -> list[_Credit]:
    fitting = free.copy()
    fitting[pool.enemies_of(np.setdiff1d(form, faulty))] = False
    costs = []
    for item in faulty.tolist():
        rivals = np.count_nonzero(pool.category[faulty] == pool.category[item])
        nearest = pool.ranked(item, fitting, uses)[: SHORTLIST + rivals]
        ties = 1e-4 * np.arange(len(nearest))
        each = zip(nearest.tolist(), pool.distances(item, nearest) + ties, strict=True)
        costs += [(item, candidate, cost) for candidate, cost in each]
    scale = 1 + max((cost for *_, cost in costs), default=0)
    return [_Credit(item, candidate, 1 - cost / scale) for item, candidate, cost in costs]


def _solve(
    pool: Pool, form: Rows, stays: NDArray[np.bool_], candidates: Rows, credits: list[_Credit]
) -> tuple[Rows, Rows]:
    """The items that leave and those that come. A variable is 1 if its item is on the new form."""
    rows = np.append(form, candidates)
    size, held = len(rows), np.arange(len(rows)) < len(form)
    place = {row: at for at, row in enumerate(rows.tolist())}
    locked = np.append(stays, np.zeros(len(candidates), bool))
    ends = np.array(sparse.triu(pool.enemies[rows][:, rows]).nonzero())
    first, second = ends[:, ~locked[ends].all(axis=0)]
    category = np.unique(pool.category[rows], return_inverse=True)[1]
    leaving = [place[credit.item] for credit in credits]
    coming = [place[credit.candidate] for credit in credits]

    matrix = sparse.block_array(
        [
            [_one_hot(first, size) + _one_hot(second, size), None],  # no two enemies
            [_one_hot(category, category.max() + 1).T, None],  # no category grows
            # A credit needs its item gone and its candidate there, and uses each up.
            [
                sparse.diags_array(held * 2.0 - 1),
                _one_hot(leaving, size).T + _one_hot(coming, size).T,
            ],
        ]
    )
    limits = np.concatenate([np.ones(len(first)), np.bincount(category, held), held])
    # Keeping an item outweighs all credits, and filling a place outweighs keeping all items.
    keeping = len(set(leaving)) + 1
    filling = keeping * (len(form) + 1)
    gains = np.append(filling + keeping * held, [credit.gain for credit in credits])
    result = milp(
        -gains,
        constraints=LinearConstraint(matrix, ub=limits),
        integrality=np.arange(len(gains)) < size,
        bounds=Bounds(
            np.append(locked, np.zeros(len(credits))),
            np.append(locked | ~pool.barred[rows], np.ones(len(credits))),
        ),
        options={"mip_rel_gap": 0, "time_limit": SOLVER_SECONDS},
    )
    if not result.success:
        raise InputError(
            f"its enemies are too tangled to repair within {SOLVER_SECONDS} s; assemble it anew"
        )
    on_form = result.x[:size] > 0.5
    return rows[held & ~on_form], rows[~held & on_form]


def _one_hot(columns: Rows | list[int], width: int) -> sparse.csr_array:
    places = np.arange(len(columns)), np.asarray(columns, np.intp)
    return sparse.csr_array((np.ones(len(columns)), places), (len(columns), width))


def _assign(pool: Pool, out: Rows, taken: Rows) -> dict[int, list[int]]:
    chosen: dict[int, list[int]] = {item: [] for item in out.tolist()}
    for category in np.unique(pool.category[taken]):
        items, substitutes = (each[pool.category[each] == category] for each in (out, taken))
        costs = [pool.distances(item, substitutes) for item in items]
        for row, column in zip(*linear_sum_assignment(costs), strict=True):
            chosen[int(items[row])].append(int(substitutes[column]))
    return chosen
