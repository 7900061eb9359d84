"""What a bank and its reviewers know already: statuses, declared enemies and verdicts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.decisions.content import content_hashes
from ishspark.decisions.files import Entry
from ishspark.enemies import verdicts
from ishspark.enemies.scope import code_rows
from ishspark.errors import InputError
from ishspark.forms.bank_columns import Statuses, enemy_column, status_column
from ishspark.job.job import Job
from ishspark.job.reader import Input


def eligible_items(job: Job, pool: Input, eligible: Sequence[str]) -> Input:
    """Those whose status is among `eligible`, or without that list, all but the retired."""
    if not (column := status_column(pool.schema.names)):
        if eligible:
            raise InputError("--eligible: the items have no column status")
        return pool

    def cells(items: pa.Table) -> pa.ChunkedArray:
        return items[column].cast(pa.string()).fill_null("")

    counted = pool.shards.map(lambda items: Counter(cells(items).to_pylist()))
    counts, statuses = counted.total(job.engine, "Reading items", threads=True), Statuses(eligible)
    unfit = sorted(
        status
        for status in counts
        if (not statuses.is_eligible(status) if eligible else statuses.is_retired(status))
    )
    left_out = sum(counts[status] for status in unfit)
    if left_out == counts.total() > 0:
        raise InputError("no item has a status that may be selected. Name some with --eligible")
    job.count(left_out_by_status=left_out)
    if left_out:
        job.say(f"Left out for their status: {left_out:,} item(s)")
    listed = pa.array(unfit, pa.string())
    return pool.map(lambda items: items.filter(pc.invert(pc.is_in(cells(items), listed))))


def decided_pairs(job: Job, sides: Sequence[Input], given: Sequence[Entry]) -> pd.Series | None:
    """Whether each pair that verdicts or `enemy_ids` decide is one of enemies, if there are any.

    A pair goes by the sum of its `item_keys`.
    """
    if not given and not any(enemy_column(side.schema.names) for side in sides):
        return None

    def survey(items: pa.Table) -> pa.Table:
        content = pa.array(content_hashes(items), pa.string())
        return pa.table({"id": items["id"], "content": content, "key": item_keys(items)})

    read = (side.shards.map(survey).collect(job.engine, "Reading items") for side in sides)
    items = pa.concat_tables(part for side in read for part in side)
    ids = items["id"].combine_chunks()
    entries = [*given, *verdicts.declared(job, sides, ids)]
    found = verdicts.decide(entries, ids, items["content"].to_pylist())
    if given:
        verdicts.write(job, found)
    keys, (a, b) = items["key"].to_numpy(), code_rows(np.append(found.codes, found.reopened))
    upheld = np.append(found.enemy, np.ones(len(found.reopened), bool))
    return pd.Series(upheld, keys[a] + keys[b]).groupby(level=0).max()


def item_keys(items: pa.Table) -> NDArray[np.uint64]:
    """Of id and stem, since a pool and a bank may use one id for different items."""
    named = pc.binary_join_element_wise(items["id"], items["stem"], "\n")
    return pd.util.hash_array(named.to_numpy(), categorize=False)
