"""One prompt with its scored responses, and the seeded order from which samples are taken."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.words import Reader

MAX_CHARACTERS = 10_000
"""The longest response that counts as a short answer."""


def draws(seed: int, *columns: Iterable[str]) -> NDArray[np.float64]:
    """A number from 0 to 1 for each row, which depends on nothing but the seed and the row."""
    rows = (f"{seed}\0" + "\0".join(cells) for cells in zip(*columns, strict=True))
    digests = b"".join(blake2b(row.encode(), digest_size=8).digest() for row in rows)
    return np.frombuffer(digests, "<u8") / 2.0**64


@dataclass(frozen=True)
class Criterion:
    """One thing that a rubric gives points for, stated as a fact."""

    text: str
    points: float


@dataclass(frozen=True)
class Prompt:
    id: str
    scale: Scale
    question: str = ""
    samples: Sequence[str] = ()
    """The references that came with the prompt."""
    ids: Sequence[str] = ()
    responses: Sequence[str] = ()
    labels: Sequence[str] = ()
    criteria: Sequence[Criterion] = ()
    reader: Reader = Reader()  # noqa: RUF009

    def take(self, rows: Iterable[int]) -> "Prompt":
        rows = list(rows)
        ids, responses, labels = (
            [column[row] for row in rows] for column in (self.ids, self.responses, self.labels)
        )
        return replace(self, ids=ids, responses=responses, labels=labels)

    def shuffled(self, seed: int) -> "Prompt":
        """In an order that does not depend on the order in which the responses came."""
        return self.take(np.argsort(draws(seed, self.ids, self.responses)))

    @cached_property
    def codes(self) -> NDArray[np.int64]:
        """Each response's label, as its place on the scale."""
        return self.scale.codes(self.labels)

    def top_scorers(self) -> "Prompt":
        is_top = self.codes == self.scale.labels.index(self.scale.top)
        return self.take(
            row for row in np.flatnonzero(is_top).tolist() if self.responses[row].strip()
        )
