"""Kernel ridge regression from a prompt's responses to their labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from ishspark.scoring.lexical.ngrams import GramSets, Hashes
from ishspark.scoring.lexical.texts import CONTENT, LETTERS, VIEWS, Floats
from ishspark.scoring.scorers.comparison import Comparison

Kernel = NDArray[np.float32]

NOISE = 0.4
PRIOR = 0.3
"""A constant in each kernel, through which it learns how common each label is."""
HALF = 0.25
_LENGTHS = np.linspace(np.log(20), np.log(30_000), 200)


def gram_kernels(pairs: Comparison) -> list[Kernel]:
    """How alike texts are to the known texts: in all views and length, and in content words."""
    typical = _typical(pairs.known_sizes)
    ours, theirs = (_damping(sizes, typical) for sizes in (pairs.sizes, pairs.known_sizes))
    wording = sum(pairs.shared[view] / (len(VIEWS) * typical[view]) for view in VIEWS)
    wording = wording * ours[:, None] * theirs
    by_length = _length_kernel(_length(pairs.sizes), _length(pairs.known_sizes))
    return [wording + by_length + PRIOR, pairs.shared[CONTENT] / typical[CONTENT] + PRIOR]


def meaning_kernel(cosines: Floats) -> Kernel:
    meaning = cosines.astype(np.float32)
    return np.exp(2 * (meaning - 1)) + meaning


def spread_kernel(points: NDArray[np.float32], known: NDArray[np.float32]) -> Kernel:
    """How near points are to the known ones, on the scale of those ones' own spread."""
    centre = known.mean(axis=0, dtype=float)
    ours, theirs = points - centre, known - centre
    our_squares, their_squares = (np.einsum("ij,ij->i", side, side) for side in (ours, theirs))
    spread = their_squares.mean() + 1e-6
    products = ours @ (theirs / spread).T
    exponents = products - (our_squares / (2 * spread))[:, None]
    exponents -= their_squares / (2 * spread)
    return np.exp(exponents.astype(np.float32)) + np.float32(0.3) * products.astype(np.float32)


class Ridge:
    """One inverse gives the fit to any part of the texts, and each text's estimate without it."""

    def __init__(self, kernel: Kernel, targets: Floats) -> None:
        ridged = kernel + NOISE * np.eye(len(kernel))
        factor = linalg.cholesky(ridged, lower=True, overwrite_a=True, check_finite=False)
        half = np.tril(linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0])
        self._inverse, self._targets = half + np.tril(half, -1).T, targets
        self._duals = self._inverse @ targets

    def duals_without(self, held: NDArray[np.int64]) -> Floats:
        """The dual coefficients of a fit without some texts."""
        beside = self._inverse[:, held]
        duals = self._duals - beside @ np.linalg.solve(beside[held], self._duals[held])
        duals[held] = 0
        return duals

    def without(self, held: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """`duals_without` some texts, and the estimates for all.

        Those for the other texts are as if each were left out as well.
        """
        beside = self._inverse[:, held]
        shares = beside @ np.linalg.inv(beside[held])
        duals = self._duals - shares @ self._duals[held]
        diagonal = self._inverse.diagonal() - np.einsum("ij,ij->i", shares, beside)
        duals[held], diagonal[held] = 0, 1
        errors = duals / diagonal[:, None]
        errors[held] = np.linalg.solve(beside[held], self._duals[held])
        return duals, self._targets - errors


def fit_on_exemplars(
    kernel: Kernel,
    exemplars: NDArray[np.int64],
    kept: NDArray[np.int64],
    targets: Floats,
    noise: float,
) -> tuple[Floats, Floats]:
    """A fit to the `kept` rows that is a sum over a few of them, which are the kernel's columns.

    Gives its coefficients and its estimates, which for a kept row are as if that were left out.
    """
    wide = kernel.astype(float) + PRIOR
    own = wide[kept]
    normal = own.T @ own + noise * wide[exemplars] + 1e-3 * np.eye(len(exemplars))
    factor = linalg.cholesky(normal, lower=True, check_finite=False)
    whitened = linalg.solve_triangular(factor, own.T, lower=True, check_finite=False)
    duals = linalg.solve_triangular(factor.T, whitened @ targets[kept], check_finite=False)
    estimates, leverage = wide @ duals, np.einsum("ij,ij->j", whitened, whitened)[:, None]
    estimates[kept] = (estimates[kept] - leverage * targets[kept]) / (1 - leverage)
    return duals, estimates


@dataclass(frozen=True)
class GramWeights:
    """The regressions on `gram_kernels` as a weight for each n-gram, which needs no response."""

    gram_counts: NDArray[np.int64]
    """How many of the keys each view has."""
    gram_keys: Hashes
    gram_weights: NDArray[np.float32]
    stem_weights: Floats
    """Those of the second regression, for the keys of `CONTENT`."""
    typical: NDArray[np.float32]
    by_length: Floats
    intercepts: Floats

    @classmethod
    def of(cls, views: Sequence[GramSets], wording: Floats, content: Floats) -> "GramWeights":
        """From each regression's dual coefficients."""
        sizes = np.stack([view.sizes for view in views])
        typical = _typical(sizes)
        damped = wording * _damping(sizes, typical)[:, None] / len(VIEWS)
        weights = [
            view.members.T @ damped / size for view, size in zip(views, typical, strict=True)
        ]
        return cls(
            np.array([len(view.keys) for view in views]),
            np.concatenate([view.keys for view in views]),
            np.concatenate(weights).astype(np.float32),
            views[CONTENT].members.T @ content / typical[CONTENT],
            typical,
            _length_kernel(_LENGTHS, _length(sizes)) @ wording,
            PRIOR * np.stack([wording.sum(axis=0), content.sum(axis=0)]),
        )

    def estimates(self, views: Sequence[GramSets]) -> list[Floats]:
        sizes, ends = np.stack([view.sizes for view in views]), self.gram_counts.cumsum()[:-1]
        keys = np.split(self.gram_keys, ends)
        wording = sum(map(GramSets.weigh, views, keys, np.split(self.gram_weights, ends)))
        by_length = [np.interp(_length(sizes), _LENGTHS, values) for values in self.by_length.T]
        wording = wording * _damping(sizes, self.typical)[:, None] + np.column_stack(by_length)
        content = views[CONTENT].weigh(keys[CONTENT], self.stem_weights)
        return [wording + self.intercepts[0], content + self.intercepts[1]]


def _typical(sizes: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.maximum(sizes.mean(axis=1), 1)


def _damping(sizes: NDArray[np.float32], typical: NDArray[np.float32]) -> NDArray[np.float32]:
    """Halfway between a count and a cosine: saying more counts, but less than in proportion."""
    return ((sizes / typical[:, None]).mean(axis=0) + 0.01) ** -HALF


def _length(sizes: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.log(sizes[LETTERS] + 20)


def _length_kernel(lengths: np.ndarray, known: NDArray[np.float32]) -> np.ndarray:
    return 0.15 * np.exp(-0.25 * ((lengths[:, None] - known) / (known.std() + 0.1)) ** 2)
