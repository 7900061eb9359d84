"""An item whose row in an export cannot be read keeps its last version, and is not retired."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import Problem
from ishspark.workspace.changes import Changes
from ishspark.workspace.rows import Stored


def spared(changes: Changes, export: pa.Table, rejected: Sequence[Problem]) -> list[Stored]:
    """Of the items that seem to be gone, those whose row may be among the rejected."""
    gone = [each.before for each in changes.changes if each.kind == "retired" and each.before]
    ids = {problem.id for problem in rejected}
    # A row without an id may be any item's, and so may every row once ids have moved.
    if None not in ids and not changes.counts["renamed"]:
        gone = [each for each in gone if each.row.id in ids]
    taken = pc.is_in(pa.array([each.row.id for each in gone], pa.string()), export["id"])
    return [each for each, is_taken in zip(gone, taken.to_pylist(), strict=True) if not is_taken]


def with_last_versions(export: pa.Table, bank: pa.Table, items: Sequence[Stored]) -> pa.Table:
    """The export, by id, with these items as they are in the workspace's `bank`."""
    old = bank.filter(pc.field("id").isin([each.row.id for each in items]))
    columns = [_column(old, field) for field in export.schema]
    return pa.concat_tables([export, pa.table(columns, schema=export.schema)]).sort_by("id")


def _column(old: pa.Table, field: pa.Field) -> pa.Array:
    try:
        return old[field.name].cast(field.type)
    except (KeyError, pa.ArrowException):  # a column that is new, or now holds numbers
        return pa.nulls(len(old), field.type)
