from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import job_command, option
from ishspark.cli.scoring_flags import CacheFolder, MinConfidence, PromptsFile, Responses
from ishspark.scoring.settings import ScoreSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(ScoreSettings)
def score(
    job: "Job",
    responses: Responses,
    model: Annotated[str, option("--model", "DIR", "The output of train.")],
    prompts: PromptsFile = None,
    min_confidence: MinConfidence = None,
    encoder: Annotated[
        str | None, option("--encoder", "[NAME]", "Where the model's encoder is, if it has moved.")
    ] = None,
    entailment: Annotated[
        str | None, option("--entailment", "[NAME]", "The same for its entailment model.")
    ] = None,
    cache: CacheFolder = None,
    monitor: Annotated[
        str | None,
        option(
            "--monitor", "SHARE", "Draw this share of released scores, as 5%, for a blind check."
        ),
    ] = None,
    seed: Annotated[int | None, option("--seed", "N", "For that draw. Default: 0.")] = None,
) -> None:
    """Score responses, release those that the model's policy allows, and look for drift.

    Example: `ishspark score new.csv --model model --out scores`
    """
    from ishspark.scoring.score import run

    settings = job.settings(
        ScoreSettings,
        min_confidence=min_confidence,
        encoder=encoder,
        entailment=entailment,
        cache=cache,
        monitor=monitor,
        seed=seed,
    )
    run(job, responses, prompts, model, settings)
