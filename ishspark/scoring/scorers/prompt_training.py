"""Fitting one prompt's own model, to all of its responses or without some.

What needs no label, such as spelling and likeness, is worked out once for all rounds.
"""

from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.scoring.checks.screening import Screen
from ishspark.scoring.lexical.overlap import overlap_measures, paper_features
from ishspark.scoring.lexical.reading import Reading, with_fitting_reader
from ishspark.scoring.lexical.texts import CONTENT, Floats, Rows
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.scorers import common_terms, focus
from ishspark.scoring.scorers.comparison import Vectors
from ishspark.scoring.scorers.criteria import CriteriaModel
from ishspark.scoring.scorers.label_features import LeftOut, Scored, label_features
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_model import PromptModel, exemplar_kernels
from ishspark.scoring.scorers.prompt_scorer import Batch, Fitted, notes_on, with_rubric
from ishspark.scoring.scorers.ridge import GramWeights, Ridge, fit_on_exemplars, gram_kernels
from ishspark.scoring.scorers.word_likeness import KeyWords
from ishspark.scoring.summaries.references import Reference, own_references

EXEMPLARS = 300
"""A model keeps this many distinct responses to a prompt, which bounds the cost of a score."""
EXEMPLAR_NOISE = (0.4, 0.2, 0.4)
"""For each of `exemplar_kernels`."""


def choose_exemplars(codes: Rows) -> Rows:
    """Of responses in a random order, the first of each label, by the root of its count."""
    is_own = codes[:, None] == np.unique(codes)
    turns = (is_own.cumsum(axis=0) / np.sqrt(is_own.sum(axis=0)))[is_own]
    return np.sort(np.argsort(turns, kind="stable")[:EXEMPLARS])


class PromptTrainer:
    """Its rows are the responses, and then the samples, which have the top label."""

    def __init__(
        self, prompt: Prompt, method: Method, distil: Callable[[Prompt], list[Reference]]
    ) -> None:
        prompt = self.prompt = with_fitting_reader(prompt)
        self.method, self.distil, self.reading = method, distil, Reading(prompt)
        self.typed = [*prompt.responses, *prompt.samples]
        self.spelt = prompt.reader.tokens(self.typed)
        self.texts = self.reading.correct(self.spelt)
        self.codes = prompt.scale.codes([*prompt.labels, *[prompt.scale.top] * len(prompt.samples)])
        self.members = np.eye(len(prompt.scale.labels), dtype=np.float32)[self.codes]
        self.targets = self.members.astype(float) - 1 / len(prompt.scale.labels)
        self.is_compared = method.keep_responses and method.scorer != "paper"
        known = self.reading if self.is_compared else self.reading.part(np.zeros(0, int), {})
        self.model = PromptModel(known, method, {})
        vectors = self.model.vectors if self.is_compared else None
        vectors = None if vectors is None else vectors[: len(self.codes)]
        self.examined = self.model.examine(self.typed, self.spelt, self.texts, vectors)
        self.criteria = CriteriaModel(self.reading) if prompt.criteria else None

    def exemplars(self, kept: Rows) -> Rows:
        """For each row, the first kept one with its words and label, if the model keeps it."""
        found = np.arange(len(self.codes))
        found[: len(self.prompt.responses)] = -1
        _, firsts, places = np.unique(self._kinds[kept], return_index=True, return_inverse=True)
        ordered = np.sort(firsts)
        is_chosen = np.isin(firsts, ordered[choose_exemplars(self.codes[kept[ordered]])])
        found[kept] = np.where(is_chosen, kept[firsts], -1)[places]
        return found

    @cached_property
    def _kinds(self) -> Rows:
        """A number for each distinct pair of words and label."""
        numbers: dict[tuple[Any, ...], int] = {}
        pairs = zip(self.texts.lists(), self.codes.tolist(), strict=True)
        return np.array([numbers.setdefault((*words, code), len(numbers)) for words, code in pairs])

    @cached_property
    def ridges(self) -> list[Ridge]:
        return [Ridge(kernel, self.targets) for kernel in gram_kernels(self.examined.pairs)]

    @cached_property
    def focus(self) -> focus.FocusTrainer:
        values = self.prompt.scale.values
        return focus.FocusTrainer(self.texts.views, self.ridges[0], self.targets, values)

    @cached_property
    def key_words(self) -> tuple[KeyWords, Vectors]:
        """With each row's matches."""
        key_words = KeyWords.choose(self.reading)
        return key_words, key_words.matches(self.examined.terms)

    @cached_property
    def signs(self) -> Floats:
        assert self.criteria is not None
        judged = self.examined.judged
        return self.criteria.signs(self.texts.lists(), judged.criteria if judged else None)


class Round:
    """A fit without the `held` responses."""

    def __init__(self, trainer: PromptTrainer, held: Rows) -> None:
        prompt, method, count = trainer.prompt, trainer.method, len(trainer.prompt.responses)
        self._trainer, self._held, self._kept = trainer, held, np.setdiff1d(range(count), held)
        self._references = trainer.distil(prompt.take(self._kept))
        self._exemplars = trainer.exemplars(self._kept)
        distilled = trainer.reading.read([reference.text for reference in self._references])
        self._overlap = overlap_measures(trainer.texts.tokens, distilled.tokens)
        self._overlap[:count][own_references(prompt.ids, self._references)] = 0
        self._arrays: dict[str, Any] = {}
        self._chances: Floats | None = None
        self.evidence = trainer.examined.evidence
        """For every row. One that was fitted to is seen as if it had been left out."""
        if method.scorer == "paper":
            ids = [*prompt.ids, *[""] * len(prompt.samples)]
            self.evidence = self.evidence.of(
                paper_features(prompt, self._references, trainer.typed, ids)
            )
        elif trainer.is_compared:
            self._fit_kernels()
        if trainer.criteria or not method.keep_responses:
            self._fit_terms()

    @cached_property
    def _known(self) -> tuple[Rows, dict[str, int]]:
        """The responses that the model keeps, and the uses of the words that it keeps."""
        uses, shown = self._trainer.reading.uses_in(self._kept), self._exemplars[self._kept]
        if self._trainer.method.keep_responses:
            return np.unique(shown[shown >= 0]), uses
        return shown[:0], {word: n for word, n in uses.items() if n >= common_terms.FEWEST_SHARING}

    def notes(self) -> pa.Table:
        """On the responses that were held out."""
        trainer, held, judged = self._trainer, self._held, self._trainer.examined.judged
        batch = Batch(
            [trainer.typed[row] for row in held],
            trainer.spelt.take(held).compact(),
            trainer.texts.take(held),
            self._overlap[held],
            None if self._chances is None else self._chances[held],
            judged and judged.take(held),
        )
        return notes_on(batch, Screen(trainer.reading.part(*self._known), True), self._references)

    def fitted(self) -> Fitted:
        (shown, uses), arrays, trainer = self._known, dict(self._arrays), self._trainer
        words, counts = sorted(uses), [uses[word] for word in sorted(uses)]
        arrays |= {"words": np.array(words, str), "word_uses": np.array(counts, np.int32)}
        if trainer.is_compared:
            arrays |= vars(GramWeights.of(trainer.texts.views, *arrays.pop("gram_duals")))
        return Fitted(trainer.prompt.take(shown), self._references, arrays)

    def _fit_kernels(self) -> None:
        trainer, held, exemplars = self._trainer, self._held, self._exemplars
        (texts, _, pairs, _, judged), (key_words, matches) = trainer.examined, trainer.key_words
        kept, members = np.setdiff1d(range(len(exemplars)), held), trainer.members.copy()
        members[held] = 0
        columns, copies = np.unique(exemplars[exemplars >= 0], return_counts=True)
        pairs, stems = pairs.against(columns), texts.views[CONTENT]
        points = [matches * key_words.weights, *([judged.states] if judged else [])]
        kernels = exemplar_kernels(pairs, [(each, each[columns]) for each in points])
        fits = [ridge.without(held) for ridge in trainer.ridges]
        for kernel, noise in zip(kernels, EXEMPLAR_NOISE, strict=False):
            fits.append(fit_on_exemplars(kernel, columns, kept, trainer.targets, noise))
        duals, estimates = zip(*fits, strict=True)
        focused = np.mean(estimates, axis=0)
        if len(trainer.prompt.responses) >= focus.FEWEST_RESPONSES:
            chosen, focused = trainer.focus.without(held, columns)
            self._arrays |= vars(chosen)
        scored = Scored(
            trainer.prompt.scale,
            trainer.codes[columns],
            copies.astype(float),
            members.sum(axis=0).astype(int),
            stems.keys,
            stems.members.T @ members.astype(float),
            np.log1p(texts.lengths).mean(),
            matches.T @ members,
        )
        own = LeftOut(members, np.where(exemplars < 0, -1, columns.searchsorted(exemplars)))
        self.evidence = self.evidence.with_own(
            label_features(texts, pairs, [*estimates, focused], matches, self._overlap, scored, own)
        )
        self._arrays |= {field.name: getattr(scored, field.name) for field in fields(Scored)[2:]}
        self._arrays |= {"gram_duals": duals[:2], "exemplar_duals": np.stack(duals[2:])}
        self._arrays["key_words"] = np.array(key_words.stems, str)
        if trainer.method.encode and (vectors := trainer.model.vectors) is not None:
            self._arrays["vectors"] = np.vstack([vectors[columns], vectors[len(exemplars) :]])
        if judged:
            self._arrays["states"] = judged.states[columns]

    def _fit_terms(self) -> None:
        """For a model without responses, and for a rubric."""
        trainer, kept, arrays = self._trainer, self._kept, self._arrays
        scale, views, codes = trainer.prompt.scale, trainer.texts.views, trainer.codes[kept]
        fewest = 2 if trainer.method.keep_responses else common_terms.FEWEST_SHARING
        arrays |= common_terms.choose_terms(views, kept, fewest)
        terms = common_terms.term_matrix(views, arrays)
        if not trainer.method.keep_responses:
            weights, left_out = common_terms.fit_terms(terms[kept], scale, codes)
            arrays |= weights
            by_label = common_terms.term_evidence(terms, scale, arrays)
            by_label[kept] = left_out
            self.evidence = self.evidence.with_own(by_label)
        if criteria := trainer.criteria:
            start = criteria.start(bool(trainer.examined.judged))
            weights, left_out = criteria.fit(trainer.signs[kept], terms[kept], codes, start)
            arrays |= weights
            self._chances = criteria.chances(trainer.signs, terms, arrays)
            self._chances[kept] = left_out
            self.evidence = with_rubric(self.evidence, criteria.totals.labels(self._chances))
