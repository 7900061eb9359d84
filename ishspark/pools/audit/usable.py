"""How many of a model's items, and of the whole pool's, can be used together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.pools.audit.feedback import read_choices
from ishspark.pools.elements import ELEMENTS
from ishspark.pools.selection.compatible import Candidates
from ishspark.pools.selection.picking import Rows

NEARLY_ALL = 0.8
TRIED_PAIRS = 100
ROWS_A_TILE = 1_000


@dataclass(frozen=True)
class Pair:
    id_a: str
    id_b: str
    score: float
    """That of `enemies`."""


@dataclass(frozen=True)
class Usable:
    ids: list[str]
    """In the order picked. No two are enemies."""
    looked_at: int
    closest: Pair | None = None
    farthest: Pair | None = None
    decided_by: str | None = None
    """The element each of whose values gives one usable item."""


def find_usable(candidates: Candidates, feedback: Sequence[Mapping[str, Any]]) -> Usable:
    ids = candidates.items["id"].to_pylist()
    if len(ids) < 2:
        return Usable(ids, len(ids))
    picks = candidates.pick(len(ids))
    a, b = _extremes(candidates.vectors)
    scores = candidates.scores(a, b).tolist()
    if len(picks) == 1 and scores[1] < DEFAULT_CUT:
        # The one pick may stand between them; or a passage hides, here, how alike they are.
        ends = np.array([a[1], b[1]])
        [scores[1]] = candidates.alone(ends).scores(np.array([0]), np.array([1])).tolist()
        picks = ends if scores[1] < DEFAULT_CUT else picks
    elif len(picks) > 1 and scores[1] >= DEFAULT_CUT:  # they are far apart, yet enemies
        a[1], b[1] = picks[:2]
        scores = candidates.scores(a, b).tolist()
    closest, farthest = (Pair(ids[a[n]], ids[b[n]], scores[n]) for n in (0, 1))
    usable = [ids[row] for row in picks]
    return Usable(
        usable,
        len(ids),
        closest,
        farthest,
        _deciding(candidates, picks, feedback),
    )


def _extremes(vectors: np.ndarray) -> tuple[Rows, Rows]:
    """The rows of the closest pair and of the farthest."""
    closest, farthest = (np.inf, 0, 1), (np.inf, 0, 1)
    for start in range(0, len(vectors) - 1, ROWS_A_TILE):
        likeness = (vectors[start : start + ROWS_A_TILE] @ vectors[start:].T).round(5)
        is_pair = np.triu(np.ones(likeness.shape, bool), 1)
        found = []
        for cells in (np.where(is_pair, sign * likeness, np.inf) for sign in (-1, 1)):
            row, column = divmod(int(cells.argmin()), cells.shape[1])
            found.append((float(cells[row, column]), start + row, start + column))
        closest, farthest = min(closest, found[0]), min(farthest, found[1])
    return np.array([closest[1], farthest[1]]), np.array([closest[2], farthest[2]])


def _deciding(
    candidates: Candidates, picks: Rows, feedback: Sequence[Mapping[str, Any]]
) -> str | None:
    """Of several such elements, that which changes most words."""
    choices = read_choices(candidates.items[ELEMENTS].to_pylist())
    for row in sorted(feedback, key=lambda row: -(row["csi_masked_drop"] or 0)):
        values = choices.get(row["element"], np.zeros(len(candidates), int))
        if len(set(values[picks])) == len(picks) >= max(NEARLY_ALL * row["values"], 2):
            a = np.flatnonzero(values[1:] != values[:-1])[:TRIED_PAIRS]  # in random order
            if candidates.are_enemies(a, a + 1).mean() <= 1 - NEARLY_ALL:
                return str(row["element"])
    return None
