"""Fitting with scikit-learn and SciPy, and saving as the package reads."""

import json
from collections.abc import Mapping
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ishspark.leaks import fitted
from ishspark.leaks.fitted import Trees

CHECKS = 12
"""Saved with the trees: rows of features, and the log odds that scikit-learn gave them."""


def fit_trees(rows: pd.DataFrame, weights: np.ndarray, directions: Mapping[str, int]) -> None:
    model = HistGradientBoostingClassifier(
        learning_rate=0.12, max_iter=220, max_leaf_nodes=24, min_samples_leaf=40, max_bins=63,
        l2_regularization=100, max_features=0.3, early_stopping=False, random_state=0,
        monotonic_cst=list(directions.values()),
    )  # fmt: skip
    features = rows.loc[weights > 0, list(directions)].to_numpy(np.float32)
    trees = export(model.fit(features, rows.label[weights > 0], weights[weights > 0]))
    arrays = {field: array.tolist() for field, array in trees._asdict().items()}
    arrays["value"] = [float(str(value)) for value in trees.value]
    some = features[:: len(features) // CHECKS][:CHECKS]
    checks = {"rows": some.tolist(), "log_odds": model.decision_function(some).round(4).tolist()}
    _save("trees", {"features": list(directions), "checks": checks} | arrays, separators=(",", ":"))


def export(model: HistGradientBoostingClassifier) -> Trees:
    # scikit-learn has no public way to the trees. Its predictors number nodes in preorder too.
    trees = [predictor.nodes for [predictor] in model._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes = np.concatenate(trees)
    leaf = nodes["is_leaf"] > 0
    value = nodes["value"] + model._baseline_prediction.item() / len(trees)
    right = nodes["right"] + np.repeat(roots, list(map(len, trees)))
    return Trees(
        roots.astype(np.int32),
        np.where(leaf, -1, nodes["feature_idx"]).astype(np.int32),
        np.where(leaf, value, nodes["num_threshold"]).astype(np.float32),
        np.where(leaf, 0, right).astype(np.int32),
    )


def fit_odds(name: str, features: pd.DataFrame, labels: np.ndarray, weights: np.ndarray) -> None:
    """A logistic regression."""
    rows = features[weights > 0].to_numpy(float)
    scale = rows.std(axis=0) + 1e-9
    model = LogisticRegression(C=0.1, solver="newton-cholesky", tol=1e-8)
    model.fit(rows / scale, labels[weights > 0], weights[weights > 0])
    save_weights(
        name, {"1": model.intercept_[0]} | dict(zip(features, model.coef_[0] / scale, strict=True))
    )


def fit_choice(
    name: str, features: pd.DataFrame, group: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> None:
    """A conditional logit: which rows of each group, numbered from 0, have the label."""
    rows = (features - features.groupby(group).transform("mean")).to_numpy(float)
    scale = rows.std(axis=0)
    rows = rows / scale

    def loss(slopes: np.ndarray) -> float:
        odds = np.exp(rows @ slopes)
        chosen = np.bincount(group, odds * labels) / np.bincount(group, odds)
        return 0.003 * slopes @ slopes - weights @ np.log(chosen)

    slopes = minimize(loss, np.zeros(len(scale)), method="L-BFGS-B").x
    save_weights(name, dict(zip(features, slopes / scale, strict=True)))


def save_weights(name: str, weights: dict[str, float]) -> None:
    rounded = {feature: round(float(weight), 3) for feature, weight in weights.items()}
    saved = fitted.shipped("weights")
    _save("weights", saved | {name: rounded}, indent=1)


def _save(name: str, model: dict, **layout) -> None:
    files("ishspark.leaks").joinpath(f"fitted/{name}.json").write_text(
        json.dumps(model, **layout) + "\n"
    )
    fitted.shipped.cache_clear()
