"""A command as a step of another, as in `demo` and `run`."""

from collections.abc import Collection, Sequence

from ishspark.errors import InputError
from ishspark.report.rendering import linked_to_index

INTERRUPTED = 130


def run_step(name: str, arguments: Sequence[str], index: str, statuses: Collection[int]) -> None:
    """Its report links to the `index.html` beside its folder, with the words `index`."""
    from ishspark.cli.app import run

    with linked_to_index(index):
        status = run(arguments)
    if status == INTERRUPTED:
        raise KeyboardInterrupt
    if status > INTERRUPTED:  # by another signal
        raise SystemExit(status)
    if status not in statuses:
        raise InputError(f"stopped at the step {name}, for the cause above")
