"""The models' usable items, less those that are enemies of another model's."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.matching.matcher import Matcher
from ishspark.pools.audit.findings import Findings
from ishspark.pools.selection.compatible import Candidates
from ishspark.pools.selection.tables import with_picks
from ishspark.similarity.space.vectors import Rows

MOST_COUNTED = 5_000


def write_usable(
    job: Job, source: Input, findings: Sequence[Findings], matcher: Matcher, select: int | None
) -> None:
    """Count the pool's usable items, and write those to show and any that `select` asks for."""
    # The models take turns, so that none loses all its items to another.
    turns = sorted(
        (turn, found.model, id) for found in findings for turn, id in enumerate(found.usable.ids)
    )
    wanted = sum(turn < (select or 0) for turn, _, _ in turns)
    ids = [id for _, _, id in turns[: max(MOST_COUNTED, wanted)]]
    items = _with_ids(job, source, ids)
    usable = _without_enemies(items, matcher)
    job.count(
        usable=len(usable), usable_within_models=len(turns), all_counted=len(ids) == len(turns)
    )
    pairs = (pair for found in findings for pair in (found.usable.closest, found.usable.farthest))
    shown = pa.array({id for pair in pairs if pair for id in (pair.id_a, pair.id_b)}, pa.string())
    rows = source.shards.map(lambda rows: rows.filter(pc.is_in(rows["id"], shown)))
    job.write_table("pair_items", rows, source.schema, csv=False, threads=True)
    if select:
        chosen = _without_enemies(usable.filter(_turns(usable) <= select), matcher)
        chosen = with_picks(chosen, _turns(chosen))
        job.write_table("items", chosen, sort=["model", "pick"], labels=["model", "topic"])


def _without_enemies(items: pa.Table, matcher: Matcher) -> pa.Table:
    """Those that stay are judged again as a bank of their own, until all stay."""
    candidates = Candidates.of(items, matcher)
    while not (stays := candidates.without_enemies()).all():
        had_passages, candidates = candidates.spans.any(), candidates.alone(np.flatnonzero(stays))
        if not had_passages:
            break
    return candidates.items


def _with_ids(job: Job, source: Input, ids: Sequence[str]) -> pa.Table:
    """In that order."""
    wanted = pa.array(ids, pa.string())
    held = source.shards.map(lambda rows: rows.filter(pc.is_in(rows["id"], wanted)))
    items = pa.concat_tables(held.collect(job.engine, "Taking usable items", threads=True))
    return items.take(pc.index_in(wanted, items["id"].combine_chunks()))


def _turns(items: pa.Table) -> Rows:
    """Each item's place among those of its model, from 1."""
    models = pc.utf8_trim_whitespace(items["model"]).to_pandas()
    return models.groupby(models).cumcount().to_numpy() + 1
