"""What an earlier scan found."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.leaks.rollups import with_copies
from ishspark.leaks.words import digest
from ishspark.storage import filesystem, saved_tables
from ishspark.storage.output import read_manifest

COLUMNS = ["evidence_id", "key_exposed", "source", "source_hash"]


@dataclass(frozen=True)
class History:
    """A leak is known if the same words were found in a file of the same name or content.

    So a file may be moved, or grow. A key that was not exposed before makes a leak new.
    """

    since: str
    items: Collection[str]
    seen: np.ndarray | None = None
    """Without it, the rows come with `new` filled."""

    @classmethod
    def read(cls, job: Job, folder: str) -> "History":
        if (kind := read_manifest(folder)["job"]) != "leaks":
            raise InputError(f"--previous {folder}: is a result of {kind}, not of leaks")
        job.reader.depend_on(
            filesystem.list_files(filesystem.join(folder, filesystem.MANIFEST)), "previous"
        )
        if not saved_tables.part_files(saved_tables.table_in(folder, "leaks")):
            raise InputError(f"--previous {folder}: its table leaks is missing")
        items: set[str] = set()
        marks = []
        # A lead that has become a leak is new, so each table's rows are marked apart.
        for name in ("leaks", "leads"):
            for rows in saved_tables.scan(saved_tables.table_in(folder, name)):
                marks.append(_marks(rows, name))
                if name == "leaks":
                    items.update(with_copies(rows)["id"].to_pylist())
        return cls(folder, items, np.unique(np.concatenate(marks)))

    def mark(self, table: str, leaks: pa.Table) -> pa.Table:
        if self.seen is None:
            return leaks
        new = ~np.isin(_marks(leaks, table), self.seen).any(axis=1)
        return leaks.set_column(leaks.schema.get_field_index("new"), "new", pa.array(new))


def _marks(leaks: pa.Table, table: str) -> np.ndarray:
    rows = zip(*(leaks[name].to_pylist() for name in COLUMNS), strict=True)
    marks = [
        [digest(table, words, str(key), file or "") for file in files]
        for words, key, *files in rows
    ]
    return np.array(marks, np.int64).reshape(-1, 2)
