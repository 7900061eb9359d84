"""The commands that keep a workspace, and what `enemies` and `leaks` need of one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ishspark.cli.common import job_command
from ishspark.cli.flags import (
    ALLOW_RETIREMENTS,
    BANK,
    ENCODER,
    GLOSSARY,
    REQUIRED,
    SEVERAL,
    WITHIN,
    argument,
    command,
    flag,
    switch,
)
from ishspark.storage.workspaces import is_workspace
from ishspark.workspace.settings import FormSettings, SyncSettings

if TYPE_CHECKING:
    import pyarrow as pa

    from ishspark.job.job import Job
    from ishspark.workspace.store import Store

PORT = 8765
WORKSPACE = argument("DIR", "A workspace that `sync` made.", name="workspace")


def sole_workspace(bank: Sequence[str]) -> str | None:
    """The workspace that a bank is. Beside other inputs, one stands for its items alone."""
    return bank[0] if len(bank) == 1 and is_workspace(bank[0]) else None


def open_store(job: "Job", folder: str) -> "Store":
    from ishspark.workspace.store import Store, check_apart, local_folder

    check_apart(local_folder(folder), job.out)
    job.reader.pictures.folders.append(folder)
    return Store.synced(folder)


def read_verdicts(job: "Job", files: list[str] | None) -> "pa.Table | None":
    """The rows of `--verdicts`, if it is given."""
    from ishspark.decisions.files import open_verdicts

    if not files:
        return None
    return job.reader.accept(open_verdicts(files, job.reader.options), "verdicts").read()


@job_command(
    BANK,
    flag("--workspace DIR", "The folder to create or update.", default=REQUIRED),
    switch("--dry-run", "Only show what has changed."),
    ALLOW_RETIREMENTS,
    switch("--refresh", "Count the space of ISH anew, and compare all items."),
    flag("--min-score X", "Keep pairs from X up. Default: 0.5.", float),
    WITHIN,
    ENCODER,
    GLOSSARY,
    settings=SyncSettings,
    disposable=True,
)
def sync(
    job: "Job",
    bank: list[str],
    workspace: str,
    dry_run: bool,
    allow_retirements: bool,
    refresh: bool,
    glossary: str | None,
    **search: Any,
) -> None:
    """Remember the bank from month to month: its items' versions, their enemies, and decisions.

    Give the whole bank each time. The workspace keeps the settings of its search; give `none`
    to take back a column, an encoder or a glossary.

    Example: `ishspark sync bank.xlsx --workspace biology`
    """
    from ishspark.workspace.search import read_glossary
    from ishspark.workspace.store import local_folder
    from ishspark.workspace.sync import Request, run

    settings, terms = job.settings(SyncSettings), read_glossary(job, glossary)
    request = Request(settings, search, terms, dry_run, allow_retirements, refresh)
    run(job, job.reader.open_items(bank), local_folder(workspace), request)


@job_command(
    WORKSPACE,
    flag("--forms FILE", "Forms to check: form, id. Default: all that are kept.", SEVERAL),
    flag("--match COLUMN", "A substitute agrees in it. Default: topic; `none` for none.", SEVERAL),
    flag("--nearest COLUMN", "A substitute is as near as can be in this number.", SEVERAL),
    flag("--substitutes N", "How many to rank for each item. Default: 3.", int),
    flag("--eligible STATUS", "A status that a substitute may have. It is remembered.", SEVERAL),
    flag("--closest N", "Each form's closest pairs to read. Default: 50.", int),
    flag("--withdraw FORM", "A form that is no longer to be kept.", SEVERAL),
    flag("--sign-off FORM", "As the lead: sign off a form whose closest pairs are read.", SEVERAL),
    flag("--who NAME", "Who signs. Default: you."),
    settings=FormSettings,
)
def forms(
    job: "Job",
    workspace: str,
    forms: list[str] | None,
    withdraw: list[str] | None,
    sign_off: list[str] | None,
    who: str | None,
    **flags: Any,
) -> None:
    """Check forms for enemies and for leaked or retired items, and repair them.

    Exits 3 unless every form passes. The flags that name a column, a status or a form may be
    repeated.

    Example: `ishspark forms biology --forms forms.csv --match topic --nearest difficulty`
    """
    from ishspark.forms.files import open_forms
    from ishspark.workspace.form_check import Request, run

    settings = job.settings(FormSettings, **flags)
    with open_store(job, workspace) as store:
        file = open_forms(job, forms) if forms else None
        run(job, store, Request(file, settings, withdraw or (), sign_off or (), who))


@job_command(
    WORKSPACE,
    flag("--verdicts FILE", "Verdicts on pairs or leaks to import. May be repeated.", SEVERAL),
    flag("--who NAME", "Who decided, where a row does not say. Default: you."),
    switch("--settle", "As the lead: these verdicts overrule everybody else's."),
    disposable=True,
)
def decisions(
    job: "Job", workspace: str, verdicts: list[str] | None, who: str | None, settle: bool
) -> None:
    """Import verdict files into a workspace, and export all its decisions.

    Example: `ishspark decisions biology --verdicts verdicts.csv --who "Content panel"`
    """
    from ishspark.workspace import decision_tables, verdict_files

    with open_store(job, workspace) as store:
        if (rows := read_verdicts(job, verdicts)) is not None:
            verdict_files.import_rows(job, store, rows, who, settle)
        decision_tables.write(job, store)


@job_command(WORKSPACE, argument("ID", "An id that the item has, or once had."), disposable=True)
def history(job: "Job", workspace: str, id: str) -> None:
    """Tell one item's history: its versions, enemies, leaks, decisions and forms.

    Example: `ishspark history biology BIO-01`
    """
    from ishspark.workspace.history import run

    with open_store(job, workspace) as store:
        run(job, store, id)


@command(
    argument("DIR", "A workspace, or the output of score.", name="folder"),
    flag("--port N", f"Default: {PORT}. With 0, any port that is free.", int, default=PORT),
    flag("--host ADDRESS", "Where to listen. Default: on this machine only.", default="127.0.0.1"),
    flag("--url URL", "The address that reviewers use, as behind a TLS proxy."),
    flag("--lead NAME", "The name under which the printed link signs in."),
)
def review(folder: str, port: int, host: str, url: str | None, lead: str | None) -> None:
    """Let a panel review findings or responses in a browser. Prints the lead's private link.

    Example: `ishspark review workspace`
    """
    from ishspark.review.server import serve

    serve(folder, host, port, url, lead)
