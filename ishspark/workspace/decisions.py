"""Entering decisions and notes in a workspace. Both are only ever added."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ishspark.decisions import record
from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.workspace import findings
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.states import (
    SUBJECTS,
    Decision,
    content_of,
    decisions_on,
    restate,
    with_copies,
)
from ishspark.workspace.store import Store


class TextChanged(InputError):
    """A sync changed an item after it was shown to the person who decides."""


class Note(NamedTuple):
    who: str
    at: str
    text: str


def decide(
    store: Store,
    numbers: Iterable[int],
    verdict: str,
    who: str,
    note: str = "",
    *,
    settles: bool = False,
    alone: bool = False,
    as_of: int | None = None,
) -> None:
    """Record one verdict on some findings. One that the person only repeats is not entered again.

    `as_of` is the number of the last run when the findings were shown.
    """
    numbers = set(numbers)
    query = f"""
        SELECT finding, first.hash AS hash_a, second.hash AS hash_b,
            max(first.written_in, coalesce(second.written_in, 0)) AS written_in
        FROM {SUBJECTS} WHERE finding {AMONG} ORDER BY finding
    """
    with store.transaction():
        rows = store.execute(query, [listed(numbers)]).fetchall()
        if len(rows) < len(numbers):
            raise InputError("the workspace has no such finding")
        if as_of is not None and any(row["written_in"] > as_of for row in rows):
            raise TextChanged("an item's text has changed since it was shown; read it again")
        made = decisions_on(store, numbers)
        at = record.dated_last(who, (each for own in made.values() for each in own), now())
        decision = record.Decision(verdict, who, at, note, settles, alone=alone)
        for row in rows:
            new = replace(decision, judged=content_of(row))
            if not (same := record.repeated(new, made[row["finding"]])):
                add(store, row["finding"], new)
            elif note not in ("", same.note):
                add_note(store, row["finding"], same, who, note)
        restate(store, with_copies(store, numbers))


def take_back(store: Store, number: int, who: str) -> list[int]:
    """Undo a person's decision on a finding, with those made at once on its copies.

    Gives the findings that this covers. The decisions stay on record, and count no more.
    """
    with store.transaction():
        group = {number}.union(*(findings.group(store, f) for f in findings.get(store, [number])))
        runs = {each: _latest(who, own) for each, own in decisions_on(store, group).items()}
        if not (own := runs.get(number)):
            return []
        made = {(each.at, each.verdict) for each in own if not each.alone}
        covered = [
            finding
            for finding, run in runs.items()
            if finding == number or any((d.at, d.verdict) in made and not d.alone for d in run)
        ]
        undo(store, [decision for finding in covered for decision in runs[finding]], who)
    return sorted(covered)


def annotate(store: Store, numbers: Iterable[int], who: str, text: str) -> None:
    """A note goes with the person's decision if there is one. It decides nothing."""
    with store.transaction():
        made, free = decisions_on(store, numbers := list(numbers)), notes(store, numbers)
        for number in numbers:
            decision = next(iter(_latest(who, made[number])), None)
            own = (each.text for each in free.get(number, []) if each.who == who)
            if text != (decision.note if decision else next(own, "")):
                add_note(store, number, decision, who, text)


def notes(store: Store, numbers: Iterable[int]) -> dict[int, list[Note]]:
    """By finding, each person's latest note that goes with no decision."""
    query = f"""
        SELECT finding, who, at, text, max(note) FROM notes
        WHERE finding {AMONG} AND decision IS NULL GROUP BY finding, who HAVING text != ''
    """
    found: dict[int, list[Note]] = {}
    for finding, *note, _ in store.execute(query, [listed(numbers)]):
        found.setdefault(finding, []).append(Note(*note))
    return found


def add(store: Store, finding: int, new: record.Decision, typed_ids: str | None = None) -> None:
    """Only the row: the caller holds a transaction, and restates the finding."""
    if not (who := new.who.strip()):
        raise InputError("a decision needs the name of the person who made it")
    hashes = (*new.judged, None)[:2]
    store.execute(
        "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [finding, new.verdict, *hashes, new.settles, who, new.at, new.note, new.alone, typed_ids],
    )


def add_note(store: Store, finding: int, on: Decision | None, who: str, text: str) -> None:
    values = [finding, on and on.number, who, now(), text]
    store.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", values)


def undo(store: Store, decisions: list[Decision], who: str) -> None:
    at = now()
    store.execute_many(
        "INSERT INTO undos VALUES (?, ?, ?)", [(d.number, who, at) for d in decisions]
    )
    restate(store, with_copies(store, (each.finding for each in decisions)))


def _latest(who: str, decisions: list[Decision]) -> list[Decision]:
    return record.latest_of(who, (each for each in decisions if not each.lapsed))
