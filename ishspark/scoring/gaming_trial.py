"""How many games would get through a model: earn credit, with no call for review."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ishspark.job.job import Job
from ishspark.report.wording import counted
from ishspark.scoring.responses.intake import some
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.rows import table_of
from ishspark.scoring.scorers.gaming.games import Games
from ishspark.scoring.scorers.prompt_scorer import PromptScorer
from ishspark.scoring.scorers.scorer import Model
from ishspark.scoring.settings import TrainSettings

Row = tuple[str, str, int, int]

EASILY_GAMED = 0.25


def try_games(
    model: Model, scorer: PromptScorer, held_out: Prompt, settings: TrainSettings
) -> list[Row]:
    """Spoil the samples, and the top-scorers that the model has not seen, and score the results.

    They are scored as if the prompt were cleared.
    """
    answers = [*held_out.top_scorers().responses, *held_out.samples]
    games = list(Games(held_out, settings.seed).of(answers, settings.games))
    texts = [text for _, text in games]
    # What the screen stops cannot get through, and need not cost an entailment model's time.
    reasons = scorer.screen.reasons(texts, scorer.reading.read(texts)).names if games else []
    left = [game for game, reason in zip(games, reasons, strict=True) if not reason]
    through: Counter[str] = Counter()
    if left:
        clearance = replace(model.clearance(held_out.id, settings.min_confidence), is_cleared=True)
        scores = model.score(scorer, [text for _, text in left], clearance)
        earning = held_out.scale.earning[held_out.scale.codes(scores["predicted"].to_pylist())]
        through.update(
            left[row][0] for row in np.flatnonzero(earning & ~scores["review"].to_numpy())
        )
    tried = Counter(kind for kind, _ in games)
    return [(held_out.id, kind, count, through[kind]) for kind, count in tried.items()]


def write_gaming(job: Job, rows: Sequence[Row]) -> None:
    job.write_table(
        "gaming", table_of(sorted(rows), "prompt_id kind tried:i got_through:i"), labels=["kind"]
    )
    tried, through = Counter[str](), Counter[str]()
    for prompt, _, count, passed in rows:
        tried[prompt] += count
        through[prompt] += passed
    if rows:
        job.say(
            f"Of {counted(tried.total(), 'answer')} gamed in ways that the checks were fitted to, "
            f"{through.total():,} would earn credit without review; new ways will do better"
        )
    if weak := [prompt for prompt in tried if through[prompt] > EASILY_GAMED * tried[prompt]]:
        job.say(f"  Over {EASILY_GAMED:.0%} get through for {some(weak)}")
    job.count(games=tried.total(), games_through=through.total(), easily_gamed=sorted(weak))
