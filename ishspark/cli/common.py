"""The flags that jobs share, and the frame that every job runs in."""

import inspect
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from ishspark.cli.pages import page_name, write_report
from ishspark.engine import TABLE
from ishspark.errors import InputError, Terminated
from ishspark.settings import Settings
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.text.languages import JOBS_WITHOUT_WORDS
from ishspark.text.versions import DEFAULT_ENCODER

Command = Callable[..., None]

GATE_FAILED = 3
JOB_SETTINGS: dict[str, type[Settings]] = {}
"""What checks each table of a config file."""


def option(name: str, metavar: str | None, help: str, panel: str | None = None) -> Any:
    """A flag. Give it the default None if a config file may set it, and state the real one."""
    metavar = metavar or " "  # or the help would ask for a <bool> after a switch
    return typer.Option(name, metavar=metavar, help=help, show_default=False, rich_help_panel=panel)


def inputs(metavar: str, what: str) -> Any:
    help = f"{what}: files, folders, globs, URIs, table:NAME, or another job's output."
    return typer.Argument(metavar=metavar, help=help, show_default=False)


Bank = Annotated[list[str], inputs("BANK", "Items")]
Against = Annotated[
    list[str] | None, option("--against", "BANK...", "Compare BANK with these items, not itself.")
]
SpaceFolder = Annotated[
    str | None, option("--space", "DIR", "A saved space for ISH. Default: built from the items.")
]
GlossaryFile = Annotated[
    str | None, option("--glossary", "FILE", "A table whose rows list terms of one meaning.")
]
EncoderName = Annotated[
    str | None,
    option("--encoder", "[NAME]", f"Add sentence embeddings, by default of {DEFAULT_ENCODER}."),
]


def job_command(
    settings: type[Settings] | None = None, *, disposable: bool = False
) -> Callable[[Command], Command]:
    """Make a command of a function that takes a `Job` and then its own flags.

    `settings` checks the command's table in a config file. A `disposable` result holds nothing
    that a workspace lacks, so in the default folder it is replaced without `--overwrite`.
    """

    def decorate(work: Command) -> Command:
        own = list(inspect.signature(work).parameters.values())[1:]
        shared = list(inspect.signature(_open_job).parameters.values())[1:]
        if work.__name__ in JOBS_WITHOUT_WORDS:
            shared = [parameter for parameter in shared if parameter.name != "language"]
        if settings:
            JOB_SETTINGS[work.__name__] = settings

        def command(**flags: Any) -> None:
            common = {parameter.name: flags.pop(parameter.name) for parameter in shared}
            common["overwrite"] |= disposable and common["out"] is None
            prefix = common.pop("out_tables")
            try:
                job = _open_job(work.__name__, **common)
                job.needs_spark = uses_catalog = bool(prefix) or any(map(_is_table, flags.values()))
                with job:
                    if uses_catalog:
                        from ishspark.job import frames

                        flags = frames.open_catalog(job, flags, prefix)
                    work(job, **flags)
            except (KeyboardInterrupt, Terminated):
                print("Interrupted. Nothing was written", file=sys.stderr)
                raise
            if prefix:
                frames.save_tables(job, prefix)
            print(*job.result.summary, _whereabouts(job.name, job.out), sep="\n")
            if job.result.refusal:
                raise InputError(job.result.refusal)
            for reason in job.result.failed_gates:
                print(f"Failed: {reason}", file=sys.stderr)
            if job.result.failed_gates:
                raise typer.Exit(GATE_FAILED)

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own + shared]
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        command.__doc__ = work.__doc__
        return command

    return decorate


def _is_table(given: object) -> bool:
    return any(
        str(each).startswith(TABLE) for each in (given if isinstance(given, list) else [given])
    )


def _whereabouts(job: str, out: str) -> str:
    page = page_name(job)
    said = f"Written to {out}" + (f". Open {out.rstrip('/')}/{page}" if page else "")
    if job == "demo":
        workspace = shlex.quote(f"{out.rstrip('/')}/workspace")
        said += f"\nTo review its findings in a browser:\n{_program()} review {workspace}"
    return said


def _program() -> str:
    """As it must be typed: after `make demo`, the environment is not on the PATH."""
    if shutil.which("ishspark"):
        return "ishspark"
    return shlex.join([sys.executable, "-m", "ishspark"])


def _reading(name: str, metavar: str | None, help: str) -> Any:
    return option(name, metavar, help, "Reading")


def _running(name: str, metavar: str | None, help: str) -> Any:
    return option(name, metavar, help, "Every job")


def _open_job(
    name: str,
    out: Annotated[
        str | None, _running("--out", "DIR", "Folder for the result. Default: ishspark-COMMAND.")
    ] = None,
    out_tables: Annotated[
        str | None,
        _running("--out-tables", "PREFIX", "Also save each table in Spark's catalog: exams.may_"),
    ] = None,
    overwrite: Annotated[bool, _running("--overwrite", None, "Replace an earlier result.")] = False,
    config: Annotated[str | None, _running("--config", "FILE", "Settings, in TOML.")] = None,
    master: Annotated[
        str | None, _running("--master", "URL", "Run on Spark. Default: this machine, no Java.")
    ] = None,
    remote: Annotated[
        str | None, _running("--remote", "URL", "Run through a Spark Connect server.")
    ] = None,
    memory: Annotated[
        str, _running("--memory", "SIZE", "Memory for each core's part of a bank. Default: 512MB.")
    ] = "512MB",
    no_text: Annotated[
        bool, _running("--no-text", None, "Write ids and numbers only, no item or response text.")
    ] = False,
    column: Annotated[
        list[str] | None,
        _reading("--column", "NAME=HEADER", 'Your header for a column, as in stem="Item body".'),
    ] = None,
    keys: Annotated[
        str | None,
        _reading("--keys", "STYLE", "How keys are written: letters, positions, zero-based, text."),
    ] = None,
    encoding: Annotated[
        str | None, _reading("--encoding", "NAME", "Encoding of text files, if it is misread.")
    ] = None,
    language: Annotated[
        str | None, _reading("--language", "CODE", "For stems and stop words, as fr. Default: en.")
    ] = None,
    strict: Annotated[
        bool, _reading("--strict", None, "Stop at rows that cannot be used.")
    ] = False,
    roles: Annotated[
        str | None,
        _reading("--roles", "FILE", "A typed exam's reading.csv, with your corrections."),
    ] = None,
    accept_reading: Annotated[
        bool, _reading("--accept-reading", None, "Take a typed exam as read, despite doubts.")
    ] = False,
) -> Any:
    from ishspark.formats.source import ReadOptions
    from ishspark.job.config import Config
    from ishspark.job.job import Job

    return Job(
        name,
        f"ishspark-{name}" if out is None else out,
        Config.load(config, SpaceSettings, JOB_SETTINGS) if config else Config(),
        ReadOptions(
            _headers(column or []), strict, keys, encoding, accept_reading, roles, language or "en"
        ),
        master,
        overwrite,
        no_text,
        remote,
        write_report,
        memory=_bytes(memory),
        language=language or "",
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
