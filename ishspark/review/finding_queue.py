"""A workspace's pairs, leaks or leads, as a queue."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from ishspark.decisions.record import Decision, person
from ishspark.review.finding_index import FindingIndex
from ishspark.review.queues import Choice, Filters, Found, Place, Progress, Row, State
from ishspark.workspace import decisions, findings, items, states
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.store import Store

ADDRESSES: dict[findings.Queue, str] = {
    "pair": "pairs",
    "close": "closest",
    "leak": "leaks",
    "lead": "leads",
}
PAIR_CHOICES = (Choice("confirmed", "Enemy", "e"), Choice("dismissed", "Not enemy", "n"))
LEAK_CHOICES = (Choice("confirmed", "Leaked", "l"), Choice("dismissed", "Not leaked", "n"))

_STATES: dict[str, State] = {
    "open": "open",
    "lapsed": "open",
    "disputed": "disputed",
    "confirmed": "decided",
    "dismissed": "decided",
}


class FindingQueue:
    def __init__(self, store: Store, queue: findings.Queue) -> None:
        self.store, self._queue, self.name = store, queue, ADDRESSES[queue]
        self.thing: str = "pair" if queue == "close" else queue
        self._choices = PAIR_CHOICES if self.thing == "pair" else LEAK_CHOICES
        self.verdicts: Mapping[str, str] = {each.verdict: each.label for each in self._choices}
        self._topics = lru_cache(1)(lambda edition: items.topics(store))
        self._copied = lru_cache(1)(lambda edition: _duplicates(store))
        self._index = FindingIndex(store, queue)
        if queue == "pair":  # or the first reviewers would all wait for it
            self._copied(self.edition())
        self.topics()

    def edition(self) -> int:
        return self.store.last_change()

    def rows(self, numbers: Iterable[int]) -> list[Row]:
        found = findings.get(self.store, numbers)
        return [self.row(each) for each in found if each.queue == self._queue]

    def row(self, finding: findings.Finding) -> Row:
        state = _STATES[finding.state] if finding.live else "gone"
        verdict = finding.state if finding.state in self.verdicts else None
        return Row(finding.number, state, verdict, self._choices, finding, finding.content)

    def search(self, filters: Filters, limit: int, after: Place | None = None) -> Found:
        store, kinds = self.store, [filters.kind] if filters.kind else []
        shown = [state for state, ours in _STATES.items() if filters.show in ("all", state, ours)]
        wanted = findings.Filter(self._queue, shown, kinds, filters.new)
        if filters != Filters(filters.show, filters.kind, new=filters.new):
            return self._index.search(wanted, filters, limit, after)
        page = findings.places(store, wanted, limit, after) if limit else []
        return Found(page, findings.count(store, wanted))

    def progress(self) -> Progress:
        counts, kinds, fresh = Counter[str](), Counter[str](), 0
        for (state, kind, new), count in findings.tallies(self.store, self._queue).items():
            counts[_STATES[state]] += count
            if _STATES[state] == "open":
                kinds[kind] += count
                fresh += count * new
        return Progress(counts, kinds, fresh)

    def kinds(self) -> list[str]:
        return sorted({each.kind for each in findings.tallies(self.store, self._queue)})

    def topics(self) -> list[str]:
        return self._topics(self.edition())

    def group(self, row: Row) -> list[int]:
        copies = self._copied_pairs(row)
        query = f"SELECT finding FROM findings WHERE finding {AMONG} AND state = ? ORDER BY 1"
        alike = self.store.column(query, [listed(copies), row.subject.state]) if copies else []
        return [row.number, *alike]

    def _copied_pairs(self, row: Row) -> set[int]:
        """The other pairs that differ from this one only by copies of its items."""
        if not row.subject.b:
            return set()
        copied = self._copied(self.edition())
        ends = [[item.number, *copied.get(item.number, ())] for item in row.subject.items]
        if all(len(end) == 1 for end in ends):
            return set()
        return set(findings.between(self.store, *ends)) - {row.number}

    def decisions_on(self, numbers: Iterable[int]) -> Mapping[int, Sequence[Decision]]:
        made = states.decisions_on(self.store, numbers)
        return {number: [each for each in own if not each.undone] for number, own in made.items()}

    def notes(self, numbers: Iterable[int]) -> Mapping[int, list[decisions.Note]]:
        return decisions.notes(self.store, numbers)

    def decided_by(self, who: str) -> list[Place]:
        names = self.store.column("SELECT DISTINCT who FROM decisions")
        query = f"""
            SELECT max(decision), finding FROM decisions CROSS JOIN findings USING (finding)
            WHERE who {AMONG} AND queue = ? AND decision NOT IN (SELECT decision FROM undos)
            GROUP BY finding ORDER BY 1 DESC
        """
        spellings = listed(name for name in names if person(name) == person(who))
        return list(map(tuple, self.store.execute(query, [spellings, self._queue])))

    def decide(self, row: Row, numbers: Sequence[int], new: Decision, edition: int) -> None:
        alone = len(numbers) == 1 and bool(self._copied_pairs(row))
        decisions.decide(
            self.store,
            numbers,
            new.verdict,
            new.who,
            new.note,
            settles=new.settles,
            alone=alone,
            as_of=edition,
        )

    def annotate(self, numbers: Sequence[int], who: str, text: str) -> None:
        decisions.annotate(self.store, numbers, who, text)

    def undo(self, row: Row, who: str) -> list[int]:
        return decisions.take_back(self.store, row.number, who)


def _duplicates(store: Store) -> dict[int, list[int]]:
    query = f"""
        SELECT a, b FROM findings INDEXED BY findings_in_order
        WHERE live AND queue = 'pair' AND state {AMONG} AND kind = 'duplicate'
    """
    found = defaultdict(list)
    for a, b in store.execute(query, [listed(findings.STATES)]):
        found[a].append(b)
        found[b].append(a)
    return found
