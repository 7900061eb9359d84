"""The one record of a decision, and the one rule for which is in force.

A workspace, the app and a run with verdict files all keep records in their own place, and ask here.
Every function takes the decisions on one pair, leak or response, in the order they were entered.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal, NamedTuple, TypeVar

from ishspark.decisions.dates import MIDNIGHT

CONFIRMED, DISMISSED = "confirmed", "dismissed"
State = Literal["open", "lapsed", "disputed", "confirmed", "dismissed"]
Content = tuple[str, ...]
"""The content hash of each item that was judged."""


@dataclass(frozen=True)
class Decision:
    verdict: str
    """`confirmed` or `dismissed` for a finding; for a response, its score."""
    who: str = ""
    at: str = ""
    """In UTC. Empty in a file's row that has no date."""
    note: str = ""
    settles: bool = False
    """Whether a lead made it to overrule everybody else."""
    judged: Content = ()
    alone: bool = False
    """Whether it is for this pair only, and not for exact copies of its items."""
    undone: bool = False


D = TypeVar("D", bound=Decision)


class Standing(NamedTuple):
    """Where a finding stands."""

    state: State
    upheld: bool | None
    """Whether it counts as a fault by people's decisions. None leaves that to its score."""


def in_force(decisions: Iterable[D]) -> list[D]:
    """Each person's latest decision, the oldest first. If their verdicts differ, it is a dispute.

    The latest settlement overrules all before it, and later ones that differ from it. A lead who
    has settled the matter settles it anew with any later decision.
    """
    latest: dict[str, D] = {}
    leads, settlement = set(), None
    for decision in by_date(each for each in decisions if not each.undone):
        who = person(decision.who)
        latest.pop(who, None)
        latest[who] = decision
        if decision.settles or who in leads:
            leads.add(who)
            latest, settlement = {who: decision}, decision.verdict
    return [each for each in latest.values() if settlement in (None, each.verdict)]


def agreed(decisions: Iterable[Decision]) -> str | None:
    """The verdict in force. None if there is no decision, or a dispute."""
    verdicts = {each.verdict for each in in_force(decisions)}
    return verdicts.pop() if len(verdicts) == 1 else None


def standing(
    decisions: Sequence[Decision], content: Content, of_copies: Iterable[Sequence[Decision]] = ()
) -> Standing:
    """Of a finding whose items now have `content`.

    Without a decision of its own, it takes the most careful of those on each of its exact copies.
    A decision on an earlier text has lapsed, but a fault that it upheld counts until someone looks
    again.
    """
    if own := _state(each for each in decisions if each.judged == content):
        return Standing(own, own != DISMISSED)
    shared = {_state(each for each in copy if not each.alone) for copy in of_copies}
    for state in _MOST_CAREFUL_FIRST:
        if state in shared:
            return Standing(state, state != DISMISSED)
    if was := _state(last_in_force(decisions, content)):
        return Standing("lapsed", was != DISMISSED or None)
    return Standing("open", None)


def last_in_force(decisions: Sequence[D], content: Content) -> list[D]:
    """Those in force for `content`. Without any, those on the texts that were judged last."""
    made = by_date(each for each in decisions if not each.undone)
    if made and all(each.judged != content for each in made):
        content = made[-1].judged
    return in_force(each for each in made if each.judged == content)


def status(decision: Decision, decisions: Sequence[Decision], content: Content) -> str:
    """Of one among a finding's decisions, as tables spell it."""
    if decision.undone:
        return "undone"
    if decision.judged != content:
        return "changed"
    current = [each for each in decisions if each.judged == content]
    if not any(each is decision for each in in_force(current)):
        return "overruled"
    return "applied" if agreed(current) else "disputed"


def latest_of(who: str, decisions: Iterable[D]) -> list[D]:
    """A person's latest decision, then those before it that said the same: what Undo takes back."""
    own = by_date(each for each in made_by(who, decisions) if not each.undone)
    run: list[D] = []
    while own and (not run or own[-1].verdict == run[0].verdict):
        run.append(own.pop())
    return run


def repeated(new: Decision, decisions: Iterable[D]) -> D | None:
    """The decision that `new`, which was made just now, only says again."""
    current = [each for each in decisions if each.judged == new.judged]
    for last in latest_of(new.who, current)[:1]:
        # To settle again is a new decision if another lead has settled otherwise since.
        is_settled = last.settles and agreed(current) == new.verdict
        if (last.verdict, last.alone) == (new.verdict, new.alone) and is_settled >= new.settles:
            return last
    return None


def entered_before(row: Decision, decisions: Iterable[D]) -> D | None:
    """The decision that a file's row stands for, though it may since be corrected or undone.

    What the row leaves out, its date or the texts that were judged, is not compared.
    """
    same = [
        each
        for each in made_by(row.who, decisions)
        if each.verdict == row.verdict and row.at in ("", each.at) and each.settles >= row.settles
        if all(hash in ("", own) for hash, own in zip(row.judged, each.judged, strict=False))
    ]
    return same[-1] if same else None


def dated_last(who: str, decisions: Iterable[Decision], now: str) -> str:
    """The date for a decision that is made now. A file's date may be hours ahead of our clock."""
    return max([now, *(each.at for each in decisions if person(each.who) == person(who))])


def made_by(who: str, decisions: Iterable[D]) -> list[D]:
    return [each for each in decisions if person(each.who) == person(who)]


def person(name: str) -> str:
    """One person, however the name is typed."""
    return " ".join(name.casefold().split())


def by_date(decisions: Iterable[D]) -> list[D]:
    """One without a time comes after those of its day that were entered before it."""
    latest: dict[str, str] = {}
    dated = []
    for each in decisions:
        day = each.at[:10]
        latest[day] = max(each.at, latest.get(day, ""))
        dated.append((latest[day] if each.at.endswith(MIDNIGHT) else each.at, each))
    return [each for _, each in sorted(dated, key=itemgetter(0))]


_MOST_CAREFUL_FIRST: tuple[State, ...] = ("confirmed", "disputed", "dismissed")


def _state(decisions: Iterable[Decision]) -> State | None:
    verdicts = {each.verdict for each in in_force(decisions)}
    if len(verdicts) != 1:
        return "disputed" if verdicts else None
    return "confirmed" if CONFIRMED in verdicts else "dismissed"
