import shlex
import sys
from contextlib import chdir
from typing import TYPE_CHECKING

from ishspark.cli.common import job_command
from ishspark.cli.demo_steps import MONTH, STEPS

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command()
def demo(job: "Job") -> None:
    """Run every job on small examples.

    Example: `ishspark demo --out demo-output`
    """
    from ishspark.cli import demo_folder
    from ishspark.cli.steps import run_step

    with chdir(demo_folder.prepare(job)):
        for step in STEPS + MONTH:
            command = f"{step.command} --out {step.name}" + " --no-text" * job.no_text
            print(f"\n$ ishspark {command}", file=sys.stderr, flush=True)
            run_step(step.name, shlex.split(command), "All the demo’s reports", [step.status])
    demo_folder.finish(job, [step._asdict() for step in STEPS + MONTH])
