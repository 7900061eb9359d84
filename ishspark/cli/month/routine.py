"""The month's steps: sync, leaks, enemies and forms."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

from ishspark.cli.common import GATE_FAILED, JOB_SETTINGS
from ishspark.cli.month import page, summary
from ishspark.cli.month.folders import Month, filled, this_month
from ishspark.cli.month.project import ProjectSettings
from ishspark.cli.pages import write_report
from ishspark.cli.steps import run_step
from ishspark.errors import InputError
from ishspark.job.config import Config
from ishspark.job.job import Job
from ishspark.report.result import Result
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.storage import filesystem
from ishspark.storage.output import read_manifest
from ishspark.workspace import forms
from ishspark.workspace.store import Store, local_folder


def run_project(file: str, allow_retirements: bool, master: str | None, remote: str | None) -> bool:
    """In the project's folder. Gives whether a person must act."""
    config = Config.load(file, SpaceSettings, JOB_SETTINGS)
    project = ProjectSettings(**config.jobs.get("run", {}))
    if not project.bank:
        raise InputError(f'{file}: name the export under [run], as in bank = "bank.xlsx"')
    month = this_month(project)
    shared = [f"--config={file}", *_flags("master", [master]), *_flags("remote", [remote])]
    engine: dict[str, Any] = {"master": master, "remote": remote}
    with Job("run", str(month.folder), overwrite=True, write_report=write_report, **engine) as job:
        job.result.settings |= project.model_dump(mode="json", exclude_defaults=True)
        _run(job, project, month, shared, ["--allow-retirements"] * allow_retirements)
    print(*job.result.summary, f"Open {page.write_latest(month.folder)}", sep="\n")
    return bool(job.result.failed_gates)


def _run(
    job: Job, project: ProjectSettings, month: Month, shared: Sequence[str], of_sync: Sequence[str]
) -> None:
    for paths in (project.forms, filled(project.verdicts)):  # before the workspace is changed
        filesystem.expand(paths)
    folder, results = job.writer.folder, {}
    filesystem.delete(folder)
    for name, *arguments in _steps(project, of_sync):
        print(f"\nStep: {name}", file=sys.stderr, flush=True)
        out = filesystem.join(folder, name)
        with redirect_stdout(StringIO()):  # it would name a folder that is about to move
            command = [name, f"--out={out}", *shared, *arguments]
            run_step(name, command, "What is new and what to do", (0, GATE_FAILED))
        results[name] = Result(out, read_manifest(out))
        job.result.warnings += [f"{name}: {each}" for each in results[name].manifest["warnings"]]
    print(file=sys.stderr)

    before: dict[str, Any] = month.earlier[0].manifest["counts"] if month.earlier else {}
    with Store.open(project.workspace) as store, store.transaction(write=False):
        since = before.get("last_run", 0)
        news, tasks = summary.news(store, since), summary.tasks(store, results, since)
        job.count(last_run=store.value("SELECT max(run) FROM runs"))
    job.count(
        number=before.get("number", 0) + 1,
        inputs=month.inputs,
        name=month.folder.name,
        workspace=project.workspace,
        earlier=[each.name for each in month.earlier],
        steps=list(results),
        news=news,
        tasks=[task._asdict() for task in tasks],
    )
    job.say(f"New since {month.earlier[0].name}:" if before else "This is the first run:")
    for line in news:
        job.say(f"  {line}")
    job.say("To do:" if any(task.must for task in tasks) else "Nobody has to act")
    for task in tasks:
        job.say(f"  {task.text}" + " (when you are ready)" * (not task.must))
        if task.must:
            job.fail_gate(task.text)


def _steps(project: ProjectSettings, of_sync: Sequence[str]) -> Iterator[list[str]]:
    workspace = str(local_folder(project.workspace).resolve())
    reading = _flags("column", [f"{name}={header}" for name, header in project.columns.items()])
    for name in ("keys", "encoding", "roles", "glossary"):
        reading += _flags(name, [getattr(project, name)])
    reading += ["--strict"] * project.strict + ["--accept-reading"] * project.accept_reading
    banks = [filesystem.absolute(path) for path in project.bank]
    yield ["sync", *banks, f"--workspace={workspace}", *reading, *of_sync]
    with Store.open(workspace) as store:
        was_scanned, has_forms = store.last_run("leaks"), forms.names(store)
    verdicts = _flags("verdicts", filled(project.verdicts))
    # The scan comes first, since it may be the first to find what a verdict is about.
    if (sources := filled(project.sources)) or was_scanned:
        keep = ["--keep-sources"] * project.keep_sources
        yield ["leaks", workspace, *keep, *_flags("sources", sources), *verdicts]
        verdicts = []
    yield ["enemies", workspace, *verdicts]
    if project.forms or has_forms:
        yield ["forms", workspace, *_flags("forms", project.forms)]


def _flags(name: str, values: Iterable[str | None]) -> list[str]:
    return [f"--{name}={value}" for value in values if value]
