"""`evaluate`: how well machine scores agree with human ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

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
from ishspark.scoring import in_use
from ishspark.scoring.evaluation import flags, release
from ishspark.scoring.evaluation.bootstrap import OVERALL, Bootstrap
from ishspark.scoring.evaluation.clearing import choose_clearances
from ishspark.scoring.evaluation.rsmeval import compared, write_rsmeval
from ishspark.scoring.evaluation.tables import comparable, evaluation_tables, review_figures
from ishspark.scoring.evaluation.tally import Tally, ratings_of
from ishspark.scoring.policy import Clearance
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
    *("response", "review", "review_reason", "review_words", "closest_reference", "word_count"),
    *("novelty", "unseen_prompt", "final_score", "identical_group", "next_label", "raised_by"),
    *("lowered_by", "next_probability", "monitored", "expected_agreement", "batch", "rater"),
    *("second_rater", "raters", "scored_by", "notes", "attempt"),
}
_NAMES = {"weighted_f1": "weighted F1", "macro_f1": "macro F1", "qwk": "QWK", "smd": "SMD"}


def run(job: Job, inputs: Sequence[str], settings: EvaluateSettings) -> None:
    options = job.reader.options
    source = job.reader.accept(open_responses(inputs, SCORES, options, settings.ways), "scores")
    options.check_columns()
    subgroups, candidate = find_subgroups(source, settings), in_use.find_candidate(source, settings)
    rows = in_use.fair_sample(job, source)
    evaluation = Evaluation.of(job, rows, [s for s in subgroups if s != candidate], settings)
    points = in_use.points_of(job, source, settings)
    monitoring = in_use.write_monitoring(job, source, rows, points, settings)
    if settings.min_agreement and (evaluation.cells.band < 0).all():
        raise InputError("--min-agreement needs a confidence column, as score writes it")
    advice = evaluation.clearances(None) if settings.min_agreement else None
    evaluation.write(job, rows, monitoring.flags)
    if advice:
        evaluation.write_policy(job, advice, release.released(evaluation.cells, advice))
        job.say("  A model applies such cuts once it is trained with this --min-agreement")
    for line in monitoring.summary:
        job.say(line)
    if candidate and settings.pass_mark is not None:
        in_use.write_results(job, source, candidate, points, settings.pass_mark)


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


@dataclass(frozen=True)
class Evaluation:
    tally: Tally
    cells: pd.DataFrame
    """Those of the tally that have both labels, and no subgroup."""
    tables: Mapping[str, pa.Table]
    subgroups: Sequence[str]
    settings: AgreementSettings

    @classmethod
    def of(
        cls, job: Job, rows: Shards[pa.Table], subgroups: Sequence[str], settings: AgreementSettings
    ) -> "Evaluation":
        tally = rows.map(partial(Tally.of, subgroups=subgroups)).total(job.engine, "Counting")
        _bootstrap(tally, settings)
        with job.timed("bootstrap"):
            tables = evaluation_tables(tally, settings.resamples, settings.seed)
        return cls(tally, comparable(tally).query("subgroup == ''"), tables, subgroups, settings)

    @property
    def _flags(self) -> dict[str, str]:
        """Each flagged prompt's, as one text."""
        named = self.tables["flags"].to_pandas().groupby("prompt_id").flag.unique()
        return {str(prompt): ", ".join(own) for prompt, own in named.items()}

    def clearances(self, least: float | None) -> Mapping[str, Clearance]:
        numeric = _bootstrap(self.tally, self.settings).numeric
        return choose_clearances(
            self.cells, numeric, self.settings.min_agreement, least, self._flags
        )

    def write(
        self,
        job: Job,
        rows: Shards[pa.Table],
        more_flags: Sequence[flags.Row] = (),
        kept: pd.DataFrame | None = None,
    ) -> None:
        """`kept` are the cells that are released. By default, `review` tells."""
        cells, tables = self.cells, dict(self.tables)
        if kept is None and (cells.review != "").any():
            kept = cells[cells.review == "no"]
        tables["metrics"] = pa.concat_tables([tables["metrics"], review_figures(cells, kept)])
        tables["flags"] = pa.concat_tables([tables["flags"], table_of(more_flags, flags.COLUMNS)])
        for name, table in tables.items():
            job.write_table(name, table, labels=table.column_names)
        numeric, count = _tell_figures(job, tables["metrics"]), int(cells.responses.sum())
        flagged = sorted(set(tables["flags"]["prompt_id"].to_pylist()) - {OVERALL})
        job.say(
            f"Flagged: {some(flagged)}; flags.csv says why" if flagged else "No prompt is flagged"
        )
        if self.subgroups:
            job.say(f"Subgroups: {', '.join(sorted(self.subgroups))}")
        for row in tables["flags"].filter(pc.field("prompt_id") == OVERALL).to_pylist():
            group = f"{row['subgroup']} {row['group']}"
            job.warn(f"Over all prompts, the machine agrees less with people for {group}")
        sizes = self.tally.cells.query("subgroup == ''").groupby("prompt_id").responses.sum()
        if left_out := int(sizes.sum()) - count:
            job.say(
                f"Left out for lack of a human or a predicted label: {counted(left_out, 'row')}"
            )
        job.count(compared=count, left_out=left_out, numeric=numeric, flagged=flagged)
        if numeric and job.out is not None:
            write = partial(
                write_rsmeval, filesystem.join(job.writer.folder, "rsmeval"), self.subgroups
            )
            with job.timed("rsmeval"):
                rows = rows.map(partial(compared, self.subgroups))
                grouped = group_prompts(job.engine, rows, sizes.to_dict())
                grouped.flat_map(by_prompt).map(write).collect(job.engine, "Writing for rsmeval")

    def write_policy(
        self, job: Job, clearances: Mapping[str, Clearance], kept: pd.DataFrame
    ) -> None:
        """`clearances` may also name prompts that have no scored responses."""
        target, cells = self.settings.min_agreement, self.cells
        known = dict.fromkeys(cells.prompt_id, "agreement_not_reached") if target else self._flags
        reasons = {name: known.get(name, "not_validated") for name in clearances}
        write_policy(job, release.policy_table(cells, kept, clearances, reasons))
        if not target:
            return
        plan = release.review_plan(
            cells, kept, clearances, _bootstrap(self.tally, self.settings), target
        )
        job.write_table("review_plan", plan, labels=["metric"])
        wanted, [row] = f"{_NAMES.get(target[0], target[0])} {target[1]:g}", plan.to_pylist()
        if row["min_confidence"] is None:
            job.say(
                f"  No confidence is high enough for {wanted}: people must score every response"
            )
        else:
            job.say(
                f"  For {wanted} on each prompt's released scores, review {row['reviewed']:.0%}"
            )


def write_policy(job: Job, policy: pa.Table) -> None:
    job.write_table("policy", policy, labels=["status", "reason"])
    held = policy.filter(pc.field("status") != "cleared")["prompt_id"].to_pylist()
    job.say(f"Cleared for release: {len(policy) - len(held):,} of {counted(len(policy), 'prompt')}")
    if held:
        job.say(f"  People must score {some(held)}; policy.csv says why")
    job.count(cleared=len(policy) - len(held), not_cleared=held)


def _tell_figures(job: Job, metrics: pa.Table) -> bool:
    """Gives whether the labels are numbers."""
    rows = metrics.to_pylist()
    overall = {row["metric"]: row for row in rows if row["prompt_id"] == OVERALL}
    count, numeric = int(overall["responses"]["value"]), "qwk" in overall
    prompts = len({row["prompt_id"] for row in rows}) - 1

    def figure(name: str) -> str:
        row, title = overall[name], _NAMES.get(name.removeprefix("human_"), name.split("_")[-1])
        if row["value"] is None:
            return f"{title} undefined"
        ends = (
            "too few for an interval"
            if row["low"] is None
            else f"{row['low']:.3f} to {row['high']:.3f}"
        )
        return f"{title} {row['value']:.3f} ({ends})"

    how = "the mean over prompts" if numeric else "pooled"
    job.say(f"Agreement on {counted(count, 'response')} to {counted(prompts, 'prompt')}, {how}:")
    shown = ("qwk", "smd") if numeric else ("weighted_f1", "kappa")
    job.say("  " + ", ".join(map(figure, shown)))
    if "degradation" in overall:
        job.say(f"  Between humans: {figure('human_qwk' if numeric else 'human_kappa')}")
    line = f"Exact agreement, pooled: {overall['pooled_accuracy']['value']:.3f} on all responses"
    if "unreviewed_accuracy" in overall:
        share, accuracy = (overall[name]["value"] for name in ("reviewed", "unreviewed_accuracy"))
        line += f", {accuracy:.3f} on the {1 - share:.0%} that are released"
    job.say(line)
    return numeric
