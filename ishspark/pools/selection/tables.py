"""A selection's tables, and what it tells the user."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.job.job import Job
from ishspark.pools.columns import with_picks
from ishspark.pools.selection.balance import Column
from ishspark.pools.selection.candidates import Candidates

BALANCE = pa.schema({"column": pa.string(), "value": pa.string(), "items": pa.int64()})
CLOSEST_PAIRS, NEAREST, PAIRS_SCORED = 20, 5, 5_000


def write(
    job: Job, chosen: Candidates, candidates: pa.Table, columns: Sequence[Column], wanted: int
) -> None:
    picked = chosen.items
    items = with_picks(picked, np.arange(1, len(picked) + 1))
    job.write_table("items", items, sort=["pick"], labels=["model", "topic"])
    models = len(picked["model"].unique().drop_null())
    job.count(selected=len(picked), models=models)
    _summarize(job, len(picked), models, wanted)
    if columns:
        rows = [row for column in columns for row in _spread(job, column, picked, candidates)]
        job.write_table("balance", pa.Table.from_pylist(rows, BALANCE), labels=["column"])
    if job.writer.wants("closest") and len(picked) > 1:
        closest = _closest(chosen)
        job.write_table("closest", closest)
        first = closest.slice(0, 1).to_pylist()[0]
        job.say(
            f"The closest two are {first['id_a']} and {first['id_b']}, with an enemy score of "
            f"{first['score']:.2f}; enemies start at {DEFAULT_CUT}. The report shows them"
        )


def _summarize(job: Job, selected: int, models: int, wanted: int) -> None:
    counts = job.result.counts
    pool, in_bank = counts["pool_items"], " or in the bank" * counts["against_bank"]
    of_models = f", from {models:,} model(s)" if models else ""
    job.say(f"Selected {selected:,} of {pool:,} items{of_models}. No enemies among them{in_bank}")
    if counts["compared"] < pool:
        job.say(f"They were chosen among {counts['compared']:,} candidates, drawn evenly")
    if selected < wanted:
        cause = "each of the others is an enemy of one of these"
        cause += " or of an item in the bank" * counts["against_bank"]
        cause = f"the pool has only {pool:,}" if selected == pool else cause
        job.fail_gate(f"only {selected:,} of the {wanted:,} items can be had: {cause}")


def _spread(job: Job, column: Column, picked: pa.Table, candidates: pa.Table) -> list[dict]:
    """A row for each value that a candidate has, or only for those picked if they are many."""
    both = pa.concat_tables([picked, candidates])
    values = column.balance(both, job.language).values
    counts = np.bincount(values[: len(picked)], minlength=values.max() + 1)
    texts = pd.Series(column.texts(both).to_numpy()).groupby(values).first()
    fewest, most = int(counts.min()), int(counts.max())
    least = int(counts[counts > 0].min(initial=most))
    each = f"{least:,} to {most:,}" if least < most else f"{most:,}"
    job.say(f"  {column.name}: {np.count_nonzero(counts):,} of {len(counts):,} values, {each} each")
    if most > fewest + 1 and column.kind != "letter":
        job.warn(
            f"the spread over {column.name} is uneven, from {fewest:,} to {most:,} items a value: "
            "too few usable items have the rarer values. See balance.csv"
        )
    shown = texts if len(counts) <= len(picked) else texts[counts > 0]
    rows = sorted(shown.items(), key=lambda row: (-counts[row[0]], row[1]))
    return [{"column": column.name, "value": text, "items": counts[code]} for code, text in rows]


def _closest(items: Candidates) -> pa.Table:
    """The best scores among each item's nearest, and about `PAIRS_SCORED` pairs at least."""
    every, found = np.arange(len(items)), []
    each = min(max(PAIRS_SCORED // len(items), NEAREST) + 1, len(items))
    for rows, likeness in items.tiles(every, every):
        nearest = np.argpartition(-likeness.round(5), each - 1, axis=1)[:, :each]
        found.append([rows.repeat(each), nearest.ravel()])
    pairs = np.unique(np.sort(np.hstack(found), axis=0), axis=1)
    a, b = pairs[:, pairs[0] < pairs[1]]
    scores = items.scores(a, b)
    best, ids = np.argsort(-scores, kind="stable")[:CLOSEST_PAIRS], items.items["id"]
    return pa.table({"id_a": ids.take(a[best]), "id_b": ids.take(b[best]), "score": scores[best]})
