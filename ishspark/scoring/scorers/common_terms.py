"""Linear models on n-grams that several responses share. They need no response to score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.scoring.lexical.ngrams import GramSets, Hashes
from ishspark.scoring.lexical.texts import CONTENT, VIEWS, Floats
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.label_features import estimate_features
from ishspark.scoring.scorers.ridge import PRIOR, Ridge

Arrays = Mapping[str, NDArray[Any]]

FEWEST_SHARING = 3
"""A model without responses keeps only the words and n-grams that this many of them hold."""


def choose_terms(views: Sequence[GramSets], rows: NDArray[np.int64], fewest: int) -> Arrays:
    """Those that `fewest` of some texts hold."""
    counted = np.isin(np.arange(len(views[0].sizes)), rows).astype(np.float32)
    kept = [view.keys[view.members.T @ counted >= fewest] for view in views]
    return {"term_views": np.repeat(VIEWS, list(map(len, kept))), "term_keys": np.concatenate(kept)}


def term_matrix(views: Sequence[GramSets], arrays: Arrays) -> sparse.csr_array:
    """Texts by chosen terms. A row's length is at most 1."""
    parts = [
        view.select(arrays["term_keys"][arrays["term_views"] == number])
        * (len(VIEWS) * np.maximum(view.sizes, 1)[:, None].astype(float)) ** -0.5
        for number, view in enumerate(views)
    ]
    return sparse.hstack(parts, format="csr")


def fit_terms(
    terms: sparse.csr_array, scale: Scale, codes: NDArray[np.int64]
) -> tuple[Arrays, Floats]:
    """A ridge regression, and each response's evidence by label as if it had been left out."""
    labels = len(scale.labels)
    ridge = Ridge((terms @ terms.T).toarray() + PRIOR, np.eye(labels)[codes] - 1 / labels)
    duals, left_out = ridge.without(np.zeros(0, int))
    arrays = {
        "term_weights": np.vstack([terms.T @ duals, PRIOR * duals.sum(axis=0)]),
        "label_counts": np.bincount(codes, minlength=labels),
    }
    return arrays, _by_label(left_out, terms, scale, arrays)


def term_evidence(terms: sparse.csr_array, scale: Scale, arrays: Arrays) -> Floats:
    weights = arrays["term_weights"]
    return _by_label(terms @ weights[:-1] + weights[-1], terms, scale, arrays)


def stem_weights(arrays: Arrays) -> tuple[Hashes, Floats]:
    """The content stems, and about what each adds to each label's probability."""
    is_stem = arrays["term_views"] == CONTENT
    return arrays["term_keys"][is_stem], arrays["term_weights"][:-1][is_stem]


def _by_label(estimates: Floats, terms: sparse.csr_array, scale: Scale, arrays: Arrays) -> Floats:
    labels = len(scale.labels)
    known = terms.power(2).sum(axis=1)[:, None, None].repeat(labels, 1)
    found = estimate_features(estimates[..., None] + 1 / labels, scale, arrays["label_counts"])
    return np.concatenate([found, known], -1)
