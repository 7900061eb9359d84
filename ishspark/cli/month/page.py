"""The page of `run`, in the month's folder and once more above all months."""

import shlex
from pathlib import Path

from ishspark.report.rendering import render_page
from ishspark.report.result import Result
from ishspark.storage import filesystem
from ishspark.storage.output import read_manifest

INDEX = "index.html"
_OURS = " · ishspark</title>"


def run(result: Result, is_latest: bool = False) -> str:
    own, all = (f"{result.counts['name']}/", "") if is_latest else ("", "../")
    review = shlex.join(["ishspark", "review", result.counts["workspace"]])
    return render_page("cli/month", result, own=own, all=all, review=review)


def write_latest(month: Path) -> Path:
    """Gives the page to open. A page of the user's own stays."""
    index = month.parent / INDEX
    if index.exists() and _OURS.encode() not in index.read_bytes():
        return month / INDEX
    html = run(Result(str(month), read_manifest(str(month))), is_latest=True)
    filesystem.write_bytes(str(index), html.encode())
    return index
