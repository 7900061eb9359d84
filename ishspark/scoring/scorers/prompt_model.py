"""The part of the `best` scorer that belongs to one prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ishspark.scoring.lexical.ngrams import Hashes
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import CONTENT, Floats, Texts
from ishspark.scoring.scorers.comparison import (
    Comparison,
    Vectors,
    beyond_question,
    general_features,
)
from ishspark.scoring.scorers.evidence import Evidence
from ishspark.scoring.scorers.focus import Focus
from ishspark.scoring.scorers.judgements import Judgements
from ishspark.scoring.scorers.label_features import Scored, label_features
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.ridge import (
    PRIOR,
    GramWeights,
    gram_kernels,
    meaning_kernel,
    spread_kernel,
)
from ishspark.scoring.scorers.word_likeness import KeyWords, Terms
from ishspark.scoring.scorers.wording import hashed_terms, meaning_gaps
from ishspark.text.tokens import Tokens


class Examined(NamedTuple):
    """All that is known of some texts before any label is used."""

    texts: Texts
    terms: Terms
    pairs: Comparison
    """Against the responses and the samples."""
    evidence: Evidence
    """With nothing `by_label`."""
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
        self._known = reading.responses.followed_by([*reading.samples, *added, reading.question])
        self._codes = prompt.scale.codes([*prompt.labels, *[prompt.scale.top] * len(added)])
        self._terms, self.vectors = Terms.of(self._known), arrays.get("vectors")
        if self.vectors is None:
            texts = [*prompt.responses, *prompt.samples, *map(" ".join, added), prompt.question]
            self.vectors = self._vectors(texts, self._terms)

    def _vectors(self, texts: Sequence[str], terms: Terms) -> Vectors | None:
        return self._method.encode(texts) if self._method.encode else terms.vectors(self._reading)

    def examine(
        self, typed: Sequence[str], spelt: Tokens, texts: Texts, vectors: Vectors | None = None
    ) -> Examined:
        """Texts are given as they were typed, as words, and with their spelling corrected."""
        reading, method, terms = self._reading, self._method, Terms.of(texts)
        vectors = self._vectors(typed, terms) if vectors is None else vectors
        pairs = Comparison.of(texts, vectors, self._known, self.vectors)
        responses, exemplars = len(self._prompt.responses), len(self._codes)
        general = general_features(texts, reading, pairs.against(slice(responses, None)))
        judged = Judgements.of(method.judge, self._prompt, typed) if method.judge else None
        general = np.hstack([general, judged.features]) if judged else general
        gaps = [judged.states] if judged else []
        if method.encode and vectors is not None and self.vectors is not None:
            gaps.append(meaning_gaps(vectors, self.vectors[responses:exemplars]))
        # Of words as they were spelt, for correcting them draws on the training responses.
        evidence = Evidence.of(general, hashed_terms(reading.reader, spelt, reading.samples), *gaps)
        return Examined(texts, terms, pairs.against(slice(exemplars)), evidence, judged)

    def by_label(self, examined: Examined, overlap: Floats) -> Floats:
        """For new responses. `overlap` has their `overlap_measures` with the references."""
        (texts, terms, pairs, _, judged), (key_words, known) = examined, self._key_words
        matches = key_words.matches(terms)
        points = [(matches * key_words.weights, known)]
        points += [(judged.states, self._arrays["states"])] if judged else []
        estimates = self._gram_weights.estimates(texts.views)
        for kernel, duals in zip(
            exemplar_kernels(pairs, points), self._arrays["exemplar_duals"], strict=True
        ):
            estimates.append(kernel @ duals + PRIOR * duals.sum(axis=0))
        estimates.append(self._focused(texts) if "duals" in self._arrays else np.mean(estimates, 0))
        return label_features(texts, pairs, estimates, matches, overlap, self._scored)

    @cached_property
    def stem_weights(self) -> tuple[Hashes, Floats]:
        """The content stems, and what each adds to each label's probability."""
        return self._scored.stem_keys, self._gram_weights.stem_weights

    def _saved(self, kind: Any) -> dict[str, Any]:
        return {
            each.name: self._arrays[each.name] for each in fields(kind) if each.name in self._arrays
        }

    @cached_property
    def _scored(self) -> Scored:
        return Scored(self._prompt.scale, self._codes, **self._saved(Scored))

    @cached_property
    def _gram_weights(self) -> GramWeights:
        return GramWeights(**self._saved(GramWeights))

    @cached_property
    def _key_words(self) -> tuple[KeyWords, Vectors]:
        """With the exemplars' weighted matches."""
        key_words = KeyWords(self._reading, self._arrays["key_words"].tolist())
        return key_words, key_words.matches(self._terms)[: len(self._codes)] * key_words.weights

    @cached_property
    def _focus(self) -> tuple[Focus, Vectors]:
        """With the exemplars' indicators."""
        focus = Focus(**self._saved(Focus))
        return focus, focus.indicators(self._known.views)[: len(self._codes)].toarray()

    def _focused(self, texts: Texts) -> Floats:
        focus, known = self._focus
        return focus.predict(focus.indicators(texts.views), known)


def exemplar_kernels(pairs: Comparison, points: Sequence[tuple[Vectors, Vectors]]) -> list[Vectors]:
    """In meaning, and between `points`: in key words, and in any entailment model's states."""
    assert pairs.meaning is not None
    in_key_words, *in_states = (spread_kernel(*sides) for sides in points)
    blended: list[np.ndarray] = [kernel + pairs.nearness / 2 for kernel in in_states]
    return [meaning_kernel(pairs.meaning), in_key_words, *blended]


class EarlyPromptModel(PromptModel):
    """Formats 1 and 2 keep every response, use no word vectors, and sum all kernels over those."""

    def _vectors(self, texts: Sequence[str], terms: Terms) -> Vectors | None:
        return self._method.encode(texts) if self._method.encode else None

    def by_label(self, examined: Examined, overlap: Floats) -> Floats:
        (texts, _, pairs, _, judged), arrays = examined, self._arrays
        kernels = gram_kernels(pairs)
        if pairs.meaning is not None:
            kernels[0] += 0.5 * pairs.meaning.astype(np.float32)
            kernels.append(meaning_kernel(pairs.meaning))
        estimates = [*map(np.matmul, kernels, arrays["kernel_duals"]), self._focused(texts)]
        if judged:
            known = arrays["states"]
            kernel = spread_kernel(judged.states, known) + kernels[0][:, : len(known)] / 2
            estimates.append(kernel @ arrays["state_duals"])
        return label_features(texts, pairs, estimates, None, overlap, self._scored)

    @cached_property
    def stem_weights(self) -> tuple[Hashes, Floats]:
        stems, duals = self._known.views[CONTENT], self._arrays["kernel_duals"][1]
        typical = max(stems.sizes[: len(duals)].mean(), 1)
        return stems.keys, stems.members[: len(duals)].T @ duals / typical

    @cached_property
    def _scored(self) -> Scored:
        scale, codes, stems = self._prompt.scale, self._codes, self._known.views[CONTENT]
        members = np.eye(len(scale.labels))[codes]
        counts = (
            members.sum(axis=0).astype(int),
            stems.keys,
            stems.members[: len(codes)].T @ members,
        )
        return Scored(scale, codes, np.ones(len(codes)), *counts)
