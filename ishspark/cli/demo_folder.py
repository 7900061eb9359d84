"""The demo's folder: a copy of the examples, and one result for each job."""

import shutil
from importlib import resources
from pathlib import Path
from typing import Any

from ishspark.cli.pages import page_name
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.report.rendering import render_page
from ishspark.report.result import Result
from ishspark.storage import filesystem


def prepare(job: Job) -> str:
    """Start any Spark session for all steps, and return the folder to run them in."""
    if not filesystem.is_local(str(job.out)):
        raise InputError("the demo needs a local folder for --out")
    _ = job.engine
    filesystem.delete(job.writer.folder)
    with resources.as_file(resources.files("ishspark.examples")) as examples:
        code = shutil.ignore_patterns("*.py", "__pycache__")
        shutil.copytree(examples, filesystem.join(job.writer.folder, "examples"), ignore=code)
    return job.writer.folder


def finish(job: Job, steps: list[dict[str, Any]]) -> None:
    # What a review left in an earlier demo's workspace does not fit the one that replaces it.
    for pattern in ("review.sqlite*", "workspace.sqlite-*"):
        for file in Path(filesystem.absolute(str(job.out)), "workspace").glob(pattern):
            file.unlink()
    job.count(steps=steps)
    job.say(f"\nRan {len(steps)} commands on the examples.")


def demo(result: Result) -> str:
    steps = []
    for step in result.counts["steps"]:
        manifest = filesystem.read_json(
            filesystem.join(result.folder, step["name"], filesystem.MANIFEST)
        )
        steps.append(step | {"page": page_name(manifest["job"])})
    return render_page("cli/demo", result, steps=steps)
