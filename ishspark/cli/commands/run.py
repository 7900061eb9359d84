import shlex
from contextlib import chdir
from pathlib import Path
from typing import Annotated

import typer

from ishspark.cli.common import GATE_FAILED, JOB_SETTINGS, option
from ishspark.cli.month.project import ProjectSettings, write_project
from ishspark.errors import InputError

JOB_SETTINGS["run"] = ProjectSettings


def _initial(name: str, metavar: str, help: str) -> object:
    return option(name, metavar, help, "With --init")


def run(
    project: Annotated[
        Path, typer.Argument(metavar="PROJECT.toml", help="The project's file.")
    ] = Path("project.toml"),
    init: Annotated[bool, option("--init", None, "Write the project's file, and stop.")] = False,
    bank: Annotated[list[str] | None, _initial("--bank", "PATH...", "The bank's export.")] = None,
    sources: Annotated[
        list[str] | None, _initial("--sources", "PATH...", "Collected pages and posts.")
    ] = None,
    forms: Annotated[list[str] | None, _initial("--forms", "FILE", "Forms: form, id.")] = None,
    allow_retirements: Annotated[
        bool, option("--allow-retirements", None, "Even if over a fifth of the bank is gone.")
    ] = False,
    master: Annotated[
        str | None, option("--master", "URL", "Run on Spark. Default: this machine, no Java.")
    ] = None,
    remote: Annotated[
        str | None, option("--remote", "URL", "Run through a Spark Connect server.")
    ] = None,
) -> None:
    """Do the month: sync, enemies, leaks and forms, and one page of what is new and what to do.

    It is safe to repeat and to schedule, and exits 3 when a person must act.

    Example: `ishspark run biology.toml --init --bank bank.xlsx`, then `ishspark run biology.toml`
    """
    paths, again = {"bank": bank, "sources": sources, "forms": forms}, shlex.quote(str(project))
    if init:
        write_project(project, paths)
        print(f"Written to {project}. Look it over, then run: ishspark run {again}")
        return
    if given := [name for name in paths if paths[name]]:
        raise InputError(f"--{given[0]} goes with --init. Later, change {given[0]} in {project}")
    if not project.is_file():
        raise InputError(f"{project}: no such file. Write one with: ishspark run {again} --init")

    from ishspark.cli.month.routine import run_project

    with chdir(project.parent):
        if run_project(project.name, allow_retirements, master, remote):
            raise typer.Exit(GATE_FAILED)
