"""The part of the `best` scorer that all prompts share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.evidence import Evidence, Examples
from ishspark.scoring.scorers.network import Choices, Network
from ishspark.scoring.scorers.texts import Floats
from ishspark.scoring.scorers.wording import Dense, Pooled, out_of_fold

OWN_ESTIMATE = 5.0
"""The logit for each unit of a prompt's own estimate, until the data say otherwise."""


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
        terms = sparse.vstack([prompt.evidence.terms for prompt in prompts], format="csr")
        parts = [(prompt.evidence.gaps, prompt.evidence.general) for prompt in prompts]
        dense = Dense(*map(np.concatenate, zip(*parts, strict=True)))
        targets = np.concatenate([_kinds(scale)[codes, 1:] for scale, _, codes in prompts])
        sizes = [len(prompt.codes) for prompt in prompts]
        networks = []
        for seen in (True, False) if for_unseen else (True,):
            # Each network learns from estimates that were made as its own will be.
            groups = np.arange(sum(sizes)) if seen else np.arange(len(sizes)).repeat(sizes)
            pooled = np.split(out_of_fold(terms, dense, targets, groups), np.cumsum(sizes)[:-1])
            each = [
                vars(_choices(scale, evidence, estimates, seen)).values()
                for (scale, evidence, _), estimates in zip(prompts, pooled, strict=True)
            ]
            choices = Choices(*map(np.concatenate, zip(*each, strict=True)))
            networks.append(Network.fit(choices, np.concatenate([p.codes for p in prompts]), seed))
        return cls(Pooled.fit(terms, dense, targets), networks[0], networks[-1])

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
        pooled = self.pooled.predict(evidence.terms, Dense(evidence.gaps, evidence.general))
        choices, network = (
            _choices(scale, evidence, pooled, seen),
            self.seen if seen else self.unseen,
        )
        return network.probabilities(choices).reshape(len(evidence), -1)


def _choices(scale: Scale, evidence: Evidence, pooled: Floats, seen: bool) -> Choices:
    count, labels = len(evidence), len(scale.labels)
    kinds = np.tile(_kinds(scale), (count, 1))
    features: list[np.ndarray] = [kinds, evidence.general.repeat(labels, axis=0)]
    features.append(2 * (_kinds(scale)[:, 1:] @ pooled).reshape(count * labels, -1))
    offsets: np.ndarray = np.zeros(count * labels)
    if seen:
        by_label = evidence.by_label.reshape(count * labels, -1)
        features.append(by_label)
        offsets = OWN_ESTIMATE * by_label[:, 0]
    return Choices(np.hstack(features), kinds, offsets, np.full(count, labels))


def _kinds(scale: Scale) -> Floats:
    """Names are the same for all prompts. Numbers are known by their place on their scale."""
    ones = np.ones(len(scale.labels))
    if scale.values is None:
        return np.column_stack([ones, np.eye(len(ones))])
    place = 2 * (scale.values - scale.values[0]) / (np.ptp(scale.values) or 1) - 1
    return np.column_stack([ones, place, place**2])
