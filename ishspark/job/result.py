"""What a pipeline found, for every door to show. A command saves it as `manifest.json`."""

import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, TextIO

from ishspark.errors import Problem
from ishspark.text.versions import STOP_LIST_VERSION, TOKENIZER_VERSION
from ishspark.version import __version__


@dataclass
class Result:
    """No line of it may hold item or response text."""

    job: str
    log: TextIO | None = None
    """Where notes and warnings are shown as they arise."""
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: list[dict[str, Any]] = field(default_factory=list)
    space: dict[str, Any] | None = None
    engine: dict[str, Any] | None = None
    tables: dict[str, int] = field(default_factory=dict)
    """Each table's name, and its number of rows."""
    counts: dict[str, Any] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failed_gates: list[str] = field(default_factory=list)
    refusal: str | None = None
    """Why the input was not taken, where the job still writes what shows that."""
    rejected: list[Problem] = field(default_factory=list)
    resumed: bool = False
    timings: dict[str, float] = field(default_factory=dict)
    _started: float = field(default_factory=time.perf_counter)

    def say(self, line: str) -> None:
        """A line of the closing summary."""
        self.summary.append(line)

    def note(self, line: str) -> None:
        """How an input was understood, or what the job is about to do."""
        self.notes.append(line)
        self._show(line)

    def warn(self, line: str) -> None:
        self.warnings.append(line)
        self._show(f"Warning: {line}")

    def _show(self, line: str) -> None:
        if self.log:
            print(line, file=self.log, flush=True)

    def count(self, **counts: Any) -> None:
        """Figures for the manifest and the report; any JSON values."""
        self.counts |= counts

    def fail_gate(self, reason: str) -> None:
        """The result is still written, and the command exits with status 3."""
        self.failed_gates.append(reason)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = round(self.timings.get(stage, 0) + time.perf_counter() - started, 2)

    def to_json(self) -> dict[str, Any]:
        self.timings["total"] = round(time.perf_counter() - self._started, 2)
        created = datetime.now(UTC).isoformat(timespec="seconds")
        saved = {k: v for k, v in vars(self).items() if k not in ("log", "rejected", "_started")}
        return {"created": created, "versions": _versions(), **saved}


def _versions() -> dict[str, Any]:
    libraries = {name: metadata.version(name) for name in ("numpy", "pyarrow", "scikit-learn")}
    return {
        "ishspark": __version__,
        "python": platform.python_version(),
        "tokenizer": TOKENIZER_VERSION,
        "stop_list": STOP_LIST_VERSION,
        **libraries,
    }
