"""Faults in what the user gave us, as opposed to our own."""

from collections.abc import Sequence
from dataclasses import dataclass, field

PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Problem:
    """Something wrong at one place in an input. Rows count from 1, as an editor shows them."""

    file: str
    row: int | None
    cause: str
    id: str | None = field(default=None, compare=False)
    """That of a rejected row, if it has one."""

    def __str__(self) -> str:
        place = self.file if self.row is None else f"{self.file}, row {self.row}"
        return f"{place}: {self.cause}"


class ResultWarning(UserWarning):
    """From Python: a job's warning, its rows that were not used, or a gate that it failed."""


class Terminated(SystemExit):
    """A signal such as SIGTERM. It ends the program, also from a job within another."""


class InputError(ValueError):
    """Bad input or usage. The message names the place, the cause and the remedy."""

    @classmethod
    def from_problems(cls, problems: Sequence[Problem]) -> "InputError":
        """Report all problems at once, so that one run is enough to see them."""
        if len(problems) == 1:
            return cls(str(problems[0]))
        lines = [f"{len(problems):,} problems in the input:"]
        lines += [f"  {problem}" for problem in problems[:PROBLEMS_SHOWN]]
        if len(problems) > PROBLEMS_SHOWN:
            lines.append(f"  and {len(problems) - PROBLEMS_SHOWN:,} more")
        return cls("\n".join(lines))
