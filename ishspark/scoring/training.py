"""The stages of training: prompts' own models, the shared models, and nested cross-validation.

Round k, for each fold k, fits every prompt and then the shared model without that fold. The last
round fits the model that is kept, on all responses. Folds are not stratified: with few responses,
that would tell a model what its fold holds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from ishspark.engine.shards import Shards
from ishspark.job.job import Job
from ishspark.scoring import game_trials
from ishspark.scoring.checks.drift import Profile
from ishspark.scoring.lexical.texts import Rows
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.rows import beside, by_prompt, in_one_piece, texts_of
from ishspark.scoring.responses.sampling import Sampling
from ishspark.scoring.scorers import saved_model
from ishspark.scoring.scorers.decisions import Calibration, Decisions, Rule, count_outcomes
from ishspark.scoring.scorers.evidence import TERM_COLUMNS, Evidence, Examples
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_scorer import NOTES, Fitted, PromptScorer
from ishspark.scoring.scorers.prompt_training import PromptTrainer, Round
from ishspark.scoring.scorers.scorer import SHARED, Model, Shared, Trained, score_table
from ishspark.scoring.scorers.stack import Stack
from ishspark.scoring.settings import TrainSettings
from ishspark.scoring.summaries.references import Reference, find_references
from ishspark.scoring.summaries.relations import Lexicon
from ishspark.storage import filesystem

SHARED_CHOICES = 150_000
"""The shared model learns from a seeded sample of about this many responses times labels."""
_SPARSE = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Rounds:
    """The evidence for one prompt's responses in each round, as arrays that can be saved."""

    scale: Scale
    arrays: Mapping[str, Any]

    @classmethod
    def fit(
        cls, prompt: Prompt, settings: TrainSettings, lexicon: Lexicon, method: Method
    ) -> tuple["Rounds", Fitted, Fitted, pa.Table]:
        """Also a shuffled prompt's first and last models, and `NOTES` on held-out responses."""
        source = settings.references if method.keep_responses else "sample"
        distil = partial(find_references, method=source, settings=settings, lexicon=lexicon)
        trainer, folds = (
            PromptTrainer(prompt, method, distil),
            np.arange(len(prompt.ids)) % settings.folds,
        )
        rounds = [Round(trainer, np.flatnonzero(folds == k)) for k in range(settings.folds + 1)]
        notes = pa.concat_tables(rounds[turn].notes() for turn in np.unique(folds))
        arrays = {"folds": folds, "codes": prompt.codes, "gaps": rounds[-1].evidence.gaps}
        arrays |= {name: getattr(rounds[-1].evidence.terms, name) for name in _SPARSE}
        for name in ("general", "by_label"):
            arrays[name] = np.stack([getattr(each.evidence, name) for each in rounds])
        models = rounds[0].fitted(), rounds[-1].fitted()
        return cls(prompt.scale, arrays), *models, notes.take(_ungrouping(folds))

    def examples(self, turn: int, share: float = 1) -> Examples:
        """What the shared model of a round may learn from, or the first `share` of that."""
        kept = np.flatnonzero(self.arrays["folds"] != turn)
        kept = kept[: int(np.ceil(share * len(kept)))]
        return Examples(self.scale, self._evidence(turn).take(kept), self.arrays["codes"][kept])

    def cross_validate(self, shared: Sequence[Shared]) -> tuple[Decisions, list[Rule]]:
        """Each response's score from the round that never saw it, and each round's rule."""
        folds, codes, found, rules = self.arrays["folds"], self.arrays["codes"], [], []
        for turn, model in enumerate(shared):
            chances = model.probabilities(self.scale, self._evidence(turn), True)[: len(folds)]
            rule = Rule.fit(chances[folds != turn], self.scale, codes[folds != turn])
            rules.append(rule if isinstance(model, Stack) else Rule())  # the tree is as published
            found.append(rules[-1].decide(chances[folds == turn], self.scale))
        columns = (np.concatenate(each)[_ungrouping(folds)] for each in zip(*found, strict=True))
        return Decisions(*columns), rules

    def _evidence(self, turn: int) -> Evidence:
        saved = self.arrays
        terms = sparse.csr_array(tuple(map(saved.get, _SPARSE)), (len(saved["gaps"]), TERM_COLUMNS))
        return Evidence(saved["general"][turn], terms, saved["gaps"], saved["by_label"][turn])


def _ungrouping(folds: Rows) -> Rows:
    """The order that puts results which came fold by fold back in their rows."""
    return np.argsort(np.argsort(folds, kind="stable"))


class Validated(NamedTuple):
    """What cross-validation says of one prompt, before calibration."""

    name: str
    trained: Trained
    references: Sequence[Reference]
    outcomes: Rows
    games: list[game_trials.Trial]


class Outcome(NamedTuple):
    model: Model
    prompts: Sequence[Validated]
    scores: Shards[pa.Table]
    """From cross-validation and before any policy, beside the responses' own columns."""


@dataclass(frozen=True)
class Training:
    """What executors do. Each prompt's `Rounds` and first model wait in `scratch` for later."""

    model: Model
    """As yet untrained."""
    method: Method
    settings: TrainSettings
    sampling: Sampling
    folder: str
    scratch: str

    def run(
        self, job: Job, name: str, lexicon: Lexicon, grouped: Shards, schema: pa.Schema
    ) -> Outcome:
        """`grouped` holds prompts with their rows, of this `schema`."""
        engine, sizes, prompts = job.engine, self.sampling.sizes, self.sampling.prompts
        fitted = grouped.map(partial(self._fit_prompt, lexicon))
        noted = job.checkpoint(name, fitted, pa.schema([*NOTES, *schema]), "Fitting prompts")
        limit = self.sampling.limit
        choices = sum(min(sizes[p], limit) * len(prompts[p].scale.labels) for p in sizes)
        if (share := min(1, SHARED_CHOICES / choices)) < 1:
            job.note(f"The shared model learns from a seeded {share:.0%} of the responses")
        with job.timed("fit_shared"):
            turns = range(self.settings.folds, -1, -1)  # the last round takes longest
            shared = engine.map(partial(self._fit_shared, share), turns, "Fitting the shared model")
        with job.timed("cross_validate"):
            groups = noted.map_tasks(lambda pieces: by_prompt(pa.concat_tables(pieces)))
            both = groups.map(partial(self._validate, shared[::-1])).keep(
                engine, "Cross-validating"
            )
            found = both.map(lambda each: each[0]).collect(engine, "Cross-validating", threads=True)
        calibration = Calibration.fit(np.sum([each.outcomes for each in found], axis=0))
        trained = {each.name: each.trained for each in found}
        counts = [own.counts for p, own in trained.items() if prompts[p].scale == self.model.scale]
        model = replace(
            self.model,
            shared=shared[0],
            calibration=calibration,
            prompts={**self.model.prompts, **trained},
            label_counts=tuple(map(sum, zip(*counts, strict=True))),
        )
        scores = both.map(lambda each: each[1]).map_tasks(in_one_piece).map(calibration.apply)
        return Outcome(model, found, scores)

    def _fit_prompt(self, lexicon: Lexicon, group: tuple[Prompt, pa.Table]) -> pa.Table:
        """Save a prompt's model. Returns its responses' rows, with their `NOTES`."""
        prompt, rows = group
        rounds, first, last, notes = Rounds.fit(prompt, self.settings, lexicon, self.method)
        saved_model.save_prompt(first, self.scratch)
        saved_model.save_prompt(last, self.folder)
        filesystem.write_arrays(saved_model.place_of(self.scratch, prompt.id), rounds.arrays)
        return beside(notes, rows)

    def _fit_shared(self, share: float, turn: int) -> Shared:
        examples = [
            self._rounds(name).examples(turn, share) for name in sorted(self.sampling.sizes)
        ]
        is_last = turn == self.settings.folds
        return SHARED[self.settings.scorer].fit(examples, self.settings.seed, for_unseen=is_last)

    def _validate(
        self, shared: Sequence[Shared], group: tuple[str, pa.Table]
    ) -> tuple[Validated, pa.Table]:
        """Games meet the first round's model, and come from the fold that it never saw."""
        (name, rows), rounds, games = group, self._rounds(group[0]), []
        decisions, rules = rounds.cross_validate(shared)
        scores = score_table(decisions, rows, rounds.scale)
        first, last = (
            Trained(rules[k].stretch, Profile.of(scores), rules[k].counts) for k in (0, -1)
        )
        if self.settings.games:
            held = rows[:: self.settings.folds]
            texts, labels = texts_of(held, "response"), texts_of(held, "label")
            good = [t for t, label in zip(texts, labels, strict=True) if rounds.scale.is_top(label)]
            scorer = PromptScorer(saved_model.load_prompt(self.scratch, name), self.method)
            model = replace(self.model, shared=shared[0], prompts={name: first})
            games = game_trials.try_games(model, scorer, good, self.settings)
        is_right = decisions.codes == rounds.arrays["codes"]
        outcomes = count_outcomes(decisions.probabilities, is_right)
        references = saved_model.load_description(self.folder, name).references
        validated = Validated(name, last, references, outcomes, games)
        return validated, beside(scores, rows.drop_columns(NOTES.names))

    def _rounds(self, name: str) -> Rounds:
        arrays = filesystem.read_arrays(saved_model.place_of(self.scratch, name))
        return Rounds(self.sampling.prompts[name].scale, arrays)
