"""MEAD (Radev et al. 2004), with each top-scoring response as one sentence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ishspark.text.tokens import Tokens, tokenize

SHORTEST = 9
REDUNDANT = 0.7


def inverse_frequencies(tokens: Tokens) -> NDArray[np.float64]:
    """Each word's IDF: 1 + ln(responses / responses that hold it)."""
    held = np.unique(_rows(tokens) << 32 | tokens.codes) & 0xFFFFFFFF
    return 1 + np.log(len(tokens) / np.bincount(held))


def mead_scores(tokens: Tokens) -> NDArray[np.float64]:
    """Centroid plus position, or 0 for a response of under `SHORTEST` words."""
    means = np.bincount(tokens.codes) * inverse_frequencies(tokens) / len(tokens)
    centroid = np.bincount(_rows(tokens), means[tokens.codes], len(tokens))
    position = np.arange(1, len(tokens) + 1) ** -0.5
    return np.where(tokens.lengths < SHORTEST, 0, centroid / (centroid.max() or 1) + position)


def mead_summary(responses: Sequence[str], words: int) -> tuple[list[int], NDArray[np.int64]]:
    """The chosen responses, and for every response the number of the nearest chosen one."""
    tokens = Tokens.from_lists(map(tokenize, responses))
    cells, counts = np.unique(_rows(tokens) << 32 | tokens.codes, return_counts=True)
    rows, codes = np.divmod(cells, 2**32)
    weights = counts * inverse_frequencies(tokens)[codes]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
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
        own = np.bincount(codes, weights * (rows == row))
        cosines.append(np.bincount(rows, weights * own[codes], len(tokens)).astype(float))
        cosines[-1][row] = 1
        left -= max(1, tokens.lengths[row])
    return chosen, np.argmax(np.round(cosines, 12), axis=0)


def _rows(tokens: Tokens) -> NDArray[np.int64]:
    return np.arange(len(tokens)).repeat(tokens.lengths)
