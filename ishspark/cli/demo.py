"""The demo: a copy of the examples, one result for each job, and a page that links them."""

import shlex
import shutil
import sys
from contextlib import chdir
from datetime import datetime
from importlib import resources
from pathlib import Path

from ishspark.cli import demo_steps
from ishspark.cli.pages import page_name
from ishspark.cli.steps import run_step
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.report.rendering import render_page
from ishspark.report.result import Result
from ishspark.storage import filesystem, own_files
from ishspark.storage.output import read_manifest


def run_demo(job: Job) -> str:
    """Gives the line that says how to go on."""
    if not filesystem.is_local(out := str(job.out)):
        raise InputError("the demo needs a local folder for --out")
    _ = job.engine  # one Spark session for all steps
    filesystem.delete(job.writer.folder)
    with resources.as_file(resources.files("ishspark.examples")) as examples:
        code = shutil.ignore_patterns("*.py", "__pycache__")
        shutil.copytree(examples, filesystem.join(job.writer.folder, "examples"), ignore=code)
    steps = demo_steps.STEPS + demo_steps.MONTH
    with chdir(job.writer.folder):
        for step in steps:
            command = f"{step.command} --out {step.name}" + " --no-text" * job.no_text
            print(f"\n$ ishspark {command}", file=sys.stderr, flush=True)
            run_step(step.name, shlex.split(command), "All the demo’s reports", [step.status])
    _keep_used_workspace(job, filesystem.absolute(out))
    job.count(steps=[step._asdict() for step in steps])
    job.say(f"\nRan {len(steps)} commands on the examples.")
    # After `make demo`, the environment is not on the PATH.
    program = ["ishspark"] if shutil.which("ishspark") else [sys.executable, "-m", "ishspark"]
    review = shlex.join([*program, "review", f"{out.rstrip('/')}/workspace"])
    return f"To review its findings in a browser:\n{review}"


def _keep_used_workspace(job: Job, out: str) -> None:
    """Its files fit only each other, so one that a person has used is put aside whole."""
    if not filesystem.is_output(out):
        return
    manifest = read_manifest(out)
    added = set(own_files.names_in(out)) - own_files.written(out, manifest)
    if any(name.startswith("workspace/") for name in added.union(own_files.edited(out, manifest))):
        kept = Path(out, "workspace").rename(f"{out}/workspace-{datetime.now():%Y-%m-%d-%H%M%S}")
        job.warn(f"the earlier demo's workspace has been used, so it is kept as {kept.name}")


def demo(result: Result) -> str:
    steps = [
        step | {"page": page_name(step["command"].split()[0])} for step in result.counts["steps"]
    ]
    return render_page("cli/demo", result, steps=steps)
