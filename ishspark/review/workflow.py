"""A queue as a panel works on it: who gets which rows, who sees which verdicts, and decisions."""

import json
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from ishspark.decisions.dates import now
from ishspark.decisions.record import CONFIRMED, DISMISSED, Decision, by_date, latest_of, person
from ishspark.errors import InputError
from ishspark.review.blind import BlindVerdicts
from ishspark.review.panel import Panel, Reviewer
from ishspark.review.queues import Filters, Found, Place, Queue, Row
from ishspark.workspace.decisions import Note
from ishspark.workspace.sql import listed

CARDS_A_PAGE = 10
HELD_SECONDS = 30 * 60
LONGEST_NOTE = 2_000

Group = tuple[Row, list[int]]
"""A row, and the numbers of it and of the copies that it stands for."""


@dataclass(frozen=True)
class Card:
    """A row as one reviewer may see it."""

    row: Row
    group: list[int]
    opinions: list[Decision]
    """Those of others."""
    lapsed: list[Decision]
    """Anybody's, on an earlier text."""
    notes: list[Note]
    """Of others who have not decided."""
    mine: Decision | None
    my_note: str
    blind: bool
    """Whether the verdicts and notes of others are withheld."""
    holder: str | None
    """Another reviewer who has it on their screen."""

    @property
    def informed(self) -> bool:
        """Whether it shows someone else's verdict, so that a new one is not independent."""
        is_decided_as_a_copy = not self.blind and not self.mine and self.row.state == "decided"
        return bool(self.opinions) or is_decided_as_a_copy


class Assignment(NamedTuple):
    cards: list[Card]
    skipped: list[int]
    """Of the cards that the reviewer passed over, those that still wait."""
    holders: list[str]
    """The other reviewers who have rows."""


class Workflow:
    def __init__(self, panel: Panel, queue: Queue) -> None:
        self.panel, self.queue = panel, queue
        self.blind = BlindVerdicts(panel, queue.name)
        self._tidied: int | None = None

    def assign(
        self, reviewer: Reviewer, filters: Filters, skip: Collection[int] = ()
    ) -> Assignment:
        """The reviewer's next rows, in place of their last ones. One stands for its copies."""
        self.tidy()
        skipped = [row for row in self.queue.rows(skip) if self._needs(reviewer, row)]
        passed = {number for row in skipped for number in self.queue.group(row)}
        with self.panel.transaction():
            held = self._held(reviewer)
            taken, given = passed | set(held), []
            for row in self._candidates(reviewer, filters, taken):
                if taken.isdisjoint(group := self.queue.group(row)):
                    given.append((row, group))
                taken.update(group)
                if len(given) == CARDS_A_PAGE:
                    break
            numbers = listed(number for _, group in given for number in group)
            values = [self.queue.name, reviewer.name, numbers, time.time() + HELD_SECONDS]
            self.panel.execute("REPLACE INTO assignments VALUES (?, ?, ?, ?)", values)
        cards = self._cards(reviewer, given, {}, blind=True)
        return Assignment(cards, [row.number for row in skipped], sorted(set(held.values())))

    def second_opinions(self, reviewer: Reviewer, filters: Filters) -> dict[int, int]:
        """The rows of a selection that await one from this reviewer, with how many each covers."""
        awaited = self.blind.awaited(reviewer.name)
        if not awaited or filters == Filters(filters.show):
            return awaited
        within = frozenset(awaited) if filters.within is None else filters.within & set(awaited)
        found = self.queue.search(replace(filters, show="all", within=within), len(awaited))
        return {number: awaited[number] for _, number in found.page}

    def search(self, reviewer: Reviewer, filters: Filters, after: Place | None) -> Found:
        """A page and one more row. To filter by verdict gives no blind verdict away."""
        if filters.show in (CONFIRMED, DISMISSED) and not reviewer.lead:
            hidden = self.queue.rows(self.blind.awaited(reviewer.name))
            without = frozenset(number for row in hidden for number in self.queue.group(row))
            filters = replace(filters, without=without)
        return self.queue.search(filters, CARDS_A_PAGE + 1, after)

    def cards(self, reviewer: Reviewer, rows: Sequence[Row], blind: bool = False) -> list[Card]:
        groups = [(row, self.queue.group(row)) for row in rows]
        return self._cards(reviewer, groups, self._held(reviewer), blind)

    def page_of(
        self, reviewer: Reviewer, places: Iterable[Place]
    ) -> tuple[list[Card], Place | None]:
        """The first cards of a list, one for each group of copies, and the place to go on after."""
        taken: set[int] = set()
        groups: list[Group] = []
        last = None
        for place in places:
            for row in [] if place[1] in taken else self.queue.rows([place[1]]):
                if len(groups) == CARDS_A_PAGE:
                    return self._cards(reviewer, groups, {}, blind=False), last
                groups.append((row, group := self.queue.group(row)))
                taken.update(group)
            last = place
        return self._cards(reviewer, groups, {}, blind=False), None

    def places(self, filters: Filters, after: Place | None = None, few: int = 0) -> Iterator[Place]:
        """All that pass, fetched `few` and two pages at a time."""
        while places := self.queue.search(filters, few + 2 * CARDS_A_PAGE, after).page:
            yield from places
            after = places[-1]

    def decide(
        self,
        reviewer: Reviewer,
        row: Row,
        verdict: str,
        *,
        edition: int,
        copies: bool,
        informed: bool,
    ) -> list[int]:
        """Save a verdict, and give the rows that it covers. An informed lead's is a settlement."""
        if verdict not in (choice.verdict for choice in row.choices):
            raise InputError("that verdict is not one of this row's")
        group = self.queue.group(row)
        numbers = group if copies else [row.number]
        note = self._card(reviewer, row).my_note
        new = Decision(verdict, reviewer.name, now(), note, reviewer.lead and informed)
        self.queue.decide(row, numbers, new, edition)
        with self.panel.transaction():
            self._reassign(reviewer, numbers, hold=False)  # a second reviewer may have them now
            if informed:
                self.blind.close(numbers)
            elif row.state in ("open", "unmarked") and not self._others_judged(reviewer, row):
                self.blind.record_first(row.number, reviewer.name, verdict, len(numbers))
            else:
                self.blind.record_further(numbers, reviewer.name, verdict)
        return numbers

    def annotate(self, reviewer: Reviewer, row: Row, note: str, copies: bool) -> list[int]:
        numbers = self.queue.group(row) if copies else [row.number]
        self.queue.annotate(numbers, reviewer.name, checked_note(note))
        return numbers

    def undo(self, reviewer: Reviewer, row: Row) -> list[int]:
        """Take back the reviewer's latest decision. An earlier one of theirs then counts again."""
        note = self._card(reviewer, row).my_note  # it stays, whatever they decide or undo
        numbers = self.queue.undo(row, reviewer.name)
        self.queue.annotate([row.number], reviewer.name, note)
        earlier = self._card(reviewer, row).mine
        with self.panel.transaction():
            if earlier:
                self.blind.record_further(numbers, reviewer.name, earlier.verdict)
            else:
                self.blind.withdraw(numbers, reviewer.name)
                self._reassign(reviewer, numbers, hold=True)
        return numbers

    def tidy(self) -> None:
        """After a job has run: a row that lapsed or went needs no second verdict."""
        if self._tidied != (edition := self.queue.edition()):
            awaited = self.blind.awaited()
            standing = {row.number for row in self.queue.rows(awaited) if row.state == "decided"}
            with self.panel.transaction():
                self.blind.close(set(awaited) - standing)
            self._tidied = edition

    def _card(self, reviewer: Reviewer, row: Row) -> Card:
        return self._cards(reviewer, [(row, [])], {}, blind=True)[0]

    def _others_judged(self, reviewer: Reviewer, row: Row) -> bool:
        made = by_date(self.queue.decisions_on([row.number]).get(row.number, []))
        first = next((each for each in made if each.judged == row.content), None)
        return first is not None and not _is_by(first, reviewer)

    def _needs(self, reviewer: Reviewer, row: Row) -> bool:
        return row.state == "open" or bool(self.blind.hidden_from(reviewer.name, [row.number]))

    def _held(self, reviewer: Reviewer) -> dict[int, str]:
        query = "SELECT name, numbers FROM assignments WHERE queue = ? AND name != ? AND until > ?"
        held = self.panel.execute(query, [self.queue.name, reviewer.name, time.time()])
        return {number: name for name, numbers in held for number in json.loads(numbers)}

    def _reassign(self, reviewer: Reviewer, numbers: Sequence[int], hold: bool) -> None:
        whose = [self.queue.name, reviewer.name]
        query = "SELECT numbers FROM assignments WHERE queue = ? AND name = ?"
        if assigned := self.panel.value(query, whose):
            held = {*json.loads(assigned), *numbers} - set(() if hold else numbers)
            query = "UPDATE assignments SET numbers = ? WHERE queue = ? AND name = ?"
            self.panel.execute(query, [listed(held), *whose])

    def _candidates(self, reviewer: Reviewer, filters: Filters, taken: set[int]) -> Iterator[Row]:
        """Second verdicts come first, so that disagreements show early."""
        for row in self._untaken(self.second_opinions(reviewer, filters), taken):
            if row.state == "decided":
                yield row
            else:
                self.blind.close([row.number])
        places = self.places(filters, few=len(taken))
        yield from self._untaken((number for _, number in places), taken)

    def _untaken(self, numbers: Iterable[int], taken: set[int]) -> Iterator[Row]:
        """Rows are fetched a few at a time, since `taken` grows while they are read."""
        free = (number for number in numbers if number not in taken)
        while few := list(islice(free, CARDS_A_PAGE)):
            yield from (row for row in self.queue.rows(few) if row.number not in taken)

    def _cards(
        self, reviewer: Reviewer, groups: Sequence[Group], held: dict[int, str], blind: bool
    ) -> list[Card]:
        numbers = [row.number for row, _ in groups]
        made, notes = self.queue.decisions_on(numbers), self.queue.notes(numbers)
        hidden = self.blind.hidden_from(reviewer.name, (n for _, group in groups for n in group))
        cards = []
        for row, group in groups:
            given, noted = by_date(made.get(row.number, [])), notes.get(row.number, [])
            current = [each for each in given if each.judged == row.content]
            lapsed = [each for each in given if each.judged != row.content]
            withheld = blind or not hidden.isdisjoint(group)
            shown = [] if withheld else [each for each in current if not _is_by(each, reviewer)]
            deciders = {person(reviewer.name), *(person(each.who) for each in current)}
            others = [] if withheld else [n for n in noted if person(n.who) not in deciders]
            mine = next(iter(latest_of(reviewer.name, current)), None)
            note = mine.note if mine else next((n.text for n in noted if _is_by(n, reviewer)), "")
            holder = held.get(row.number) if row.state == "open" else None
            cards.append(Card(row, group, shown, lapsed, others, mine, note, withheld, holder))
        return cards


def checked_note(note: str) -> str:
    if len(note) > LONGEST_NOTE:
        raise InputError(f"a note may have {LONGEST_NOTE:,} characters at most")
    return note.strip()


def _is_by(signed: Decision | Note, reviewer: Reviewer) -> bool:
    return person(signed.who) == person(reviewer.name)
