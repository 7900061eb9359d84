"""How many games would get through a model: earn credit, with no call for review."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.job.job import Job
from ishspark.report.wording import counted
from ishspark.scoring.checks.games import Games
from ishspark.scoring.responses.intake import some
from ishspark.scoring.responses.rows import schema_of
from ishspark.scoring.scorers.prompt_scorer import PromptScorer
from ishspark.scoring.scorers.scorer import Model
from ishspark.scoring.settings import TrainSettings

EASILY_GAMED = 0.25
SCHEMA = schema_of("prompt_id kind tried:i got_through:i")


class Trial(NamedTuple):
    prompt_id: str
    kind: str
    probability: float
    """Of the credit that it gets, before calibration. NaN if it gets none, or a check stops it."""


def try_games(
    model: Model, scorer: PromptScorer, good: Sequence[str], settings: TrainSettings
) -> list[Trial]:
    """Spoil the samples, and `good` answers that the model has not seen, and score the results."""
    prompt = scorer.fitted.prompt
    games = list(Games(prompt, settings.seed).of([*good, *prompt.samples], settings.games))
    texts, found = [text for _, text in games], list[float]()
    # What the screen stops cannot get through, and need not cost an entailment model's time.
    is_open = scorer.screen.reasons(texts, scorer.reading.read(texts)).open
    for batch, evidence, _ in scorer.examine(list(compress(texts, is_open))):
        decisions = model.decide(scorer, batch, evidence)[0]
        earns = prompt.scale.earning[decisions.codes] & ~batch.contradicts
        found += list(np.where(earns, decisions.probabilities, np.nan))
    chances = np.full(len(games), np.nan)
    chances[is_open] = found
    return [Trial(prompt.id, kind, each) for (kind, _), each in zip(games, chances, strict=True)]


def write_gaming(job: Job, model: Model, trials: Sequence[Trial], least: float | None) -> None:
    """Games count as if their prompts were cleared."""

    def gets_through(trial: Trial) -> bool:
        confidence = model.calibration_of(trial.prompt_id).confidence(np.array(trial.probability))
        return bool(confidence >= model.clearance(trial.prompt_id, least).min_confidence)

    rows = [(*trial[:2], 1, int(gets_through(trial))) for trial in trials]
    kinds = pd.DataFrame(rows, columns=SCHEMA.names).groupby(SCHEMA.names[:2], as_index=False).sum()
    job.write_table("gaming", pa.Table.from_pandas(kinds, SCHEMA, False), labels=["kind"])
    prompts, through = (
        kinds.groupby("prompt_id")[SCHEMA.names[2:]].sum(),
        int(kinds.got_through.sum()),
    )
    if trials:
        job.say(
            f"Of {counted(len(trials), 'answer')} gamed in ways that the checks were fitted to, "
            f"{through:,} would earn credit without review; new ways will do better"
        )
    if weak := prompts.index[prompts.got_through > EASILY_GAMED * prompts.tried].tolist():
        job.say(f"  Over {EASILY_GAMED:.0%} get through for {some(weak)}")
    job.count(games=len(trials), games_through=through, easily_gamed=weak)
