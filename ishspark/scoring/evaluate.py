"""`evaluate`: how well machine scores agree with human ones."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.formats.columns import fold
from ishspark.formats.source import PLACE
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.report.wording import counted
from ishspark.scoring.evaluation.bootstrap import OVERALL, Bootstrap
from ishspark.scoring.evaluation.review_plan import PLAN_COLUMNS, plan_review
from ishspark.scoring.evaluation.rsmeval import compared, write_rsmeval
from ishspark.scoring.evaluation.tables import comparable, evaluation_tables
from ishspark.scoring.evaluation.tally import Tally, ratings_of
from ishspark.scoring.responses.intake import some, total
from ishspark.scoring.responses.labels import is_number
from ishspark.scoring.responses.reader import LABELS, OPTIONAL, SCORES, open_responses
from ishspark.scoring.responses.rows import by_prompt, table_of
from ishspark.scoring.responses.sampling import group_prompts
from ishspark.scoring.settings import AgreementSettings, EvaluateSettings
from ishspark.storage import filesystem

USUAL_GROUPS = 12
_NO_SUBGROUPS = {
    *(column.name for column in SCORES.columns),
    *OPTIONAL,
    *PLACE,
    *("response", "review", "review_reason", "closest_reference", "word_count", "novelty"),
    "unseen_prompt",
}
_NAMES = {"weighted_f1": "weighted F1", "macro_f1": "macro F1", "qwk": "QWK", "smd": "SMD"}


def run(job: Job, inputs: Sequence[str], settings: EvaluateSettings) -> None:
    source = job.reader.accept(
        open_responses(inputs, SCORES, job.reader.options, settings.ways), "scores"
    )
    job.reader.options.check_columns()
    subgroups = find_subgroups(source, settings)
    write_agreement(job, source.shards, subgroups, settings)


def check_labels(
    job: Job, responses: Input, subgroups: Sequence[str], settings: AgreementSettings
) -> None:
    """Refuse before training what would be refused only after it."""

    def against_itself(rows: pa.Table) -> Tally:
        columns = {name: rows[name] for name in ("prompt_id", *LABELS[:2], *subgroups)}
        return Tally.of(pa.table(columns | {"predicted": rows["label"]}), subgroups)

    tally = total(job, responses, against_itself, "Checking labels")
    comparable(tally)
    _bootstrap(tally, settings)


def main_figure(job: Job, rows: Shards[pa.Table]) -> str:
    """Such as `QWK 0.812`, or the weighted F1 of named labels."""
    tally = rows.map(Tally.of).total(job.engine, "Counting")
    bootstrap = Bootstrap(all(map(is_number, tally.labels())), 0, 0)
    figures = dict(bootstrap.by_prompt(ratings_of(comparable(tally))))[OVERALL]
    name = "qwk" if bootstrap.numeric else "weighted_f1"
    return f"{_NAMES[name]} {figures[name][0]:.3f}"


def _bootstrap(tally: Tally, settings: AgreementSettings) -> Bootstrap:
    is_numeric = all(map(is_number, tally.labels()))
    if settings.min_agreement and settings.min_agreement[0] == "qwk" and not is_numeric:
        raise InputError("--min-agreement: QWK needs labels that are numbers; ask for kappa=0.8")
    return Bootstrap(is_numeric, settings.resamples, settings.seed)


def _write_plan(job: Job, tally: Tally, bootstrap: Bootstrap, metric: str, target: float) -> None:
    cells = comparable(tally).query("subgroup == ''")
    if (cells.band < 0).all():
        raise InputError("--min-agreement needs a confidence column, as score writes it")
    plan = plan_review(cells, bootstrap, metric, target)
    job.write_table("review_plan", table_of([plan], PLAN_COLUMNS), labels=["metric"])
    wanted = f"{_NAMES.get(metric, metric)} {target:g}"
    if plan.min_confidence is None:
        job.say(f"  No confidence is high enough for {wanted}: people must score every response")
    else:
        job.say(
            f"  For {wanted} on the rest, review {plan.reviewed:.0%}: score with "
            f"--min-confidence {plan.min_confidence:g}"
        )


def find_subgroups(source: Input, settings: AgreementSettings) -> list[str]:
    """The columns asked for, or else the user's own that have a few short values."""
    plain = [field.name for field in source.schema if not pa.types.is_nested(field.type)]
    if settings.subgroups is not None:
        known = {fold(name): name for name in plain if name not in PLACE}
        if unknown := [name for name in settings.subgroups if fold(name) not in known]:
            raise InputError(
                f"--subgroup {unknown[0]}: no such column among {', '.join(known.values())}"
            )
        return list(dict.fromkeys(known[fold(name)] for name in settings.subgroups))
    rows = source.first_shard()
    found = []
    for name in plain:
        if name not in _NO_SUBGROUPS and not name.startswith("input_"):
            values = rows[name].drop_null().unique().cast(pa.string())
            is_few = 2 <= len(values) <= min(USUAL_GROUPS, len(rows) / 5)
            if is_few and pc.max(pc.utf8_length(values)).as_py() <= 40:
                found.append(name)
    return found


def write_agreement(
    job: Job, rows: Shards[pa.Table], subgroups: Sequence[str], settings: AgreementSettings
) -> None:
    tally = rows.map(partial(Tally.of, subgroups=subgroups)).total(job.engine, "Counting")
    sizes = tally.cells.query("subgroup == ''").groupby("prompt_id").responses.sum().to_dict()
    bootstrap = _bootstrap(tally, settings)
    with job.timed("bootstrap"):
        tables = evaluation_tables(tally, settings.resamples, settings.seed)
    for name, table in tables.items():
        job.write_table(name, table, labels=table.column_names)
    metrics = tables["metrics"].to_pylist()
    overall = {row["metric"]: row for row in metrics if row["prompt_id"] == OVERALL}
    count, numeric = int(overall["responses"]["value"]), "qwk" in overall
    prompts = len({row["prompt_id"] for row in metrics}) - 1

    def figure(name: str) -> str:
        row, title = overall[name], _NAMES.get(name.removeprefix("human_"), name.split("_")[-1])
        if row["low"] is None:
            return f"{title} undefined"
        return f"{title} {row['value']:.3f} ({row['low']:.3f} to {row['high']:.3f})"

    how = "the mean over prompts" if numeric else "pooled"
    job.say(f"Agreement on {counted(count, 'response')} to {counted(prompts, 'prompt')}, {how}:")
    shown = ("qwk", "accuracy", "smd") if numeric else ("accuracy", "weighted_f1", "kappa")
    job.say("  " + ", ".join(map(figure, shown)))
    if "degradation" in overall:
        job.say(f"  Between humans: {figure('human_qwk' if numeric else 'human_kappa')}")
    if "unreviewed_accuracy" in overall:
        share, accuracy = (overall[name]["value"] for name in ("reviewed", "unreviewed_accuracy"))
        job.say(f"  With {share:.0%} sent to review, accuracy on the rest is {accuracy:.3f}")
    if settings.min_agreement:
        _write_plan(job, tally, bootstrap, *settings.min_agreement)
    flagged = sorted(set(tables["flags"]["prompt_id"].to_pylist()))
    job.say(f"Flagged: {some(flagged)}; flags.csv says why" if flagged else "No prompt is flagged")
    if subgroups:
        job.say(f"Subgroups: {', '.join(sorted(subgroups))}")
    if left_out := sum(sizes.values()) - count:
        job.say(f"Left out for lack of a human or a predicted label: {counted(left_out, 'row')}")
    job.count(compared=count, left_out=left_out, numeric=numeric, flagged=flagged)
    if numeric:
        write = partial(write_rsmeval, filesystem.join(job.writer.folder, "rsmeval"), subgroups)
        with job.timed("rsmeval"):
            grouped = group_prompts(job.engine, rows.map(partial(compared, subgroups)), sizes)
            grouped.flat_map(by_prompt).map(write).collect(job.engine, "Writing for rsmeval")
