"""What a prompt's scored responses say for each label of another. All are texts by labels by k."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.comparison import Comparison
from ishspark.scoring.scorers.ngrams import Hashes, keys_of, look_up
from ishspark.scoring.scorers.texts import CONTENT, LETTERS, Floats, Texts, over_texts

Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Scored:
    """What is remembered of the scored responses and the samples, which have the top label."""

    scale: Scale
    codes: Codes
    """The label of each exemplar."""
    copies: Floats
    """How many responses each exemplar stands for."""
    label_counts: NDArray[np.int64]
    stem_keys: Hashes
    stem_counts: Floats
    """Content stems by labels: the responses that hold each."""

    @cached_property
    def members(self) -> Floats:
        return np.eye(len(self.scale.labels))[self.codes] * self.copies[:, None]

    def best(self, near: NDArray[np.float32]) -> Floats:
        """Of each label's exemplars."""
        counts = np.bincount(self.codes, minlength=len(self.scale.labels))
        by_label = near.T[np.argsort(self.codes, kind="stable")]
        found = [part.max(axis=0, initial=0) for part in np.split(by_label, counts.cumsum()[:-1])]
        return np.column_stack(found).astype(float)


@dataclass(frozen=True)
class LeftOut:
    """Texts that are among the scored responses, each to be seen as if it were not."""

    rows: NDArray[np.int64]
    codes: Codes
    exemplars: NDArray[np.int64]
    """The one that stands for each, or -1."""

    @classmethod
    def none(cls) -> "LeftOut":
        return cls(*np.zeros((3, 0), int))

    def cells(self, chosen: NDArray[np.bool_]) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns at which texts meet their own exemplars, if those are chosen."""
        held = np.append(chosen, False)[self.exemplars]
        return self.rows[held], self.exemplars[held]


def neighbour_features(pairs: Comparison, scored: Scored, own: LeftOut) -> Floats:
    """How near the nearest exemplars of each label are."""
    nearness = [pairs.nearness.copy(), pairs.cosines(CONTENT)]
    if pairs.meaning is not None:
        nearness.append(pairs.meaning.astype(np.float32))
    alone, repeated = own.cells(scored.copies == 1), own.cells(scored.copies > 1)

    def votes(weights: np.ndarray) -> Floats:
        found = weights @ scored.members
        found[repeated[0], scored.codes[repeated[1]]] -= weights[repeated]
        return found

    features = []
    for near in nearness:
        near[alone] = 0
        best = scored.best(near)
        nearest = best.max(axis=1, keepdims=True)
        cast = votes(np.exp(10 * (near - nearest.astype(np.float32))))
        features += [best, best - nearest, cast / (cast.sum(axis=1, keepdims=True) + 1e-9)]
    same = votes(nearness[0] > 0.999)
    features.append(same / (same.sum(axis=1, keepdims=True) + 0.5))
    return np.stack(features, axis=-1)


def containment_features(pairs: Comparison, scored: Scored, own: LeftOut) -> Floats:
    """For each label, how much of an exemplar a response holds, and how much of it one holds.

    So a known answer is seen among extra words, and a part of a name in the whole.
    """
    shared, features = pairs.shared[LETTERS], []
    for sizes in (pairs.known_sizes[LETTERS], pairs.sizes[LETTERS][:, None]):
        held = shared / (sizes + 1)
        held[own.cells(scored.copies == 1)] = 0
        best = scored.best(held)
        features += [best, best - best.max(axis=1, keepdims=True)]
    return np.stack(features, axis=-1)


def telling_features(texts: Texts, scored: Scored, own: LeftOut) -> Floats:
    """The one word that decides a short answer: `lance` in `lance armstrong`.

    Similarity averages over words, so these features take the most telling one.
    """
    sizes, rows = texts.total(texts.is_term), texts.rows[texts.is_term]
    counts = look_up(scored.stem_keys, scored.stem_counts, keys_of(texts.symbols[texts.is_term]))
    if len(own.rows):
        given = np.zeros((len(texts), counts.shape[1]))
        given[own.rows, own.codes] = 1
        counts = counts - given[rows]
    totals = counts.sum(axis=1, keepdims=True)
    others, lengths = totals - counts, sizes.astype(int)
    seen = over_texts(np.add, 1.0 * (counts > 0), lengths)
    features = [
        over_texts(np.maximum, counts / (totals + 1), lengths),
        over_texts(np.maximum, (counts == 0) * others / (others + 1), lengths),
        seen / np.maximum(sizes, 1)[:, None],
        1 / (1 + sizes[:, None] - seen),
    ]
    return 2 * np.stack(features, axis=-1)


def estimate_features(estimates: Floats, scale: Scale, label_counts: NDArray[np.int64]) -> Floats:
    """From each regression's estimate of each label's probability, after their mean."""
    estimates = np.concatenate([estimates.mean(axis=-1, keepdims=True), estimates], axis=-1)
    if scale.values is None:
        return np.concatenate([estimates, estimates - estimates.max(axis=1, keepdims=True)], -1)
    # An ordinal label is likely to the degree that it is near the estimated score.
    given = scale.values.repeat(label_counts)
    values = (scale.values - given.mean()) / (given.std() or 1)
    scores = np.einsum("rlk,l->rk", estimates, values)
    return np.concatenate([estimates, -np.log1p((values[:, None] - scores[:, None]) ** 2)], -1)


def standing_features(texts: Texts, estimates: Floats, scored: Scored, length: float) -> Floats:
    """How usual a label is, and how a response stands against the prompt's usual `length`."""
    scale, own = scored.scale, estimates.mean(axis=-1)
    shares = (scored.label_counts + 0.5) / (scored.label_counts.sum() + 1)
    features = [
        # In coarse steps, or a response that is left out could be told by its label's share.
        np.log(shares).round() / 3,
        np.log(own.clip(0.02)) / 2,
        own[:, [scale.labels.index(scale.top)]],
        np.log1p(texts.lengths)[:, None] - length,
    ]
    return np.stack(np.broadcast_arrays(*features), axis=-1)
