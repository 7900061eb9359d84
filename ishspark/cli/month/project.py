"""A project's file: a config file whose table `[run]` names the bank, the sources and the forms."""

import json
import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

from pydantic import BeforeValidator, Field

from ishspark.errors import InputError
from ishspark.settings import Settings

Paths = Annotated[
    list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class ProjectSettings(Settings):
    """Paths start from the folder of the project's file."""

    bank: Paths = Field(default=[])
    sources: Paths = Field(default=[])
    forms: Paths = Field(default=[])
    verdicts: Paths = Field(default=[])
    workspace: str = Field(default="workspace", min_length=1)
    results: str = Field(default="results", min_length=1)
    keep_sources: bool = True
    glossary: str | None = None
    columns: dict[str, str] = Field(default={})
    """The bank's own headers, by our names."""
    keys: str | None = None
    encoding: str | None = None
    strict: bool = False
    roles: str | None = None
    accept_reading: bool = False


def write_project(file: Path, given: Mapping[str, Sequence[str] | None]) -> None:
    """`given` are paths from the working folder, for `bank`, `sources` and `forms`."""
    examples = {"bank": "bank.xlsx", "sources": "collected", "forms": "forms.csv"}
    lines = {}
    for name, example in examples.items():
        paths = [_from(file.parent, path) for path in given[name] or ()]
        spelled = json.dumps(paths if paths[1:] else (paths or [example])[0], ensure_ascii=False)
        lines[name] = f"{name} = {spelled}" if paths or name == "bank" else f"# {name} = {spelled}"
    template = Template((files("ishspark.cli") / "templates" / "project.toml").read_text("utf-8"))
    if file.exists():
        raise InputError(f"{file}: exists already, and --init replaces no file")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(template.substitute(lines, name=file.name), "utf-8")


def _from(folder: Path, path: str) -> str:
    if "://" in path or os.path.isabs(path) or path.startswith("~"):
        return path
    return Path(os.path.relpath(path, folder)).as_posix()
