"""What a prompt's scored responses say for each label of another. All are texts by labels by k."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ishspark.scoring.lexical.ngrams import Hashes
from ishspark.scoring.lexical.texts import CONTENT, LETTERS, Floats, Rows, Texts, greatest
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.comparison import Comparison, Vectors


@dataclass(frozen=True)
class Scored:
    """What is remembered of the scored responses and the samples, which have the top label."""

    scale: Scale
    codes: Rows
    """The label of each exemplar."""
    copies: Floats
    """How many responses each exemplar stands for."""
    label_counts: Rows
    stem_keys: Hashes
    stem_counts: Floats
    """Content stems by labels: the responses that hold each."""
    usual_length: Floats | None = None
    """The mean log length, from format 3 on."""
    key_word_sums: Vectors | None = None
    """Key words by labels: the sum of the responses' matches, from format 4 on."""

    @cached_property
    def members(self) -> Floats:
        return np.eye(len(self.scale.labels))[self.codes] * self.copies[:, None]

    def best(self, near: Vectors) -> Floats:
        """Of each label's exemplars."""
        counts = np.bincount(self.codes, minlength=len(self.scale.labels))
        return greatest(near.T.copy(), np.argsort(self.codes), counts).T.astype(float)


class LeftOut(NamedTuple):
    """Texts that are among the scored responses, each to be seen as if it were not."""

    labels: Vectors
    """Texts by labels: one at a text's own, if it is among them."""
    exemplars: Rows
    """The one that stands for each, or -1."""

    def cells(self, chosen: np.ndarray) -> tuple[Rows, Rows]:
        """The rows and columns at which texts meet their own exemplars, if those are chosen."""
        rows = np.flatnonzero(np.append(chosen, False)[self.exemplars])
        return rows, self.exemplars[rows]


NO_TEXT = LeftOut(np.zeros((1, 1), np.float32), np.array([-1]))


def label_features(
    texts: Texts,
    pairs: Comparison,
    estimates: Sequence[Floats],
    matches: Vectors | None,
    overlap: Floats,
    scored: Scored,
    own: LeftOut = NO_TEXT,
) -> Floats:
    """`estimates` are each regression's, of each label's probability less its even share."""
    labels = len(scored.scale.labels)
    each, near = np.stack(estimates, axis=-1) + 1 / labels, _neighbours(pairs, scored, own)
    features = [estimate_features(each, scored.scale, scored.label_counts), near]
    if texts.reader.numbers != "tokens":  # format 1 has neither
        features += [_containment(pairs, scored, own), _telling_words(texts, scored, own)]
    if scored.usual_length is not None:
        features.append(_standing(np.log1p(texts.lengths) - scored.usual_length, each, scored))
    if matches is not None and scored.key_word_sums is not None:
        features.append(_key_words(matches, scored.key_word_sums, scored.label_counts, own))
    best = overlap.max(axis=1, initial=0)
    any_label = np.column_stack([best[:, 1], np.sqrt(best[:, 2]), near[:, :, 0].max(axis=1)])
    return np.concatenate([*features, any_label[:, None].repeat(labels, 1)], axis=-1)


def estimate_features(estimates: Floats, scale: Scale, label_counts: Rows) -> Floats:
    """From each regression's estimate of each label's probability, after their mean."""
    estimates = np.concatenate([estimates.mean(axis=-1, keepdims=True), estimates], axis=-1)
    if scale.values is None:
        return np.concatenate([estimates, estimates - estimates.max(axis=1, keepdims=True)], -1)
    # An ordinal label is likely to the degree that it is near the estimated score.
    given = scale.values.repeat(label_counts)
    values = (scale.values - given.mean()) / (given.std() or 1)
    scores = np.einsum("rlk,l->rk", estimates, values)
    return np.concatenate([estimates, -np.log1p((values[:, None] - scores[:, None]) ** 2)], -1)


def _neighbours(pairs: Comparison, scored: Scored, own: LeftOut) -> Floats:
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


def _containment(pairs: Comparison, scored: Scored, own: LeftOut) -> Floats:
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


def _telling_words(texts: Texts, scored: Scored, own: LeftOut) -> Floats:
    """The one word that decides a short answer: `lance` in `lance armstrong`.

    Similarity averages over words, so these features take the most telling one.
    """
    places, sizes = np.flatnonzero(texts.is_term), texts.total(texts.is_term).astype(int)
    counts = texts.look_up(scored.stem_keys, scored.stem_counts)[places]
    if own is not NO_TEXT:
        counts -= own.labels.repeat(sizes, axis=0)
    totals, terms = counts @ np.ones((counts.shape[1], 1)), np.arange(len(places))
    others, held = totals - counts, np.vstack([np.zeros(counts.shape[1]), counts > 0])
    seen = np.diff(held.cumsum(axis=0)[np.append(0, sizes.cumsum())], axis=0)
    features = [
        greatest(counts / (totals + 1), terms, sizes),
        greatest((counts == 0) * others / (others + 1), terms, sizes),
        seen / np.maximum(sizes, 1)[:, None],
        1 / (1 + sizes[:, None] - seen),
    ]
    return 2 * np.stack(features, axis=-1)


def _standing(lengths: Floats, estimates: Floats, scored: Scored) -> Floats:
    """How usual a label is, and how a response stands against the prompt's usual length."""
    scale, own = scored.scale, estimates.mean(axis=-1)
    shares = (scored.label_counts + 0.5) / (scored.label_counts.sum() + 1)
    features = [
        # In coarse steps, or a response that is left out could be told by its label's share.
        np.log(shares).round() / 3,
        np.log(own.clip(0.02)) / 2,
        own[:, [scale.labels.index(scale.top)]],
        lengths[:, None],
    ]
    return np.stack(np.broadcast_arrays(*features), axis=-1)


def _key_words(matches: Vectors, sums: Vectors, label_counts: Rows, own: LeftOut) -> Floats:
    """What a response holds, and what it lacks, of the words that a label's answers share.

    A right answer needs all of its points, so the weakest link counts beside the sum.
    """
    held = matches.T[:, None].copy()  # key words by labels by texts, as all below
    sums, counts = sums[..., None], label_counts[:, None].astype(np.float32) - own.labels.T
    if own is not NO_TEXT:
        sums = sums - held * own.labels.T
    overall = sums.sum(axis=1, keepdims=True) / counts.sum(axis=0).clip(1)
    shares, lacked = (sums + overall) / (counts + 1), 1 - held
    typical, features = (shares - overall).clip(0) * shares, []
    for odds in (
        np.log((shares + 0.05) / (overall + 0.05)) * held,
        np.log((1.05 - shares) / (1.05 - overall)) * lacked,
    ):
        features += [odds.max(0, initial=0), odds.min(0, initial=0), np.arcsinh(odds.sum(0)) / 2]
    missed = typical * lacked
    features += [
        1 - missed.sum(axis=0) / (typical.sum(axis=0) + 0.02),
        3 * missed.max(axis=0, initial=0),
        (shares * shares * shares * lacked).max(axis=0, initial=0),
    ]
    return np.stack(features).T
