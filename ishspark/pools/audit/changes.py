"""What moved between two audits in one space."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.engine import grouping
from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards, from_saved, regroup, union
from ishspark.pools.audit.pool import MEASURES
from ishspark.pools.audit.tables import EFFECTS, STATISTICS, VERDICTS
from ishspark.similarity.search.bank import TOLERANCE
from ishspark.storage import saved_tables

ADDED, REMOVED, CHANGED, UNCHANGED = "added", "removed", "changed", "unchanged"
SHIFTED = [*STATISTICS, *EFFECTS]
NOISE = 1e-7
"""A smaller shift is the rounding of another machine's arithmetic."""

ITEM_CHANGES = pa.schema(dict.fromkeys(["model", "id", "previous_id", "change"], pa.string()))
CHANGES = pa.schema(
    dict.fromkeys(["model", "change"], pa.string())
    | dict.fromkeys(["items_added", "items_removed", "items_changed"], pa.int64())
    | {"flipped": pa.bool_(), "drifted": pa.bool_()}
    | {name: pa.string() for verdict in VERDICTS for name in (f"previous_{verdict}", verdict)}
    | {f"{name}_shift": pa.float64() for name in SHIFTED}
)
LABELS = ["model", "change", *VERDICTS, *(f"previous_{verdict}" for verdict in VERDICTS)]


def item_changes(engine: Engine, before: str, after: str) -> Shards[pa.Table]:
    """From two tables of fingerprints. Items match within their model by id, then by elements.

    A generated item's id follows from its text, so it is the values that recognise it once its
    template has been reworded.
    """
    buckets = 1 + saved_tables.count_rows(after) // (4 * grouping.MOST_ROWS)

    def side(table: str, old: bool) -> Shards[pa.Table]:
        return from_saved(table).map(lambda rows: _keyed_by_id(rows.to_pandas().assign(old=old)))

    def meet(items: Shards[pa.Table]) -> Shards[pd.DataFrame]:
        met = regroup(engine, items, lambda rows: rows["key"].to_numpy() % buckets, "Matching")
        return met.map(pa.Table.to_pandas)

    return meet(meet(union([side(before, True), side(after, False)])).map(_differing)).map(_pair_up)


def _keyed_by_id(items: pd.DataFrame) -> pa.Table:
    keys = pd.util.hash_array(items["id"].to_numpy()).view(np.int64)
    return pa.Table.from_pandas(items.assign(key=keys), preserve_index=False)


def _differing(items: pd.DataFrame) -> pa.Table:
    """Drop the unchanged items. Those whose id has no match go on by their element values."""
    items = items.drop_duplicates(["model", "id", "content"], keep=False)
    by_id = items.duplicated(["model", "id"], keep=False) | (items.choice == 0)
    keyed = items.assign(key=items.key.where(by_id, items.choice))
    return pa.Table.from_pandas(keyed, preserve_index=False)


def _pair_up(items: pd.DataFrame) -> pa.Table:
    """Items with the same key are matched in turn."""
    items["turn"] = items.sort_values("id").groupby(["model", "key", "old"]).cumcount()
    old, new = items[items.old].rename(columns={"id": "previous_id"}), items[~items.old]
    both = old.merge(new, "outer", ["model", "key", "turn"])
    both["change"] = np.select([both.id.isna(), both.previous_id.isna()], [REMOVED, ADDED], CHANGED)
    return pa.Table.from_pandas(both, ITEM_CHANGES)


def model_changes(before: pa.Table, after: pa.Table, items: str, drift: float) -> pa.Table:
    """One row for each model of either `models` table. `items` holds the `item_changes`."""
    old, new = ({row["model"]: row for row in table.to_pylist()} for table in (before, after))
    counts: Counter[tuple[str, ...]] = Counter()
    for part in saved_tables.scan(items, ["model", "change"]):
        counts.update(zip(*part.to_pydict().values(), strict=True))
    rows = []
    for model in sorted(old.keys() | new.keys()):
        row = {f"items_{change}": counts[model, change] for change in (ADDED, REMOVED, CHANGED)}
        shifts = _shifts(old.get(model, {}), new.get(model, {}), drift)
        moved = (
            any(row.values()) or shifts["drifted"] or any(shifts[f"{n}_shift"] for n in STATISTICS)
        )
        change = CHANGED if moved else UNCHANGED
        change = ADDED if model not in old else REMOVED if model not in new else change
        rows.append({"model": model, "change": change} | row | shifts)
    return pa.Table.from_pylist(rows, CHANGES)


def _shifts(old: Mapping[str, Any], new: Mapping[str, Any], drift: float) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name in SHIFTED:
        shift = None if old.get(name) is None or new.get(name) is None else new[name] - old[name]
        row[f"{name}_shift"] = shift and (round(shift, 12) if abs(shift) > NOISE else 0.0)
    for verdict in VERDICTS:
        row[f"previous_{verdict}"], row[verdict] = old.get(verdict), new.get(verdict)
    flipped = bool(old and new) and any(old[verdict] != new[verdict] for verdict in VERDICTS)
    largest = max(abs(row[f"{measure}_mean_shift"] or 0) for measure in MEASURES)
    return row | {"flipped": flipped, "drifted": flipped or largest > drift + TOLERANCE}
