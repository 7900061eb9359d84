"""What the panel needs of a list of things to judge, be they findings or responses."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from ishspark.decisions.record import Content, Decision
from ishspark.workspace.decisions import Note

State = Literal["open", "disputed", "decided", "unmarked", "gone"]
"""`unmarked` needs no review. `gone` is no longer found, or its item is retired."""
Place = tuple[float, int]
"""Where a row stands in a list's order; the second part is its number."""


class Choice(NamedTuple):
    verdict: str
    label: str
    key: str
    """On the keyboard; empty if it has none."""
    is_folded: bool = False
    """Whether it is seldom needed, and shown only on request."""


@dataclass(frozen=True)
class Row:
    number: int
    state: State
    verdict: str | None
    choices: Sequence[Choice]
    subject: Any
    """The finding or the response."""
    content: Content = ()
    """A decision that judged another has lapsed."""

    def label(self, verdict: str | None) -> str | None:
        return next((each.label for each in self.choices if each.verdict == verdict), verdict)


@dataclass(frozen=True)
class Filters:
    show: str = "all"
    """A state, a verdict, or `all`."""
    kind: str = ""
    topic: str = ""
    new: bool = False
    words: str = ""
    source: str = ""
    key_exposed: bool = False
    min_score: float = 0.0
    """As cards spell scores: one that reads 0.80 meets 0.8."""
    within: frozenset[int] | None = None
    """The only rows that may pass."""
    without: frozenset[int] = frozenset()


class Found(NamedTuple):
    page: list[Place]
    total: int
    """Of the rows on all pages."""


class Progress(NamedTuple):
    """A queue's rows, counted."""

    states: Counter[str]
    open_kinds: Counter[str]
    open_and_new: int = 0


class Queue(Protocol):
    name: str
    """Its address."""
    thing: str
    """What one of its rows is called."""
    verdicts: Mapping[str, str]
    """Those that a search can filter by, with their labels."""

    def edition(self) -> int:
        """Changes whenever a job may have changed the rows."""

    def rows(self, numbers: Iterable[int]) -> list[Row]: ...

    def search(self, filters: Filters, limit: int, after: Place | None = None) -> Found: ...

    def progress(self) -> Progress: ...

    def kinds(self) -> list[str]: ...

    def topics(self) -> list[str]: ...

    def group(self, row: Row) -> list[int]:
        """The row and its copies that are in the same state, which one decision can cover."""

    def decisions_on(self, numbers: Iterable[int]) -> Mapping[int, Sequence[Decision]]:
        """Those that nobody has undone, in the order they were entered."""

    def notes(self, numbers: Iterable[int]) -> Mapping[int, list[Note]]:
        """Each person's latest note that goes with no decision."""

    def decided_by(self, who: str) -> list[Place]:
        """The latest first. A place begins with the number of their last decision on the row."""

    def decide(self, row: Row, numbers: Sequence[int], new: Decision, edition: int) -> None:
        """On the disk when it returns. `edition` is the one that the reviewer was shown."""

    def annotate(self, numbers: Sequence[int], who: str, text: str) -> None:
        """Replace a person's note, which changes no decision."""

    def undo(self, row: Row, who: str) -> list[int]:
        """Take back a person's latest decision on a row, and give the rows that it covered."""
