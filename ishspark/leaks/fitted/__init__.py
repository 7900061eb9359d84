"""The fitted models that ship with the package. `python -m fitting.leaks` writes them."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from ishspark.leaks.words import Floats, Ints


class Trees(NamedTuple):
    """Nodes in preorder, so that a node's left child is the next node."""

    roots: Ints
    feature: Ints
    """-1 at a leaf."""
    value: Floats
    """A leaf's log odds; elsewhere the greatest value that goes left."""
    right: Ints


@cache
def shipped(name: str) -> dict[str, Any]:
    return json.loads(files("ishspark.leaks").joinpath(f"fitted/{name}.json").read_text("utf-8"))


def weighted_sum(name: str, features: Mapping[str, Any]) -> np.ndarray:
    weights = shipped("weights")[name]
    terms = (np.asarray(features[each], float) * weights[each] for each in weights if each != "1")
    return sum(terms, weights.get("1", 0.0))


def copy_odds(features: Mapping[str, Any]) -> np.ndarray:
    """The log odds that an alignment is a copy."""
    rows = np.stack([np.asarray(features[name], "f4") for name in shipped("trees")["features"]], 1)
    return log_odds(rows, _trees()).astype(float)


@cache
def _trees() -> Trees:
    saved = shipped("trees")
    roots, feature, right = (np.array(saved[n], np.int32) for n in ("roots", "feature", "right"))
    return Trees(roots, feature, np.array(saved["value"], np.float32), right)


@njit(cache=True)
def log_odds(features: Floats, trees: Trees) -> Floats:
    roots, feature, value, right = trees
    totals = np.zeros(len(features), np.float32)
    for row in range(len(features)):
        for node in roots:
            while feature[node] >= 0:
                node = node + 1 if features[row, feature[node]] <= value[node] else right[node]
            totals[row] += value[node]
    return totals
