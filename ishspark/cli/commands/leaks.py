"""The command `leaks`, on files or on a workspace."""

from typing import TYPE_CHECKING, Any

from ishspark.cli.commands.workspace import open_store, read_verdicts, sole_workspace
from ishspark.cli.common import job_command
from ishspark.cli.flags import BANK, ENCODER, GLOSSARY, SEVERAL, SPACE, flag, switch
from ishspark.errors import InputError
from ishspark.leaks.settings import LeakSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(
    BANK,
    flag(
        "--sources PATH...",
        "Text, web pages, PDF, DOCX, chats, screenshots, tables of posts; folders or zips.",
        SEVERAL,
    ),
    flag("--min-score X", "Keep leaks with a score >= X. Default: 0.5.", float),
    ENCODER,
    GLOSSARY,
    flag("--previous DIR", "An earlier scan: mark what is new since."),
    flag("--verdicts FILE", "Verdicts from an earlier report. May be repeated.", SEVERAL),
    SPACE,
    flag("--max-file-mb N", "The largest source to read. Default: 1024.", int),
    flag("--pass-over PATTERN", "A source that may stay unread. May be repeated.", SEVERAL),
    switch("--keep-sources", "Copy the sources into BANK, if it is a workspace."),
    settings=LeakSettings,
)
def leaks(
    job: "Job",
    bank: list[str],
    sources: list[str] | None,
    glossary: str | None,
    previous: str | None,
    verdicts: list[str] | None,
    space: str | None,
    keep_sources: bool,
    **flags: Any,
) -> None:
    """Find the bank's items in collected pages and documents, and list those to retire.

    Example: `ishspark leaks bank.xlsx --sources collected/ --out scan`
    """
    job.start_workers("ishspark.leaks.pipeline")
    from ishspark.decisions.files import read_entries
    from ishspark.leaks.pipeline import run

    flags["pass_over"] = tuple(flags["pass_over"] or ()) or None
    rows = read_verdicts(job, verdicts)
    if folder := sole_workspace(bank):
        from ishspark.workspace import leak_scan, search

        if previous:
            job.warn("--previous is not used: a workspace remembers its own scans")
        terms = search.read_glossary(job, glossary)
        request = leak_scan.Request(sources or [], flags, keep_sources, terms, space, rows)
        with open_store(job, folder) as store:
            leak_scan.run(job, store, request)
        return
    if keep_sources:
        raise InputError("--keep-sources needs a workspace as the bank: see ishspark sync --help")
    settings, glossed = job.settings(LeakSettings, **flags), job.reader.glossary(glossary)
    decided = None if rows is None else read_entries(rows, job.warn)
    run(job, bank, sources or [], space, previous, settings, glossed, decided)
