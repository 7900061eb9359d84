from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import inputs, job_command, option
from ishspark.cli.scoring_flags import MinAgreement, Seed, Subgroups, Ways
from ishspark.scoring.settings import EvaluateSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(EvaluateSettings)
def evaluate(
    job: "Job",
    scores: Annotated[list[str], inputs("SCORES", "Tables of prompt_id, label and predicted")],
    subgroup: Subgroups = None,
    ways: Ways = None,
    seed: Seed = None,
    min_agreement: MinAgreement = None,
    pass_mark: Annotated[
        float | None, option("--pass-mark", "X", "Count the results that the machine would change.")
    ] = None,
    candidate: Annotated[
        str | None, option("--candidate", "COLUMN", "Whose each response is, for --pass-mark.")
    ] = None,
    top_label: Annotated[
        str | None,
        option("--top-label", "LABEL", "The name that is worth a point. Default: correct."),
    ] = None,
) -> None:
    """Measure how well machine scores agree with human ones, for each prompt and overall.

    Example: `ishspark evaluate scores --subgroup gender --out agreement`
    """
    from ishspark.scoring.evaluate import run

    settings = job.settings(
        EvaluateSettings,
        subgroups=subgroup or None,
        ways=ways,
        seed=seed,
        min_agreement=min_agreement,
        pass_mark=pass_mark,
        candidate=candidate,
        top_label=top_label,
    )
    run(job, scores, settings)
