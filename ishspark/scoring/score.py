"""`score`: a score for every response, those to review, and the prompts that have drifted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine import shards
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.report.wording import counted
from ishspark.scoring.responses.intake import carried, open_input, scores_schema, some
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.reader import LABELS, Inputs, response_spec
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
from ishspark.scoring.scorers import drift, saved_model
from ishspark.scoring.scorers.criteria import CRITERIA_COLUMNS
from ishspark.scoring.scorers.prompt_scorer import Fitted, PromptScorer
from ishspark.scoring.scorers.scorer import CRITERIA_FIELD, Model, score_schema
from ishspark.scoring.settings import ScoreSettings
from ishspark.storage import filesystem
from ishspark.text.languages import ENGLISH

CRITERIA_SCHEMA = schema_of(f"response_id prompt_id {CRITERIA_COLUMNS}")


def run(
    job: Job, inputs: Inputs, prompts_file: str | None, folder: str, settings: ScoreSettings
) -> None:
    """Rows in memory get their `position` and any `criteria` in place of their own columns."""
    folder = filesystem.absolute(folder)
    model = saved_model.load_model(folder)
    for name in saved_model.FILES:
        job.reader.depend_on(filesystem.list_files(filesystem.join(folder, name)), "model")
    if job.language not in (ENGLISH, model.language):
        raise InputError(f"--language {job.language}: the model was trained for {model.language}")
    spec = response_spec(labelled=False, to_score=True)
    source, survey = open_input(job, inputs, prompts_file, spec, model.ways, model.prompts)
    unseen = survey.prompts(dict.fromkeys(survey.sizes().keys() - model.prompts, model.scale))
    unseen = {name: replace(prompt, reader=model.reader) for name, prompt in unseen.items()}
    ours = score_schema(model.scale).append(pa.field("unseen_prompt", pa.bool_()))
    if is_in_memory := isinstance(inputs, pa.Table):
        names = {"_row": "position"}
        schema = pa.schema([*ours, *[CRITERIA_FIELD] * model.has_rubric, ("position", pa.int64())])
    else:
        names = carried(source, survey, ours.names + ["criteria"] * model.has_rubric)
        schema = scores_schema(ours, source, names)
    method = saved_model.method_of(model, settings)

    def score_prompt(group: tuple[str, pa.Table]) -> pa.Table:
        name, rows = group
        fitted = (
            Fitted.untrained(unseen[name])
            if name in unseen
            else saved_model.load_prompt(folder, name)
        )
        scorer, texts = PromptScorer(fitted, method), texts_of(rows, "response")
        kept = rows.select(list(names)).rename_columns(list(names.values()))
        scores = model.score(scorer, texts, settings.min_confidence)
        return beside(scores if model.has_rubric else scores.drop_columns("criteria"), kept)

    if source.is_loaded:  # then a prompt's model is loaded for one shard or two, not for all
        rows = shards.from_table(job.engine, source.read().sort_by("prompt_id"))
    else:
        rows = source.shards
    scores = rows.flat_map(lambda part: in_one_piece(map(score_prompt, by_prompt(part))))
    if is_in_memory:
        job.write_table("scores", scores, schema)
        return
    if model.has_rubric:
        scores = job.checkpoint("scored", scores, schema.append(CRITERIA_FIELD), "Scoring")
        job.write_table("criteria", scores.map(_criteria), CRITERIA_SCHEMA, sort=["prompt_id"])
    labels = [*LABELS, "review_reason"]
    count = job.write_table(
        "scores", scores, schema, sort=["prompt_id"], labels=labels, label="Scoring"
    )
    prompts = {
        name: unseen.get(name) or saved_model.load_description(folder, name).prompt.take([])
        for name in sorted(survey.sizes())
    }
    job.say(f"Scored {counted(count, 'response')} to {counted(len(prompts), 'prompt')}")
    _tell_review(job, count)
    _write_prompts(job, model, prompts)
    _write_drift(job, model)
    job.count(responses=count, prompts=len(prompts))


def _criteria(scores: pa.Table) -> pa.Table:
    listed = scores[CRITERIA_FIELD.name].combine_chunks()
    owners = scores.select(["response_id", "prompt_id"]).take(pc.list_parent_indices(listed))
    return beside(owners, pa.Table.from_struct_array(listed.flatten()))


def _write_prompts(job: Job, model: Model, prompts: Mapping[str, Prompt]) -> None:
    """What a rater needs to see beside a response, and what the scores rest on."""
    rows = [
        (name or None, p.question or None, p.samples, p.scale.labels) for name, p in prompts.items()
    ]
    table = table_of(rows, "prompt_id question reference:l labels:l")
    job.write_table("prompts", table, labels=["labels"])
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


def _tell_review(job: Job, count: int) -> None:
    marks = shards.from_saved(job.writer.table("scores"), ["review_reason"])
    counts = marks.map(lambda rows: count_by(rows[0].drop_null())).total(job.engine, "Counting")
    reasons = Counter({reason: number for (reason,), number in sorted(counts.items())})
    listed = ", ".join(f"{reason} {number:,}" for reason, number in reasons.most_common())
    share = reasons.total() / max(count, 1)
    job.say(f"For review: {reasons.total():,} ({share:.0%})" + (f": {listed}" if listed else ""))
    job.count(review=reasons.total(), review_reasons=dict(reasons))


def _write_drift(job: Job, model: Model) -> None:
    profiles: dict[str, drift.Profile] = {}
    with job.timed("summarise"):
        saved = shards.from_saved(job.writer.table("scores"), ["prompt_id", *drift.PROFILED])
        parts = saved.flat_map(by_prompt).map(lambda own: (own[0], drift.Profile.of(own[1])))
        for name, part in parts.collect(job.engine, "Looking for drift"):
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
