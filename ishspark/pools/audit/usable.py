"""How many of a model's items, and of the whole pool's, can be used together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.matching.matcher import Matcher
from ishspark.pools.audit.feedback import read_choices
from ishspark.pools.columns import ELEMENTS, with_picks
from ishspark.pools.selection.candidates import Candidates
from ishspark.pools.selection.known import decided_pairs
from ishspark.pools.selection.picking import Rows

Feedback = Sequence[Mapping[str, Any]]

NEARLY_ALL = 0.8
TRIED_PAIRS = 100
MOST_COUNTED = 5_000


class Pair(NamedTuple):
    id_a: str
    id_b: str
    score: float
    """That of `enemies`, for a bank of these two."""


@dataclass(frozen=True)
class Usable:
    ids: tuple[str, ...] = ()
    """In the order picked. No two are enemies."""
    looked_at: int = 0
    ends: tuple[Pair, ...] = ()
    """The closest pair and the farthest, if there are two items."""
    decided_by: str | None = None
    """The element each of whose values gives one usable item."""


def find_usable(models: Candidates, feedback: Sequence[Feedback]) -> Iterator[Usable]:
    """For each model, given as a pool. Its picks start from its farthest pair."""
    ends = np.array([_extremes(models, pool) for pool in models.slices])
    picks = models.pick(len(models), ends[:, 1, 0])
    picks_of = np.split(picks, np.flatnonzero(np.diff(models.pools[picks])) + 1)
    for own, pairs in zip(picks_of, ends, strict=True):
        if len(own) > 1:  # the farthest two may be enemies even so
            pairs[1] = own[:2]
    in_pairs = np.arange(ends.size)
    scores = models.alone(ends.ravel(), in_pairs // 2).scores(in_pairs[::2], in_pairs[1::2])
    ids = models.items["id"].to_numpy()
    for model, (pool, own) in enumerate(zip(models.slices, picks_of, strict=True)):
        size = pool.stop - pool.start
        pairs = map(Pair, *ids[ends[model]].T, scores[2 * model : 2 * model + 2].tolist())
        element = _deciding(models, pool, own, feedback[model]) if len(own) > 1 else None
        yield Usable(tuple(ids[own]), size, tuple(pairs) * (size > 1), element)


def _extremes(models: Candidates, pool: slice) -> list[tuple[int, int]]:
    """The rows of a model's closest pair and of its farthest."""
    every = np.arange(pool.start, pool.stop)
    best = [(np.inf, pool.start, pool.start)] * 2
    for rows, likeness in models.tiles(every, every):
        for end, signed in enumerate((-likeness.round(5), likeness.round(5))):
            cells = np.where(rows[:, None] < every, signed, np.inf)
            row, column = divmod(cells.argmin(), len(every))
            best[end] = min(best[end], (cells[row, column], rows[row], every[column]))
    return [(a, b) for _, a, b in best]


def _deciding(models: Candidates, pool: slice, picks: Rows, feedback: Feedback) -> str | None:
    """Of several such elements, that which changes most words."""
    choices = read_choices(models.items[ELEMENTS][pool].to_pylist())
    for row in sorted(feedback, key=lambda row: -(row["csi_masked_drop"] or 0)):
        values = choices.get(row["element"], np.zeros(pool.stop - pool.start, int))
        if len(set(values[picks - pool.start])) == len(picks) >= NEARLY_ALL * row["values"]:
            a = pool.start + np.flatnonzero(np.diff(values))[:TRIED_PAIRS]  # in random order
            if models.are_enemies(a, a + 1).mean() <= 1 - NEARLY_ALL:
                return str(row["element"])
    return None


def write_usable(
    job: Job, source: Input, models: Mapping[str, Usable], matcher: Matcher, select: int | None
) -> None:
    """Count the pool's usable items, and write those to show and any that `select` asks for."""
    # The models take turns, so that none loses all its items to another.
    turns = sorted((turn, m, id) for m, own in models.items() for turn, id in enumerate(own.ids))
    wanted = sum(turn < (select or 0) for turn, _, _ in turns)
    ids = pa.array([id for _, _, id in turns[: max(MOST_COUNTED, wanted)]], pa.string())
    items = _having(source, ids).read()
    items = items.take(pc.index_in(ids, items["id"].combine_chunks()))
    usable = _without_enemies(Candidates.of(items, matcher, decided_pairs(job, [source], [])))
    job.count(
        usable=len(usable), usable_within_models=len(turns), all_counted=len(ids) == len(turns)
    )
    shown = {id for own in models.values() for pair in own.ends for id in pair[:2]}
    pair_items = _having(source, pa.array(shown, pa.string()))
    job.write_table("pair_items", pair_items, csv=False, threads=True)
    if select:
        first = np.flatnonzero(_turns(usable.items) <= select)
        chosen = _without_enemies(usable.alone(first)).items
        chosen = with_picks(chosen, _turns(chosen))
        job.write_table("items", chosen, sort=["model", "pick"], labels=["model", "topic"])


def _having(source: Input, ids: pa.Array) -> Input:
    return source.map(lambda rows: rows.filter(pc.is_in(rows["id"], ids)))


def _without_enemies(items: Candidates) -> Candidates:
    """Where there are passages, those that stay are judged again as a bank of their own."""
    staying = items.alone(items.without_enemies())
    return _without_enemies(staying) if len(staying) < len(items) and items.spans.any() else staying


def _turns(items: pa.Table) -> Rows:
    """Each item's place among those of its model, from 1."""
    models = items["model"].to_pandas()
    return models.groupby(models).cumcount().to_numpy() + 1
