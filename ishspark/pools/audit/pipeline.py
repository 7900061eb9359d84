"""The `audit` job."""

from collections.abc import Sequence
from dataclasses import asdict

from ishspark.engine.shards import Shards, union
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.matching.matcher import Matcher
from ishspark.pools.audit import families, intake, stages, summary, tables
from ishspark.pools.audit.changes import PreviousAudit
from ishspark.pools.audit.findings import Findings
from ishspark.pools.audit.intake import Items
from ishspark.pools.audit.usable import write_usable
from ishspark.pools.settings import AuditSettings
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
    unrelated = job.reader.open_items(bank, "bank") if bank else None
    audit(job, source, settings, space, unrelated, previous)


def audit(
    job: Job,
    source: Input,
    settings: AuditSettings,
    space: Space | None,
    unrelated: Input | None = None,
    previous: PreviousAudit | None = None,
) -> None:
    intake.check_element_columns(source.schema.names, settings.elements)
    if unrelated and not space:
        space = spaces.of_texts(job, unrelated.shards)
        spaces.describe(job, space, "the bank")
        if previous:
            previous.check_space(space)
    named = intake.with_models(job, source)
    with job.timed("families"):
        source = named or families.with_families(job, source, spaces.analyzer(job, space), settings)
    items = Items.read(job, source, settings)
    space = space or _own_space(job, items)
    matcher = Matcher.load(space.settings.language)
    with job.timed("audit"):
        findings, parts = stages.examine_models(job, items, space, matcher, settings)
    with job.timed("baseline"):
        baseline = _baseline(job, items, unrelated, previous, space, settings)
    models = tables.models_table(findings, items.draws, baseline, settings)
    job.write_table("models", models, sort=["model"], labels=tables.LABELS)
    if not job.writer.wants("feedback"):
        return
    feedback = tables.feedback_table(findings)
    order = ["model", "-csi_masked_drop", "element"]
    job.write_table("feedback", feedback, sort=order, labels=tables.LABELS)
    _write_histograms(job, parts, baseline)
    job.write_table("fingerprints", items.shards, intake.FINGERPRINTS, labels=["model"], csv=False)
    if not named:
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
    with job.timed("usable"):
        usable = {found.model: found.usable for found in findings}
        write_usable(job, source, usable, matcher, settings.select)
    summary.summarize(job, models.to_pylist(), baseline, space, settings)
    if previous:
        previous.compare(job, models, settings)


def _own_space(job: Job, items: Items) -> Space:
    if len(items.draws) == 1:
        job.warn(
            "a space built from one model's items drops its template's words as stop words, so ISH "
            "says little. Give your item bank with --bank, or its space with --space"
        )
    return spaces.of_texts(job, items.shards)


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


def _write_histograms(job: Job, parts: Shards[list[Findings]], baseline: tables.Baseline) -> None:
    spreads: Shards = parts.map(lambda found: [(each.model, each.spreads) for each in found])
    unrelated: Shards = Shards(lambda _: [[(None, baseline)]], [0])
    job.write_table(
        "histograms",
        union([spreads, unrelated]).map(tables.histograms_table),
        tables.HISTOGRAMS,
        sort=["model", "measure", "low"],
        labels=tables.LABELS,
        threads=True,
    )
