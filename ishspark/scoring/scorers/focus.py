"""A Gaussian kernel on the n-grams that best tell a prompt's labels apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.scoring.lexical.ngrams import GramSets, Hashes
from ishspark.scoring.lexical.texts import VIEWS, Floats, Rows
from ishspark.scoring.scorers.ridge import PRIOR, Kernel, Ridge, fit_on_exemplars

FEWEST_RESPONSES = 200
"""With fewer, choosing n-grams gains nothing."""
FEWEST_HOLDERS = 4
GRAMS = 1_500
INNER_FOLDS = 5
NOISE = 0.3
VIEW_WEIGHTS = np.array([3, 1, 1, 2, 0.5])
TOTAL = 2**20
"""Weights are whole numbers with about this sum, so float32 adds them exactly in any order."""


@dataclass(frozen=True)
class Focus:
    views: NDArray[np.int64]
    keys: Hashes
    weights: NDArray[np.float32]
    width: NDArray[np.float32]
    duals: Floats

    def indicators(self, texts: Sequence[GramSets]) -> sparse.csr_array:
        """One where a text holds one of the chosen n-grams."""
        chosen = [texts[view].select(self.keys[self.views == view]) for view in VIEWS]
        return sparse.hstack(chosen, format="csr")

    def predict(self, indicators: sparse.csr_array, known: NDArray[np.float32]) -> Floats:
        kernel = np.exp(_distances(indicators, known, self.weights) / -self.width)
        return (kernel + np.float32(PRIOR)) @ self.duals


class FocusTrainer:
    def __init__(
        self, texts: Sequence[GramSets], ridge: Ridge, targets: Floats, values: Floats | None
    ) -> None:
        """`ridge` is the fit to all n-grams, which says which of them matter given the others."""
        kept = [view.holders >= FEWEST_HOLDERS for view in texts]
        keys = [view.keys[keep] for view, keep in zip(texts, kept, strict=True)]
        self._views, self._keys = np.repeat(VIEWS, list(map(len, keys))), np.concatenate(keys)
        held = [view.select(own) for view, own in zip(texts, keys, strict=True)]
        self._members, self._ridge, self._targets = sparse.hstack(held).tocsc(), ridge, targets
        # The n-grams should tell the score if it is a number, and else each label.
        self._told = np.eye(targets.shape[1]) if values is None else values[:, None] - values.mean()
        self._inner: dict[bytes, Floats] = {}

    def without(self, held: Rows, exemplars: Rows) -> tuple[Focus, Floats]:
        """Choosing n-grams uses the labels, so each estimate comes from a fit without its fold."""
        focus, estimates = self._fit(held, exemplars)
        for fold in range(INNER_FOLDS):
            rows = np.setdiff1d(np.arange(fold, len(estimates), INNER_FOLDS), held)
            both = np.union1d(rows, held)
            if len(rows) and both.tobytes() not in self._inner:  # two rounds often need the same
                others = np.setdiff1d(np.arange(len(estimates)), both)[: len(exemplars)]
                self._inner[both.tobytes()] = self._fit(both, others)[1]
            estimates[rows] = self._inner.get(both.tobytes(), estimates)[rows]
        return focus, estimates

    def _fit(self, held: Rows, exemplars: Rows) -> tuple[Focus, Floats]:
        is_kept = ~np.isin(np.arange(len(self._targets)), held)
        kept, outcomes = np.flatnonzero(is_kept), self._targets @ self._told
        outcomes = (outcomes - outcomes[kept].mean(axis=0)) * is_kept[:, None]
        given = np.column_stack([outcomes, self._ridge.duals_without(held) @ self._told, is_kept])
        sums = self._members.T @ given
        (alone, together), share = np.split(sums[:, :-1], 2, axis=1), sums[:, -1] / len(kept)
        merit = np.maximum(alone * together, 0).sum(axis=1) / np.sqrt(share * (1 - share) + 0.01)
        merit *= VIEW_WEIGHTS[self._views]
        chosen = np.sort(np.argsort(-merit.round(9), kind="stable")[:GRAMS])
        weights = np.round(merit[chosen] * TOTAL / (merit[chosen].sum() + 1e-9)).astype(np.float32)
        indicators = self._members[:, chosen].tocsr()
        distances = _distances(indicators, indicators[exemplars].toarray(), weights)
        width = np.array(distances[kept].mean() + 1, np.float32)
        kernel = np.exp(distances / -width)
        duals, estimates = fit_on_exemplars(kernel, exemplars, kept, self._targets, NOISE)
        return Focus(self._views[chosen], self._keys[chosen], weights, width, duals), estimates


def _distances(
    indicators: sparse.csr_array, known: NDArray[np.float32], weights: NDArray[np.float32]
) -> Kernel:
    """The weight of the n-grams that only one of two texts holds."""
    return (
        (indicators @ weights)[:, None] + known @ weights - 2 * (indicators @ (known * weights).T)
    )
