"""The files beside the database: the bank's items, their analysis, and the space of ISH.

Each is written once, into a folder of a new name, and counts only when a committed sync names it.
"""

import os
import shutil
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ishspark.storage.workspaces import BANK, SEGMENTS
from ishspark.workspace import rows
from ishspark.workspace.store import Store

Names = dict[str, str]
"""The folders `bank` and `space`."""


def folder(store: Store, part: str) -> Path:
    return store.folder / SEGMENTS / store.fact("segments")[part]


def new_folder(store: Store, part: str) -> Path:
    return store.private_folder(SEGMENTS, f"{part}-{uuid.uuid4().hex[:12]}")


def kept_bank(store: Store) -> pa.Table | None:
    """By id. None if there is no such file, or it is damaged."""
    try:
        with pq.ParquetFile(folder(store, "bank") / BANK, page_checksum_verification=True) as file:
            return file.read()
    except (TypeError, OSError, pa.ArrowException):
        return None


def bank(store: Store) -> pa.Table:
    kept = kept_bank(store)
    return rows.current_bank(store).sort_by("id") if kept is None else kept


def write_bank(items: pa.Table, place: Path) -> None:
    pq.write_table(items, place / BANK, 65_536, use_dictionary=False, write_page_checksum=True)


def seal(store: Store, place: Path) -> None:
    """Give a folder's files the database's permissions, and see them onto the disk."""
    for file in place.iterdir():
        file.chmod(store.file_mode)
    folders = [place, place.parent, store.folder] if os.name == "posix" else []
    for path in [*place.iterdir(), *folders]:
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def switch(store: Store, names: Names) -> None:
    """Inside the sync's transaction. The state before stays, since a job may be reading it."""
    store.set_fact("segments_before", store.fact("segments", {}))
    store.set_fact("segments", store.fact("segments", {}) | names)


def prune(store: Store) -> None:
    """Delete older states, and what a sync left that failed or was killed."""
    named = [*store.fact("segments", {}).values(), *store.fact("segments_before", {}).values()]
    for place in (store.folder / SEGMENTS).glob("*-*"):
        if place.name not in named:
            shutil.rmtree(place, ignore_errors=True)
