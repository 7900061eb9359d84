"""The commands that score short answers."""

from typing import TYPE_CHECKING, Any

from ishspark.cli.common import job_command
from ishspark.cli.flags import ENCODER, REQUIRED, SEVERAL, flag, inputs, switch
from ishspark.scoring.settings import (
    DEFAULT_ENTAILMENT,
    EvaluateSettings,
    FeaturesSettings,
    ReferencesSettings,
    ScoreSettings,
    TrainSettings,
)

if TYPE_CHECKING:
    from ishspark.job.job import Job

RESPONSES = inputs("RESPONSES", "Tables of responses, or SemEval-2013 XML")
PROMPTS = flag("--prompts FILE", "A table of prompt_id, question and reference.")
WAYS = flag("--ways 3|2", "Collapse SemEval-2013's five labels.", int)
TOP_LABEL = flag("--top-label LABEL", "The top-scorers' label. Default: correct, or the highest.")
REFERENCES = flag("--references sample|graph|mead|all", "What to compare with. Default: mead.")
SEED = flag("--seed N", "For samples, folds and ties. Default: 0.", int)
MIN_CONFIDENCE = flag(
    "--min-confidence X", "Review scores below this. Default: the model's cut, or 0.6.", float
)
MIN_AGREEMENT = flag("--min-agreement X", "Choose each prompt's cut for this, as 0.9 or qwk=0.8.")
CACHE = flag("--cache DIR", "Keep the entailment model's results here between runs.")
SUBGROUPS = flag(
    "--subgroup COLUMN",
    "Break agreement down by this. Default: columns of few values.",
    SEVERAL,
    name="subgroups",
)


@job_command(
    RESPONSES,
    flag("--method graph|mead", "How to summarise. Default: graph."),
    PROMPTS,
    TOP_LABEL,
    WAYS,
    SEED,
    settings=ReferencesSettings,
)
def references(job: "Job", responses: list[str], prompts: str | None, **flags: Any) -> None:
    """Distil each prompt's top-scoring responses into a few reference answers.

    Example: `ishspark references scored.csv --out references`
    """
    from ishspark.scoring.references import run_references

    run_references(job, responses, prompts, job.settings(ReferencesSettings, **flags))


@job_command(RESPONSES, REFERENCES, PROMPTS, TOP_LABEL, WAYS, SEED, settings=FeaturesSettings)
def features(job: "Job", responses: list[str], prompts: str | None, **flags: Any) -> None:
    """Compute the eight overlap features of each response, against references and the question.

    Example: `ishspark features scored.csv --references sample --out features`
    """
    from ishspark.scoring.references import run_features

    run_features(job, responses, prompts, job.settings(FeaturesSettings, **flags))


@job_command(
    inputs("RESPONSES", "Scored responses, which a --rubric can do without", default=None),
    flag("--rubric FILE", "A table of prompt_id, criterion and points."),
    flag("--entailment [NAME]", f"Judge what answers say, by default with {DEFAULT_ENTAILMENT}."),
    CACHE,
    flag("--scorer paper|best", "The paper's tree, or ours. Default: best."),
    REFERENCES,
    ENCODER,
    PROMPTS,
    TOP_LABEL,
    WAYS,
    SUBGROUPS,
    MIN_CONFIDENCE,
    MIN_AGREEMENT,
    switch("--no-responses", "Save a model that holds no training response."),
    SEED,
    settings=TrainSettings,
)
def train(
    job: "Job",
    responses: list[str] | None,
    rubric: str | None,
    prompts: str | None,
    no_responses: bool,
    **flags: Any,
) -> None:
    """Learn to score from scored responses or a rubric, and report cross-validated agreement.

    Example: `ishspark train scored.csv --out model`
    """
    job.start_workers("ishspark.scoring.train")
    from ishspark.scoring.train import run

    settings = job.settings(TrainSettings, keep_responses=False if no_responses else None, **flags)
    run(job, responses or [], prompts, rubric, settings)


@job_command(
    RESPONSES,
    flag("--model DIR", "The output of train.", default=REQUIRED),
    PROMPTS,
    MIN_CONFIDENCE,
    flag("--encoder [NAME]", "Where the model's encoder is, if it has moved."),
    flag("--entailment [NAME]", "The same for its entailment model."),
    CACHE,
    flag("--monitor SHARE", "Draw this share of released scores, as 5%, for a blind check."),
    flag("--seed N", "For that draw. Default: 0.", int),
    settings=ScoreSettings,
)
def score(job: "Job", responses: list[str], model: str, prompts: str | None, **flags: Any) -> None:
    """Score responses, release those that the model's policy allows, and look for drift.

    Example: `ishspark score new.csv --model model --out scores`
    """
    job.start_workers("ishspark.scoring.score")
    from ishspark.scoring.score import run

    run(job, responses, prompts, model, job.settings(ScoreSettings, **flags))


@job_command(
    inputs("SCORES", "Tables of prompt_id, label and predicted"),
    SUBGROUPS,
    WAYS,
    SEED,
    MIN_AGREEMENT,
    flag("--pass-mark X", "Count the results that the machine would change.", float),
    flag("--candidate COLUMN", "Whose each response is, for --pass-mark."),
    flag("--top-label LABEL", "The name that is worth a point. Default: correct."),
    settings=EvaluateSettings,
)
def evaluate(job: "Job", scores: list[str], **flags: Any) -> None:
    """Measure how well machine scores agree with human ones, for each prompt and overall.

    Example: `ishspark evaluate scores --subgroup gender --out agreement`
    """
    from ishspark.scoring.evaluate import run

    run(job, scores, job.settings(EvaluateSettings, **flags))
