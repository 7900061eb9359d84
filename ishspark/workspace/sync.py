"""The `sync` job: bring a workspace up to the bank's current export."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.formats.source import PLACE
from ishspark.forms.check import few
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.storage.workspaces import is_workspace
from ishspark.text.glossary import Glossary
from ishspark.workspace import (
    decision_tables,
    declared,
    findings,
    recording,
    rejected_rows,
    segments,
)
from ishspark.workspace.analysis import Analysis, analyst
from ishspark.workspace.changes import Changes, compare, compare_with_kept, recorded
from ishspark.workspace.search import Search
from ishspark.workspace.settings import SyncSettings
from ishspark.workspace.store import Store, check_apart, check_vacant

_MEANINGS = {"renamed": "the same text under a new id", "updated": "other columns changed"}


@dataclass(frozen=True)
class Request:
    settings: SyncSettings = field(default_factory=SyncSettings)
    search: Mapping[str, Any] = field(default_factory=dict)
    """The settings of `enemies` that were given. The others stay as the workspace has them."""
    glossary: Glossary | None = None
    dry_run: bool = False
    allow_retirements: bool = False
    refresh: bool = False


def run(job: Job, source: Input, folder: Path, request: Request) -> None:
    check_apart(folder, job.out)
    check_vacant(folder)
    export = source.read().drop_columns(PLACE).sort_by("id")
    _ = job.engine  # whatever is wrong with the flags must show before anything is committed
    if not len(export):
        raise InputError("the export holds no item")
    if request.dry_run:
        return _preview(job, export, folder, request)
    with Store.create(folder) as store, store.sole_job():
        names = export["media"].combine_chunks().flatten().to_pylist()
        job.reader.pictures.folders.append(str(folder))
        try:
            _sync(job, store, export, request)
            job.reader.pictures.keep(names, str(folder))
        finally:
            segments.prune(store)


def _preview(job: Job, export: pa.Table, folder: Path, request: Request) -> None:
    if is_workspace(folder):
        with Store.open(folder) as store, store.transaction(write=False):
            _, changes, _ = _compare(job, store, segments.kept_bank(store), export)
    else:
        changes = compare([], export)
    _write_changes(job, changes)
    if doubt := _doubt(changes, request):
        job.warn(doubt)
    job.count(dry_run=True, repeats=None)
    job.say("This was a dry run: the workspace is as it was")


def _compare(
    job: Job, store: Store, before: pa.Table | None, export: pa.Table
) -> tuple[pa.Table, Changes, list[int]]:
    """The bank to keep, how it differs from the last, and the items whose rows were rejected."""
    with job.timed("compare_export"):
        changes = compare_with_kept(store, before, export)
    if not job.result.rejected or not (
        spared := rejected_rows.spared(changes, export, job.result.rejected)
    ):
        return export, changes, []
    job.warn(
        f"{len(spared):,} item(s) may be among the rows that could not be used, so they keep their "
        f"last version ({few([each.row.id for each in spared])}). Until you mend those rows and "
        "sync again, no form that holds one passes"
    )
    bank = rejected_rows.with_last_versions(export, segments.bank(store), spared)
    return bank, compare_with_kept(store, before, bank), [each.number for each in spared]


def _sync(job: Job, store: Store, export: pa.Table, request: Request) -> None:
    segments.prune(store)
    before = segments.kept_bank(store)
    export, changes, unreadable = _compare(job, store, before, export)
    if doubt := _doubt(changes, request):
        raise InputError(f"{doubt}. Nothing was changed")
    search = Search.kept(store).changed(job, request.search, request.glossary).to_keep()
    job.result.settings |= search.settings.model_dump(mode="json")
    job.default_language(search.space.language)
    repeated = None if changes.changes else store.last_run("sync")
    job.count(dry_run=False, repeats=repeated and repeated.at)
    if repeated:
        job.say(f"Nothing has changed since the sync of {repeated.at[:10]}, which found:")
    _write_changes(job, recorded(store, repeated.number) if repeated else changes)

    moved = store.fact("drift", 0) + changes.to_words
    cause = _cause_to_refresh(store, search, moved, request)
    kept = None if cause or before is None else Analysis.kept(job, store, export, before, changes)
    if not kept:
        cause = cause or "the kept analysis is damaged, or of another release"
    analysis = kept or Analysis.fresh(job, export, search)
    ids = analysis.catalog.ids
    searched = (ids if analysis.changed is None else ids.filter(analysis.changed)).to_pylist()
    with job.timed("search"):
        pairs, crowded = analysis.bank.enemies(analysis.changed)
    if crowded:
        job.warn(search.settings.explain_crowding(crowded))
    with job.timed("save"):
        names = analysis.save(store, with_space=not kept)

    with job.timed("commit"), store.transaction():
        # What is new, and the month's changes, go by the last run that is named `sync`.
        name = "sync" if not repeated else "resync" if kept else "refresh"
        run = store.add_run(name, changes.counts | {"items": len(export)})
        store.set_fact("unreadable", unreadable)
        recording.record_items(store, run, changes.changes)
        recording.record_pairs(store, run, pairs, recording.numbers_of(store, searched).values())
        store.set_fact("columns", export.column_names)
        store.set_fact("drift", moved if kept else 0)
        if not kept:
            store.set_fact("refreshed", {"at": now(), "items": len(export)})
            store.set_fact("analyzed_by", analyst(analysis.bank.matcher))
            search.save(store)
        segments.switch(store, names)
    declared.record(job, store, analysis)
    _tell_findings(job, store)
    job.count(refreshed=not kept, compared=len(searched))
    if not kept:
        job.say(f"Refreshed: all items were compared, as {cause}")


def _cause_to_refresh(store: Store, search: Search, moved: int, request: Request) -> str | None:
    if not (refreshed := store.fact("refreshed")):
        return "this is the first sync"
    if request.refresh:
        return "--refresh was given"
    if search != Search.kept(store):
        return "the settings of the search have changed"
    if (share := moved / refreshed["items"]) > request.settings.refresh_after:
        return f"{share:.1%} of the bank has changed since {refreshed['at'][:10]}"
    return None


def _doubt(changes: Changes, request: Request) -> str | None:
    retired, overwritten = changes.counts["retired"], changes.overwritten
    limit = max(request.settings.max_retired * changes.before, min(1, changes.before - 1))
    if request.allow_retirements or retired + overwritten <= limit:
        return None
    losses = [f"retire {retired:,}"] * bool(retired)
    losses += [f"put quite another text in {overwritten:,}"] * bool(overwritten)
    return (
        f"this export would {' and '.join(losses)} of the {changes.before:,} items. If it is the "
        "right file, and holds the whole bank, add --allow-retirements"
    )


def _write_changes(job: Job, changes: Changes) -> None:
    job.write_table("changes", changes.to_table(), labels=["change", "hash", "previous_hash"])
    counts = changes.counts
    job.count(items=changes.after, **counts)
    main = ", ".join(f"{counts[kind]:,} {kind}" for kind in counts if kind not in _MEANINGS)
    job.say(f"Items: {changes.after:,}. Changes: {main}")
    for kind, count in counts.items():
        if count and changes.before:
            ids = [each.row.id for each in changes.changes if each.kind == kind]
            meaning = f" ({count:,}: {_MEANINGS[kind]})" if kind in _MEANINGS else ""
            job.say(f"  {kind}{meaning}: {few(ids)}")


def _tell_findings(job: Job, store: Store) -> None:
    tallies = findings.tallies(store, "pair")
    waiting = sum(count for each, count in tallies.items() if each.state in findings.WAITING)
    new = sum(count for each, count in tallies.items() if each.new)
    job.count(pairs=tallies.total(), new_pairs=new, waiting=waiting)
    job.say(f"Pairs of enemies: {tallies.total():,}, of which {new:,} new; {waiting:,} to review")
    decision_tables.warn_of_lapses(job, store, "pair", "leak", "lead")
