"""What `evaluate` says of scores in use: slips, raters' severity, and results at a pass mark."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.formats.columns import fold
from ishspark.formats.source import PLACE
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.report.wording import counted
from ishspark.scoring.evaluation import monitoring, pass_mark
from ishspark.scoring.evaluation.bootstrap import OVERALL
from ishspark.scoring.evaluation.tally import RATERS, is_true, text_column
from ishspark.scoring.responses.intake import some, total
from ishspark.scoring.responses.labels import is_number
from ishspark.scoring.responses.reader import CANDIDATE_HEADERS
from ishspark.scoring.settings import EvaluateSettings
from ishspark.text.spellings import name_key


class Monitored(NamedTuple):
    flags: Sequence[monitoring.Row]
    summary: Sequence[str]


def fair_sample(job: Job, source: Input) -> Shards[pa.Table]:
    """The monitored rows, where people have scored only those and what went to review."""

    def count(rows: pa.Table) -> Counter[tuple[bool, bool, bool]]:
        marks = (
            is_true(rows, "monitored"),
            is_true(rows, "review"),
            text_column(rows, "label") != "",
        )
        return Counter(zip(*(each.tolist() for each in marks), strict=True))

    if "monitored" not in source.schema.names:
        return source.shards
    counts = total(job, source, count, "Counting")
    if not counts[True, False, True] or not counts[False, False, False]:
        return source.shards
    job.say("Only monitored responses count: the others that people scored are the doubtful ones")
    return source.shards.map(lambda rows: rows.filter(is_true(rows, "monitored").to_numpy()))


def points_of(job: Job, source: Input, settings: EvaluateSettings) -> Mapping[str, float]:
    """What each label is worth. Empty if they are names, and the top one is not known."""

    def labels(rows: pa.Table) -> Counter[str]:
        return Counter(
            label for name in RATERS for label in text_column(rows, name).unique() if label
        )

    given, top = total(job, source, labels, "Listing labels"), settings.top_label
    if all(map(is_number, given)):
        return {label: float(label) for label in given}
    points = {label: float(name_key(label) == name_key(top or "correct")) for label in given}
    if top and not any(points.values()):
        raise InputError(f"--top-label {top}: no response has it")
    if settings.pass_mark is not None and not any(points.values()):
        raise InputError("--pass-mark: name the label that is worth a point, with --top-label")
    return points if any(points.values()) else {}


def write_monitoring(
    job: Job,
    source: Input,
    rows: Shards[pa.Table],
    points: Mapping[str, float],
    settings: EvaluateSettings,
) -> Monitored:
    """For scores that have been monitored, or that name their batch or their rater."""
    names = set(source.schema.names)
    if not names & {"monitored", "batch", "rater"}:
        return Monitored([], [])

    def in_use(rows: pa.Table) -> pa.Table:
        return rows.filter(~is_true(rows, "review").to_numpy()) if "review" in names else rows

    counts = pd.concat(
        rows.map(in_use).map(monitoring.count_ratings).collect(job.engine, "Counting")
    )
    counts = counts.assign(**{name: counts[name].map(name_key) for name in ("label", "predicted")})
    metric, target = settings.min_agreement or ("", 0)
    table = monitoring.monitoring_table(counts, target if metric == "accuracy" else None)
    job.write_table("monitoring", table, labels=["batch"])
    flags = list(monitoring.slipped_flags(table))
    slipped, summary = [flag[0] for flag in flags], []
    if len(whole := table.filter(pc.field("batch") == OVERALL).to_pandas()):
        count, batches = whole.responses.sum(), counts.batch.nunique()
        summary.append(
            f"In use: exact agreement {whole.responses @ whole.agreement / count:.3f} on "
            f"{counted(count, 'released score')} in {counted(batches, 'batch', 'batches')}"
        )
    if slipped:
        job.warn(f"Agreement in use has slipped for {some(slipped)}: stop releasing their scores")
    job.count(slipped=slipped)
    if "rater" in names:
        raters = monitoring.raters_table(counts, {name_key(k): v for k, v in points.items()})
        job.write_table("raters", raters, labels=["rater", "verdict"])
        for row in raters.filter(pc.field("verdict").is_valid()).to_pylist():
            side = "under" if row["severity"] > 0 else "over"
            summary.append(
                f"  {row['rater']} is {row['verdict']}: {abs(row['severity']):.2f} "
                f"{side} the machine"
            )
    return Monitored(flags, summary)


def find_candidate(source: Input, settings: EvaluateSettings) -> str | None:
    """The column that says whose a response is, if there is a pass mark."""
    if settings.pass_mark is None:
        if settings.candidate:
            raise InputError("--candidate needs a --pass-mark")
        return None
    known = {fold(name): name for name in source.schema.names if name not in PLACE}
    usual = list(map(fold, CANDIDATE_HEADERS))
    wanted = [fold(settings.candidate)] if settings.candidate else usual
    if found := [known[name] for name in wanted if name in known]:
        return found[0]
    rows = source.first_shard()
    # Such a header is read as response_id. Ids that we made up are their rows' places.
    made_up = pc.all(pc.match_like(rows["response_id"], "%:%")).as_py()
    if (wanted[0] in usual or wanted == ["id"]) and not made_up:
        return "response_id"
    raise InputError(f"--pass-mark needs --candidate, one of {', '.join(known.values())}")


def write_results(
    job: Job, source: Input, candidate: str, points: Mapping[str, float], mark: float
) -> None:
    parts = source.shards.map(partial(pass_mark.count_totals, candidate, points))
    results = pass_mark.results_table(parts.collect(job.engine, "Adding up scores"), mark)
    if nobodys := results.filter(pc.field("candidate_id") == "")["responses"].to_pylist():
        job.warn(f"Left out of the results, with no {candidate}: {counted(nobodys[0], 'row')}")
    rows = (results := results.filter(pc.field("candidate_id") != "")).to_pandas()
    job.write_table("results", results)
    job.say(f"At a pass mark of {mark:g}, of {counted(len(rows), 'candidate')} (by {candidate}):")
    changes = {}
    ways = {"machine": "The machine alone", "released": "With people for what goes to review, it"}
    for name, who in list(ways.items())[: 1 + ("review" in source.schema.names)]:
        fails = int((rows.human_passes & ~rows[f"{name}_passes"]).sum())
        passes = int((~rows.human_passes & rows[f"{name}_passes"]).sum())
        changes[name] = {"fail": fails, "pass": passes}
        job.say(
            f"  {who} would change {counted(fails + passes, 'result')}: "
            f"{fails:,} to a fail, {passes:,} to a pass"
        )
    if lacking := int((rows.responses - rows.compared).sum()):
        job.say(f"  That is a least figure: {counted(lacking, 'response')} had only one score")
    job.count(candidates=len(rows), results_changed=changes)
