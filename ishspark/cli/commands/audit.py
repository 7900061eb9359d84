from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import SpaceFolder, inputs, job_command, option
from ishspark.pools.audit.settings import AuditSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(AuditSettings)
def audit(
    job: "Job",
    items: Annotated[list[str], inputs("ITEMS", "Items, best with a model column")],
    space: SpaceFolder = None,
    bank: Annotated[
        list[str] | None,
        option(
            "--bank", "BANK...", "Unrelated items to compare with, and to build the space from."
        ),
    ] = None,
    sample: Annotated[
        int | None, option("--sample", "N", "Audit N random items a model; the paper takes 100.")
    ] = None,
    seed: Annotated[int | None, option("--seed", "N", "Decides the sample. Default: 0.")] = None,
    select: Annotated[
        int | None, option("--select", "N", "Write up to N usable items a model as a bank.")
    ] = None,
    elements: Annotated[
        list[str] | None,
        option("--elements", "COLUMN,...", "Another generator's columns of element values."),
    ] = None,
    previous: Annotated[
        str | None, option("--previous", "DIR", "Compare with this earlier audit, in its space.")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        option("--fail-on", "isomorph|drift", "Exit with status 3 on this. May be given twice."),
    ] = None,
    drift: Annotated[
        float | None,
        option("--drift", "X", "A mean that moves by more has drifted. Default: 0.05."),
    ] = None,
    exact_items: Annotated[
        int | None,
        option(
            "--exact-items", "N", "Minimum and maximum are exact up to N items. Default: 5,000."
        ),
    ] = None,
) -> None:
    """Tell how many of each model's items can be used together, and what would give more.

    Example: `ishspark audit pool --bank bank.xlsx --select 20 --out audit`
    """
    from ishspark.pools.audit.pipeline import run

    settings = job.settings(
        AuditSettings,
        sample=sample,
        seed=seed,
        select=select,
        elements=elements,
        fail_on=fail_on and [gate.lower() for gate in fail_on],
        drift=drift,
        exact_items=exact_items,
    )
    run(job, items, space, bank or [], previous, settings)
