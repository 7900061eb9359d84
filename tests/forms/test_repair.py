from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse

from ishspark.forms.repair import Pool, repair


def pool_of(size, pairs=(), barred=(), category=None, values=None):
    enemies = np.zeros((size, size), bool)
    for a, b in pairs:
        enemies[a, b] = enemies[b, a] = True
    return Pool(
        sparse.csr_array(enemies),
        np.isin(np.arange(size), barred),
        np.array(category or [0] * size),
        np.empty((size, 0)) if values is None else np.array(values, float)[:, None],
    )


def is_sound(pool, enemies, rows, form):
    grown = Counter(pool.category[rows]) - Counter(pool.category[form])
    return not (grown or pool.barred[rows].any() or enemies[np.ix_(rows, rows)].any())


def brute_force(pool, enemies, form):
    """The most items that a sound form can hold, and the fewest that must then leave."""
    for size in range(len(form), -1, -1):
        options = map(list, combinations(np.flatnonzero(~pool.barred), size))
        if sound := [rows for rows in options if is_sound(pool, enemies, rows, form)]:
            return size, min(len(set(form) - set(rows)) for rows in sound)
    raise AssertionError("the empty form is sound")


def test_no_search_by_brute_force_does_better():
    chance, form, changed = np.random.default_rng(0), np.arange(5), Counter()
    for _ in range(60):
        pairs = [pair for pair in combinations(range(11), 2) if chance.random() < 0.17]
        barred, category = np.flatnonzero(chance.random(11) < 0.12), chance.integers(2, size=11)
        pool = pool_of(11, pairs, barred, list(category), chance.normal(size=11))
        enemies, chosen = pool.enemies.toarray(), repair(pool, form, np.zeros(11, int), ranks=2)
        for picks in product(*filter(None, chosen.values())):
            rows = [*(set(form) - set(chosen)), *picks]
            assert is_sound(pool, enemies, rows, form) and len(set(rows)) == len(rows)
        assert (len(rows), len(chosen)) == brute_force(pool, enemies, form)
        changed[len(chosen), len(rows) == len(form)] += 1
    assert changed[3, True] and changed[2, False]


@pytest.mark.parametrize(
    ("pool", "expected"),
    [
        # One item with two enemies leaves, unless only they have substitutes.
        (pool_of(4, [(0, 1), (0, 2)]), {0: [3]}),
        (pool_of(5, [(0, 1), (0, 2)], category=[0, 1, 2, 1, 2]), {1: [3], 2: [4]}),
        # A sound item makes way for the only substitute of a leaked one.
        (pool_of(5, [(1, 3)], [0], [0, 1, 2, 0, 1]), {0: [3], 1: [4]}),
        (pool_of(4, [], [0, 3]), {0: []}),
        # Of two enemies, the one with the nearer substitute leaves.
        (pool_of(6, [(0, 1)], values=[0, 5, 9, np.nan, 2, 5.5]), {1: [5, 4, 3]}),
    ],
)
def test_repairs(pool, expected):
    assert repair(pool, np.arange(3), np.zeros(len(pool.barred), int), ranks=3) == expected


def test_among_equals_an_item_on_no_other_form_comes_first():
    uses = np.array([1, 2, 0, 1])
    assert repair(pool_of(4, barred=[0]), np.array([0]), uses, ranks=3) == {0: [2, 3, 1]}


def test_a_locked_item_stays_whatever_its_fault_and_an_unfit_one_is_no_substitute():
    pool, form, uses = pool_of(6, [(0, 1), (0, 2)], barred=[0]), np.arange(3), np.zeros(6, int)
    pool = replace(pool, unfit=np.arange(6) == 3)
    assert repair(pool, form, uses, locked=[0]) == {1: [4], 2: [5]}
    assert repair(pool, form, uses, locked=[0, 1]) == {2: [4]}
