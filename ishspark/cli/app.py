"""The list of commands, and how each ends: one message and an exit status."""

import errno
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ishspark.cli.arguments import spell_out
from ishspark.cli.commands import enemies, leaks, pools, routines, scoring, similarity, workspace
from ishspark.errors import InputError, Terminated
from ishspark.version import __version__

COMMANDS = {
    "Start here": [routines.run, routines.demo, similarity.items],
    "Enemies and leaks": [enemies.enemies, leaks.leaks, workspace.review],
    "A workspace": [workspace.sync, workspace.forms, workspace.decisions, workspace.history],
    "ISH and CSI": [similarity.pairs, similarity.space, similarity.vectors, similarity.tune],
    "Generated pools": [pools.generate, pools.audit, pools.select],
    "Short answers": [
        scoring.train,
        scoring.score,
        scoring.evaluate,
        scoring.references,
        scoring.features,
    ],
}
"""Under their headings in the help."""

BAD_INPUT = 2


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. Only a fault of our own is raised."""
    try:
        typer.main.get_command(_app()).main(spell_out(arguments), "ishspark")
    except Terminated:
        raise
    except SystemExit as ended:
        return int(ended.code or 0)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"Error: {_explain(error)}. No earlier result was touched", file=sys.stderr)
    return BAD_INPUT


def _explain(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full: free some room at --out and in Spark's scratch folder"
    return f"the storage failed: {error}"


def _app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,  # they would print item text
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview)
    for heading, commands in COMMANDS.items():
        for command in commands:
            app.command(rich_help_panel=heading)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ishspark {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find enemy and leaked items, audit generated pools, and score short answers.

    To start on your own bank: `ishspark run --init`. To see every job at work: `ishspark demo`
    """
