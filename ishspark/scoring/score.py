"""`score`: a score for every response, those to review, and the prompts that have drifted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine import shards
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.report.wording import counted
from ishspark.scoring.checks import drift, identical
from ishspark.scoring.checks.alerts import ALERT, warning_of
from ishspark.scoring.responses.intake import carried, open_input, scores_schema, some
from ishspark.scoring.responses.prompt import Prompt, draws
from ishspark.scoring.responses.reader import LABELS, response_spec
from ishspark.scoring.responses.rows import (
    beside,
    by_prompt,
    count_by,
    in_one_piece,
    schema_of,
    table_of,
    texts_of,
)
from ishspark.scoring.responses.rubric import rubric_table
from ishspark.scoring.responses.sampling import group_prompts
from ishspark.scoring.responses.survey import Survey
from ishspark.scoring.scorers import saved_model
from ishspark.scoring.scorers.criteria import CRITERIA_COLUMNS
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_scorer import Fitted, PromptScorer
from ishspark.scoring.scorers.scorer import CRITERIA_FIELD, DETAILS, Model, score_schema
from ishspark.scoring.settings import ScoreSettings
from ishspark.storage import filesystem
from ishspark.text.languages import ENGLISH

CRITERIA_SCHEMA = schema_of(f"response_id prompt_id {CRITERIA_COLUMNS}")
MONITORING = schema_of("monitored:b expected_agreement:f")
POSITION = "position"
_NO_TEXT = [*LABELS, "final_score", "next_label", "nearest_ids", "review_reason", "batch"]


@dataclass(frozen=True)
class Scoring:
    """What executors do."""

    model: Model
    method: Method
    folder: str
    unseen: Mapping[str, Prompt]
    names: Mapping[str, str]
    """The input's columns that are kept, and their new names."""
    settings: ScoreSettings

    def of_shard(self, rows: pa.Table) -> list[pa.Table]:
        return in_one_piece(self.of_prompt(*group) for group in by_prompt(rows))

    def of_prompt(self, name: str, rows: pa.Table) -> pa.Table:
        model, settings, texts = self.model, self.settings, texts_of(rows, "response")
        if name in self.unseen:
            fitted = Fitted.untrained(self.unseen[name])
        else:
            fitted = saved_model.load_prompt(self.folder, name)
        clearance = model.clearance(name, settings.min_confidence)
        scores = model.score(PromptScorer(fitted, self.method), texts, clearance)
        if settings.monitor:
            ids = texts_of(rows, "response_id")
            is_drawn = draws(settings.seed, [name] * len(ids), ids, texts) < settings.monitor
            expected = pa.repeat(pa.scalar(clearance.agreement, pa.float64()), len(ids))
            scores = beside(scores, pa.table([is_drawn, expected], schema=MONITORING))
        kept = rows.select(list(self.names)).rename_columns(list(self.names.values()))
        return beside(scores, kept)


def run(
    job: Job,
    inputs: Sequence[str],
    prompts_file: str | None,
    folder: str,
    settings: ScoreSettings,
    beside_input: bool = False,
) -> None:
    """For use `beside_input`, rows keep only their ids, and get a `POSITION` and `criteria`."""
    model = _open_model(job, folder := filesystem.absolute(folder))
    spec = response_spec(labelled=False, to_score=True)
    source, survey = open_input(job, inputs, prompts_file, spec, model.ways, model.prompts)
    unseen = survey.prompts(dict.fromkeys(survey.sizes().keys() - model.prompts, model.scale))
    unseen = {name: replace(prompt, reader=model.reader) for name, prompt in unseen.items()}
    ours = [*score_schema(model.scale), *DETAILS, *(MONITORING if settings.monitor else [])]
    working = [CRITERIA_FIELD, identical.SIGNATURE]
    if beside_input:
        names = {"response_id": "response_id", "prompt_id": "prompt_id", "_row": POSITION}
    else:
        names = carried(source, survey, [field.name for field in (*ours, *working)])
    schema = scores_schema(pa.schema(ours), source, names)
    scoring = Scoring(
        model, saved_model.method_of(model, settings), folder, unseen, names, settings
    )
    if source.is_loaded:  # then a prompt's model is loaded for one shard or two, not for all
        source = source.map(lambda rows: rows.sort_by("prompt_id"))
    scored = source.shards.flat_map(scoring.of_shard)
    scored = job.checkpoint("scored", scored, pa.schema([*schema, *working]), "Scoring")
    groups = _find_identical(job, survey)
    scores = scored.map(partial(identical.mark, groups))
    if settings.monitor:
        batch = None if "batch" in schema.names else PurePosixPath(job.out or "").name or None
        scores = scores.map(partial(_monitored, batch))
        schema = schema.append(pa.field("batch", pa.string())) if batch else schema
    if model.has_rubric and beside_input:
        schema = schema.append(CRITERIA_FIELD)
    elif model.has_rubric:
        job.write_table("criteria", scored.map(_criteria), CRITERIA_SCHEMA, sort=["prompt_id"])
    order = POSITION if beside_input else "prompt_id"
    count = job.write_table("scores", scores, schema, sort=[order], labels=_NO_TEXT, threads=True)
    prompts = {
        name: unseen.get(name) or saved_model.load_description(folder, name).prompt
        for name in sorted(survey.sizes())
    }
    job.say(f"Scored {counted(count, 'response')} to {counted(len(prompts), 'prompt')}")
    _tell_review(job, count, settings)
    _tell_policy(job, model, prompts, settings)
    if groups:
        found = len({(prompt, number) for (prompt, _), number in groups.items()})
        job.say(
            f"Too alike to be chance: {counted(found, 'group')} of answers; see identical_group"
        )
    _write_prompts(job, model, prompts, survey)
    _write_drift(job, model)
    job.count(responses=count, prompts=len(prompts))


def _open_model(job: Job, folder: str) -> Model:
    model = saved_model.load_model(folder)
    for name in saved_model.FILES:
        job.reader.depend_on(filesystem.list_files(filesystem.join(folder, name)), "model")
    if job.language not in (ENGLISH, model.language):
        raise InputError(f"--language {job.language}: the model was trained for {model.language}")
    job.default_language(model.language)
    if model.language != ENGLISH:
        job.warn("Alerts are found in English only: no response was checked for signs of harm")
    return model


def _find_identical(job: Job, survey: Survey) -> identical.Groups:
    signed = shards.from_saved(job.scratch("scored"), ["prompt_id", "response_id", "signature"])
    signed = signed.map(lambda rows: rows.filter(pc.field("signature").is_valid()))
    with job.timed("identical"):
        grouped = group_prompts(job.engine, signed, survey.sizes()).flat_map(by_prompt)
        found = grouped.map(lambda group: identical.find_groups(group[1]))
        parts = found.collect(job.engine, "Looking for identical answers", threads=True)
    return {key: number for part in parts for key, number in part.items()}


def _monitored(batch: str | None, scores: pa.Table) -> pa.Table:
    """Of the responses that were drawn, those that are released."""
    drawn = pc.and_not(scores["monitored"], scores["review"])
    scores = scores.drop_columns("monitored").append_column("monitored", drawn)
    return scores.append_column("batch", pa.repeat(batch, len(scores))) if batch else scores


def _criteria(scores: pa.Table) -> pa.Table:
    listed = scores[CRITERIA_FIELD.name].combine_chunks()
    owners = scores.select(["response_id", "prompt_id"]).take(pc.list_parent_indices(listed))
    return beside(owners, pa.Table.from_struct_array(listed.flatten()))


def _write_prompts(job: Job, model: Model, prompts: Mapping[str, Prompt], survey: Survey) -> None:
    """What a rater needs to see beside a response, and what the scores rest on."""
    given = survey.label_counts()
    rows = [
        (name or None, p.question or None, p.samples, p.scale.completed(given[name]))
        for name, p in prompts.items()
    ]
    table = table_of(rows, "prompt_id question reference:l labels:l")
    job.write_table("prompts", table, labels=["labels"])
    known = [
        (name, *row)
        for name, p in prompts.items()
        for row in zip(p.ids, p.labels, p.responses, strict=True)
    ]
    table = table_of(known, "prompt_id response_id label response")
    job.write_table("exemplars", table, labels=["label"])
    if model.has_rubric:
        job.write_table("rubric", rubric_table(prompts))
    untrained = [name for name in prompts if not model.prompts.get(name)]
    if alone := [name for name in untrained if prompts[name].criteria]:
        job.say(f"From the rubric alone, so nothing has validated the scores for {some(alone)}")
    others = [name for name in untrained if name not in alone]
    if others and model.shared:
        job.say(f"Not trained on, so scored by the shared model alone: {some(others)}")
    if bare := [name for name in others if not (prompts[name].samples and model.shared)]:
        lacks = "a reference (--prompts)" if model.shared else "a rubric"
        job.warn(f"Scores are guesses without training or {lacks}: {some(bare)}")
    job.count(unseen_prompts=untrained, unvalidated=alone)


def _tell_review(job: Job, count: int, settings: ScoreSettings) -> None:
    columns = ["review_reason", *["monitored"] * bool(settings.monitor)]
    marks = shards.from_saved(job.writer.table("scores"), columns)
    counts = marks.map(lambda rows: count_by(*rows.columns)).total(
        job.engine, "Counting", threads=True
    )
    reasons = Counter(dict(sorted((key[0], n) for key, n in counts.items() if key[0])))
    listed = ", ".join(f"{reason} {number:,}" for reason, number in reasons.most_common())
    released, share = count - reasons.total(), reasons.total() / max(count, 1)
    job.say(f"Released, with a final_score: {released:,}")
    job.say(f"For review: {reasons.total():,} ({share:.0%})" + (f": {listed}" if listed else ""))
    if settings.monitor:
        job.say(f"Of those released, {counts[None, True]:,} are drawn for a person to read blind")
        job.count(monitored=counts[None, True])
    if reasons[ALERT]:
        job.warn(warning_of(reasons[ALERT]))
    job.count(released=released, review=reasons.total(), review_reasons=dict(reasons))


def _tell_policy(
    job: Job, model: Model, prompts: Mapping[str, Prompt], settings: ScoreSettings
) -> None:
    clearances = {name: model.clearance(name, settings.min_confidence) for name in prompts}
    if held := [name for name, own in clearances.items() if not own.is_cleared]:
        job.say(f"Not cleared by the model's policy, so left to people: {some(held)}")
    cuts = {name: own.min_confidence for name, own in clearances.items() if own.is_cleared}
    if not model.policy:
        job.warn("The model has no policy, so nothing holds back a weak prompt. Train it again")
    elif (asked := settings.min_confidence) is not None and (
        higher := [name for name, cut in cuts.items() if cut > asked]
    ):
        job.warn(f"The agreement that the model promises needs its higher cuts for {some(higher)}")
    job.count(has_policy=bool(model.policy), not_cleared=held, cuts=sorted(set(cuts.values())))


def _write_drift(job: Job, model: Model) -> None:
    profiles: dict[str, drift.Profile] = {}
    with job.timed("summarise"):
        saved = shards.from_saved(job.writer.table("scores"), ["prompt_id", *drift.PROFILED])
        parts = saved.flat_map(by_prompt).map(lambda own: (own[0], drift.Profile.of(own[1])))
        for name, part in parts.collect(job.engine, "Looking for drift", threads=True):
            profiles[name] = profiles[name] + part if name in profiles else part
    rows = [
        (name, *drift.compare(trained.profile, profiles[name]))
        for name in sorted(profiles)
        if (trained := model.prompts.get(name))
    ]
    job.write_table("drift", table_of(rows, drift.DRIFT_COLUMNS), labels=["reason"])
    drifted = [name for name, _, verdict, *_ in rows if verdict]
    tested = sum(verdict is not None for _, _, verdict, *_ in rows)
    if drifted:
        job.say(f"Drifted from training: {some(drifted)}; drift.csv says how")
    elif tested:
        job.say(f"No drift from training in {counted(tested, 'prompt')}")
    if untested := len(rows) - tested:
        job.say(
            f"Under {drift.FEWEST} responses, too few to tell drift: {counted(untested, 'prompt')}"
        )
    job.count(drifted=drifted)
