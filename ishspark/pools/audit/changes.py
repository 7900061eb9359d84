"""The earlier audit that `--previous` names, and what has moved since."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.engine import grouping
from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards, from_saved, regroup, union
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.pools.audit.pool import MEASURES
from ishspark.pools.audit.spread import Spread
from ishspark.pools.audit.tables import EFFECTS, STATISTICS, VERDICTS, Baseline
from ishspark.pools.settings import AuditSettings
from ishspark.pools.summary import name_some, say_by_model
from ishspark.similarity.search.bank import TOLERANCE
from ishspark.similarity.space import saved as saved_space
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem, saved_tables
from ishspark.storage.output import read_manifest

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
SHAPING = ["sample", "seed", "exact_items", "family_csi"]
SHAPING += ["isomorph_ish", "isomorph_csi", "isomorph_sd"]
"""The settings that move figures or verdicts although no item has changed."""


@dataclass(frozen=True)
class PreviousAudit:
    folder: str
    manifest: dict[str, Any]

    @classmethod
    def open(cls, job: Job, folder: str) -> "PreviousAudit":
        manifest = read_manifest(folder)
        if manifest["job"] != "audit":
            raise InputError(f"--previous {folder}: is a result of {manifest['job']}, not of audit")
        job.reader.depend_on(
            filesystem.list_files(filesystem.join(folder, filesystem.MANIFEST)), "previous"
        )
        return cls(folder, manifest)

    @property
    def space_folder(self) -> str | None:
        return self.folder if saved_space.has_space(self.folder) else None

    @property
    def baseline(self) -> tuple[str, Baseline]:
        """Where its unrelated items came from, and how alike they were."""
        facts = self.manifest["counts"]["baseline"]
        return facts["origin"], {measure: Spread(**facts[measure]) for measure in MEASURES}

    def check_space(self, space: Space | None) -> None:
        earlier = self.manifest["space"]
        if space is None:
            raise InputError(
                f"--previous {self.folder}: was written with --no-text, so it does not hold its "
                "space. Give the same --space or --bank as then"
            )
        counts_stems = earlier["settings"]["csi_counts"]
        if (space.fingerprint, space.settings.csi_counts) != (earlier["fingerprint"], counts_stems):
            raise InputError(
                f"--previous {self.folder}: was made in another space, so its figures cannot be "
                "compared. Leave out --space and the space's settings, or audit both pools again"
            )

    def compare(self, job: Job, models: pa.Table, settings: AuditSettings) -> None:
        earlier = settings.model_dump() | self.manifest["settings"]
        if differing := [name for name in SHAPING if earlier[name] != getattr(settings, name)]:
            job.warn(
                f"the earlier audit had another {', '.join(differing)}, which moves figures too"
            )
        before = saved_tables.read(self._table("models"))
        with job.timed("compare"):
            tables = self._table("fingerprints"), job.writer.table("fingerprints")
            items = item_changes(job.engine, *tables)
        order = ["model", "change", "id", "previous_id"]
        count = job.write_table("item_changes", items, ITEM_CHANGES, sort=order, labels=LABELS)
        moved = model_changes(before, models, job.writer.table("item_changes"), settings.drift)
        job.write_table("changes", moved, sort=["model"], labels=LABELS)
        rows = [row for row in moved.to_pylist() if row["change"] != UNCHANGED]
        job.count(previous=self.folder, models_changed=len(rows), items_changed=count)
        job.say(f"Since {self.folder}: {f'{len(rows):,} model(s) differ' if rows else 'no change'}")
        say_by_model(job, [f"{row['model']}: {_describe(row)}" for row in rows], "changes")
        drifted = [row["model"] for row in rows if row["drifted"]]
        if drifted and "drift" in settings.fail_on:
            cause = f"a verdict flipped or a mean moved by more than {settings.drift:g}"
            job.fail_gate(f"drift in {name_some(drifted)}: {cause}")

    def _table(self, name: str) -> str:
        table = saved_tables.table_in(self.folder, name)
        if not saved_tables.part_files(table):
            raise InputError(f"--previous {self.folder}: its table {name} is missing")
        return table


def _describe(row: dict[str, Any]) -> str:
    kinds = (ADDED, REMOVED, CHANGED)
    items = ", ".join(f"{row[f'items_{kind}']:,} {kind}" for kind in kinds if row[f"items_{kind}"])
    facts = [f"model {row['change']}"] if row["change"] != CHANGED else []
    facts += [f"items: {items}"] if items else []
    facts += [
        f"mean {measure.upper()} {shift:+.3f}"
        for measure in ("ish", "csi")
        if (shift := row[f"{measure}_mean_shift"]) is not None
    ]
    facts += [
        f"{verdict} was {row[f'previous_{verdict}'] or 'none'}, is {row[verdict] or 'none'}"
        for verdict in VERDICTS
        if row["flipped"] and row[verdict] != row[f"previous_{verdict}"]
    ]
    return "; ".join(facts)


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
