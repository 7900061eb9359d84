"""A small network that tells each kind of game from an honest answer, by their signals.

`python -m fitting.gaming_detector` makes its weights.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ishspark.scoring.checks.fluency import Fluency

MANY_RESPONSES = 200
UNUSUAL = "unusual"
SURE_OF_KIND = 0.9
ACCUSING = ("keywords", "reversed", "addresses_scorer")
"""Only a rule, which can show its words, gives one of these names to a response."""


@dataclass(frozen=True)
class Detector:
    signals: Sequence[str]
    kinds: Sequence[str]
    """The outputs after the first, which is for an honest answer."""
    layers: Sequence[Sequence[Sequence[float]]]
    """A hidden layer and the output. The last row of each is its intercept."""
    least_honest: float
    """An answer that is less likely than this to be honest is taken for a game."""
    tag_ratios: Mapping[str, float]
    least_honest_of_many: float = 0.0
    """The same for a prompt with over `MANY_RESPONSES`."""

    @cached_property
    def fluency(self) -> Fluency:
        return Fluency(self.tag_ratios)

    @cached_property
    def _weights(self) -> list[NDArray[np.float64]]:
        return list(map(np.array, self.layers))

    def probabilities(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        inner, outer = self._weights
        hidden = np.maximum(values @ inner[:-1] + inner[-1], 0)
        return softmax(hidden @ outer[:-1] + outer[-1], axis=1)

    def judge(
        self, found: Mapping[str, NDArray[np.float64]], responses: int
    ) -> tuple[NDArray[np.bool_], NDArray[np.object_], NDArray[np.object_]]:
        """Whether it takes each response for a game, the reason to give, and the likeliest kind."""
        least = self.least_honest_of_many if responses > MANY_RESPONSES else self.least_honest
        chances = self.probabilities(np.column_stack([found[name] for name in self.signals]))
        chances, likeliest = chances.round(6), chances[:, 1:].argmax(axis=1)
        names = np.array([UNUSUAL if kind in ACCUSING else kind for kind in self.kinds], object)
        reasons = np.where(chances.max(axis=1) >= SURE_OF_KIND, names[likeliest], UNUSUAL)
        return chances[:, 0] < least, reasons, np.array(self.kinds, object)[likeliest]


@cache
def shipped() -> Detector:
    return Detector(**json.loads(files(__package__).joinpath("detector.json").read_text("utf-8")))
