"""What a pipeline may ask of any engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from ishspark.engine.scratch import Scratch, Stash

T = TypeVar("T")
R = TypeVar("R")
Split = Callable[[Any], Iterable[dict[int, Any]]]
"""For each table of a task, its rows by the number of their bucket."""


@dataclass(frozen=True)
class Bucket:
    """The rows that a shuffle brought together, in pieces."""

    number: int
    pieces: Iterable[Stash[Any]]

    def __iter__(self) -> Iterator[Stash[Any]]:
        return iter(self.pieces)


class Shuffled(Sequence[Bucket]):
    """Buckets that Spark has yet to make. The first stage over them runs as a grouped map, within
    the shuffle. For any other use, each is written to a file.
    """

    def __init__(self, engine: "Engine", plan: Any, label: str) -> None:
        self._engine, self._plan, self._label = engine, plan, label
        self.is_new = True

    def take_plan(self) -> Any:
        plan, self.is_new = self._plan if self.is_new else None, False
        return plan

    @cached_property
    def _buckets(self) -> list[Bucket]:
        def save(bucket: Bucket) -> Bucket:
            return Bucket(bucket.number, put(piece.load() for piece in bucket))

        put, self.is_new = self._engine.scratch.put, True
        return self._engine.map(save, self, self._label)

    def __len__(self) -> int:
        return len(self._buckets)

    def __getitem__(self, index: Any) -> Any:
        return self._buckets[index]


class Engine(ABC):
    name: str
    scratch = Scratch()
    """Where the data that crosses stages is kept."""
    progress = False
    is_remote = True
    """Whether the results of tasks pass through a JVM, whose heap may be small."""

    @property
    @abstractmethod
    def cores(self) -> int: ...

    @abstractmethod
    def map(
        self,
        work: Callable[[T], R],
        tasks: Sequence[T],
        label: str = "Working",
        *,
        threads: bool = False,
    ) -> list[R]:
        """The result of `work` for each task, in order.

        `work` goes to each worker once, so give it the large data, and keep the tasks small.
        `threads` says that it spends its time outside the interpreter's lock and changes nothing
        that tasks share, so that one process can run them side by side.
        """

    @abstractmethod
    def shuffle(self, split: Split, tasks: Sequence[Any], label: str) -> Sequence[Bucket]:
        """The buckets that get rows, in the order of their numbers."""

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "cores": self.cores}

    def cancel(self) -> None:  # noqa: B027
        """Stop this engine's running tasks, and no others."""

    def __str__(self) -> str:
        return f"{self.name}, {self.cores} core{'s' * (self.cores != 1)}"
