"""The share of rows that two people judge, neither seeing the other's verdict."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ishspark.review.panel import Panel
from ishspark.workspace.sql import AMONG, listed

_GOLDEN_RATIO = (1 + 5**0.5) / 2
"""Its multiples spread evenly from 0 to 1, so that even a few rows have the chosen share."""
_AWAITED = "queue = ? AND second IS NULL AND draw < ?"
_THESE = f"queue = ? AND number {AMONG}"


@dataclass(frozen=True)
class BlindVerdicts:
    """Every first verdict is recorded, so the share can be raised after the work has begun."""

    panel: Panel
    queue: str

    def awaited(self, but_from: str | None = None) -> dict[int, int]:
        """The cards that need a second verdict, less those that one person judged first.

        Each is its row's number, with how many rows it covers.
        """
        query = f"SELECT number, covered FROM blind_verdicts WHERE {_AWAITED} AND first IS NOT ?"
        return dict(self.panel.execute(query, [self.queue, self.panel.share, but_from]).fetchall())

    def count_awaited(self, but_from: str | None = None) -> int:
        """In rows."""
        query = f"SELECT sum(covered) FROM blind_verdicts WHERE {_AWAITED} AND first IS NOT ?"
        return self.panel.value(query, [self.queue, self.panel.share, but_from]) or 0

    def hidden_from(self, who: str, numbers: Iterable[int]) -> set[int]:
        """Those of the rows whose second verdict this person may still have to give."""
        query = f"""
            SELECT number FROM json_each(?) CROSS JOIN blind_verdicts ON number = value
            WHERE {_AWAITED} AND first != ?
        """
        return set(self.panel.column(query, [listed(numbers), self.queue, self.panel.share, who]))

    def record_first(self, number: int, who: str, verdict: str, covered: int) -> None:
        counter = f"{self.queue} drawn"
        self.panel.set_fact(counter, drawn := self.panel.fact(counter, 0) + 1)
        draw = drawn * _GOLDEN_RATIO % 1
        self.panel.execute(
            "REPLACE INTO blind_verdicts VALUES (?, ?, ?, ?, ?, NULL, NULL, ?)",
            [self.queue, number, draw, who, verdict, covered],
        )

    def record_further(self, numbers: Iterable[int], who: str, verdict: str) -> None:
        """A second verdict, or a person's correction of their own."""
        values = [verdict, who, self.queue, listed(numbers), who]
        self.panel.execute(
            f"UPDATE blind_verdicts SET first_verdict = ?, first = ? WHERE {_THESE} AND first = ?",
            values,
        )
        self.panel.execute(
            f"""UPDATE blind_verdicts SET second_verdict = ?1, second = ?2
            WHERE {_THESE} AND first != ? AND coalesce(second, ?2) = ?2 AND draw < 1""",
            values,
        )

    def close(self, numbers: Iterable[int]) -> None:
        """These rows need no second verdict any more."""
        query = f"UPDATE blind_verdicts SET draw = 1 WHERE {_THESE} AND second IS NULL"
        self.panel.execute(query, [self.queue, listed(numbers)])

    def withdraw(self, numbers: Iterable[int], who: str) -> None:
        """The other person's verdict, if there is one, becomes the first."""
        values = [self.queue, listed(numbers), who]
        for statement in (
            f"DELETE FROM blind_verdicts WHERE {_THESE} AND first = ? AND second IS NULL",
            f"""UPDATE blind_verdicts SET second = NULL, second_verdict = NULL
            WHERE {_THESE} AND second = ?""",
            f"""UPDATE blind_verdicts SET first = second, first_verdict = second_verdict,
            second = NULL, second_verdict = NULL WHERE {_THESE} AND first = ?""",
        ):
            self.panel.execute(statement, values)

    def judged(self) -> Counter[str]:
        """How many rows each person has judged."""
        query = """
            SELECT first, second, sum(covered) FROM blind_verdicts WHERE queue = ? GROUP BY 1, 2
        """
        counts = Counter[str]()
        for first, second, count in self.panel.execute(query, [self.queue]):
            counts.update(dict.fromkeys(filter(None, (first, second)), count))
        return counts

    def twice_judged(self) -> list[tuple[int, str, str, str, str]]:
        """How many rows each such card covers, then its two people, each with their verdict."""
        query = """
            SELECT covered, first, first_verdict, second, second_verdict FROM blind_verdicts
            WHERE queue = ? AND second NOT NULL
        """
        return list(map(tuple, self.panel.execute(query, [self.queue])))
