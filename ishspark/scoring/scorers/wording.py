"""What a response's wording says of its label under any prompt: "I don't know", "is not"."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ishspark.scoring.lexical.ngrams import symbols_of
from ishspark.scoring.lexical.texts import Floats, Rows
from ishspark.scoring.responses.words import Reader, Words
from ishspark.scoring.scorers.evidence import TERM_COLUMNS, Evidence
from ishspark.text.tokens import Tokens, numbers_of

FOLDS = 5
NOISE = 1.0
TOLERANCE = 0.03


def hashed_terms(reader: Reader, texts: Tokens, samples: Sequence[Words]) -> sparse.csr_array:
    """Hashed stems, pairs of stems, and stems that are added to or missing from the samples."""
    stems = texts.respell(reader.analyzer.stems(texts.words))
    words, codes = [word.encode() for word in stems.words], stems.codes.astype(np.int64)
    rows, alone = np.arange(len(stems)).repeat(stems.lengths), list(map(crc32, words))
    firsts = np.flatnonzero(rows[:-1] == rows[1:])
    pairs, places = np.unique(codes[firsts] * len(words) + codes[firsts + 1], return_inverse=True)
    leading = np.array([crc32(b" ", start) for start in alone], np.int64)
    pairs, following = np.divmod(pairs, max(len(words), 1))
    joined = map(crc32, np.array(words, object)[following], leading[pairs].tolist())
    cells = [
        (rows, np.array(alone, np.int64)[codes]),
        (rows[firsts], np.fromiter(joined, int)[places]),
    ]
    if expected := sorted({word for sample in samples for word in reader.stems(sample)}):
        columns = numbers_of(stems.words, {word: n for n, word in enumerate(expected)})[codes]
        added = np.fromiter(map(crc32, words, repeat(crc32(b"+ "))), int)
        is_missing = np.ones((len(stems), len(expected) + 1), bool)
        is_missing[rows, columns] = False
        lacking, missing = np.nonzero(is_missing[:, :-1])
        cells.append((rows[columns < 0], added[codes[columns < 0]]))
        cells.append((lacking, symbols_of(f"- {word}" for word in expected)[missing].astype(int)))
    found = np.sort(
        np.concatenate([row * TERM_COLUMNS + term % TERM_COLUMNS for row, term in cells])
    )
    found = found[np.diff(found, prepend=-1) > 0]
    starts = found.searchsorted(np.arange(len(stems) + 1) * TERM_COLUMNS)
    values = (np.maximum(np.diff(starts), 1) ** -0.5).repeat(np.diff(starts))
    indexes = (found % TERM_COLUMNS).astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array((values, *indexes), shape=(len(stems), TERM_COLUMNS))


def meaning_gaps(vectors: NDArray[np.float32], samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """How each response's embedding differs from the samples' mean."""
    gaps = vectors - samples.sum(axis=0) / max(len(samples), 1)
    return np.hstack([gaps, np.abs(gaps)])


@dataclass(frozen=True)
class Pooled:
    """Ridge regressions over the responses to all prompts. Each last row is the intercept."""

    words: Floats
    meaning: Floats

    @classmethod
    def fit(cls, evidence: Evidence, targets: Floats) -> "Pooled":
        words, dense = (
            np.zeros((TERM_COLUMNS + 1, targets.shape[1])),
            (evidence.gaps, evidence.general),
        )
        used = np.flatnonzero(np.bincount(evidence.terms.indices, minlength=TERM_COLUMNS) > 1)
        words[np.append(used, TERM_COLUMNS)] = _ridge(evidence.terms[:, used], targets)
        if not evidence.gaps.shape[1]:
            return cls(words, targets.mean(axis=0, keepdims=True))
        scales = np.concatenate(list(map(_to_unit_variance, dense)))
        meaning = _ridge(np.hstack(dense) * scales, targets)
        return cls(words, meaning * np.append(scales, 1)[:, None])

    def predict(self, evidence: Evidence) -> Floats:
        """Responses by targets by the two regressions. Format 1 weighs the gaps alone."""
        dense = np.hstack([evidence.gaps, evidence.general])[:, : len(self.meaning) - 1]
        sides = (evidence.terms, self.words), (dense, self.meaning)
        return np.stack([given @ weights[:-1] + weights[-1] for given, weights in sides], axis=-1)


def out_of_fold(evidence: Evidence, targets: Floats, groups: Rows) -> Floats:
    """What `Pooled` predicts for each response without its group. Zero if there is one group."""
    found, folds = np.zeros((*targets.shape, 2)), groups % FOLDS
    for fold in np.unique(folds) if np.ptp(folds) else ():
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        found[held] = Pooled.fit(evidence.take(kept), targets[kept]).predict(evidence.take(held))
    return found


def _to_unit_variance(block: NDArray[np.float32]) -> NDArray[np.float32]:
    """Factors under which a block's columns count alike, and together vary by about 1."""
    spread = block.std(axis=0)
    return 1 / ((spread + 0.05 * spread.mean() + 1e-3) * len(spread) ** 0.5)


def _ridge(features: sparse.csr_array | Floats, targets: Floats) -> Floats:
    """With an intercept, in the last row. All targets go through one run of conjugate gradients."""
    features, shape = features.astype(np.float32), (features.shape[1], targets.shape[1])
    means, transposed = targets.mean(axis=0), features.T
    if not shape[0]:
        return means[None]

    def normal(weights: NDArray[np.float32]) -> NDArray[np.float32]:
        fitted = features @ weights.reshape(shape)
        return (transposed @ (fitted - fitted.mean(axis=0))).ravel() + NOISE * weights

    wanted = (transposed @ (targets - means).astype(np.float32)).ravel()
    equations = LinearOperator((len(wanted), len(wanted)), normal, dtype=np.float32)
    weights = cg(equations, wanted, rtol=TOLERANCE)[0].reshape(shape)
    return np.vstack([weights, means - (features @ weights).mean(axis=0)])
