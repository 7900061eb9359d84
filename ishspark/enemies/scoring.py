"""Scored pairs, as records."""

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies.kinds import A_GIVES_B, B_GIVES_A
from ishspark.enemies.scope import best_of_each, pair_codes
from ishspark.matching.parts import Flags

SCORED = np.dtype(
    [
        ("a", np.int32),
        ("b", np.int32),
        ("score", np.float64),
        ("kind", np.int8),
        ("direction", np.int8),
        ("negated", np.bool_),
        ("stem", np.float32),
        ("key", np.float32),  # NaN unless both have one
        ("distractors", np.float32),
    ]
)
Scored = NDArray[np.void]


def joined(*parts: Scored) -> Scored:
    return np.concatenate([np.empty(0, SCORED), *parts])


def turned(pairs: Scored, chosen: Flags) -> Scored:
    """With a and b changed over in the chosen pairs."""
    pairs = pairs.copy()
    pairs["a"][chosen], pairs["b"][chosen] = pairs["b"][chosen], pairs["a"][chosen]
    one_way = chosen & np.isin(pairs["direction"], [A_GIVES_B, B_GIVES_A])
    pairs["direction"][one_way] ^= A_GIVES_B | B_GIVES_A
    return pairs


def codes_of(pairs: Scored) -> NDArray[np.int64]:
    return pair_codes(pairs["a"], pairs["b"])


def distinct(*parts: Scored) -> Scored:
    """Each pair once, with its lower row first, in the order of their rows."""
    pairs = joined(*parts)
    pairs = pairs[np.unique(codes_of(pairs), return_index=True)[1]]
    return turned(pairs, pairs["a"] > pairs["b"])


def among_best(pairs: Scored, k: int) -> Flags:
    """Which of some distinct pairs are among either item's k best."""
    owners, partners = np.append(pairs["a"], pairs["b"]), np.append(pairs["b"], pairs["a"])
    best = best_of_each(owners, partners, np.tile(pairs["score"], 2), k)
    return best[: len(pairs)] | best[len(pairs) :]


def nearest(pairs: Scored, k: int, both_ways: bool) -> Scored:
    """From distinct pairs, the k best of each item a; or of each item, which then comes first."""
    pairs = joined(pairs, turned(pairs, np.ones(len(pairs), bool))) if both_ways else pairs
    return pairs[best_of_each(pairs["a"], pairs["b"], pairs["score"], k)]
