"""How a typed exam was read, line by line, and the roles by which a user corrects that."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ishspark.errors import InputError, Problem
from ishspark.formats.columns import Column, TableSpec
from ishspark.formats.exams.cues import Parsed
from ishspark.formats.exams.roles import ROLES
from ishspark.formats.sheets import tidy
from ishspark.formats.source import ReadOptions
from ishspark.formats.tables import open_table

_SPEC = TableSpec(
    "reading",
    [Column("file", ["file"]), Column("role", ["role"], required=True), Column("text", ["text"])],
)


class Doubt(NamedTuple):
    """A reason not to trust the reading, and the line that shows it."""

    parsed: Parsed
    cause: str
    can_accept: bool = True


def give_roles(lines: Sequence[Parsed], label: str, table: str) -> None:
    """From a copy of the table `reading`. A line is known by its text, not by its row.

    So the roles outlast an edit of the exam, and only what was edited is judged anew.
    """
    loaded = open_table([table], _SPEC, ReadOptions()).read()
    rows = loaded.table.to_pylist()
    given: dict[str, list[str]] = {}
    unknown = list(loaded.rejected)
    for row in [row for row in rows if row["file"] == label] or rows:
        role = _spaced(row["role"].lower().replace("_", " "))
        given.setdefault(_spaced(row["text"] or ""), []).append(role)
        if role not in ROLES:
            unknown.append(
                Problem(row["_file"], row["_row"], f"role is none of: {', '.join(ROLES)}")
            )
    if unknown:
        raise InputError.from_problems(unknown)
    seen: Counter[str] = Counter()
    for parsed in lines:
        if roles := given.get(text := _spaced(parsed.line.text)):
            parsed.role, parsed.is_given = roles[min(seen[text], len(roles) - 1)], True
            seen[text] += 1


def _spaced(text: str) -> str:
    return " ".join(tidy(text).split())
