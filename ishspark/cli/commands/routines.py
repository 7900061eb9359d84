"""The commands that run other commands."""

import shlex
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ishspark.cli.common import GATE_FAILED, JOB_SETTINGS, job_command
from ishspark.cli.flags import ALLOW_RETIREMENTS, ENGINE, SEVERAL, argument, command, flag, switch
from ishspark.cli.month.project import ProjectSettings, write_project
from ishspark.errors import InputError

if TYPE_CHECKING:
    from ishspark.job.job import Job

JOB_SETTINGS["run"] = ProjectSettings
_INIT = "With --init"


@command(
    argument("PROJECT.toml", "The project's file.", Path, name="project", default="project.toml"),
    switch("--init", "Write the project's file, and stop."),
    flag("--bank PATH...", "The bank's export.", SEVERAL, panel=_INIT),
    flag("--sources PATH...", "Collected pages and posts.", SEVERAL, panel=_INIT),
    flag("--forms FILE", "Forms: form, id.", SEVERAL, panel=_INIT),
    ALLOW_RETIREMENTS,
    *ENGINE,
)
def run(
    project: Path,
    init: bool,
    allow_retirements: bool,
    master: str | None,
    remote: str | None,
    **paths: list[str] | None,
) -> None:
    """Do the month: sync, enemies, leaks and forms, and one page of what is new and what to do.

    It is safe to repeat and to schedule, and exits 3 when a person must act.

    Example: `ishspark run biology.toml --init --bank bank.xlsx`, then `ishspark run biology.toml`
    """
    again = shlex.quote(str(project))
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


@job_command()
def demo(job: "Job") -> str:
    """Run every job on small examples.

    Example: `ishspark demo --out demo-output`
    """
    from ishspark.cli.demo import run_demo

    return run_demo(job)
