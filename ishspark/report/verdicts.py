"""The earlier verdicts that a page's download carries on."""

from pathlib import PurePath

from ishspark.report.result import Result
from ishspark.storage.workspaces import is_workspace

MOST_CARRIED = 10_000


def earlier_verdicts(result: Result) -> list[dict[str, str]]:
    """Those of the files that the run was given, unchanged, so that one file holds every round.

    A workspace remembers its decisions itself, so its pages carry none.
    """
    if not 0 < result.size("verdicts") <= MOST_CARRIED or is_of_workspace(result):
        return []
    return [
        {name: "" if cell is None else str(cell) for name, cell in row.items() if name != "status"}
        for row in result.rows("verdicts")
    ]


def is_of_workspace(result: Result) -> bool:
    banks = (file["file"] for file in result.manifest["inputs"] if file["role"] == "bank")
    folders = {folder for file in banks for folder in PurePath(file).parents}
    return any(map(is_workspace, folders))
