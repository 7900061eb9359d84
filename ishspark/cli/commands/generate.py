from typing import TYPE_CHECKING, Annotated

import typer

from ishspark.cli.common import job_command, option
from ishspark.pools.generation.settings import GenerateSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job

MODELS_HELP = "Item models in YAML: files, folders, globs or URIs."


@job_command(GenerateSettings)
def generate(
    job: "Job",
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=MODELS_HELP)],
    sample: Annotated[
        int | None, option("--sample", "N", "Draw N items from each model. Default: all.")
    ] = None,
    balance: Annotated[
        str | None,
        option("--balance", "NAME", "Spread the sample evenly over key, an element or a field."),
    ] = None,
    seed: Annotated[
        int | None, option("--seed", "N", "Decides the sample and the option order. Default: 0.")
    ] = None,
    format: Annotated[
        str | None,
        option("--format", "xlsx|qti|moodle|html", "Export the items for review or use."),
    ] = None,
) -> None:
    """Generate items from item models.

    Example: `ishspark generate models/ --sample 500 --out pool`
    """
    from ishspark.pools.generation.pipeline import run

    settings = job.settings(GenerateSettings, sample=sample, balance=balance, seed=seed)
    run(job, models, settings, format and format.lower())
