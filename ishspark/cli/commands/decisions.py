from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import job_command, option
from ishspark.cli.workspaces import WorkspaceFolder, open_store, read_verdicts

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(disposable=True)
def decisions(
    job: "Job",
    workspace: WorkspaceFolder,
    verdicts: Annotated[
        list[str] | None,
        option("--verdicts", "FILE", "Verdicts on pairs or leaks to import. May be repeated."),
    ] = None,
    who: Annotated[
        str | None, option("--who", "NAME", "Who decided, where a row does not say. Default: you.")
    ] = None,
    settle: Annotated[
        bool, option("--settle", None, "As the lead: these verdicts overrule everybody else's.")
    ] = False,
) -> None:
    """Import verdict files into a workspace, and export all its decisions.

    Example: `ishspark decisions biology --verdicts verdicts.csv --who "Content panel"`
    """
    from ishspark.workspace import decision_tables, verdict_files

    with open_store(job, workspace) as store:
        if (rows := read_verdicts(job, verdicts)) is not None:
            verdict_files.import_rows(job, store, rows, who, settle)
        decision_tables.write(job, store)
