from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import Bank, EncoderName, GlossaryFile, job_command, option
from ishspark.workspace.settings import SyncSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(SyncSettings, disposable=True)
def sync(
    job: "Job",
    bank: Bank,
    workspace: Annotated[str, option("--workspace", "DIR", "The folder to create or update.")],
    dry_run: Annotated[bool, option("--dry-run", None, "Only show what has changed.")] = False,
    allow_retirements: Annotated[
        bool, option("--allow-retirements", None, "Even if over a fifth of the bank is gone.")
    ] = False,
    refresh: Annotated[
        bool, option("--refresh", None, "Count the space of ISH anew, and compare all items.")
    ] = False,
    min_score: Annotated[
        float | None, option("--min-score", "X", "Keep pairs from X up. Default: 0.5.")
    ] = None,
    within: Annotated[
        str | None, option("--within", "COLUMN", "Compare only items that agree in this column.")
    ] = None,
    encoder: EncoderName = None,
    glossary: GlossaryFile = None,
) -> None:
    """Remember the bank from month to month: its items' versions, their enemies, and decisions.

    Give the whole bank each time. The workspace keeps the settings of its search; give `none`
    to take back a column, an encoder or a glossary.

    Example: `ishspark sync bank.xlsx --workspace biology`
    """
    from ishspark.workspace.search import read_glossary
    from ishspark.workspace.store import local_folder
    from ishspark.workspace.sync import Request, run

    search = {"min_score": min_score, "within": within, "encoder": encoder}
    settings, terms = job.settings(SyncSettings), read_glossary(job, glossary)
    request = Request(settings, search, terms, dry_run, allow_retirements, refresh)
    run(job, job.reader.open_items(bank), local_folder(workspace), request)
