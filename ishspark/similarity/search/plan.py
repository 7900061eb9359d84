"""From a selection to the scan that serves it, and from the scan's candidates to the answer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ishspark.engine.shards import Shards, gathered, shuffle
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.similarity.search import csi_join, ish_tiles, nearest
from ishspark.similarity.search.bank import TOLERANCE
from ishspark.similarity.search.blocks import BlockedBank
from ishspark.similarity.search.scope import CANDIDATES, PAIRS_AT_ONCE, Scope, chunks, every_pair
from ishspark.similarity.search.selection import Selection
from ishspark.similarity.space.vectors import Floats

WEAKEST_CSI_FILTER = 0.3
"""Below this the CSI join lists so many pairs that an ISH threshold is the better first sieve."""
PAIRS_A_BUCKET = 1 << 20
ESTIMATE_SAMPLE = 1500
PAIR_SCHEMA = pa.schema(
    {"id_a": pa.string(), "id_b": pa.string(), "ish": pa.float64(), "csi": pa.float64()}
)


def search(job: Job, bank: BlockedBank, selection: Selection) -> Shards[pa.Table]:
    """The selected pairs, each once."""
    scope, cores = bank.scope, job.engine.cores
    check_size(scope, selection)
    min_csi, min_ish = selection.csi_floor or 0, selection.min_ish
    # Tall tiles spread the cost of composing their columns, as long as every core gets some.
    height = min(selection.tile, 4 * bank.vectors_at_once, max(1024, scope.size // (2 * cores)))
    if not scope.pairs:
        found = Shards(every_pair, [])
    elif selection.top_k:
        ranked = partial(nearest.best, bank, selection.by, selection.top_k)
        # Both items of a pair may rank it, and they lie in different strips.
        found = _in_groups(job, Shards(ranked, scope.strips(height))).map_tasks(_distinct)
    elif min_csi > (0 if min_ish is None else WEAKEST_CSI_FILTER):
        stems = replace(bank, space=None)  # the space is large, and the join has no use for it
        found = Shards(
            partial(csi_join.join, stems, min_csi), csi_join.tasks(bank, job.memory, cores)
        )
        if len(bank.blocks) > 2:
            found = _in_groups(job, found)
    elif min_ish is not None:
        if scope.size > selection.tile:
            bank = ish_tiles.sketched(job.engine, bank)
        found = Shards(partial(ish_tiles.scan, bank, min_ish), scope.tiles(height, 4 * height))
    else:
        side = min(selection.tile, 1024)
        found = Shards(every_pair, scope.tiles(side, side))
    return found.map_tasks(_batches).map(partial(_score, bank, selection))


def _in_groups(job: Job, found: Shards[pa.Table]) -> Shards[pa.Table]:
    """Similar items meet in many tiles. Brought together, they are composed only once."""
    engine = job.engine
    found = job.checkpoint("candidates", found, CANDIDATES, "Comparing items", threads=True)
    count = sum(found.map(len).collect(engine, "Counting pairs", threads=True))
    buckets = max(count // PAIRS_A_BUCKET, min(2 * engine.cores, count // 10_000 + 1))
    found = found.map_tasks(partial(gathered, size=PAIRS_A_BUCKET))
    return shuffle(engine, found, lambda rows: rows["group"].to_numpy() % buckets, "Grouping pairs")


def _distinct(found: Iterable[pa.Table]) -> list[pa.Table]:
    rows = pa.concat_tables(found)
    _, once = np.unique(rows["a"].to_numpy() << 32 | rows["b"].to_numpy(), return_index=True)
    return [rows.take(once)]


def _batches(found: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for rows in gathered(found, 2 * PAIRS_A_BUCKET):
        rows = rows.take(np.argsort(rows["group"].to_numpy(), kind="stable"))
        yield from (
            rows[part.start : part.stop] for part in chunks(range(len(rows)), PAIRS_AT_ONCE)
        )


def _score(bank: BlockedBank, selection: Selection, found: pa.Table) -> pa.Table:
    ids, items, a, b = bank.named(found["a"].to_numpy(), found["b"].to_numpy())
    csi = items.csi(a, b)
    kept = _meets(csi, selection.csi_floor)
    a, b, csi = a[kept], b[kept], csi[kept]
    ish = items.ish(a, b)
    kept = _meets(ish, selection.min_ish)
    a, b = a[kept], b[kept]
    if bank.scope.split is None:
        ranks = nearest.ranks(ids)
        a, b = np.where(ranks[a] < ranks[b], [a, b], [b, a])
    scores = [pa.array(score[kept], from_pandas=True) for score in (ish, csi)]
    return pa.table([ids.take(a), ids.take(b), *scores], PAIR_SCHEMA.names)


def check_size(scope: Scope, selection: Selection) -> None:
    if selection.all and scope.pairs > selection.max_pairs:
        raise InputError(
            f"--all would write {scope.pairs:,} pairs, past the limit of {selection.max_pairs:,}. "
            "Use a threshold or --top-k, or raise --max-pairs"
        )


def estimate_size(bank: BlockedBank, selection: Selection) -> int:
    """Roughly how many pairs meet the thresholds, from all pairs of a seeded sample of items."""
    scope, random = bank.scope, np.random.default_rng(0)
    size = min(ESTIMATE_SAMPLE, bank.vectors_at_once)
    rows = [
        np.sort(random.choice(len(side), min(size, len(side)), replace=False)) + side.start
        for side in (scope.left, scope.right)
    ]
    left, right = map(bank.take, rows)
    distinct = np.not_equal.outer(*rows)
    kept = distinct.copy()
    if selection.csi_floor is not None:
        lengths = np.sqrt(np.outer(left.stem_squares, right.stem_squares))
        shared = (left.stems @ right.stems.T).toarray()
        kept &= _meets(shared / np.maximum(lengths, 1), selection.csi_floor)
    if selection.min_ish is not None:
        scores = left.singles(range(len(left))) @ right.singles(range(len(right))).T
        kept &= scores >= selection.min_ish - ish_tiles.rounding_margin(bank.dimensions)
    return round(scope.pairs * kept.sum() / max(1, distinct.sum()))


def _meets(scores: Floats, threshold: float | None) -> np.ndarray:
    return np.ones(len(scores), bool) if threshold is None else scores >= threshold - TOLERANCE
