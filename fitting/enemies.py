"""Fit the enemy judge's two networks, without and with the encoder: python -m fitting.enemies

The loss is the cross-entropy of the labels, plus that of contests in which an enemy should outscore
a look-alike. Then the log odds are shifted, so that at the cut the judged pairs are enemies about
as often as `SURE` says.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from benchmarks.measure import data_folder
from fitting.enemy_examples import Examples, examples
from ishspark.enemies.features import features
from ishspark.enemies.kinds import relate
from ishspark.enemies.network import FILE, bent, inputs
from ishspark.matching.matcher import Matcher
from ishspark.text.versions import DEFAULT_ENCODER

UNITS, STEPS, BATCH, RATE, DECAY = 12, 2400, 2000, 0.02, 2e-3
SURE = 0.68
"""A false pair fails a form, so the cut asks for more than an even chance."""


def fit(sets: Sequence[Examples], seed: int = 0) -> dict[str, Any]:
    torch.manual_seed(seed)
    weighed = [features(each.pairs) for each in sets]
    values = torch.tensor(np.vstack([inputs(each)[0].T for each in weighed]), dtype=torch.float32)
    rows = np.array([name for name, each in weighed[0].items() for _ in range(each.ndim)])
    mirror, labels = inputs(weighed[0])[1], torch.tensor(np.concatenate([e.enemy for e in sets]))
    labelled, contests = _draws(sets, np.random.default_rng(seed))
    usual = values[labelled[:10].ravel()]
    usual = torch.vstack([usual, usual[:, mirror]])
    centre, spread = usual.mean(dim=0), usual.std(dim=0).clip(0.15)
    values = (values - centre) / spread
    weights = (0.05 * torch.randn(len(rows), UNITS)).requires_grad_()
    biases, intercept = (torch.zeros(size, requires_grad=True) for size in (UNITS, 1))
    output = torch.tensor([1.0, -1.0]).repeat(UNITS // 2)

    def logits(places: np.ndarray) -> torch.Tensor:
        own = values[places]
        return sum(bent(own @ w + biases) for w in (weights, weights[mirror])) @ output + intercept

    share = sum(each.weight for each in sets) / sum(e.weight + e.contest_weight for e in sets)
    optimizer = torch.optim.Adam([weights, biases, intercept], RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, STEPS)
    for drawn, (winners, losers) in zip(labelled, contests.swapaxes(0, 1), strict=True):
        loss = share * binary_cross_entropy_with_logits(logits(drawn), labels[drawn].float())
        loss += (1 - share) * softplus(logits(losers) - logits(winners)).mean()
        optimizer.zero_grad()
        (loss + DECAY * weights.square().sum()).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        weights = weights / spread[:, None]
        return {
            "weights": {name: _rounded(weights[rows == name]) for name in weighed[0]},
            "biases": _rounded(biases - centre @ weights),
            "output": output.tolist(),
            "intercept": _rounded(intercept - np.log(SURE / (1 - SURE)))[0],
        }


def _draws(sets: Sequence[Examples], rng: np.random.Generator) -> list[np.ndarray]:
    """Labelled pairs and contests for each step, as places among the pairs of all sets."""
    starts, labelled, contests = np.cumsum([0, *(len(each.enemy) for each in sets)]), [], []
    for start, each in zip(starts, sets, strict=False):
        is_open = ~relate(each.pairs).certain
        labelled.append((start + np.flatnonzero(is_open & ~np.isnan(each.enemy)), each.weight))
        if each.contests is not None:
            fair = is_open[each.contests].all(axis=0)
            contests.append((start + each.contests[:, fair], each.contest_weight))

    def drawn(parts: list[tuple[np.ndarray, float]]) -> np.ndarray:
        shares = np.hstack([np.full(own.shape[-1], w / own.shape[-1]) for own, w in parts])
        chosen = rng.choice(len(shares), (STEPS, BATCH), p=shares / shares.sum())
        return np.hstack([own for own, _ in parts])[..., chosen]

    return [drawn(labelled), drawn(contests)]


def _rounded(values: torch.Tensor) -> list:
    return (values.double().round(decimals=4) + 0).tolist()


if __name__ == "__main__":
    matchers = {"words": Matcher(), "encoder": Matcher.load(encoder=DEFAULT_ENCODER)}
    fitted = {name: fit([*examples(data_folder(), each)]) for name, each in matchers.items()}
    FILE.write_text(json.dumps(fitted) + "\n")
