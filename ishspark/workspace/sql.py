"""What every query of a workspace or a panel shares."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

AMONG = "IN (SELECT value FROM json_each(?))"
"""Membership in a list of any length, which is bound as `listed(values)`."""

Values = Sequence[Any] | Mapping[str, Any]


class Database(Protocol):
    def execute(self, sql: str, values: Values = ()) -> sqlite3.Cursor: ...

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None: ...

    def column(self, sql: str, values: Values = ()) -> list[Any]: ...


def listed(values: Iterable[Any]) -> str:
    return json.dumps(list(values))
