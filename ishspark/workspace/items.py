"""Looking up a workspace's items and their versions."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ishspark.formats.cells import text_of
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.store import Store

SHORTEST_PREFIX = 4
"""A last word of this many letters also finds the words that it begins."""
DETAIL = "(SELECT value FROM json_each(details) WHERE json_each.key = ?)"
"""An item's cell in one of the bank's other columns, whose name is bound."""


@dataclass(frozen=True)
class Item:
    number: int
    """Stays the same when the id or the text changes."""
    id: str
    hash: str
    passage: str | None
    stem: str
    options: list[str]
    key: str | None
    """The letters of the right options."""
    answer: str | None
    """The key of an item without options."""
    media: list[str]
    topic: str | None
    details: dict[str, Any]
    """The bank's other columns."""
    retired: bool

    def detail(self, column: str) -> str | None:
        return text_of(self.details.get(column))


@dataclass(frozen=True)
class Version:
    item: Item
    change: str
    """`added`, `edited`, `renamed`, `updated` (other columns), `retired` or `restored`."""
    run: int
    at: str
    who: str


def get(store: Store, numbers: Iterable[int]) -> dict[int, Item]:
    query = f"SELECT * FROM items JOIN texts USING (text) WHERE item {AMONG}"
    return {row["item"]: _item(row) for row in store.execute(query, [listed(numbers)])}


def number_of(store: Store, id: str) -> int | None:
    """The item that has this id, or else the one that had it last."""
    return store.value("SELECT item FROM items WHERE id = ? AND NOT retired", [id]) or store.value(
        "SELECT item FROM versions WHERE id = ? ORDER BY run DESC", [id]
    )


def count(store: Store) -> int:
    """Of the items that are not retired."""
    return store.value("SELECT count(*) FROM items WHERE NOT retired")


def topics(store: Store) -> list[str]:
    query = "SELECT DISTINCT topic FROM items WHERE topic NOT NULL AND NOT retired ORDER BY topic"
    return store.column(query)


def versions(store: Store, number: int) -> list[Version]:
    """The oldest first."""
    query = """
        SELECT *, change = 'retired' AS retired
        FROM versions JOIN texts USING (text) JOIN runs USING (run) WHERE item = ? ORDER BY run
    """
    rows = store.execute(query, [number])
    return [Version(_item(row), row["change"], row["run"], row["at"], row["who"]) for row in rows]


def search(store: Store, words: str, limit: int = 50, offset: int = 0) -> list[Item]:
    """The item with this id, or else those that hold all these words, retired ones too."""
    query, value = matching(store, words)
    numbers = store.column(f"{query} ORDER BY 1 LIMIT ? OFFSET ?", [value, limit, offset])
    found = get(store, numbers)
    return [found[number] for number in numbers]


def matching(store: Store, words: str) -> tuple[str, Any]:
    """A query for the numbers of the items that `search` finds, and the value to bind in it."""
    if number := number_of(store, words.strip()):
        return "SELECT ?", number
    return "SELECT rowid FROM item_search WHERE item_search MATCH ?", phrases(words)


def phrases(words: str) -> str:
    """Words for a full-text MATCH. In quotes, nothing that a person types is an operator."""
    terms = words.replace('"', " ").replace("\0", " ").split() or [""]
    prefix = "*" if len(terms[-1]) >= SHORTEST_PREFIX else ""
    return " ".join(f'"{term}"' for term in terms) + prefix


def _item(row: sqlite3.Row) -> Item:
    plain = {name: row[name] for name in ("id", "hash", "passage", "stem", "key", "answer")}
    parsed = {name: json.loads(row[name]) for name in ("options", "media", "details")}
    return Item(row["item"], **plain, **parsed, topic=row["topic"], retired=bool(row["retired"]))
