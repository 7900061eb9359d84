"""Fitting one prompt's own model, to all of its responses or without some.

What needs no label, such as spelling and likeness, is worked out once for all rounds.
"""

from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.scorers import common_terms, focus
from ishspark.scoring.scorers.criteria import CriteriaModel
from ishspark.scoring.scorers.evidence import Evidence
from ishspark.scoring.scorers.gaming.screening import Screen
from ishspark.scoring.scorers.label_features import LeftOut, Scored
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.overlap import overlap_measures, paper_features
from ishspark.scoring.scorers.prompt_model import Estimates, PromptModel, exemplar_kernels
from ishspark.scoring.scorers.prompt_scorer import Batch, Fitted, notes_on, with_rubric
from ishspark.scoring.scorers.reading import Reading, with_fitting_reader
from ishspark.scoring.scorers.ridge import GramWeights, Ridge, fit_on_exemplars, gram_kernels
from ishspark.scoring.scorers.texts import CONTENT, Floats
from ishspark.scoring.scorers.word_likeness import KeyWords
from ishspark.scoring.summaries.references import Reference, own_references

Rows = NDArray[np.int64]
Arrays = dict[str, Any]

EXEMPLARS = 300
"""A model keeps this many distinct responses to a prompt, which bounds the cost of a score."""
EXEMPLAR_NOISE = (0.4, 0.2, 0.4)
"""For each of `exemplar_kernels`."""


class Round(NamedTuple):
    evidence: Evidence
    """For every response. One that was fitted to is seen as if it had been left out."""
    notes: Callable[[], pa.Table]
    """On those that were held out."""
    fitted: Callable[[], Fitted]


def choose_exemplars(codes: Rows) -> Rows:
    """Of responses in a random order, the first of each label in turn, so that rare ones count."""
    ranks = (codes[:, None] == np.unique(codes)).cumsum(axis=0)
    own = ranks[np.arange(len(codes)), np.unique(codes, return_inverse=True)[1]]
    return np.sort(np.argsort(own, kind="stable")[:EXEMPLARS])


class PromptTrainer:
    """Its rows are the responses, and then the samples, which have the top label."""

    def __init__(
        self, prompt: Prompt, method: Method, distil: Callable[[Prompt], list[Reference]]
    ) -> None:
        prompt = self._prompt = with_fitting_reader(prompt)
        self._method, self._distil, self._count = method, distil, len(prompt.responses)
        reading = self._reading = Reading(prompt)
        self._typed = [*prompt.responses, *prompt.samples]
        self._spelt = prompt.reader.tokens(self._typed)
        self._texts = reading.correct(self._spelt)
        self._codes = prompt.scale.codes(
            [*prompt.labels, *[prompt.scale.top] * len(prompt.samples)]
        )
        self._members = np.eye(len(prompt.scale.labels))[self._codes]
        self._targets = self._members - 1 / len(prompt.scale.labels)
        self._is_compared = method.keep_responses and method.scorer != "paper"
        known = reading if self._is_compared else reading.part(np.zeros(0, int), {})
        self._model = PromptModel(known, method, {})
        vectors = self._model.vectors if self._is_compared else None
        vectors = None if vectors is None else vectors[: len(self._codes)]
        self._examined = self._model.examine(self._typed, self._spelt, self._texts, vectors)
        self._criteria = CriteriaModel(reading) if prompt.criteria else None

    def without(self, held: Rows) -> Round:
        prompt, count = self._prompt, self._count
        kept = np.setdiff1d(np.arange(count), held)
        references, exemplars = self._distil(prompt.take(kept)), self._exemplars(kept)
        distilled = self._reading.read([reference.text for reference in references])
        overlap = overlap_measures(self._texts.tokens, distilled.tokens)
        overlap[:count][own_references(prompt.ids, references)] = 0
        evidence, arrays, chances = self._examined.evidence, Arrays(), None
        weights: Callable[[], Arrays] = dict
        if self._method.scorer == "paper":
            evidence = Evidence.of(paper_features(prompt, references, prompt.responses, prompt.ids))
        elif self._is_compared:
            by_label, weights = self._fit_kernels(kept, held, exemplars, overlap)
            evidence = evidence.with_own(by_label)
        evidence = evidence.take(np.arange(count))
        if self._criteria or not self._method.keep_responses:
            evidence, chances, arrays = self._fit_terms(kept, evidence)
        uses, shown = self._reading.uses_in(kept), np.unique(exemplars[kept])
        if not self._method.keep_responses:
            uses = {word: n for word, n in uses.items() if n >= common_terms.FEWEST_SHARING}
            shown = shown[:0]
        shown = shown[shown >= 0]

        def notes() -> pa.Table:
            judged = self._examined.judged
            batch = Batch(
                [self._typed[row] for row in held],
                self._spelt.take(held).compact(),
                self._texts.take(held),
                evidence,
                overlap[held],
                np.zeros((len(held), 0), np.float32),
                None if chances is None else chances[held],
                judged and judged.take(held),
            )
            return notes_on(batch, Screen(self._reading.part(shown, uses), True), references)

        def fitted() -> Fitted:
            words = sorted(uses)
            counts = np.array([uses[word] for word in words], np.int32)
            vocabulary = {"words": np.array(words, str), "word_uses": counts}
            return Fitted(prompt.take(shown), references, vocabulary | arrays | weights())

        return Round(evidence, notes, fitted)

    def _exemplars(self, kept: Rows) -> Rows:
        """For each row, the first kept one with its words and label, if the model keeps it."""
        found = np.append(np.full(self._count, -1), np.arange(self._count, len(self._codes)))
        _, firsts, places = np.unique(self._kinds[kept], return_index=True, return_inverse=True)
        ordered = np.sort(firsts)
        is_chosen = np.isin(firsts, ordered[choose_exemplars(self._codes[kept[ordered]])])
        found[kept] = np.where(is_chosen, kept[firsts], -1)[places]
        return found

    @cached_property
    def _kinds(self) -> Rows:
        """A number for each distinct pair of words and label."""
        numbers: dict[tuple[Any, ...], int] = {}
        pairs = zip(self._texts.lists(), self._codes.tolist(), strict=True)
        return np.array([numbers.setdefault((*words, code), len(numbers)) for words, code in pairs])

    @cached_property
    def _ridges(self) -> list[Ridge]:
        return [Ridge(kernel, self._targets) for kernel in gram_kernels(self._examined.pairs)]

    @cached_property
    def _focus(self) -> focus.FocusTrainer:
        values = self._prompt.scale.values
        return focus.FocusTrainer(self._texts.views, self._ridges[0], self._targets, values)

    @cached_property
    def _matches(self) -> tuple[KeyWords, NDArray[np.float32]]:
        assert self._examined.terms is not None
        key_words = KeyWords.choose(self._reading)
        return key_words, key_words.matches(self._examined.terms)

    def _fit_kernels(
        self, kept: Rows, held: Rows, exemplars: Rows, overlap: Floats
    ) -> tuple[Floats, Callable[[], Arrays]]:
        """The evidence by label, and what a model must keep to give it."""
        texts, judged, count = self._texts, self._examined.judged, self._count
        kept = np.append(kept, np.arange(count, len(self._codes)))
        columns, copies = np.unique(exemplars[exemplars >= 0], return_counts=True)
        pairs, stems = self._examined.pairs.against(columns), texts.views[CONTENT]
        members = self._members.copy()
        members[held] = 0
        scored = Scored(
            self._prompt.scale,
            self._codes[columns],
            copies.astype(float),
            members.sum(axis=0).astype(int),
            stems.keys,
            stems.members.T @ members,
        )
        points = [self._matches[1], judged.states if judged else None]
        kernels = exemplar_kernels(pairs, points, [p if p is None else p[columns] for p in points])
        fits = [ridge.without(held) for ridge in self._ridges]
        for kernel, noise in zip(kernels, EXEMPLAR_NOISE, strict=False):
            fits.append(fit_on_exemplars(kernel, columns, kept, self._targets, noise))
        duals, estimates = zip(*fits, strict=True)
        chosen, focused = None, np.mean(estimates, axis=0)
        if count >= focus.FEWEST_RESPONSES:
            chosen, focused = self._focus.without(held, columns)
        length = float(np.log1p(texts.lengths).mean())
        own = np.where(exemplars[kept] < 0, -1, columns.searchsorted(exemplars[kept]))
        found = Estimates([*estimates, focused], scored, length, self._method.version)
        by_label = found.features(texts, pairs, overlap, LeftOut(kept, self._codes[kept], own))

        def weights() -> Arrays:
            arrays = {field.name: getattr(scored, field.name) for field in fields(Scored)[2:]}
            arrays |= vars(GramWeights.of(texts.views, *duals[:2]))
            arrays |= {"exemplar_duals": np.stack(duals[2:]), "usual_length": np.array(length)}
            arrays |= vars(chosen) if chosen else {}
            arrays["key_words"] = np.array(self._matches[0].stems, str)
            if self._method.encode and (vectors := self._model.vectors) is not None:
                arrays["vectors"] = np.vstack([vectors[columns], vectors[len(self._codes) :]])
            return arrays | ({"states": judged.states[columns]} if judged else {})

        return by_label, weights

    @cached_property
    def _signs(self) -> Floats:
        assert self._criteria is not None
        judged = self._examined.judged
        return self._criteria.signs(self._texts.lists(), judged.criteria if judged else None)

    def _fit_terms(self, kept: Rows, evidence: Evidence) -> tuple[Evidence, Floats | None, Arrays]:
        """For a model without responses, and for a rubric, with the chance of each criterion."""
        scale, views, codes = self._prompt.scale, self._texts.views, self._codes[kept]
        fewest = 2 if self._method.keep_responses else common_terms.FEWEST_SHARING
        arrays = dict(common_terms.choose_terms(views, kept, fewest))
        terms = common_terms.term_matrix(views, arrays)[: self._count]
        if not self._method.keep_responses:
            weights, left_out = common_terms.fit_terms(terms[kept], scale, codes)
            arrays |= weights
            by_label = common_terms.term_evidence(terms, scale, arrays)
            by_label[kept] = left_out
            evidence = evidence.with_own(by_label)
        if not self._criteria:
            return evidence, None, arrays
        signs, start = self._signs[: self._count], self._criteria.start(bool(self._examined.judged))
        weights, left_out = self._criteria.fit(signs[kept], terms[kept], codes, start)
        arrays |= weights
        chances = self._criteria.chances(signs, terms, arrays)
        chances[kept] = left_out
        return with_rubric(evidence, self._criteria.totals.labels(chances)), chances, arrays
