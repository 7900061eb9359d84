"""The passages that have their item."""

from collections import defaultdict
from typing import Any

CLOSE_BY = 150
"""In characters. What stands so close to a leak is no second leak of its item."""

Match = dict[str, Any]
"""An item's columns, with `text`, `start` and `end` in characters, `score` and `copies`."""


class Claims:
    def __init__(self) -> None:
        self._taken: dict[int, bytearray] = defaultdict(bytearray)
        self._spans: dict[tuple[int, str], list[tuple[int, int]]] = defaultdict(list)

    def add(self, match: Match) -> None:
        taken, start, end = self._taken[match["text"]], match["start"], match["end"]
        taken.extend(bytes(max(end - len(taken), 0)))
        taken[start:end] = b"\1" * (end - start)
        for id in [match["id"], *match["copies"]]:
            self._spans[match["text"], id].append((start - CLOSE_BY, end + CLOSE_BY))

    def is_taken(self, match: Match) -> bool:
        return self._taken[match["text"]].find(1, match["start"], match["end"]) >= 0

    def is_repeat(self, match: Match) -> bool:
        own = self._spans[match["text"], match["id"]]
        return any(first < match["end"] and match["start"] < last for first, last in own)
