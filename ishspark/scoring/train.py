"""`train`: a model, with the evidence for it from cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.models.encoder import Encoder
from ishspark.models.entailment import Entailment
from ishspark.report.wording import counted
from ishspark.scoring import evaluate, game_trials
from ishspark.scoring.checks.alerts import ALERT, warning_of
from ishspark.scoring.evaluation import release
from ishspark.scoring.evaluation.tables import comparable
from ishspark.scoring.evaluation.tally import Tally
from ishspark.scoring.policy import Clearance, Policy
from ishspark.scoring.references import check_wordnet, lexicon_for, write_references
from ishspark.scoring.responses import rubric as rubrics
from ishspark.scoring.responses.intake import carried, open_input, scales_of, scores_schema, some
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.reader import LABELS, response_spec
from ishspark.scoring.responses.rows import by_prompt, in_one_piece, table_of
from ishspark.scoring.responses.sampling import Sampling
from ishspark.scoring.responses.survey import Survey
from ishspark.scoring.responses.words import Reader
from ishspark.scoring.scorers import saved_model
from ishspark.scoring.scorers.decisions import Calibration
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_scorer import Fitted, PromptScorer
from ishspark.scoring.scorers.scorer import Model, score_schema
from ishspark.scoring.settings import DEFAULT_ENTAILMENT, TrainSettings
from ishspark.scoring.training import Outcome, Training
from ishspark.text.languages import ENGLISH

FEWEST_RESPONSES, FEW_RESPONSES = 2, 20


class Material(NamedTuple):
    """What there is to learn from."""

    source: Input
    survey: Survey
    prompts: Mapping[str, Prompt]
    scale: Scale
    """The usual one."""
    sizes: Mapping[str, int]
    """Each prompt's scored responses."""


def run(
    job: Job,
    inputs: Sequence[str],
    prompts_file: str | None,
    rubric_file: str | None,
    settings: TrainSettings,
) -> None:
    _check(inputs, rubric_file, settings)
    if job.no_text:
        if settings.scorer == "paper" and settings.references != "sample":
            raise InputError(
                "--no-text saves no response, and the paper's scorer needs those that are its "
                "references: add --references sample"
            )
        settings = settings.model_copy(update={"keep_responses": False})
    given = _open(job, inputs, prompts_file, rubric_file, settings)
    prompts, is_trained = given.prompts, max(given.sizes.values()) >= FEWEST_RESPONSES
    encoder = Encoder.load(settings.encoder) if settings.encoder else None
    entailment = _entailment(job, prompts, settings)
    method = Method(settings.scorer, keep_responses=settings.keep_responses).using(
        encoder, entailment
    )
    model = Model(
        settings.scorer,
        None,
        Calibration(),
        given.scale,
        dict.fromkeys(prompts),
        settings.ways,
        saved_model.describe(encoder),
        saved_model.describe(entailment),
        job.language,
        has_rubric=bool(rubric_file),
        policy=Policy({}),
    )
    outcome = _train(job, given, model, method, settings) if is_trained else None
    model = outcome.model if outcome else model
    if not outcome:
        rows = [(name, "not_cleared", None, "not_validated", 0, 0.0, None) for name in prompts]
        evaluate.write_policy(job, table_of(rows, release.POLICY_COLUMNS))
    saved_model.save_model(model, job.writer.folder)
    untrained = [Fitted.untrained(prompts[name]) for name in prompts if not model.prompts[name]]
    for fitted in untrained:
        saved_model.save_prompt(fitted, job.writer.folder)
    if rubric_file:
        job.write_table("rubric", rubrics.rubric_table(prompts))
        _tell_rubric(job, given)
    _tell_sizes(job, given, settings)
    validated = outcome.prompts if outcome else []
    references = {each.prompt.id: each.references for each in untrained}
    references |= {each.name: each.references for each in validated}
    source = settings.references if outcome and settings.keep_responses else "sample"
    write_references(job, given.survey, prompts, references, source, settings)

    def games(fitted: Fitted) -> list[game_trials.Trial]:
        return game_trials.try_games(model, PromptScorer(fitted, method), [], settings)

    if settings.games:
        tried = job.engine.map(games, untrained, "Trying games") if untrained else []
        trials = list(chain(*tried, *(each.games for each in validated)))
        game_trials.write_gaming(job, model, trials, settings.min_confidence)
    if outcome and settings.keep_responses:
        job.say(
            "The model holds training responses: guard it as you do them, or see --no-responses"
        )
    job.count(trained=is_trained, holds_responses=is_trained and settings.keep_responses)


def _check(inputs: Sequence[str], rubric_file: str | None, settings: TrainSettings) -> None:
    if not inputs and not rubric_file:
        raise InputError("give scored RESPONSES to learn from, or a --rubric, or both")
    extras = {
        "--encoder": settings.encoder,
        "--entailment": settings.entailment,
        "--rubric": rubric_file,
        "--no-responses": not settings.keep_responses,
    }
    for flag in filter(extras.get, extras) if settings.scorer == "paper" else ():
        raise InputError(f"{flag} is for --scorer best; the paper's scorer has eight features")


def _open(
    job: Job,
    inputs: Sequence[str],
    prompts_file: str | None,
    rubric_file: str | None,
    settings: TrainSettings,
) -> Material:
    spec = response_spec(labelled=not rubric_file)
    source, survey = open_input(job, inputs, prompts_file, spec, settings.ways)
    counts = survey.label_counts()
    known = {*counts, *(prompt for prompt, _ in survey.variety())}
    rubric = rubrics.read_rubric(job, rubric_file, known, bool(prompts_file)) if rubric_file else {}
    if rubric and not any(counts.values()):
        scales, usual = dict[str, Scale](), rubrics.scale_of(rubric[min(rubric)])
    else:
        scales, usual = scales_of(survey, settings)
    prompts = survey.prompts({name: scales.get(name, usual) for name in sorted({*counts, *rubric})})
    for name, prompt in prompts.items():
        prompts[name] = replace(prompt, reader=Reader.current(job.language))
        if name in rubric:
            prompts[name] = rubrics.with_criteria(prompts[name], rubric[name], counts.get(name, ()))
    sizes = {name: counts[name].total() if name in counts else 0 for name in prompts}
    if not rubric and max(sizes.values()) < FEWEST_RESPONSES:
        raise InputError(
            f"no prompt has {FEWEST_RESPONSES} or more labelled responses. "
            "Check that the right column is read as prompt_id"
        )
    return Material(source, survey, prompts, usual, sizes)


def _entailment(
    job: Job, prompts: Mapping[str, Prompt], settings: TrainSettings
) -> Entailment | None:
    if not settings.entailment:
        return None
    bare = [name for name, prompt in prompts.items() if not prompt.samples]
    if len(bare) == len(prompts):
        raise InputError(
            "--entailment needs something to judge responses against: "
            "give references in --prompts, or a --rubric"
        )
    if bare:
        job.warn(f"No reference or rubric, so entailment adds nothing to {some(bare)}")
    if job.language != ENGLISH and settings.entailment == DEFAULT_ENTAILMENT:
        job.warn("The default entailment model knows English only; name a multilingual one")
    return Entailment.load(settings.entailment, settings.cache)


def _train(
    job: Job, given: Material, model: Model, method: Method, settings: TrainSettings
) -> Outcome:
    """Also writes the cross-validated scores and their agreement, and chooses the policy."""
    source, ours = given.source, score_schema(given.scale)
    names = carried(source, given.survey, ours.names)
    names = {old: new for old, new in names.items() if old not in ("question", "reference")}
    found_subgroups = [name for name in evaluate.find_subgroups(source, settings) if name in names]
    subgroups = [names[name] for name in found_subgroups]
    evaluate.check_labels(job, source, found_subgroups, settings)
    check_wordnet(settings.references)
    sizes = {name: size for name, size in given.sizes.items() if size >= FEWEST_RESPONSES}

    def prepare(rows: pa.Table) -> pa.Table:
        rows = rows.select(list(names)).rename_columns(list(names.values()))
        return rows.filter(pc.field("prompt_id").isin(list(sizes)) & pc.field("label").is_valid())

    sampling = Sampling(given.prompts, sizes, settings.max_responses, settings.seed)
    grouped = sampling.group(job.engine, source.shards.map(prepare))
    lexicon = lexicon_for(job.engine, grouped, settings.references)
    columns = prepare(source.schema.empty_table()).schema

    def trained(name: str, folder: str, way: Method) -> Outcome:
        training = Training(model, way, settings, sampling, folder, job.scratch(f"{name}_evidence"))
        return training.run(job, name, lexicon, grouped, columns)

    outcome = trained("rounds", job.writer.folder, method)
    evaluation = evaluate.Evaluation.of(job, outcome.scores, subgroups, settings)
    chosen = evaluation.clearances(settings.min_confidence)
    clearances = {name: chosen.get(name, Clearance()) for name in given.prompts}

    def under_policy(rows: pa.Table) -> list[pa.Table]:
        return in_one_piece(clearances[name].apply(own) for name, own in by_prompt(rows))

    schema, scores = scores_schema(ours, source, names), outcome.scores.flat_map(under_policy)
    unsaid = () if settings.keep_responses else ("response", "review_words")
    count = job.write_table(
        "scores",
        scores,
        pa.schema([column for column in schema if column.name not in unsaid]),
        sort=["prompt_id", "response_id"],
        labels=[*LABELS, "final_score", "review_reason", *subgroups],
    )
    job.say(
        f"Trained the {settings.scorer} scorer on {counted(count, 'response')} "
        f"to {counted(len(sizes), 'prompt')}"
    )
    job.say(f"In {settings.folds}-fold cross-validation:")
    tally = scores.map(Tally.of).total(job.engine, "Counting", threads=True)
    kept = comparable(tally).query("review == 'no'")
    evaluation.write(job, scores, kept=kept)
    evaluation.write_policy(job, clearances, kept)
    _tell_alerts(job, scores)
    if not settings.keep_responses:
        whole = trained("whole", job.scratch("whole_model"), replace(method, keep_responses=True))
        figure = evaluate.main_figure(job, whole.scores)
        job.say(f"The model holds no training response. One that did would reach {figure}")
    return outcome._replace(
        model=replace(outcome.model, policy=Policy(clearances, settings.min_agreement))
    )


def _tell_alerts(job: Job, scores: Shards[pa.Table]) -> None:
    counts = scores.map(lambda rows: len(rows.filter(pc.field("review_reason") == ALERT)))
    if count := counts.total(job.engine, "Counting", threads=True):
        job.warn(warning_of(count))


def _tell_rubric(job: Job, given: Material) -> None:
    covered = [name for name, prompt in given.prompts.items() if prompt.criteria]
    count = sum(len(prompt.criteria) for prompt in given.prompts.values())
    job.say(
        f"Rubric: {counted(count, 'criterion', 'criteria')} for {counted(len(covered), 'prompt')}"
    )
    if alone := [name for name in covered if given.sizes[name] < FEWEST_RESPONSES]:
        job.say(f"No scored responses, so nothing has validated the scores for {some(alone)}")
    if without := given.prompts.keys() - covered:
        job.warn(f"The rubric has no criterion for {some(without)}")
    if unscored := given.survey.sizes().total() - sum(given.sizes.values()):
        job.say(f"Not learnt from, for lack of a label: {counted(unscored, 'response')}")
    job.count(unvalidated=alone)


def _tell_sizes(job: Job, given: Material, settings: TrainSettings) -> None:
    sizes = given.sizes
    if large := [name for name, size in sizes.items() if size > settings.max_responses]:
        job.say(
            f"Trained on a sample (seed {settings.seed}) of {settings.max_responses:,} responses "
            f"each: {some(large)}"
        )
    if lone := [n for n, size in sizes.items() if size == 1 and not given.prompts[n].criteria]:
        job.say(f"Only one response, so left to the shared model: {some(lone)}")
    if few := [name for name, size in sizes.items() if FEWEST_RESPONSES <= size < FEW_RESPONSES]:
        job.warn(f"Under {FEW_RESPONSES} responses are too few to learn much from: {some(few)}")
