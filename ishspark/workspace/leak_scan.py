"""`leaks` on a workspace: scan what is due, and list all that was ever found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.leaks import pipeline, summary
from ishspark.leaks.evidence import LEAK_SCHEMA
from ishspark.leaks.history import History
from ishspark.leaks.settings import LeakSettings
from ishspark.leaks.sources.bundles import READ_SCHEMA
from ishspark.leaks.sources.unread import is_passed_over
from ishspark.similarity import spaces
from ishspark.text.glossary import Glossary
from ishspark.workspace import (
    analysis,
    decision_tables,
    leak_records,
    segments,
    sources,
    verdict_files,
)
from ishspark.workspace.search import OFF, Search, overruled
from ishspark.workspace.store import Store


@dataclass(frozen=True)
class Request:
    paths: Sequence[str] = ()
    flags: Mapping[str, Any] = field(default_factory=dict)
    """The settings that were given. The others stay as in the last scan."""
    keep_sources: bool = False
    glossary: Glossary | None = None
    """By default, the workspace's."""
    space_folder: str | None = None
    verdicts: pa.Table | None = None


def run(job: Job, store: Store, request: Request) -> None:
    with store.sole_job():
        before = store.last_run("leaks")
        # Or a resumed run could take over work that was done for another state of the workspace.
        job.result.settings["after_run"] = store.last_change()
        if not request.paths and not before:
            raise InputError("give the collected files: --sources PATH...")
        bank = segments.bank(store)
        analysis.depend_on(job, store)
        settings = _settings(job, store, request)
        _scan(job, store, bank, request, settings)
    if request.verdicts is not None:  # after the scan, which may be the first to find their leaks
        verdict_files.import_rows(job, store, request.verdicts)
    with store.transaction(write=False):
        leaks, leads = leak_records.standing(store, LEAK_SCHEMA)
        read = pa.Table.from_pylist(sources.ever_read(store), READ_SCHEMA)
        scans = store.column("SELECT at FROM runs WHERE job = 'leaks' ORDER BY run DESC LIMIT 2")
    decision_tables.warn_of_lapses(job, store, "leak", "lead")
    since = f"the scan of {scans[1][:10]}" if scans[1:] else "the workspace was made"
    known = set(leaks.filter(~pc.field("new"))["id"].to_pylist())
    pipeline.write(job, bank, pipeline.Found(leaks, leads, read), History(since, known))
    summary.fail_if_unread(job, read, settings.pass_over)


def _settings(job: Job, store: Store, request: Request) -> LeakSettings:
    """Names to pass over add up, until `none` takes them back."""
    layers = store.fact("leak_settings", {}), job.config.jobs.get("leaks", {}), request.flags
    names: list[str] = []
    for name in (name for layer in layers for name in layer.get("pass_over") or ()):
        names = [] if name.casefold() == OFF else [*names, name]
    return LeakSettings(**overruled(*layers, {"pass_over": list(dict.fromkeys(names))}))


def _scan(job: Job, store: Store, bank: pa.Table, request: Request, settings: LeakSettings) -> None:
    search = Search.kept(store)
    job.result.settings |= settings.model_dump(mode="json")
    space = spaces.load(job, request.space_folder)
    job.default_language(search.space.language)
    glossary = search.changed(job, {}, request.glossary).glossary
    method = sources.method(settings.min_score, settings.encoder, job.language, glossary)

    given = sources.fingerprinted(
        pipeline.list_sources(job, request.paths) if request.paths else []
    )
    plan = sources.plan(store, given, method)
    tasks = pipeline.tasks_of(job, [(each.file, each.name) for each in plan.due], settings)
    space = space or analysis.space_of(store, bank)
    found = pipeline.scan(job, bank, tasks, settings, space, glossary)
    rows = {"leak": _whole(job, found.leaks), "lead": _whole(job, found.leads)}
    if request.keep_sources:
        sources.keep(store, given)
    read, earlier = found.read.to_pylist(), sources.last_read(store, method)
    whole = [row["source_hash"] for row in read if not row["unread"]]
    with store.transaction():
        run = store.add_run("rescan" if plan.repeats else "leaks")
        since = {hash: earlier.get(hash, 0) for hash in whole}
        leak_records.record_leaks(store, run, rows, since, [each.hash for each in plan.due])
        sources.record(store, run, plan.due, method, read)
        store.set_fact("leak_settings", settings.model_dump(mode="json", exclude_defaults=True))
    unchecked = [name for name in plan.unchecked if not is_passed_over(name, settings.pass_over)]
    _tell_plan(job, plan._replace(unchecked=unchecked))


def _whole(job: Job, rows: pipeline.Rows) -> pa.Table:
    if isinstance(rows, pa.Table):
        return rows
    return pa.concat_tables(rows.collect(job.engine, "Reading findings", threads=True))


def _tell_plan(job: Job, plan: sources.Plan) -> None:
    fresh = len(plan.due) - plan.rechecked
    job.count(files_scanned=fresh, files_skipped=plan.skipped, files_rechecked=plan.rechecked)
    job.say(
        f"Files: {fresh:,} scanned, {plan.skipped:,} skipped as read before, "
        f"{plan.rechecked:,} kept one(s) checked again. The figures below cover all scans"
    )
    if plan.unchecked:
        job.warn(
            f"{len(plan.unchecked):,} earlier source(s) were not searched for the items that came "
            f"since (first: {plan.unchecked[0]}). Give them again, with --keep-sources"
        )
