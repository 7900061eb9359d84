"""How a flag is declared, and the flags that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from ishspark.text.versions import DEFAULT_ENCODER

Command = Callable[..., None]
REQUIRED: Any = Parameter.empty
SEVERAL = list[str]


def flag(
    usage: str,
    help: str,
    kind: Any = str,
    *,
    name: str = "",
    default: Any = None,
    panel: str | None = None,
) -> Parameter:
    """From `--min-score X`, the parameter `min_score`. A switch has nothing after its name.

    The default None leaves a setting to the config file, so the help must state the real one.
    """
    spelled, _, value = usage.partition(" ")
    # Without a metavar, the help would ask for a <bool> after a switch.
    option = typer.Option(
        spelled, metavar=value or " ", help=help, show_default=False, rich_help_panel=panel
    )
    return _parameter(name or spelled[2:], Annotated[kind if value else bool, option], default)


def switch(usage: str, help: str, panel: str | None = None) -> Parameter:
    return flag(usage, help, default=False, panel=panel)


def argument(
    usage: str, help: str, kind: Any = str, *, name: str = "", default: Any = REQUIRED
) -> Parameter:
    shown = typer.Argument(metavar=usage, help=help, show_default=bool(default != REQUIRED))
    return _parameter(name or usage.lower().rstrip("."), Annotated[kind, shown], default)


def inputs(usage: str, what: str, default: Any = REQUIRED) -> Parameter:
    help = f"{what}: files, folders, globs, URIs, table:NAME, or another job's output."
    return argument(usage, help, SEVERAL, default=default)


def _parameter(name: str, annotation: Any, default: Any) -> Parameter:
    name = name.replace("-", "_")
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def command(*parameters: Parameter) -> Callable[[Command], Command]:
    """Give a function the signature from which Typer makes its flags."""

    def decorate(function: Command) -> Command:
        vars(function)["__signature__"] = Signature(parameters)
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        return function

    return decorate


BANK = inputs("BANK", "Items")
AGAINST = flag("--against BANK...", "Compare BANK with these items, not itself.", SEVERAL)
SPACE = flag("--space DIR", "A saved space for ISH. Default: built from the items.")
GLOSSARY = flag("--glossary FILE", "A table whose rows list terms of one meaning.")
ENCODER = flag("--encoder [NAME]", f"Add sentence embeddings, by default of {DEFAULT_ENCODER}.")
WITHIN = flag("--within COLUMN", "Compare only items that agree in this column.")
ALLOW_RETIREMENTS = switch("--allow-retirements", "Even if over a fifth of the bank is gone.")

_RUNNING, _READING = "Every job", "Reading"
ENGINE = (
    flag("--master URL", "Run on Spark. Default: this machine, no Java.", panel=_RUNNING),
    flag("--remote URL", "Run through a Spark Connect server.", panel=_RUNNING),
)
EVERY_JOB = (
    flag("--out DIR", "Folder for the result. Default: ishspark-COMMAND.", panel=_RUNNING),
    flag(
        "--out-tables PREFIX", "Also save each table in Spark's catalog: exams.may_", panel=_RUNNING
    ),
    switch("--overwrite", "Replace an earlier result.", _RUNNING),
    flag("--config FILE", "Settings, in TOML.", panel=_RUNNING),
    *ENGINE,
    flag("--memory SIZE", "Memory for each core's part of a bank. Default: 512MB.", panel=_RUNNING),
    switch("--no-text", "Write ids and numbers only, no item or response text.", _RUNNING),
    flag(
        "--column NAME=HEADER",
        'Your header for a column, as in stem="Item body".',
        SEVERAL,
        panel=_READING,
    ),
    flag(
        "--keys STYLE",
        "How keys are written: letters, positions, zero-based, text.",
        panel=_READING,
    ),
    flag("--encoding NAME", "Encoding of text files, if it is misread.", panel=_READING),
    flag("--language CODE", "For stems and stop words, as fr. Default: en.", panel=_READING),
    switch("--strict", "Stop at rows that cannot be used.", _READING),
    flag("--roles FILE", "A typed exam's reading.csv, with your corrections.", panel=_READING),
    switch("--accept-reading", "Take a typed exam as read, despite doubts.", _READING),
)
