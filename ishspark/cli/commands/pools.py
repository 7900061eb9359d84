"""The commands for generated pools."""

from typing import TYPE_CHECKING, Any

from ishspark.cli.commands.workspace import read_verdicts
from ishspark.cli.common import job_command
from ishspark.cli.flags import ENCODER, GLOSSARY, SEVERAL, SPACE, argument, flag, inputs
from ishspark.pools.settings import AuditSettings, GenerateSettings, SelectSettings
from ishspark.storage.workspaces import is_workspace

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(
    argument("MODEL...", "Item models in YAML: files, folders, globs or URIs.", SEVERAL),
    flag("--sample N", "Draw N items from each model. Default: all.", int),
    flag("--balance NAME", "Spread the sample evenly over key, an element or a field."),
    flag("--seed N", "Decides the sample and the option order. Default: 0.", int),
    flag("--format xlsx|qti|moodle|html", "Export the items for review or use."),
    settings=GenerateSettings,
)
def generate(job: "Job", model: list[str], format: str | None, **flags: Any) -> None:
    """Generate items from item models.

    Example: `ishspark generate models/ --sample 500 --out pool`
    """
    job.start_workers("ishspark.pools.generation.pipeline")
    from ishspark.pools.generation.pipeline import run

    run(job, model, job.settings(GenerateSettings, **flags), format and format.lower())


@job_command(
    inputs("ITEMS", "Items, best with a model column"),
    SPACE,
    flag(
        "--bank BANK...", "Unrelated items to compare with, and to build the space from.", SEVERAL
    ),
    flag("--sample N", "Audit N random items a model; the paper takes 100.", int),
    flag("--seed N", "Decides the sample. Default: 0.", int),
    flag("--select N", "Write up to N usable items a model as a bank.", int),
    flag("--elements COLUMN,...", "Another generator's columns of element values.", SEVERAL),
    flag("--previous DIR", "Compare with this earlier audit, in its space."),
    flag("--fail-on isomorph|drift", "Exit with status 3 on this. May be given twice.", SEVERAL),
    flag("--drift X", "A mean that moves by more has drifted. Default: 0.05.", float),
    flag("--exact-items N", "Minimum and maximum are exact up to N items. Default: 5,000.", int),
    settings=AuditSettings,
)
def audit(
    job: "Job",
    items: list[str],
    space: str | None,
    bank: list[str] | None,
    previous: str | None,
    **flags: Any,
) -> None:
    """Tell how many of each model's items can be used together, and what would give more.

    Example: `ishspark audit pool --bank bank.xlsx --select 20 --out audit`
    """
    job.start_workers("ishspark.pools.audit.pipeline")
    from ishspark.pools.audit.pipeline import run

    run(job, items, space, bank or [], previous, job.settings(AuditSettings, **flags))


@job_command(
    inputs("POOL", "Items to choose from"),
    flag("--count N", "How many items to take. Exits 3 if fewer can be had.", int),
    flag("--against BANK...", "Take no enemy of these items.", SEVERAL),
    flag("--balance COLUMN,...", "Spread evenly over these columns or elements, or key.", SEVERAL),
    flag("--eligible STATUS,...", "Take only these. Default: all but the retired.", SEVERAL),
    flag("--verdicts FILE", "Decisions on pairs, beside a workspace's. May be repeated.", SEVERAL),
    ENCODER,
    GLOSSARY,
    settings=SelectSettings,
)
def select(
    job: "Job",
    pool: list[str],
    against: list[str] | None,
    verdicts: list[str] | None,
    glossary: str | None,
    **flags: Any,
) -> None:
    """Take the most varied items of a pool, with no enemies among them.

    Example: `ishspark select pool --count 200 --against bank.xlsx --balance key --out chosen`
    """
    from ishspark.decisions.files import read_entries
    from ishspark.pools.selection import pipeline

    settings, terms = job.settings(SelectSettings, **flags), job.reader.glossary(glossary)
    items = job.reader.open_items(pool, "pool")
    bank = job.reader.open_items(against, "against") if against else None
    rows = read_verdicts(job, verdicts)
    known = pipeline.Known([] if rows is None else read_entries(rows, job.warn))
    if any(map(is_workspace, [*pool, *(against or ())])):
        from ishspark.workspace.selection import add_known

        add_known(known, pool, against or ())
    pipeline.select(job, items, settings, bank, terms, known)
