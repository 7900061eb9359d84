"""What the shared models see of a response: numbers that mean the same for every prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.words import Words
from ishspark.scoring.scorers.comparison import CONTENT, LETTERS, VIEWS, WORDS, Comparison, Floats
from ishspark.scoring.scorers.overlap import overlap_measures
from ishspark.scoring.scorers.reading import Reading
from ishspark.scoring.scorers.wording import COLUMNS
from ishspark.text.numbers import is_numeral

Wording = tuple[sparse.csr_array, NDArray[np.float32]]


@dataclass(frozen=True)
class Evidence:
    general: NDArray[np.float32]
    """Responses by features, from the question and the references alone."""
    by_label: NDArray[np.float32]
    """Responses by labels by features, from the prompt's training responses.

    The first feature is the prompt's own estimate of the label's probability.
    """
    terms: sparse.csr_array
    gaps: NDArray[np.float32]
    """`hashed_terms` and `meaning_gaps`, which owe nothing to the training responses."""

    @classmethod
    def of(
        cls,
        general: NDArray[np.floating],
        by_label: Floats | None = None,
        wording: Wording | None = None,
    ) -> "Evidence":
        """Rounded, so that the last bits of a matrix product do not decide a score."""
        count = len(general)
        by_label = np.zeros((count, 1, 0)) if by_label is None else by_label
        terms, gaps = wording or (sparse.csr_array((count, COLUMNS)), np.zeros((count, 0), "f4"))
        return cls(general.round(6).astype("f4"), by_label.round(6).astype("f4"), terms, gaps)

    @classmethod
    def concat(cls, parts: Sequence["Evidence"]) -> "Evidence":
        general, by_label, terms, gaps = zip(*(vars(part).values() for part in parts), strict=True)
        stacked = sparse.vstack(terms, format="csr")
        return cls(np.concatenate(general), np.concatenate(by_label), stacked, np.concatenate(gaps))

    def with_own(self, by_label: Floats) -> "Evidence":
        return Evidence.of(self.general, by_label, (self.terms, self.gaps))

    def __len__(self) -> int:
        return len(self.general)

    def take(self, rows: np.ndarray) -> "Evidence":
        return Evidence(self.general[rows], self.by_label[rows], self.terms[rows], self.gaps[rows])


class Examples(NamedTuple):
    """One prompt's training responses."""

    scale: Scale
    evidence: Evidence
    codes: NDArray[np.int64]


def beyond_question(sample: Words, question: Words) -> Words:
    """What a reference adds: repeating the question earns nothing."""
    asked = {word[:5] for word in question}
    return [word for word in sample if word[:5] not in asked]


def general_features(texts: Sequence[Words], reading: Reading, pairs: Comparison) -> Floats:
    """`pairs` has a column for each sample, for each `beyond_question`, and for the question."""
    samples, question, negations = reading.samples, reading.question, reading.reader.negations
    count, rows = len(samples), slice(None)
    whole, added = pairs.part(rows, slice(count)), pairs.part(rows, slice(count, 2 * count))
    asked = pairs.part(rows, slice(2 * count, None))
    overlap = overlap_measures(texts, [*samples, question])
    lengths = np.log1p([len(text) for text in texts])
    negated = np.array([not negations.isdisjoint(text) for text in texts], float)
    features = [lengths / 2 - 1, np.exp(-lengths), negated]
    features += [np.full(len(texts), float(bool(given))) for given in (samples, question)]
    for side in (overlap[:, :-1].max(axis=1, initial=0), overlap[:, -1]):
        features += [np.log1p(side[:, 0]) / 2, side[:, 1], np.sqrt(side[:, 2])]
    features += [_best(side.cosines(view)) for side in (whole, asked) for view in VIEWS]
    for side in (whole, added, asked):
        for view in (CONTENT, LETTERS):
            features.append(_best(side.shared[view] / np.maximum(side.known_sizes[view], 1)))
            features.append(_best(side.shared[view]) / np.maximum(side.sizes[view], 1))
    features += list(_against_closest(texts, reading, whole.cosines(LETTERS)).T)
    if pairs.meaning is not None:
        features += [_best(side.meaning) for side in (whole, added, asked)]
    return np.column_stack(features)


def _against_closest(
    texts: Sequence[Words], reading: Reading, alike: NDArray[np.float32]
) -> Floats:
    """Whether negation, numbers and length differ from the closest reference's."""
    samples, negations = reading.samples, reading.reader.negations
    if not samples:
        return np.zeros((len(texts), 5))
    facts = [(not negations.isdisjoint(text), _numbers(text), len(text)) for text in samples]
    rows = []
    for text, closest, cosine in zip(texts, alike.argmax(axis=1), _best(alike), strict=True):
        negated, numbers, length = facts[closest]
        opposed, ours = negated == negations.isdisjoint(text), _numbers(text)
        longer = (len(text) - length) / (len(text) + length + 1)
        rows.append([opposed, opposed * cosine, bool(numbers - ours), bool(ours - numbers), longer])
    return np.array(rows, float)


def _numbers(text: Words) -> set[str]:
    return set(filter(is_numeral, text))


def _best(matches: NDArray[np.floating] | None) -> Floats:
    return np.asarray(matches).max(axis=1, initial=0).astype(float)


def neighbour_features(
    pairs: Comparison, codes: NDArray[np.int64], labels: int, own: bool
) -> Floats:
    """How near the nearest known texts of each label are. With `own`, row i is column i."""
    letters = pairs.cosines(LETTERS)
    nearness = [(letters + pairs.cosines(WORDS)) / 2, pairs.cosines(CONTENT)]
    if pairs.meaning is not None:
        nearness.append(pairs.meaning.astype(np.float32))
    members = np.eye(labels)[codes]
    features = []
    for near in nearness:
        if own:
            np.fill_diagonal(near, 0)
        best = np.column_stack([_best(near[:, codes == code]) for code in range(labels)])
        nearest = best.max(axis=1, keepdims=True)
        votes = np.exp(10 * (near - nearest.astype(np.float32))) @ members
        features += [best, best - nearest, votes / (votes.sum(axis=1, keepdims=True) + 1e-9)]
    same = (nearness[0] > 0.999) @ members
    features.append(same / (same.sum(axis=1, keepdims=True) + 0.5))
    return np.stack(features, axis=-1)


def containment_features(
    pairs: Comparison, codes: NDArray[np.int64], labels: int, own: bool
) -> Floats:
    """For each label, how much of a known text a response holds, and how much of it one holds.

    So a known answer is seen among extra words, and a part of a name in the whole.
    """
    shared, features = pairs.shared[LETTERS], []
    for sizes in (pairs.known_sizes[LETTERS], pairs.sizes[LETTERS][:, None]):
        held = shared / (sizes + 1)
        if own:
            np.fill_diagonal(held, 0)
        best = np.column_stack([_best(held[:, codes == code]) for code in range(labels)])
        features += [best, best - best.max(axis=1, keepdims=True)]
    return np.stack(features, axis=-1)


def estimate_features(estimates: Floats, scale: Scale, codes: NDArray[np.int64]) -> Floats:
    """From each regression's estimate of each label's probability, after their mean."""
    estimates = np.concatenate([estimates.mean(axis=-1, keepdims=True), estimates], axis=-1)
    if scale.values is None:
        return np.concatenate([estimates, estimates - estimates.max(axis=1, keepdims=True)], -1)
    # An ordinal label is likely to the degree that it is near the estimated score.
    values = (scale.values - scale.values[codes].mean()) / (scale.values[codes].std() or 1)
    scores = np.einsum("rlk,l->rk", estimates, values)
    return np.concatenate([estimates, -np.log1p((values[:, None] - scores[:, None]) ** 2)], -1)
