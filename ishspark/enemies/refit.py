"""Refitting the score to a bank's own verdicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies import network
from ishspark.enemies.features import Features, features
from ishspark.enemies.kinds import Kind, relate
from ishspark.enemies.network import Floats
from ishspark.enemies.settings import EnemySettings
from ishspark.matching.agreement import Agreement
from ishspark.matching.parts import Flags

FOLDS = 5
STRENGTH = 0.05
"""scikit-learn's C, on standardised features."""
SHIPPED_FAVOUR = 5
"""The shipped log odds are scaled up by this, so that their weight is held back far less."""
NO_EVIDENCE, SOME_EVIDENCE = -9.0, -6.0
"""Verdicts are on pairs that look alike, and say nothing about the rest. So a refit fades out
between these two shipped log odds."""
TOLERATED_LOSS = 0.01
"""The refit is dropped if its cross-validated average precision is lower by more than this."""


@dataclass(frozen=True)
class Refit:
    """New weights for the shipped log odds, and a correction for each feature and kind."""

    weights: Floats
    intercept: float

    def logits(self, weighed: Features, kind: NDArray[np.int8], shipped: Floats) -> Floats:
        return self.apply(_inputs(weighed, kind, shipped), shipped)

    def apply(self, inputs: Floats, shipped: Floats) -> Floats:
        fitted = (inputs * self.weights).sum(axis=1) + self.intercept
        trust = np.interp(shipped, [NO_EVIDENCE, SOME_EVIDENCE], [0, 1])
        return trust * fitted + (1 - trust) * shipped


def fit(
    pairs: Agreement, enemy: Flags, settings: EnemySettings
) -> tuple[Refit | None, dict[str, Any]]:
    """The refit, if there are enough verdicts of each sort and it does no harm, and its record."""
    # Copies and key conflicts keep their score of 1, so they teach nothing.
    weighed, related = features(pairs), relate(pairs)
    shipped, open_ = network.logits(weighed), ~related.certain
    inputs = _inputs(weighed, related.kind, shipped)[open_]
    shipped, enemy = shipped[open_], enemy[open_]
    record: dict[str, Any] = {"enemy": int(enemy.sum()), "not_enemy": int((~enemy).sum())}
    if min(record.values()) < settings.refit_from:
        return None, record | {"used": False}

    from sklearn.model_selection import StratifiedKFold

    held_out = np.empty(len(enemy))
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(inputs, enemy):
        held_out[test] = _regress(inputs[train], enemy[train]).apply(inputs[test], shipped[test])
    before, after = (_quality(enemy, each, settings.enemy_cut) for each in (shipped, held_out))
    used = after["average_precision"] >= before["average_precision"] - TOLERATED_LOSS
    refit = _regress(inputs, enemy) if used else None
    return refit, record | {"used": used, "before": before, "after": after}


def _inputs(weighed: Features, kind: NDArray[np.int8], shipped: Floats) -> Floats:
    """Pairs by inputs. None depends on which item comes first."""
    columns: list[NDArray[np.generic]] = [shipped]
    for values in weighed.values():
        columns += [values] if values.ndim == 1 else [values.min(axis=0), values.max(axis=0)]
    return np.column_stack([*columns, *(kind == each for each in Kind)])


def _regress(inputs: Floats, enemy: Flags) -> Refit:
    from sklearn.linear_model import LogisticRegression

    # A feature that hardly varies among the verdicts must not be blown up to decide other pairs.
    mean, spread = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.2)
    spread[0] /= SHIPPED_FAVOUR
    fitted = LogisticRegression(C=STRENGTH, class_weight="balanced", max_iter=1000)
    weights = fitted.fit((inputs - mean) / spread, enemy).coef_[0] / spread
    return Refit(weights, float(fitted.intercept_[0] - weights @ mean))


def _quality(enemy: Flags, logits: Floats, cut: float) -> dict[str, float]:
    from scipy.special import expit
    from sklearn.metrics import average_precision_score

    listed = expit(logits) >= cut
    figures = {
        "precision": (listed & enemy).sum() / max(listed.sum(), 1),
        "recall": (listed & enemy).sum() / enemy.sum(),
        "average_precision": average_precision_score(enemy, logits),
    }
    return {name: round(float(value), 4) for name, value in figures.items()}
