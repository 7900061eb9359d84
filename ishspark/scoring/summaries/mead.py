"""MEAD (Radev et al. 2004), with each top-scoring response as one sentence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.text.statistics import count_matrix, document_frequency
from ishspark.text.tokens import Tokens

SHORTEST = 9
REDUNDANT = 0.7


def weigh_words(tokens: Tokens) -> sparse.csr_array:
    """TF x IDF, with IDF = 1 + ln(responses / responses that hold the word)."""
    counts = count_matrix(tokens).astype(float)
    counts.data *= 1 + np.log(len(tokens) / document_frequency(counts)[counts.indices])
    return counts


def mead_scores(tokens: Tokens) -> NDArray[np.float64]:
    """Centroid plus position, or 0 for a response of under `SHORTEST` words."""
    centroid = count_matrix(tokens) @ weigh_words(tokens).mean(axis=0)
    position = np.arange(1, len(tokens) + 1) ** -0.5
    return np.where(tokens.lengths < SHORTEST, 0, centroid / (centroid.max() or 1) + position)


def mead_summary(responses: Sequence[str], words: int) -> tuple[list[int], NDArray[np.int64]]:
    """The chosen responses, and for every response the number of the nearest chosen one."""
    tokens = Tokens.from_texts(responses)
    weights = weigh_words(tokens)
    lengths = np.sqrt(weights.power(2).sum(axis=1)) + 1e-12
    chosen: list[int] = []
    cosines: list[NDArray[np.float64]] = []
    left = words
    for row in np.argsort(-mead_scores(tokens).round(12), kind="stable").tolist():
        if any(earlier[row] >= REDUNDANT - 1e-9 for earlier in cosines):
            continue
        # Stop at the length that is nearest to the budget.
        if chosen and tokens.lengths[row] >= 2 * left:
            break
        chosen.append(row)
        cosines.append(weights @ weights[[row]].toarray()[0] / (lengths * lengths[row]))
        cosines[-1][row] = 1
        left -= max(1, tokens.lengths[row])
    return chosen, np.argmax(np.round(cosines, 12), axis=0)
