"""What a bank already knows of its items: their `status`, and their `enemy_ids`."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ishspark.formats.cells import text_of
from ishspark.formats.columns import fold

BANK = "The bank"
"""Who confirmed the enemies that `enemy_ids` names."""

_STATUS = ("status", "itemstatus", "questionstatus")
_ENEMY_IDS = ("enemyids", "enemyid", "enemies", "enemyitems", "enemyitemids", "enemylist")
_RETIRED = {"retired", "withdrawn", "archived", "inactive", "obsolete", "deleted", "rejected"}
_RETIRED |= {"compromised", "leaked", "exposed", "donotuse", "dnu", "suspended", "removed"}
_IN_USE = {"", "operational", "active", "live", "approved", "ready", "published", "inuse"}
_IN_USE |= {"scored", "accepted", "final", "available", "anchor"}


@dataclass(frozen=True)
class Statuses:
    eligible: Collection[str] = ()
    """Those that a substitute may have. By default none at all, or one that means in use."""

    def is_eligible(self, status: str | None) -> bool:
        return fold(status or "") in ({*map(fold, self.eligible)} or _IN_USE)

    def is_retired(self, status: str | None) -> bool:
        """Also `Permanently retired` and `Do not use - old`, unless the user made it eligible."""
        text = re.sub(r"do\W*not\W*use", "donotuse", (status or "").casefold().replace("_", " "))
        words = re.findall(r"(?<!not )\b[^\W\d]+", text)
        return not _RETIRED.isdisjoint(words) and not self.is_eligible(status)


def status_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if fold(name) in _STATUS), None)


def enemy_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if fold(name) in _ENEMY_IDS), None)


def declared_enemies(
    cells: Iterable[tuple[str, Any]], ids: Container[str], warn: Callable[[str], None]
) -> list[tuple[str, str]]:
    """From each item's id and its cell of `enemy_ids`: the pairs, each once."""
    named = {(id, other) for id, cell in cells for other in _ids_in(cell, ids) if other != id}
    if unknown := sorted(pair for pair in named if pair[1] not in ids):
        warn(
            f"enemy_ids names {len({other for _, other in unknown}):,} id(s) that no item of the "
            "bank has (first: {1}, for {0})".format(*unknown[0])
        )
    return sorted({(min(pair), max(pair)) for pair in named if pair[1] in ids})


def _ids_in(cell: Any, ids: Container[str]) -> Iterator[str]:
    """A list, or a text with commas, semicolons, bars or spaces, which an id may hold too."""
    if isinstance(cell, list):
        yield from (id for each in cell for id in _ids_in(each, ids))
    elif (text := (text_of(cell) or "").strip()) in ids:
        yield text
    elif parts := _split(text):
        yield from (id for part in parts for id in _ids_in(part, ids))
    elif fold(text) not in ("", "none", "na"):
        yield text


def _split(text: str) -> list[str]:
    for pattern in (r"[;|\n]", ",", r"^\[|\]$|^['\"]|['\"]$", r"\s+"):
        if len(parts := re.split(pattern, text)) > 1:
            return parts
    return []
