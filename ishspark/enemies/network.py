"""The judge's fitted part: a small network over the named features.

`python -m fitting.enemies` rebuilds the weights that ship with the package.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies.features import Features

Floats = NDArray[np.float64]

FILE = files("ishspark.enemies") / "network.json"


@dataclass(frozen=True)
class Network:
    """One hidden layer reads a pair from each item in turn, so their order does not matter."""

    names: list[str]
    weights: Floats
    """Inputs by units. A feature of two rows is two inputs: this item's, then the other's."""
    biases: Floats
    output: Floats
    intercept: float

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Network":
        weights = np.array([row for rows in saved["weights"].values() for row in rows])
        biases, output = np.array(saved["biases"]), np.array(saved["output"])
        return cls(list(saved["weights"]), weights, biases, output, saved["intercept"])

    def logits(self, features: Features) -> Floats:
        """In float64, so that the size of a batch never shows in the six digits of a score."""
        values, mirror = inputs({name: features[name] for name in self.names})
        hidden = np.hstack([self.weights, self.weights[mirror]]).T @ values
        hidden += np.tile(self.biases, 2)[:, None]
        return np.tile(self.output, 2) @ bent(hidden) + self.intercept


def bent(values: Any) -> Any:
    """A smooth ramp, for arrays or tensors: near 0 far below 0, and near the value far above."""
    return (values + (values * values + 2) ** 0.5) / 2


def inputs(features: Features) -> tuple[Floats, NDArray[np.int64]]:
    """Inputs by pairs as item a sees them, and the order of those rows as item b does."""
    rows = [each if each.ndim == 2 else each[None] for each in features.values()]
    ends = np.cumsum([len(each) for each in rows]).tolist()
    mirror = [end - 1 - n for end, each in zip(ends, rows, strict=True) for n in range(len(each))]
    return np.concatenate(rows, dtype=np.float64), np.array(mirror)


def logits(features: Features) -> Floats:
    """The log odds of being enemies."""
    return shipped()["encoder" if "encoder_stem" in features else "words"].logits(features)


@cache
def shipped() -> dict[str, Network]:
    return {name: Network.from_json(saved) for name, saved in json.loads(FILE.read_text()).items()}
