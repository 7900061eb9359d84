"""A settings file: the space's settings at the top, then one table for each job."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ishspark.errors import InputError
from ishspark.settings import Settings
from ishspark.storage import filesystem


@dataclass(frozen=True)
class Config:
    space: Mapping[str, Any] = field(default_factory=dict)
    jobs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def load(
        cls, uri: str, space: type[Settings], job_settings: Mapping[str, type[Settings]]
    ) -> "Config":
        """Check the whole file, so that one job finds a slip in another's table too."""
        content = filesystem.read_bytes(uri)
        try:
            values = tomllib.loads(content.decode("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{uri}: not valid TOML: {error}") from None
        jobs = {name: table for name, table in values.items() if isinstance(table, dict)}
        top = {name: value for name, value in values.items() if name not in jobs}
        faults = [
            f"[{name}] is unknown; tables are {', '.join(job_settings)}"
            for name in jobs
            if name not in job_settings
        ]
        for name in list(top):
            homes = [f"[{job}]" for job, kind in job_settings.items() if name in kind.model_fields]
            if homes and name not in space.model_fields:
                faults.append(f"setting {name} belongs under {' or '.join(homes)}")
                del top[name]
        tables: list[tuple[str, type[Settings], Mapping[str, Any]]] = [
            (f"[{job}] ", kind, jobs[job]) for job, kind in job_settings.items() if job in jobs
        ]
        tables.insert(0, ("", space, top))
        for heading, kind, table in tables:
            try:
                kind(**table)
            except InputError as error:
                faults += [heading + line for line in str(error).splitlines()]
        if faults:
            raise InputError("\n".join(f"{uri}: {fault}" for fault in faults))
        return cls(top, jobs)
