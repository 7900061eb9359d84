"""The part of the `best` scorer that belongs to one prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.scorers import early_formats
from ishspark.scoring.scorers import label_features as by_label
from ishspark.scoring.scorers.comparison import Comparison, Vectors
from ishspark.scoring.scorers.evidence import Evidence
from ishspark.scoring.scorers.focus import Focus
from ishspark.scoring.scorers.judgements import Judgements
from ishspark.scoring.scorers.label_features import LeftOut, Scored
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.ngrams import Hashes
from ishspark.scoring.scorers.reading import Reading
from ishspark.scoring.scorers.ridge import (
    PRIOR,
    GramWeights,
    Kernel,
    meaning_kernel,
    spread_kernel,
)
from ishspark.scoring.scorers.sample_features import beyond_question, general_features
from ishspark.scoring.scorers.texts import CONTENT, Floats, Texts
from ishspark.scoring.scorers.word_likeness import KeyWords, Terms
from ishspark.scoring.scorers.wording import hashed_terms, meaning_gaps
from ishspark.text.tokens import Tokens


class Examined(NamedTuple):
    """All that is known of some texts before any label is used."""

    texts: Texts
    pairs: Comparison
    """Against the responses and the samples."""
    evidence: Evidence
    """With nothing `by_label`."""
    terms: Terms | None
    judged: Judgements | None


class PromptModel:
    """Knows the responses, then the samples, what each adds to the question, and the question.

    Responses and samples are the exemplars, the samples with the top label. A prompt without
    responses gives general evidence only.
    """

    def __init__(self, reading: Reading, method: Method, arrays: Mapping[str, Any]) -> None:
        prompt = self._prompt = reading.prompt
        self._reading, self._method, self._arrays = reading, method, arrays
        added = [beyond_question(sample, reading.question) for sample in reading.samples]
        given = Texts.of(reading.reader, [*reading.samples, *added, reading.question])
        self.known = Texts.concat([reading.responses, given])
        self.codes = prompt.scale.codes([*prompt.labels, *[prompt.scale.top] * len(added)])
        self._terms = Terms.of(self.known) if method.version > 2 else None
        self.vectors = arrays.get("vectors")
        if self.vectors is None:
            texts = [*prompt.responses, *prompt.samples, *map(" ".join, added), prompt.question]
            self.vectors = self._vectors(texts, self._terms)

    def _vectors(self, texts: Sequence[str], terms: Terms | None) -> Vectors | None:
        if self._method.encode:
            return self._method.encode(texts)
        return terms.vectors(self._reading) if terms else None

    def examine(
        self, typed: Sequence[str], spelt: Tokens, texts: Texts, vectors: Vectors | None = None
    ) -> Examined:
        """Texts are given as they were typed, as words, and with their spelling corrected."""
        reading, method, count = self._reading, self._method, len(self.codes)
        terms = Terms.of(texts) if self._terms else None
        vectors = self._vectors(typed, terms) if vectors is None else vectors
        pairs = Comparison.of(texts.views, vectors, self.known.views, self.vectors)
        given = slice(len(self._prompt.responses), None)
        general = general_features(texts, reading, pairs.against(given))
        judged = Judgements.of(method.judge, self._prompt, typed) if method.judge else None
        dense = [judged.states if judged else np.zeros((len(texts), 0), np.float32)]
        if method.encode and vectors is not None and self.vectors is not None:
            dense.append(meaning_gaps(vectors, self.vectors[given.start : count]))
        # Of words as they were spelt, for correcting them draws on the training responses.
        wording = hashed_terms(reading.reader, spelt, reading.samples), np.hstack(dense)
        general = np.hstack([general, judged.features]) if judged else general
        evidence = Evidence.of(general, None, wording)
        return Examined(texts, pairs.against(slice(count)), evidence, terms, judged)

    def by_label(self, examined: Examined, overlap: Floats) -> Floats:
        """For new responses. `overlap` has their `overlap_measures` with the references."""
        views, pairs, arrays = examined.texts.views, examined.pairs, self._arrays
        states = examined.judged.states if examined.judged else None
        focus, known = self._focus
        focused = [focus.predict(focus.indicators(views), known)] if focus else []
        if examined.terms is None:
            estimates = early_formats.estimates(arrays, pairs, focused[0], states)
        else:
            points = [self._key_words.matches(examined.terms), states]
            kernels = exemplar_kernels(pairs, points, [self._matches, arrays.get("states")])
            estimates = self._gram_weights.estimates(views)
            for kernel, duals in zip(kernels, arrays["exemplar_duals"], strict=True):
                estimates.append(kernel @ duals + PRIOR * duals.sum(axis=0))
            estimates += focused or [np.mean(estimates, axis=0)]
        length = float(arrays.get("usual_length", 0))
        found = Estimates(estimates, self.scored, length, self._method.version)
        return found.features(examined.texts, pairs, overlap, LeftOut.none())

    @cached_property
    def scored(self) -> Scored:
        scale, arrays = self._prompt.scale, self._arrays
        if self._terms:
            saved = (arrays[field.name] for field in fields(Scored)[2:])
            return Scored(scale, self.codes, *saved)
        members, stems = np.eye(len(scale.labels))[self.codes], self.known.views[CONTENT]
        counts = stems.members[: len(members)].T @ members
        given = members.sum(axis=0).astype(int)
        return Scored(scale, self.codes, np.ones(len(members)), given, stems.keys, counts)

    @cached_property
    def stem_weights(self) -> tuple[Hashes, Floats]:
        """The content stems, and what each adds to each label's probability."""
        if self._terms:
            return self.scored.stem_keys, self._gram_weights.stem_weights
        stems = self.known.views[CONTENT]
        return stems.keys, early_formats.stem_weights(self._arrays, stems)

    @cached_property
    def _focus(self) -> tuple[Focus | None, NDArray[np.float32]]:
        """With the exemplars' indicators. A prompt with few responses has none."""
        if "duals" not in self._arrays:
            return None, np.zeros(0, np.float32)
        focus = Focus.from_arrays(self._arrays)
        return focus, focus.indicators(self.known.views)[: len(self.codes)]

    @cached_property
    def _gram_weights(self) -> GramWeights:
        return GramWeights(*(self._arrays[field.name] for field in fields(GramWeights)))

    @cached_property
    def _key_words(self) -> KeyWords:
        return KeyWords(self._reading, self._arrays["key_words"].tolist())

    @cached_property
    def _matches(self) -> NDArray[np.float32]:
        assert self._terms is not None
        return self._key_words.matches(self._terms)[: len(self.codes)]


def exemplar_kernels(
    pairs: Comparison, points: Sequence[Vectors | None], known: Sequence[Vectors | None]
) -> list[Kernel]:
    """In meaning; in the key words that texts match; and to any entailment model."""
    assert pairs.meaning is not None
    sides = zip(points, known, strict=True)
    spread = [spread_kernel(a, b) for a, b in sides if a is not None and b is not None]
    for kernel in spread[1:]:
        kernel += pairs.nearness / 2
    return [meaning_kernel(pairs.meaning), *spread]


class Estimates(NamedTuple):
    """Of each label's probability less its even share, by each of a prompt's regressions."""

    each: Sequence[Floats]
    scored: Scored
    usual_length: float
    version: int

    def features(self, texts: Texts, pairs: Comparison, overlap: Floats, own: LeftOut) -> Floats:
        scored, labels = self.scored, len(self.scored.scale.labels)
        estimates = np.stack(self.each, axis=-1) + 1 / labels
        near = by_label.neighbour_features(pairs, scored, own)
        features = [by_label.estimate_features(estimates, scored.scale, scored.label_counts), near]
        if self.version > 1:
            features.append(by_label.containment_features(pairs, scored, own))
            features.append(by_label.telling_features(texts, scored, own))
        if self.version > 2:
            features.append(by_label.standing_features(texts, estimates, scored, self.usual_length))
        best = overlap.max(axis=1, initial=0)
        any_label = np.column_stack([best[:, 1], np.sqrt(best[:, 2]), near[:, :, 0].max(axis=1)])
        return np.concatenate([*features, any_label[:, None].repeat(labels, 1)], axis=-1)
