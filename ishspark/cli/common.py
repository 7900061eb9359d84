"""The frame that every job's command runs in."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Parameter
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import typer

from ishspark.cli.flags import EVERY_JOB, Command, command
from ishspark.cli.pages import page_name, write_report
from ishspark.engine import TABLE
from ishspark.errors import InputError, Terminated
from ishspark.settings import Settings
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.text.languages import JOBS_WITHOUT_WORDS

if TYPE_CHECKING:
    from ishspark.job.job import Job

GATE_FAILED = 3
JOB_SETTINGS: dict[str, type[Settings]] = {}
"""What checks each table of a config file."""


def job_command(
    *own: Parameter, settings: type[Settings] | None = None, disposable: bool = False
) -> Callable[[Callable[..., str | None]], Command]:
    """Make a command of a function that takes a `Job` and then its `own` flags, by name.

    The function may return a line to print last. `settings` checks the command's table in a config
    file. A `disposable` result holds nothing that a workspace lacks, so in the default folder it
    is replaced without `--overwrite`.
    """

    def decorate(work: Callable[..., str | None]) -> Command:
        name = work.__name__
        shared = [f for f in EVERY_JOB if f.name != "language" or name not in JOBS_WITHOUT_WORDS]
        if settings:
            JOB_SETTINGS[name] = settings

        @command(*own, *shared)
        @wraps(work)
        def run(**flags: Any) -> None:
            given = SimpleNamespace(**{each.name: flags.pop(each.name, None) for each in EVERY_JOB})
            given.overwrite |= disposable and given.out is None
            try:
                job = _open_job(name, given)
                job.needs_spark = bool(given.out_tables) or any(map(_is_table, flags.values()))
                with job:
                    if job.needs_spark:
                        from ishspark.job import frames

                        flags = frames.open_catalog(job, flags, given.out_tables)
                    last_line = work(job, **flags)
            except (KeyboardInterrupt, Terminated):
                print("Interrupted. Nothing was written", file=sys.stderr)
                raise
            if given.out_tables:
                frames.save_tables(job, given.out_tables)
            _conclude(job, last_line)

        return run

    return decorate


def _conclude(job: "Job", last_line: str | None) -> None:
    page, out = page_name(job.name), str(job.out)
    written = f"Written to {out}" + f". Open {out.rstrip('/')}/{page}" * bool(page)
    print(*job.result.summary, written, *filter(None, [last_line]), sep="\n")
    if job.result.refusal:
        raise InputError(job.result.refusal)
    for reason in job.result.failed_gates:
        print(f"Failed: {reason}", file=sys.stderr)
    if job.result.failed_gates:
        raise typer.Exit(GATE_FAILED)


def _is_table(given: object) -> bool:
    return any(
        str(each).startswith(TABLE) for each in (given if isinstance(given, list) else [given])
    )


def _open_job(name: str, given: SimpleNamespace) -> "Job":
    from ishspark.formats.source import ReadOptions
    from ishspark.job.config import Config
    from ishspark.job.job import Job

    return Job(
        name,
        f"ishspark-{name}" if given.out is None else given.out,
        Config.load(given.config, SpaceSettings, JOB_SETTINGS) if given.config else Config(),
        ReadOptions(
            _headers(given.column or []),
            given.strict,
            given.keys,
            given.encoding,
            given.accept_reading,
            given.roles,
            given.language or "en",
        ),
        given.master,
        given.overwrite,
        given.no_text,
        given.remote,
        write_report,
        memory=_bytes(given.memory or "512MB"),
        language=given.language or "",
    )


def _bytes(size: str) -> int:
    found = re.fullmatch(r"(\d*\.?\d+) *([mg])i?b?", size.strip().lower())
    if not found or not float(found[1]):
        raise InputError(f"--memory {size}: write a size with its unit, as in 256MB or 2GB")
    return int(float(found[1]) * {"m": 2**20, "g": 2**30}[found[2]])


def _headers(given: Sequence[str]) -> dict[str, str]:
    headers = {}
    for entry in given:
        name, _, header = entry.partition("=")
        if not name.strip() or not header.strip():
            raise InputError(f'--column {entry}: write NAME=HEADER, as in stem="Item body"')
        headers[name.strip().lower()] = header
    return headers
