"""A small network that weighs the evidence for each label of a response against the others."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.scorers.texts import Floats

HIDDEN = 16
STEPS = 70
PENALTY = 6.0
LABEL_PENALTY = 10.0
HIDDEN_PENALTY = 10.0


@dataclass(frozen=True)
class Choices:
    """One row for each label that each response could get."""

    features: Floats
    kinds: Floats
    """A one, then what sort of label the row's is. Each sort has linear weights of its own."""
    offsets: Floats
    """The logit before any learning, which is what remains when there is little to learn from."""
    counts: NDArray[np.int64]
    """How many rows each response has."""

    def softmax(self, logits: Floats) -> Floats:
        starts = self.counts.cumsum() - self.counts
        powers = np.exp(logits - np.maximum.reduceat(logits, starts).repeat(self.counts))
        return powers / np.add.reduceat(powers, starts).repeat(self.counts)


@dataclass(frozen=True)
class Network:
    """logit = offset + features . linear . kinds + tanh(features . inner) . outer"""

    linear: Floats
    inner: Floats
    outer: Floats

    @classmethod
    def fit(cls, choices: Choices, chosen: NDArray[np.int64], seed: int) -> "Network":
        """Maximise the likelihood of the `chosen` labels, under a Gaussian prior on the weights."""
        from scipy import optimize  # slow to import, and scoring does without

        features, kinds = choices.features.astype(np.float32), choices.kinds.astype(np.float32)
        width, sorts = features.shape[1], kinds.shape[1]
        rows = choices.counts.cumsum() - choices.counts + chosen
        by_kind = np.tile([PENALTY] + [LABEL_PENALTY] * (sorts - 1), width)
        penalties = np.append(by_kind, np.full((width + 1) * HIDDEN, HIDDEN_PENALTY))

        def unpack(weights: Floats) -> "Network":
            linear, inner, outer = np.split(weights, [len(by_kind), len(weights) - HIDDEN])
            return cls(linear.reshape(width, sorts), inner.reshape(width, HIDDEN), outer)

        def loss(weights: Floats) -> tuple[float, Floats]:
            network = unpack(weights.astype(np.float32))
            logits, hidden = network._forward(features, kinds)
            errors = choices.softmax(logits + choices.offsets)
            value = penalties @ weights**2 / 2 - np.log(errors[rows] + 1e-30).sum()
            errors[rows] -= 1
            slopes = errors.astype(np.float32)[:, None]
            gradients = [
                features.T @ (slopes * kinds),
                features.T @ (slopes * (1 - hidden**2)) * network.outer,
                hidden.T @ slopes,
            ]
            return value, np.concatenate([g.ravel() for g in gradients]) + penalties * weights

        start = np.random.default_rng(seed).normal(0, 0.2, len(penalties))
        start[: len(by_kind)] = 0
        options = {"maxiter": STEPS}
        return unpack(
            optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
        )

    def _forward(self, features: np.ndarray, kinds: np.ndarray) -> tuple[Floats, Floats]:
        hidden = np.tanh(features @ self.inner)
        return np.einsum("rk,rk->r", features @ self.linear, kinds) + hidden @ self.outer, hidden

    def probabilities(self, choices: Choices) -> Floats:
        return choices.softmax(self._forward(choices.features, choices.kinds)[0] + choices.offsets)
