"""How near in meaning the words are that two texts do not share, by the shipped word vectors."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.leaks.align import Floats, Ints
from ishspark.models import word_vectors
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import word_counts

SENSES = ["sense_cover", "sense_purity", "unmatched", "unexplained", "rest_cosine", "whole_cosine"]
UNRELATED, SAME = 0.2, 0.7
"""The cosines between which one word counts for none, and for all, of another."""
STOCK = frozenset(["following", "most", "best", "above", "one", "among", "likely", "statement"])
_ANALYZER = Analyzer(joined=True)


@cache
def _vocabulary() -> dict[str, int]:
    return {term: row for row, term in enumerate(word_vectors.english().terms.to_pylist())}


def describe_senses(pairs: Sequence[tuple[str, str]]) -> dict[str, Floats]:
    """The features of `SENSES`, for pairs of an item's text and a source's."""
    if not pairs:  # most sources have none, and then the vectors are not loaded
        return dict.fromkeys(SENSES, np.zeros(0, np.float32))
    tokens = _ANALYZER.tokens(text for pair in pairs for text in pair)
    counts, terms = word_counts(), _ANALYZER.word_terms(tokens.words)
    terms = [None if word in STOCK else t for word, t in zip(tokens.words, terms, strict=True)]
    rarity = np.array([1 / (1 + counts.get(word, 0) / 100) ** 0.5 for word in tokens.words])
    weights = np.where([term is not None for term in terms], rarity, 0).astype(np.float32)
    rows = np.array([_vocabulary().get(term or "", -1) for term in terms], np.int64)
    vectors = word_vectors.english().levels[rows].astype(np.float32) * (rows >= 0)[:, None]
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
    same = np.unique([term or "" for term in terms], return_inverse=True)[1]
    out = np.zeros((len(pairs), len(SENSES)), np.float32)
    _compare(tokens.codes, tokens.offsets, same, weights, vectors, out)
    return dict(zip(SENSES, out.round(4).T, strict=True))


@njit(cache=True)
def _compare(
    codes: Ints,
    offsets: NDArray[np.int64],
    terms: NDArray[np.int64],
    weights: Floats,
    vectors: Floats,
    out: Floats,
) -> None:
    for pair in range(len(out)):
        # For each side, the sum of all its words, and of those that the other side lacks.
        sums = np.zeros((2, 2, vectors.shape[1]), np.float32)
        for side in range(2):
            ours = codes[offsets[2 * pair + side] : offsets[2 * pair + side + 1]]
            theirs = codes[offsets[2 * pair + 1 - side] : offsets[2 * pair + 2 - side]]
            total = held = worst = 0.0
            for word in ours:
                weight, nearest, is_shared = weights[word], 0.0, False
                if weight == 0:
                    continue
                for other in theirs:
                    if terms[other] == terms[word]:
                        nearest, is_shared = 1.0, True
                for other in theirs:
                    if weights[other] > 0 and not is_shared:
                        nearest = max(nearest, np.dot(vectors[word], vectors[other]))
                share = min(max((nearest - UNRELATED) / (SAME - UNRELATED), 0.0), 1.0)
                total, held = total + weight, held + weight * share
                worst = max(worst, weight * (1 - share))
                for column in range(vectors.shape[1]):
                    sums[side, 0, column] += weight * vectors[word, column]
                    sums[side, 1, column] += weight * vectors[word, column] * (not is_shared)
            out[pair, side] = held / (total + 0.1)
            out[pair, 2 + side] = worst
        for part in range(2):
            one = sums[0, part]
            two = sums[1, part]
            norm = np.sqrt(np.dot(one, one) * np.dot(two, two))
            out[pair, 5 - part] = np.dot(one, two) / norm if norm else 0.5
