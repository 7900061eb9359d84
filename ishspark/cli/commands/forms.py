from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import job_command, option
from ishspark.cli.workspaces import WorkspaceFolder, open_store
from ishspark.workspace.settings import FormSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(FormSettings)
def forms(
    job: "Job",
    workspace: WorkspaceFolder,
    forms: Annotated[
        list[str] | None,
        option("--forms", "FILE", "Forms to check: form, id. Default: all that are kept."),
    ] = None,
    match: Annotated[
        list[str] | None,
        option("--match", "COLUMN", "A substitute agrees in it. Default: topic; `none` for none."),
    ] = None,
    nearest: Annotated[
        list[str] | None,
        option("--nearest", "COLUMN", "A substitute is as near as can be in this number."),
    ] = None,
    substitutes: Annotated[
        int | None, option("--substitutes", "N", "How many to rank for each item. Default: 3.")
    ] = None,
    eligible: Annotated[
        list[str] | None,
        option("--eligible", "STATUS", "A status that a substitute may have. It is remembered."),
    ] = None,
    closest: Annotated[
        int | None, option("--closest", "N", "Each form's closest pairs to read. Default: 50.")
    ] = None,
    withdraw: Annotated[
        list[str] | None, option("--withdraw", "FORM", "A form that is no longer to be kept.")
    ] = None,
    sign_off: Annotated[
        list[str] | None,
        option("--sign-off", "FORM", "As the lead: sign off a form whose closest pairs are read."),
    ] = None,
    who: Annotated[str | None, option("--who", "NAME", "Who signs. Default: you.")] = None,
) -> None:
    """Check forms for enemies and for leaked or retired items, and repair them.

    Exits 3 unless every form passes. The flags that name a column, a status or a form may be
    repeated.

    Example: `ishspark forms biology --forms forms.csv --match topic --nearest difficulty`
    """
    from ishspark.forms.files import open_forms
    from ishspark.workspace.form_check import Request, run

    flags = {"match": match, "nearest": nearest, "eligible": eligible}
    settings = job.settings(FormSettings, substitutes=substitutes, closest=closest, **flags)
    with open_store(job, workspace) as store:
        file = open_forms(job, forms) if forms else None
        run(job, store, Request(file, settings, withdraw or (), sign_off or (), who))
