"""The part of the `best` scorer that all prompts share: it weighs the evidence for each label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ishspark.scoring.lexical.texts import Floats, Rows
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.evidence import Evidence, Examples
from ishspark.scoring.scorers.wording import Pooled, out_of_fold

OWN_ESTIMATE = 5.0
"""The logit for each unit of a prompt's own estimate, until the data say otherwise."""
HIDDEN = 16
STEPS = 50
LINEAR_PENALTY, HIDDEN_PENALTY = 4.0, 16.0


class Choices(NamedTuple):
    """One row for each label that each response could get."""

    features: np.ndarray
    """The first is always one."""
    kinds: np.ndarray
    """A one, then what sort of label the row's is. Each sort has linear weights of its own."""
    offsets: np.ndarray
    """The logit before any learning, which is what remains when there is little to learn from."""
    counts: Rows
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
    def fit(cls, choices: Choices, chosen: Rows, seed: int) -> "Network":
        """Maximise the likelihood of the `chosen` labels, under a Gaussian prior on the weights."""
        from scipy import optimize  # slow to import, and scoring does without

        # Centred features take half as many steps. Their means end up in the first one's weights.
        means = np.append(0, choices.features[:, 1:].mean(axis=0, dtype=float))
        features = np.subtract(choices.features, means, dtype=np.float32).T.copy()
        kinds, sorts = choices.kinds.T.astype(np.float32, order="C"), choices.kinds.shape[1]
        rows = choices.counts.cumsum() - choices.counts + chosen
        is_linear = np.arange(HIDDEN + (sorts + HIDDEN) * len(means)) < sorts * len(means)
        penalties = np.where(is_linear, LINEAR_PENALTY, HIDDEN_PENALTY)

        def loss(weights: Floats) -> tuple[float, Floats]:
            first, outer = np.split(weights.astype(np.float32), [-HIDDEN])
            linear, hidden = np.split(sums := first.reshape(-1, len(means)) @ features, [sorts])
            logits = (linear * kinds).sum(axis=0) + outer @ np.tanh(hidden, out=hidden)
            errors = choices.softmax(logits + choices.offsets)
            value = penalties @ weights**2 / 2 - np.log(errors[rows] + 1e-30).sum(dtype=float)
            errors[rows] -= 1
            on_outer = hidden @ (slopes := errors.astype(np.float32))
            linear[:], hidden[:] = kinds, (1 - hidden**2) * outer[:, None]
            sums *= slopes
            return value, np.append(sums @ features.T, on_outer) + penalties * weights

        start = np.where(is_linear, 0, np.random.default_rng(seed).normal(0, 0.2, len(penalties)))
        best = optimize.minimize(
            loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}
        )
        first = best.x[:-HIDDEN].reshape(-1, len(means)).T
        first[0] -= means @ first
        return cls(first[:, :sorts], first[:, sorts:], best.x[-HIDDEN:])

    def logits(self, parts: Sequence[np.ndarray]) -> Floats:
        """Responses by labels, less the offsets, from `_features`."""
        ends = np.cumsum([part.shape[2] for part in parts])[:-1]
        weights, kinds = np.split(np.hstack([self.linear, self.inner]), ends), parts[0][0]
        sums = sum(np.tensordot(part, own, 1) for part, own in zip(parts, weights, strict=True))
        linear, hidden = np.split(sums, [kinds.shape[1]], axis=2)
        return np.einsum("rlk,lk->rl", linear, kinds) + np.tanh(hidden) @ self.outer


@dataclass(frozen=True)
class Stack:
    pooled: Pooled
    seen: Network
    """For prompts with training responses: it also weighs their own models' estimates."""
    unseen: Network
    """For any other prompt."""

    @classmethod
    def fit(cls, prompts: Sequence[Examples], seed: int, for_unseen: bool = True) -> "Stack":
        """Cross-validation meets no unseen prompt, so its stacks can do without that network."""
        whole = Evidence.concat([prompt.evidence for prompt in prompts])
        targets = np.concatenate([_kinds(scale)[codes, 1:] for scale, _, codes in prompts])
        sizes, networks = [len(prompt.codes) for prompt in prompts], []
        for seen in (True, False) if for_unseen else (True,):
            # Each network learns from estimates that were made as its own will be.
            groups = np.arange(sum(sizes)) if seen else np.arange(len(sizes)).repeat(sizes)
            pooled = np.split(out_of_fold(whole, targets, groups), np.cumsum(sizes)[:-1])
            each = [_choices(*p[:2], own, seen) for p, own in zip(prompts, pooled, strict=True)]
            choices = Choices(*map(np.concatenate, zip(*each, strict=True)))
            networks.append(Network.fit(choices, np.concatenate([p.codes for p in prompts]), seed))
        return cls(Pooled.fit(whole, targets), networks[0], networks[-1])

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Stack":
        def weights(part: str, kind: Any) -> Any:
            return kind(*(arrays[f"{part}_{field.name}"] for field in fields(kind)))

        return cls(*(weights(part.name, part.type) for part in fields(cls)))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"{part}_{name}": weights
            for part, model in vars(self).items()
            for name, weights in vars(model).items()
        }

    def probabilities(self, scale: Scale, evidence: Evidence, seen: bool) -> Floats:
        """Responses by labels."""
        parts = _features(scale, evidence, self.pooled.predict(evidence), seen)
        logits = (self.seen if seen else self.unseen).logits(parts)
        return softmax(logits + _offsets(evidence, seen), axis=1)


def _features(scale: Scale, evidence: Evidence, pooled: Floats, seen: bool) -> list[np.ndarray]:
    """In parts of responses by labels by features. A part that does not vary has one of a kind."""
    kinds = _kinds(scale)
    parts: list[np.ndarray] = [kinds[None], evidence.general[:, None], 2 * kinds[:, 1:] @ pooled]
    return [*parts, evidence.by_label] if seen else parts


def _offsets(evidence: Evidence, seen: bool) -> NDArray[np.float32] | float:
    return OWN_ESTIMATE * evidence.by_label[..., 0] if seen else 0


def _choices(scale: Scale, evidence: Evidence, pooled: Floats, seen: bool) -> Choices:
    parts, shape = _features(scale, evidence, pooled, seen), (len(evidence), len(scale.labels))
    whole = [np.broadcast_to(part, (*shape, part.shape[2])) for part in parts]
    features = np.concatenate(whole, axis=2, dtype=np.float32).reshape(shape[0] * shape[1], -1)
    offsets = (np.zeros(shape, np.float32) + _offsets(evidence, seen)).ravel()
    return Choices(features, features[:, : parts[0].shape[2]], offsets, np.full(*shape))


def _kinds(scale: Scale) -> Floats:
    """Names are the same for all prompts. Numbers are known by their place on their scale."""
    ones = np.ones(len(scale.labels))
    if scale.values is None:
        return np.column_stack([ones, np.eye(len(ones))])
    place = 2 * (scale.values - scale.values[0]) / (np.ptp(scale.values) or 1) - 1
    return np.column_stack([ones, place, place**2])
