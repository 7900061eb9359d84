"""The folder of results: one folder for each month, or for each new export within a month."""

import hashlib
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ishspark.cli.month.project import ProjectSettings
from ishspark.errors import InputError
from ishspark.job.reader import fingerprint
from ishspark.storage import filesystem
from ishspark.storage.output import read_manifest
from ishspark.workspace.store import check_apart, local_folder


class Kept(NamedTuple):
    name: str
    manifest: dict[str, Any]


class Month(NamedTuple):
    folder: Path
    inputs: str
    """A digest of the calendar month, the bank and the sources. A run with the same repeats it."""
    earlier: list[Kept]
    """The latest first."""


def filled(paths: list[str]) -> list[str]:
    """Without empty folders, since a month may bring no source and no verdict."""
    return [path for path in paths if not _is_empty_folder(path)]


def this_month(project: ProjectSettings) -> Month:
    """A repeat takes the place of the last result. Every other result stays."""
    if not filesystem.is_local(project.results):
        raise InputError(f"results = {project.results}: name a folder on this machine")
    results, today = Path(project.results).expanduser().resolve(), date.today().isoformat()
    check_apart(local_folder(project.workspace), str(results))
    given = [filesystem.expand(paths)[0] for paths in (project.bank, filled(project.sources))]
    facts = [[fingerprint(file, "") for file in files] for files in given]
    known_by = [[each.get("sha256") or each for each in files] for files in facts]
    inputs = hashlib.sha256(repr((today[:7], known_by)).encode()).hexdigest()[:16]
    kept = _kept(results)
    if kept and kept[0].manifest["counts"]["inputs"] == inputs:
        return Month(results / kept[0].name, inputs, kept[1:])
    names = (today if n == 1 else f"{today}_{n}" for n in count(1))
    return Month(next(results / n for n in names if not (results / n).exists()), inputs, kept)


def _kept(results: Path) -> list[Kept]:
    folders = [each for each in results.glob("[!.]*") if filesystem.is_output(str(each))]
    found = [Kept(each.name, read_manifest(str(each))) for each in folders]
    months = [each for each in found if each.manifest["job"] == "run"]
    return sorted(months, key=lambda each: each.manifest["counts"]["number"], reverse=True)


def _is_empty_folder(path: str) -> bool:
    if not filesystem.is_folder(path):
        return False
    inside = (file.uri[len(filesystem.absolute(path)) :] for file in filesystem.list_files(path))
    return all(map(filesystem.is_hidden, inside))
