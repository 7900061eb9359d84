"""Fit the enemy judge's two networks, without and with the encoder: python -m fitting.enemies

The loss is the cross-entropy of the labels, which calibrates the score, plus that of contests in
which an enemy should outscore a look-alike. More of a likeness never lowers the score.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, relu, softplus

from benchmarks.measure import data_folder
from fitting.enemy_examples import Examples, examples
from ishspark.enemies.features import Features, features
from ishspark.enemies.kinds import relate
from ishspark.enemies.network import FILE, inputs
from ishspark.matching.matcher import Matcher
from ishspark.text.versions import DEFAULT_ENCODER

UNITS, STEPS, BATCH, DECAY = 12, 800, 2000, 4e-4
AGAINST = {"key_in_distractors", "key_is_wrong", "other_stimulus"}
EITHER_WAY = {
    *("stem_size", "key_size", "weightiest_missed", "words_unshared", "numbers_unshared"),
    *("keyed", "numeric_keys", "one_negated", "other_language", "names"),
}


def fit(sets: Sequence[Examples], without: Collection[str] = (), seed: int = 0) -> dict[str, Any]:
    torch.manual_seed(seed)
    weighed = [{n: v for n, v in features(e.pairs).items() if n not in without} for e in sets]
    rows = [name for name, values in weighed[0].items() for _ in range(values.ndim)]
    signs = torch.tensor([0 if n in EITHER_WAY else -1 if n in AGAINST else 1 for n in rows])
    values, mirror = _table(weighed), torch.tensor(inputs(weighed[0])[1])
    # Half of the units add to the score and half take from it, so that evidence can level off.
    output = torch.tensor([1.0, -1.0]).repeat(UNITS // 2)
    signs, centre = signs[:, None] * output, values.mean(dim=0)
    weights = (0.1 * torch.rand(len(rows), UNITS) * signs).requires_grad_()
    biases, intercept = (
        torch.full([UNITS], 0.2, requires_grad=True),
        torch.zeros(1).requires_grad_(),
    )

    def logits(places: torch.Tensor) -> torch.Tensor:
        own = values[places]
        sides = torch.stack([own, own[:, mirror]]) - centre
        return relu(sides @ weights + biases).sum(dim=0) @ output + intercept

    labelled, labels, contests = _tasks(sets)
    optimizer = torch.optim.Adam([weights, biases, intercept], 0.03)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.02, STEPS)
    for _ in range(STEPS):
        drawn = labelled.draw()
        loss = labelled.weight * binary_cross_entropy_with_logits(logits(drawn), labels[drawn])
        winners, losers = contests.draw()
        loss += contests.weight * softplus(logits(losers) - logits(winners)).mean()
        optimizer.zero_grad()
        (loss / (labelled.weight + contests.weight) + DECAY * weights.square().sum()).backward()
        optimizer.step()
        schedule.step()
        weights.data *= weights.data * signs >= 0
    with torch.no_grad():
        by_row = _rounded(weights)
        return {
            "weights": {n: [w for w, r in zip(by_row, rows, strict=True) if r == n] for n in rows},
            "biases": _rounded(biases - centre @ weights),
            "output": output.tolist(),
            "intercept": _rounded(intercept)[0],
        }


class _Draws:
    """Places among the pairs of all sets, drawn so that each set counts by its weight."""

    def __init__(self, parts: list[tuple[np.ndarray, float]]) -> None:
        self.places = torch.tensor(np.concatenate([places for places, _ in parts], axis=-1))
        shares = [np.full(own.shape[-1], weight / own.shape[-1]) for own, weight in parts]
        self._bounds = torch.tensor(np.concatenate(shares).cumsum())
        self.weight = float(self._bounds[-1])

    def draw(self) -> torch.Tensor:
        points = self.weight * torch.rand(BATCH, dtype=torch.float64)
        return self.places[..., torch.searchsorted(self._bounds, points)]


def _tasks(sets: Sequence[Examples]) -> tuple[_Draws, torch.Tensor, _Draws]:
    starts, labelled, contests = np.cumsum([0, *(len(each.enemy) for each in sets)]), [], []
    for start, each in zip(starts, sets, strict=False):
        is_open = ~relate(each.pairs).certain
        labelled.append((start + np.flatnonzero(is_open & ~np.isnan(each.enemy)), each.weight))
        if each.contests is not None:
            fair = is_open[each.contests].all(axis=0)
            contests.append((start + each.contests[:, fair], each.contest_weight))
    labels = torch.tensor(np.concatenate([each.enemy for each in sets]), dtype=torch.float32)
    return _Draws(labelled), labels, _Draws(contests)


def _table(weighed: Sequence[Features]) -> torch.Tensor:
    return torch.tensor(np.vstack([inputs(each)[0].T for each in weighed]), dtype=torch.float32)


def _rounded(values: torch.Tensor) -> list:
    return (values.double().round(decimals=4) + 0).tolist()


if __name__ == "__main__":
    matchers = {"words": Matcher(), "encoder": Matcher.load(encoder=DEFAULT_ENCODER)}
    fitted = {name: fit([*examples(data_folder(), each)]) for name, each in matchers.items()}
    FILE.write_text(json.dumps(fitted) + "\n")
