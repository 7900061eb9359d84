"""What an audit tells the user at its end."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from ishspark.job.job import Job
from ishspark.pools.audit.tables import Baseline
from ishspark.pools.audit.verdicts import ISOMORPH
from ishspark.pools.settings import AuditSettings
from ishspark.pools.summary import MODELS_SHOWN, name_some, say_by_model
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space

Row = Mapping[str, Any]

ADVICE_SHOWN = 5
PAPERS_RATIO = 0.11
"""The bigram term over the additive term, in a space of 2,049 medical items, as the paper's was."""
RATIO_LEEWAY = 3


def summarize(
    job: Job, models: Sequence[Row], baseline: Baseline, space: Space, settings: AuditSettings
) -> None:
    verdicts = Counter(row["verdict"] or "without a verdict" for row in models)
    totals = {
        name: sum(row[name] for row in models)
        for name in ("items", "pool_items", "pairs", "without_ish", "without_csi")
    }
    job.count(models=len(models), verdicts=dict(verdicts), **totals)
    _tell_usable(job, models, totals, settings)
    by_verdict = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items()))
    job.say(f"Models: {len(models):,}. By the paper's rules: {by_verdict}")
    _show_table(job, models)
    advised = sorted((row for row in models if row["advice"]), key=lambda row: row["usable"])
    for row in advised[:ADVICE_SHOWN]:
        job.say(f"{row['model']}: {row['advice']}")
    if len(advised) > ADVICE_SHOWN:
        job.say("The report, and the column advice of models.csv, advise on the other models")
    if baseline["csi"].mean is None:
        job.say("No effect sizes: they need unrelated items, from --bank or a second model")
    else:
        ish, csi = (_figures(baseline[m].mean, baseline[m].sd) for m in ("ish", "csi"))
        origin = job.result.counts["baseline"]["origin"]
        job.say(f"Unrelated items, from {origin}: ISH {ish.strip()}, CSI {csi.strip()}")
    _tell_gaps(job, models, totals, settings)
    _tell_ratio(job, models, space)
    alike = [row["model"] for row in models if ISOMORPH in (row["ish_verdict"], row["csi_verdict"])]
    if alike and ISOMORPH in settings.fail_on:
        job.fail_gate(f"isomorph by ISH or CSI: {name_some(alike)}")


def _tell_usable(
    job: Job, models: Sequence[Row], totals: Mapping[str, int], settings: AuditSettings
) -> None:
    counts, looked_at = job.result.counts, sum(row["usable_of"] for row in models)
    is_bound = looked_at < totals["pool_items"] or not counts["all_counted"]
    job.count(usable_is_bound=is_bound, one_item_models=sum(row["usable"] == 1 for row in models))
    job.say(
        f"{'At least ' * is_bound}{counts['usable']:,} of {totals['pool_items']:,} items can be "
        "used together, with no enemies among them"
    )
    if is_bound:
        most = max(row["usable_of"] for row in models)
        job.say(f"Up to {most:,} items a model were looked at. `ishspark select` looks at them all")
    if settings.select:
        job.say(
            f"Selected {job.result.tables['items']:,} of them, at most {settings.select:,} a "
            "model, into the table items"
        )


def _figures(mean: float | None, sd: float | None) -> str:
    return "none".rjust(11) if mean is None else f"{mean:.2f} ({sd:.2f})"


def _show_table(job: Job, models: Sequence[Row]) -> None:
    width = max(len("model"), *(len(row["model"]) for row in models[:MODELS_SHOWN]))
    job.say(
        f"  {'model':{width}}      items  usable     ISH (SD)     CSI (SD)  masked (SD)  verdict"
    )
    say_by_model(job, [f"{row['model']:{width}}  {_line(row)}" for row in models], "models")


def _line(row: Row) -> str:
    cells = [_figures(row[f"{m}_mean"], row[f"{m}_sd"]) for m in ("ish", "csi", "csi_masked")]
    ish, csi, verdict = (row[f"{rule}verdict"] or "none" for rule in ("ish_", "csi_", ""))
    rules = f" (ISH {ish}, CSI {csi})" if ish != csi else ""
    return f"{row['items']:9,}  {row['usable']:6,}  {'  '.join(cells)}  {verdict}{rules}"


def _tell_gaps(
    job: Job, models: Sequence[Row], totals: Mapping[str, int], settings: AuditSettings
) -> None:
    for note in sorted({row["note"] for row in models} - {None}):
        job.say(f"{name_some([row['model'] for row in models if row['note'] == note])}: {note}")
    for measure in ("ish", "csi"):
        if count := totals[f"without_{measure}"]:
            job.say(f"Left out of {measure.upper()}: {count:,} item(s) without a vector")
    if bounded := sum(row["min_max_are_bounds"] for row in models):
        job.say(
            f"{bounded:,} model(s) have over {settings.exact_items:,} items: their means and SDs "
            "are exact, their minima and maxima are bounds"
        )


def _tell_ratio(job: Job, models: Sequence[Row], space: Space) -> None:
    ratios = [row["bigram_ratio"] for row in models if row["bigram_ratio"] is not None]
    if not ratios:
        return
    ratio, paper = (
        median(ratios),
        SpaceSettings().model_dump(exclude={"alpha", "csi_counts", "language"}),
    )
    departures = [name for name, value in paper.items() if getattr(space.settings, name) != value]
    is_near = PAPERS_RATIO / RATIO_LEEWAY <= ratio <= PAPERS_RATIO * RATIO_LEEWAY
    job.count(bigram_ratio=ratio, ish_rule_carries_over=is_near and not departures)
    if departures or not is_near:
        cause = "text of another size or kind"
        cause = f"other settings ({', '.join(departures)})" if departures else cause
        job.say(
            f"ISH was learnt with {cause} than in the paper, so its threshold may not hold here. "
            "Go by the usable counts and CSI"
        )
