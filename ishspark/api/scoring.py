"""Training a scorer, scoring responses with it, and evaluating scores."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

import pandas as pd

from ishspark.api.calls import Call, Frame, Reading, Result
from ishspark.api.streams import in_batches, is_stream
from ishspark.errors import InputError
from ishspark.job.frames import is_spark
from ishspark.scoring import evaluate, score, train
from ishspark.scoring.scorers import saved_model
from ishspark.scoring.settings import EvaluateSettings, ScoreSettings, TrainSettings
from ishspark.storage import filesystem


@dataclass(frozen=True)
class Scorer:
    """A trained model with its policy. `print` shows what `ishspark train` would say."""

    files: Mapping[str, bytes] = field(repr=False)
    result: Result

    @property
    def tables(self) -> dict[str, Frame]:
        """Those of `ishspark train`, such as `policy` and `metrics`."""
        return self.result.tables

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write it into a new or empty folder, which `--model` and `score_responses` then take."""
        place = filesystem.absolute(os.fspath(folder))
        if filesystem.list_files(place):
            raise InputError(f"{folder}: is not empty; save the scorer into a new folder")
        if filesystem.is_local(place) and not os.path.isdir(place):
            os.makedirs(place, 0o700)
        saved_model.write_files(self.files, place)

    def __str__(self) -> str:
        return str(self.result)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Spark frames cannot travel to an executor, and scoring needs none."""
        return Scorer, (self.files, replace(self.result, tables={}))


def train_scorer(
    responses: Frame | None = None,
    *,
    prompts: Frame | None = None,
    rubric: Frame | None = None,
    min_agreement: float | str | None = None,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    **settings: Any,
) -> Scorer:
    """As `ishspark train`. `settings` are those of `[train]` in a config file."""
    settings["min_agreement"] = min_agreement
    chosen = TrainSettings(**settings)
    given = responses, prompts, rubric
    with Call("train", *given, all_tables=True, language=language, columns=columns) as call:
        inputs = [] if responses is None else call.files(responses, "responses")
        train.run(
            call.job, inputs, _one(call, prompts, "prompts"), _one(call, rubric, "rubric"), chosen
        )
        files = saved_model.read_files(call.job.writer.folder)
    return Scorer(files, call.result())


def score_responses(
    responses: Frame,
    model: Scorer | str | os.PathLike[str],
    *,
    prompts: Frame | None = None,
    min_confidence: float | None = None,
    monitor: float = 0,
    seed: int = 0,
    encoder: str | None = None,
    entailment: str | None = None,
    all_tables: bool = False,
    **reading: Unpack[Reading],
) -> Any:
    """Each response's ids, and the columns that `ishspark score` adds.

    A pandas frame keeps its order and its index. `model` is what `train_scorer` gave, or the output
    folder of `ishspark train`. If it has a rubric, the column `criteria` lists each response's
    criteria. `encoder` and `entailment` say where those models have moved. A streaming frame is
    scored a batch at a time, so only within a batch are responses found to be identical.
    """
    settings = ScoreSettings(
        min_confidence=min_confidence,
        monitor=monitor,
        seed=seed,
        encoder=encoder,
        entailment=entailment,
    )
    if is_stream(responses):
        if all_tables:
            raise InputError("a stream gives only its scores: leave out all_tables")
        if not isinstance(model, Scorer):  # executors may not see the folder
            saved_model.load_model(folder := filesystem.absolute(model))
            model = Scorer(saved_model.read_files(folder), Result({}, {}, [], [], [], []))
        if prompts is not None and is_spark(prompts):
            prompts = prompts.toPandas()
        given: dict[str, Any] = {
            "min_confidence": min_confidence,
            "monitor": monitor,
            "seed": seed,
            **reading,
        }
        given |= {"encoder": encoder, "entailment": entailment, "prompts": prompts}
        return in_batches(responses, partial(score_responses, model=model, **given))
    is_pandas = isinstance(responses, pd.DataFrame)
    with Call("score", responses, tables=["scores"], all_tables=all_tables, **reading) as call:
        if isinstance(model, Scorer):
            saved_model.write_files(model.files, folder := call.job.reader.place_for("model"))
        else:
            folder = os.fspath(model)
        inputs, listed = call.files(responses, "responses"), _one(call, prompts, "prompts")
        score.run(call.job, inputs, listed, folder, settings, beside_input=not all_tables)
        call.hidden = [] if is_pandas or all_tables else [score.POSITION]
    scores = call.returned()
    if all_tables or not is_pandas:
        return scores
    index = responses.index[scores.pop(score.POSITION).to_numpy() - 1]
    return scores.drop(
        columns=[n for n in index.names if n in ("response_id", "prompt_id")]
    ).set_axis(index)


def evaluate_scores(
    scores: Frame,
    *,
    subgroups: Sequence[str] | None = None,
    min_agreement: float | str | None = None,
    candidate: str | None = None,
    pass_mark: float | None = None,
    columns: Mapping[str, str] | None = None,
    **settings: Any,
) -> Result:
    """The tables of `ishspark evaluate`, for scores with a `prompt_id`, `label` and `predicted`."""
    settings["subgroups"] = [subgroups] if isinstance(subgroups, str) else subgroups
    settings["min_agreement"] = min_agreement
    chosen = EvaluateSettings(candidate=candidate, pass_mark=pass_mark, **settings)
    with Call("evaluate", scores, all_tables=True, columns=columns) as call:
        evaluate.run(call.job, call.files(scores, "scores"), chosen)
    return call.result()


def _one(call: Call, given: Frame | None, name: str) -> str | None:
    if given is None:
        return None
    if len(files := call.files(given, name)) != 1:
        raise InputError(f"{name}: give one table")
    return files[0]
