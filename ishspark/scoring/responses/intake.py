"""Responses as a job's input, and what their rows and `--prompts` say of the prompts."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import TypeVar

import pyarrow as pa

from ishspark.errors import InputError
from ishspark.formats import cells
from ishspark.formats.columns import TableSpec
from ishspark.formats.source import PLACE
from ishspark.formats.tables import open_table
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.report.wording import counted
from ishspark.scoring.responses.labels import Scale, find_scales
from ishspark.scoring.responses.reader import (
    OPTIONAL,
    PROMPTS,
    check_unique,
    open_responses,
)
from ishspark.scoring.responses.rows import respell
from ishspark.scoring.responses.survey import Survey
from ishspark.scoring.settings import SummarySettings
from ishspark.text.numbers import number_of

R = TypeVar("R")


def open_input(
    job: Job,
    inputs: Sequence[str],
    prompts: str | None,
    spec: TableSpec,
    ways: int | None,
    trained: Collection[str] = (),
) -> tuple[Input, Survey]:
    """Prompt ids come in one spelling: that of `trained`, a model's ids, or else the usual one."""
    source = job.reader.accept(open_responses(inputs, spec, job.reader.options, ways), "responses")
    table = None
    if prompts:
        table = job.reader.accept(
            open_table([prompts], PROMPTS, job.reader.options), "prompts"
        ).read()

    def survey_of(rows: pa.Table) -> Survey:
        if not spec.columns[0].may_be_blank:  # responses to score may repeat
            check_unique(rows)
        return Survey.of(rows)

    survey = total(job, source, survey_of, "Listing prompts")
    if spellings := respellings(survey.sizes(), trained):
        job.note(f"Ids in another letter case were read as those of {some({*spellings.values()})}")
        source = source.map(partial(respell, "prompt_id", spellings))
        survey = total(job, source, survey_of, "Listing prompts")
    known = set(survey.sizes())
    if table is not None:
        spellings = respellings(Counter(table["prompt_id"].to_pylist()), known)
        given = Survey.of(respell("prompt_id", spellings, table))
        listed = {prompt for prompt, _ in given.variety()}
        if known and known.isdisjoint(listed):
            raise InputError(
                f"{prompts}: has no question or reference for any of the responses' prompts"
            )
        if missing := known - listed:
            job.warn(f"--prompts has no question or reference for {some(missing)}")
        survey = survey.overlaid(given)
    if torn := [p for (p, kind), n in survey.variety().items() if kind == "question" and n > 1]:
        job.warn(f"Several questions share the id of {some(torn)}; the most frequent is used")
    return source, survey


def respellings(uses: Mapping[str, int], fixed: Collection[str]) -> dict[str, str]:
    """For ids that differ only in case or outer spaces: the one in `fixed`, or the most used."""
    usual: dict[str, str] = {}
    for name in [*sorted(fixed), *sorted(uses, key=lambda name: (-uses[name], name))]:
        usual.setdefault(name.strip().casefold(), name)
    spelt = {name: usual[name.strip().casefold()] for name in uses if name not in fixed}
    return {old: new for old, new in spelt.items() if old != new}


def total(job: Job, source: Input, work: Callable[[pa.Table], R], label: str) -> R:
    """The sum of `work` over all rows."""
    if source.is_loaded:
        return work(source.read())
    return source.shards.map(work).total(job.engine, label)


def scales_of(survey: Survey, settings: SummarySettings) -> tuple[dict[str, Scale], Scale]:
    top = cells.text_of(settings.top_label)
    if top is not None and (number := number_of(top, decimal_comma=False)) is not None:
        top = cells.text_of(number)
    return find_scales(survey.label_counts(), top)


def carried(source: Input, survey: Survey, taken: Collection[str]) -> dict[str, str]:
    """The input's columns that go into a table of scores, and their names there."""
    absent = {*PLACE, *set(OPTIONAL) - survey.filled}
    names, used = {}, {name.casefold() for name in (*taken, *source.schema.names)}
    for name in source.schema.names:
        renamed = name
        if name.casefold() in taken:
            while renamed.casefold() in used:
                renamed = f"input_{renamed}"
        if name not in absent:
            names[name] = renamed
    return names


def scores_schema(ours: pa.Schema, source: Input, names: Mapping[str, str]) -> pa.Schema:
    theirs = {new: source.schema.field(old).with_name(new) for old, new in names.items()}
    return pa.schema([theirs.pop("response_id"), theirs.pop("prompt_id"), *ours, *theirs.values()])


def some(prompts: Collection[str]) -> str:
    """Such as `7 prompts (a, b, c, d, e, ...)`."""
    listed = ", ".join(prompt or "no id" for prompt in sorted(prompts)[:5])
    return f"{counted(len(prompts), 'prompt')} ({listed}{', ...' * (len(prompts) > 5)})"
