"""The responses of a `score` folder, as a queue. Ratings are only ever added, or marked undone."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ishspark.decisions import record
from ishspark.decisions.dates import now
from ishspark.review.panel import Panel
from ishspark.review.queues import Choice, Filters, Found, Place, Progress, Row
from ishspark.review.scores import Scores
from ishspark.scoring.checks.alerts import ALERT
from ishspark.scoring.rating import MONITORED
from ishspark.workspace.decisions import Note
from ishspark.workspace.items import phrases
from ishspark.workspace.sql import AMONG, listed


@dataclass(frozen=True, kw_only=True)
class _Rating(record.Decision):
    number: int


class ResponseQueue:
    name, thing = "responses", "response"

    def __init__(self, panel: Panel, scores: Scores) -> None:
        self.panel, self.scores = panel, scores
        self.verdicts: Mapping[str, str] = {"unmarked": "Not marked for review"}
        scores.copy_into(panel)
        with panel.transaction():  # in format 1, a note could reopen what a lead had settled
            for number in panel.column("SELECT number FROM responses WHERE state = 'disputed'"):
                self._restate(number)
        self._choices = {
            id: [
                *(Choice(*each) for each in prompt.choices),
                *(Choice(label, label, "", is_folded=True) for label in prompt.further_labels),
            ]
            for id, prompt in scores.prompts.items()
        }

    def edition(self) -> int:
        return 0

    def rows(self, numbers: Iterable[int]) -> list[Row]:
        query = """
            SELECT responses.* FROM json_each(?) CROSS JOIN responses ON number = value
            WHERE present
        """
        return [self._row(row) for row in self.panel.execute(query, [listed(numbers)])]

    def search(self, filters: Filters, limit: int, after: Place | None = None) -> Found:
        """Alerts, then the rest in the order of `scores`, so that a rater stays with one prompt."""
        (where, values), (rank, last) = _selection(filters), after or (-1, 0)
        places: list[Place] = []
        for own, test in [(-1, "IS"), (0, "IS NOT")]:
            if own >= rank:
                query = f"""
                    SELECT ?, number FROM responses
                    WHERE {where} AND reason {test} ? AND number > ? ORDER BY number LIMIT ?
                """
                given = [own, *values, ALERT, last if own == rank else 0, limit - len(places)]
                places += map(tuple, self.panel.execute(query, given))
        total = self.panel.value(f"SELECT count(*) FROM responses WHERE {where}", values)
        return Found(places, total)

    def progress(self) -> Progress:
        query = "SELECT state, reason, count(*) FROM responses WHERE present GROUP BY 1, 2"
        progress = Progress(Counter(), Counter())
        for state, reason, count in self.panel.execute(query):
            progress.states[state] += count
            if state == "open":
                progress.open_kinds[reason] += count
        return progress

    def kinds(self) -> list[str]:
        counts = self.scores.result.counts
        return sorted([*counts["review_reasons"], *[MONITORED] * bool(counts.get(MONITORED))])

    def topics(self) -> list[str]:
        return list(self._choices)

    def group(self, row: Row) -> list[int]:
        return [row.number]

    def decisions_on(self, numbers: Iterable[int]) -> defaultdict[int, list[_Rating]]:
        query = f"""
            SELECT number, rating, label, who, at, note, final FROM ratings
            WHERE number {AMONG} AND undone_at IS NULL ORDER BY rating
        """
        found = defaultdict(list)
        for number, key, *rating in self.panel.execute(query, [listed(numbers)]):
            found[number].append(_Rating(*rating, number=key))
        return found

    def notes(self, numbers: Iterable[int]) -> Mapping[int, list[Note]]:
        query = f"SELECT * FROM response_notes WHERE number {AMONG} AND text != ''"
        found = defaultdict(list)
        for number, *note in self.panel.execute(query, [listed(numbers)]):
            found[number].append(Note(*note))
        return found

    def decided_by(self, who: str) -> list[Place]:
        query = """
            SELECT max(rating), number FROM ratings JOIN responses USING (number)
            WHERE who = ? AND undone_at IS NULL AND present GROUP BY number ORDER BY 1 DESC
        """
        return list(map(tuple, self.panel.execute(query, [who])))

    def decide(self, row: Row, numbers: Sequence[int], new: record.Decision, edition: int) -> None:
        with self.panel.transaction():
            if not record.repeated(new, self._ratings(row.number)):
                self.panel.execute(
                    "INSERT INTO ratings VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
                    [row.number, new.verdict, new.settles, new.who, new.at, new.note],
                )
                self._restate(row.number)

    def annotate(self, numbers: Sequence[int], who: str, text: str) -> None:
        with self.panel.transaction():
            for number in numbers:
                if own := record.latest_of(who, self._ratings(number)):
                    query = "UPDATE ratings SET note = ? WHERE rating = ?"
                    self.panel.execute(query, [text, own[0].number])
                else:
                    query = "REPLACE INTO response_notes VALUES (?, ?, ?, ?)"
                    self.panel.execute(query, [number, who, now(), text])

    def undo(self, row: Row, who: str) -> list[int]:
        with self.panel.transaction():
            taken = [each.number for each in record.latest_of(who, self._ratings(row.number))]
            query = f"UPDATE ratings SET undone_at = ? WHERE rating {AMONG}"
            self.panel.execute(query, [now(), listed(taken)])
            self._restate(row.number)
        return [row.number] if taken else []

    def _ratings(self, number: int) -> list[_Rating]:
        return self.decisions_on([number])[number]

    def _restate(self, number: int) -> None:
        label = record.agreed(ratings := self._ratings(number))
        state = "decided" if label is not None else "disputed" if ratings else None
        self.panel.execute(
            """UPDATE responses SET state = coalesce(?, iif(reason IS NULL, 'unmarked', 'open')),
            label = ? WHERE number = ?""",
            [state, label, number],
        )

    def _row(self, row: sqlite3.Row) -> Row:
        id = row["prompt_id"]
        subject = {name: row[name] for name in ("prompt_id", "response_id", "response")}
        subject |= json.loads(row["machine"]) | {"review_reason": row["reason"]}
        return Row(row["number"], row["state"], row["label"], self._choices[id], subject)


def _selection(filters: Filters) -> tuple[str, list[Any]]:
    words = filters.words.strip()
    terms = {
        "state = ?": "" if filters.show == "all" else filters.show,
        "reason = ?": filters.kind,
        "prompt_id = ?": filters.topic,
        "number IN (SELECT rowid FROM response_search(?))": words and phrases(words),
        f"number {AMONG}": filters.within is not None and listed(filters.within),
    }
    terms = {term: value for term, value in terms.items() if value}
    return " AND ".join(["present", *terms]), list(terms.values())
