from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import Bank, EncoderName, GlossaryFile, SpaceFolder, job_command, option
from ishspark.cli.workspaces import open_store, read_verdicts, sole_workspace
from ishspark.errors import InputError
from ishspark.leaks.settings import LeakSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(LeakSettings)
def leaks(
    job: "Job",
    bank: Bank,
    sources: Annotated[
        list[str] | None,
        option(
            "--sources",
            "PATH...",
            "Text, web pages, PDF, DOCX, chats, screenshots, tables of posts; folders or zips.",
        ),
    ] = None,
    min_score: Annotated[
        float | None, option("--min-score", "X", "Keep leaks with a score >= X. Default: 0.5.")
    ] = None,
    encoder: EncoderName = None,
    glossary: GlossaryFile = None,
    previous: Annotated[
        str | None, option("--previous", "DIR", "An earlier scan: mark what is new since.")
    ] = None,
    verdicts: Annotated[
        list[str] | None,
        option("--verdicts", "FILE", "Verdicts from an earlier report. May be repeated."),
    ] = None,
    space: SpaceFolder = None,
    max_file_mb: Annotated[
        int | None, option("--max-file-mb", "N", "The largest source to read. Default: 1024.")
    ] = None,
    pass_over: Annotated[
        list[str] | None,
        option("--pass-over", "PATTERN", "A source that may stay unread. May be repeated."),
    ] = None,
    keep_sources: Annotated[
        bool, option("--keep-sources", None, "Copy the sources into BANK, if it is a workspace.")
    ] = False,
) -> None:
    """Find the bank's items in collected pages and documents, and list those to retire.

    Example: `ishspark leaks bank.xlsx --sources collected/ --out scan`
    """
    from ishspark.decisions.files import read_entries
    from ishspark.leaks.pipeline import run

    flags = {
        "min_score": min_score,
        "encoder": encoder,
        "max_file_mb": max_file_mb,
        "pass_over": tuple(pass_over) if pass_over else None,
    }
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
    settings = job.settings(LeakSettings, **flags)
    run(
        job,
        bank,
        sources or [],
        space,
        previous,
        settings,
        job.reader.glossary(glossary),
        None if rows is None else read_entries(rows, job.warn),
    )
