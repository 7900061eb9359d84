"""The `audit` job."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.shards import Shards, regroup, union
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.pools.audit import families, intake, stages, summary, tables
from ishspark.pools.audit.findings import Findings
from ishspark.pools.audit.intake import Items
from ishspark.pools.audit.pool import Pool
from ishspark.pools.audit.previous import PreviousAudit
from ishspark.pools.audit.selection import most_varied
from ishspark.pools.audit.settings import AuditSettings
from ishspark.similarity import spaces
from ishspark.similarity.space import saved as saved_space
from ishspark.similarity.space.space import Space


def run(
    job: Job,
    inputs: Sequence[str],
    space_folder: str | None,
    bank: Sequence[str],
    previous_folder: str | None,
    settings: AuditSettings,
) -> None:
    if "drift" in settings.fail_on and previous_folder is None:
        raise InputError("--fail-on drift needs an earlier audit: add --previous DIR")
    previous = PreviousAudit.open(job, previous_folder) if previous_folder else None
    space = spaces.load(job, space_folder or (previous.space_folder if previous else None))
    if previous and (space or not bank):
        previous.check_space(space)
    source = job.reader.open_items(inputs, "items")
    intake.check_element_columns(source.schema.names, settings.elements)
    unrelated = job.reader.open_items(bank, "bank") if bank else None
    if unrelated and not space:
        space = spaces.of_texts(job, unrelated.shards)
        spaces.describe(job, space, ", ".join(bank))
        if previous:
            previous.check_space(space)
    audit(job, source, settings, space, unrelated, previous)


def audit(
    job: Job,
    source: Input,
    settings: AuditSettings,
    space: Space | None,
    unrelated: Input | None = None,
    previous: PreviousAudit | None = None,
) -> None:
    has_models = intake.has_models(job, source)
    if not has_models:
        with job.timed("families"):
            source = families.with_families(job, source, spaces.analyzer(job, space), settings)
    items = Items.take_in(job, source, settings)
    space = space or _own_space(job, items)
    with job.timed("audit"):
        findings, pieces = stages.examine_models(job, items, space, settings)
    with job.timed("baseline"):
        baseline = _baseline(job, items, unrelated, previous, space, settings)
    models = tables.models_table(findings, items.draws, baseline, settings)
    job.write_table("models", models, sort=["model"], labels=tables.LABELS)
    if not job.writer.wants("feedback"):
        return
    feedback = tables.feedback_table(findings)
    order = ["model", "-csi_masked_drop", "element"]
    job.write_table("feedback", feedback, sort=order, labels=tables.LABELS)
    _write_histograms(job, pieces, baseline)
    job.write_table("fingerprints", items.shards, intake.FINGERPRINTS, labels=["model"], csv=False)
    if not has_models:
        order = families.SCHEMA.names
        job.write_table("families", items.shards, families.SCHEMA, sort=order, labels=["model"])
        job.say(
            "The items name no model, so they are grouped by wording, in families.csv. Families: "
            "{families:,}; items in none: {without_family:,}. If a column names the model, add "
            '--column model="Your header"'.format(**job.result.counts)
        )
    if not job.no_text and not saved_space.has_space(job.writer.folder):
        saved_space.save_space(space, job.writer.folder)  # for the next run's --previous

    known, wanted = (sum(found.words[end] for found in findings) for end in (0, 1))
    spaces.tell_coverage(job, space, known / wanted if wanted else 0.0)
    summary.summarize(job, models.to_pylist(), baseline, space, settings)
    if settings.select:
        _write_selection(job, source, items, findings, space, settings.select)
    if previous:
        previous.compare(job, models, settings)


def _own_space(job: Job, items: Items) -> Space:
    if len(items.draws) == 1:
        job.warn(
            "a space built from one model's items drops its template's words as stop words, so ISH "
            "says little. Give your item bank with --bank, or its space with --space"
        )
    return spaces.of_texts(job, items.shards.map(_as_stems))


def _as_stems(rows: pa.Table) -> pa.Table:
    return pa.table({"stem": rows["text"], "options": pa.nulls(len(rows), pa.list_(pa.string()))})


def _baseline(
    job: Job,
    items: Items,
    unrelated: Input | None,
    previous: PreviousAudit | None,
    space: Space,
    settings: AuditSettings,
) -> tables.Baseline:
    """An earlier audit's is kept, so that an edit to one model moves no other's effect size."""
    if unrelated:
        sample = intake.bank_sample(job, unrelated, settings.seed)
        origin, baseline = "the bank", intake.baseline(sample, space)
    elif previous and previous.baseline[1]["csi"].mean is not None:
        origin, baseline = previous.baseline
    else:
        origin, baseline = "different models", intake.baseline(items.across_models(job), space)
    job.count(baseline={"origin": origin} | {m: asdict(each) for m, each in baseline.items()})
    return baseline


def _write_histograms(job: Job, pieces: Shards[list[Findings]], baseline: tables.Baseline) -> None:
    spreads: Shards = pieces.map(lambda found: [(each.model, each.spreads) for each in found])
    unrelated: Shards = Shards(lambda _: [[(None, baseline)]], [0])
    job.write_table(
        "histograms",
        union([spreads, unrelated]).map(tables.histograms_table),
        tables.HISTOGRAMS,
        sort=["model", "measure", "low"],
        labels=tables.LABELS,
        threads=True,
    )


def _write_selection(
    job: Job, source: Input, items: Items, findings: Sequence[Findings], space: Space, count: int
) -> None:
    def final(rows: pa.Table) -> list[str]:
        return most_varied(Pool.from_texts(rows["text"], space), rows["id"].to_pylist(), count)

    picks = [found.picks for found in findings if len(found.picks) <= count]
    # Each piece of a large model has picked its own, and these now meet.
    if large := [found for found in findings if len(found.picks) > count]:
        models = pa.array([found.model for found in large])
        finalists = items.where("id", [id for found in large for id in found.picks])
        finals = regroup(
            job.engine, finalists, lambda rows: pc.index_in(rows["model"], models), "Selecting"
        )
        picks += finals.map(final).collect(job.engine, "Selecting")
    ranks = {id: rank for ids in picks for rank, id in enumerate(ids, 1)}
    ranked = source.shards.map(lambda rows: _with_ranks(rows, ranks))
    chosen = pa.concat_tables(ranked.collect(job.engine, "Selecting"))
    job.write_table("items", chosen, sort=["model", "pick"], labels=["model", "topic"])
    job.say(f"Selected {len(chosen):,} items, at most {count:,} a model, into the table items")


def _with_ranks(items: pa.Table, ranks: Mapping[str, int]) -> pa.Table:
    chosen = items.filter(pc.is_in(items["id"], pa.array(list(ranks), pa.string())))
    picks = pa.array([ranks[item_id] for item_id in chosen["id"].to_pylist()], pa.int64())
    earlier = [name for name in chosen.column_names if name.casefold() == "pick"]
    renamed = chosen.rename_columns(dict.fromkeys(earlier, "pick_2"))
    return renamed.append_column("pick", picks)
