"""The stages of training: prompts' own models, the shared models, and cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.engine.shards import Shards
from ishspark.job.job import Job
from ishspark.scoring import gaming_trial
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.rows import beside, by_prompt, in_one_piece, texts_of
from ishspark.scoring.responses.sampling import Sampling
from ishspark.scoring.scorers.decisions import Calibration, count_outcomes
from ishspark.scoring.scorers.drift import Profile
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_scorer import NOTES, PromptScorer
from ishspark.scoring.scorers.saved_model import (
    load_description,
    load_prompt,
    place_of,
    save_prompt,
)
from ishspark.scoring.scorers.scorer import SHARED, Model, Shared, Trained, score_table
from ishspark.scoring.scorers.training import Rounds, fit_prompt
from ishspark.scoring.settings import TrainSettings
from ishspark.scoring.summaries.references import Reference
from ishspark.scoring.summaries.relations import Lexicon
from ishspark.storage import filesystem

Group = tuple[str, pa.Table]

SHARED_CHOICES = 150_000
"""The shared model learns from a seeded sample of about this many responses times labels."""


class Outcome(NamedTuple):
    model: Model
    references: Mapping[str, Sequence[Reference]]
    scores: Shards[pa.Table]
    """From cross-validation and before any policy, beside the responses' own columns."""
    games: Callable[[Model], list[gaming_trial.Row]]


def train_prompts(
    job: Job,
    name: str,
    stages: "Stages",
    method: Method,
    lexicon: Lexicon,
    grouped: Shards,
    schema: pa.Schema,
    model: Model,
) -> Outcome:
    """Fill in an untrained `model`. `grouped` holds prompts with their rows, of this `schema`."""
    engine, sizes = job.engine, stages.sampling.sizes
    fitted = grouped.map(partial(stages.fit_prompt, lexicon, method))
    noted = job.checkpoint(name, fitted, pa.schema([*NOTES, *schema]), "Fitting prompts")
    groups = noted.map_tasks(lambda pieces: by_prompt(pa.concat_tables(pieces)))
    limit, prompts = stages.sampling.limit, stages.sampling.prompts
    choices = sum(min(sizes[p], limit) * len(prompts[p].scale.labels) for p in sizes)
    if (share := min(1, SHARED_CHOICES / choices)) < 1:
        job.note(f"The shared model learns from a seeded {share:.0%} of the responses")
    with job.timed("fit_shared"):
        turns = range(stages.settings.folds + 1)
        shared = engine.map(partial(stages.fit_shared, share), turns, "Fitting the shared model")
    with job.timed("cross_validate"):
        found = groups.map(partial(stages.summarise, shared)).collect(engine, "Cross-validating")
    calibration = Calibration.fit(np.sum([outcomes for *_, outcomes in found], axis=0))
    trained = {**model.prompts, **{name: facts for name, facts, _, _ in found}}
    model = replace(model, shared=shared[-1], calibration=calibration, prompts=trained)

    def games(final: Model) -> list[gaming_trial.Row]:
        first = replace(final, shared=shared[0])
        return groups.flat_map(partial(stages.games, first, method)).collect(engine, "Trying games")

    scores = groups.map(partial(stages.scores, shared, calibration)).map_tasks(in_one_piece)
    return Outcome(
        model,
        {name: chosen for name, _, chosen, _ in found},
        scores.keep(engine, "Cross-validating"),
        games,
    )


@dataclass(frozen=True)
class Stages:
    """What executors do. Each prompt's `Rounds` and first model wait in `scratch` for later."""

    settings: TrainSettings
    sampling: Sampling
    folder: str
    scratch: str

    def fit_prompt(
        self, lexicon: Lexicon, method: Method, group: tuple[Prompt, pa.Table]
    ) -> pa.Table:
        """Save a prompt's model. Returns its responses' rows, with their `NOTES`."""
        prompt, rows = group
        (first, last), rounds, notes = fit_prompt(prompt, self.settings, lexicon, method)
        save_prompt(first, self.scratch)
        save_prompt(last, self.folder)
        filesystem.write_arrays(place_of(self.scratch, prompt.id), rounds.arrays)
        return beside(notes, rows)

    def fit_shared(self, share: float, turn: int) -> Shared:
        examples = [
            self._rounds(name).examples(turn, share) for name in sorted(self.sampling.sizes)
        ]
        return SHARED[self.settings.scorer].fit(
            examples, self.settings.seed, for_unseen=turn == self.settings.folds
        )

    def summarise(
        self, shared: Sequence[Shared], group: Group
    ) -> tuple[str, Trained, Sequence[Reference], NDArray[np.int64]]:
        """What the model keeps of a prompt, its references, and the outcomes to calibrate on."""
        (name, rows), rounds = group, self._rounds(group[0])
        decisions = rounds.cross_validate(shared)
        profile = Profile.of(score_table(decisions, rows, rounds.scale, Calibration()))
        trained = Trained(rounds.stretch(shared[-1], len(shared) - 1), profile)
        is_right = decisions.codes == rounds.arrays["codes"]
        outcomes = count_outcomes(decisions.probabilities, is_right)
        return name, trained, load_description(self.folder, name).references, outcomes

    def scores(self, shared: Sequence[Shared], calibration: Calibration, group: Group) -> pa.Table:
        rows, rounds = group[1], self._rounds(group[0])
        scores = score_table(rounds.cross_validate(shared), rows, rounds.scale, calibration)
        return beside(scores, rows.drop_columns(NOTES.names))

    def games(self, first: Model, method: Method, group: Group) -> list[gaming_trial.Row]:
        """Against the first round's model, from the fold that it never saw."""
        name, rows = group[0], group[1][:: self.settings.folds]
        ids, responses, labels = (texts_of(rows, n) for n in ("response_id", "response", "label"))
        held_out = replace(self.sampling.prompts[name], ids=ids, responses=responses, labels=labels)
        scorer = PromptScorer(load_prompt(self.scratch, name), method)
        return gaming_trial.try_games(first, scorer, held_out, self.settings)

    def _rounds(self, name: str) -> Rounds:
        arrays = filesystem.read_arrays(place_of(self.scratch, name))
        return Rounds(self.sampling.prompts[name].scale, arrays)
