"""What a bank and its reviewers know already: statuses, leaks, enemies and verdicts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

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


@dataclass
class Known:
    verdicts: list[Entry] = field(default_factory=list)
    leaked: list[str] = field(default_factory=list)
    """The ids of leaked items, and of their clones."""


def eligible_items(job: Job, pool: Input, eligible: Sequence[str], leaked: Sequence[str]) -> Input:
    """Those that have not leaked, and whose status is `eligible`: by default, any but retired."""
    column, statuses = status_column(pool.schema.names), Statuses(eligible)
    if eligible and not column:
        raise InputError("--eligible: the items have no column status")
    if not (column or leaked):
        return pool

    def causes(items: pa.Table) -> pd.Series:
        cells = items[column].cast(pa.string()) if column else pa.nulls(len(items), pa.string())
        held = cells.fill_null("").to_pandas()
        fit = {
            status: statuses.is_eligible(status) if eligible else not statuses.is_retired(status)
            for status in held.unique()
        }
        found = held.map({status: "" if fit[status] else "for their status" for status in fit})
        return found.mask(items["id"].to_pandas().isin(leaked), "as leaked, or clones of such")

    counted = pool.shards.map(lambda items: Counter(causes(items)))
    left_out = counted.total(job.engine, "Reading items", threads=True)
    if not left_out.pop("", 0) and left_out:
        raise InputError("every item has leaked, or has a status that is not --eligible")
    job.count(left_out=left_out)
    for cause, count in sorted(left_out.items()):
        job.say(f"Left out {cause}: {count:,} item(s)")
    return pool.map(lambda items: items.filter(causes(items).to_numpy() == ""))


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
