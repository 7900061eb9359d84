from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ishspark.pools.selection.picking import Balance, farthest_first


def one_by_one(vectors, enemies, count, values):
    likeness, picks = (vectors @ vectors.T).round(5), []
    while len(picks) < count:
        left = [
            row for row in range(len(vectors)) if row not in picks and not enemies[row, picks].any()
        ]
        if not left:
            break
        far = likeness[:, picks].max(axis=1) if picks else (vectors @ vectors.mean(axis=0)).round(5)
        picks.append(min(left, key=lambda row: ((values[picks] == values[row]).sum(), far[row])))
    return picks


@given(st.integers(0, 10**6), st.integers(1, 45), st.integers(1, 4), st.floats(0, 0.6))
def test_picking_in_batches_equals_picking_one_by_one(seed, count, kinds, density):
    random = np.random.default_rng(seed)
    vectors = random.choice([-0.25, 0.25], (40, 16)).astype(np.float32)  # exact, and with ties
    enemies = np.triu(random.random((40, 40)) < density, 1)
    enemies |= enemies.T
    values = random.integers(kinds, size=40)
    items = SimpleNamespace(
        vectors=vectors,
        are_enemies=lambda a, b: enemies[a, b],
        may_be_enemies=lambda a, b, likeness: enemies[np.ix_(a, b)] | (likeness > 0),
    )
    pools, nothing = [slice(0, 25), slice(25, 40)], np.arange(0)
    with patch("ishspark.pools.selection.picking.JUDGED_AT_ONCE", 4):
        found = farthest_first(items, pools, count, [Balance(values)], nothing, np.ones(40, bool))
    assert found.tolist() == [
        own.start + row
        for own in pools
        for row in one_by_one(vectors[own], enemies[own, own], count, values[own])
    ]
