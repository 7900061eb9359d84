"""What a job notes about itself for `manifest.json`."""

import hashlib
import platform
import time
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from ishspark.storage import filesystem
from ishspark.text.versions import STOP_LIST_VERSION, TOKENIZER_VERSION
from ishspark.version import __version__

HASHED_BYTES = 64 << 20
"""A larger input is known by its size and time of change, which spares the driver reading it."""


@dataclass
class Record:
    job: str
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: list[dict[str, Any]] = field(default_factory=list)
    space: dict[str, Any] | None = None
    engine: dict[str, Any] | None = None
    spark: dict[str, Any] | None = None
    tables: dict[str, int] = field(default_factory=dict)
    counts: dict[str, Any] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failed_gates: list[str] = field(default_factory=list)
    resumed: bool = False
    timings: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._started = time.perf_counter()

    def add_time(self, stage: str, seconds: float) -> None:
        self.timings[stage] = round(self.timings.get(stage, 0) + seconds, 2)

    def identity(self) -> list[Any]:
        """What must be the same for a run to continue another's work."""
        return [__version__, self.job, self.settings, self.inputs]

    def to_json(self) -> dict[str, Any]:
        self.timings["total"] = round(time.perf_counter() - self._started, 2)
        created = datetime.now(UTC).isoformat(timespec="seconds")
        return {"created": created, "versions": _versions(), **asdict(self)}


def fingerprint(file: filesystem.File, role: str) -> dict[str, Any]:
    facts = {"role": role, "file": file.uri, "bytes": file.size}
    if file.size <= HASHED_BYTES:
        try:
            return facts | {"sha256": hashlib.sha256(filesystem.read_bytes(file.uri)).hexdigest()}
        except ValueError:
            pass  # the job's reader says why a file cannot be read
    return facts | {"modified": file.modified}


def _versions() -> dict[str, Any]:
    libraries = {name: metadata.version(name) for name in ("numpy", "pyarrow", "scikit-learn")}
    return {
        "ishspark": __version__,
        "python": platform.python_version(),
        "tokenizer": TOKENIZER_VERSION,
        "stop_list": STOP_LIST_VERSION,
        **libraries,
    }
