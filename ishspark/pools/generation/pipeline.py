"""The `generate` job: items from ranges of combinations, and then rid of their repeats."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine import grouping
from ishspark.engine.shards import Shards, runs
from ishspark.errors import InputError
from ishspark.items.pipeline import check_format, export
from ishspark.job.job import Job
from ishspark.pools.generation import batches
from ishspark.pools.generation.batches import DRAFTS, REPEATS, STEMS_WITH_SEVERAL_KEYS
from ishspark.pools.generation.checks import find_warnings
from ishspark.pools.generation.generator import RULED_OUT, TOO_FEW_DISTRACTORS
from ishspark.pools.generation.model import ItemModel
from ishspark.pools.generation.reader import read_models
from ishspark.pools.generation.sampling import value_reader
from ishspark.pools.settings import GenerateSettings
from ishspark.pools.summary import say_by_model
from ishspark.storage import filesystem

Task = list[tuple[int, range]]
"""Models by position, each with a range of its combinations."""

FEWEST_A_TASK = 50_000
MOST_TASKS = 2_000
LABELS = ["model", "topic"]
LEFT_OUT = {
    RULED_OUT: "ruled out by constraints",
    TOO_FEW_DISTRACTORS: "with too few distractors",
    REPEATS: "repeats dropped",
}
COUNTED = [*LEFT_OUT, STEMS_WITH_SEVERAL_KEYS]


def run(job: Job, inputs: Sequence[str], settings: GenerateSettings, format: str | None) -> None:
    check_format(job, format)
    models, files = read_models(inputs, job.reader.options.encoding)
    job.reader.depend_on(files, "model")
    generate(job, models, settings)
    export(job, format)


def generate(job: Job, models: Sequence[ItemModel], settings: GenerateSettings) -> None:
    """`models` are sorted by name."""
    if settings.balance and not settings.sample:
        raise InputError("--balance spreads a sample: add --sample N")
    for model in models:
        if settings.balance:
            value_reader(model, settings.balance)
        if not settings.sample and model.combinations > settings.max_combinations:
            remedy = "--sample N, or raise the setting max_combinations"
            raise InputError(
                f"{model.file}: {model.name} has {model.combinations:,} combinations, and the "
                f"limit is {settings.max_combinations:,}. "
                f"Use {remedy if job.out else 'sample=N, or the command ishspark generate'}"
            )
        for warning in find_warnings(model):
            job.warn(str(warning))
    schema = batches.item_schema(models)
    drafts = _drafts(job, models, settings, batches.draft_schema(schema))
    counts = _read_counts(job)
    sizes = {model.name: _count_drafts(model, counts[model.name]) for model in models}
    # A notebook gets the items in the order of their combinations.
    order = ["model", "stem", "id"]
    if job.out is None:
        schema, order = schema.append(pa.field("order", pa.int64())), ["model", "order"]
    job.write_table("items", _distinct(job, drafts, sizes), schema, sort=order, labels=LABELS)
    counts = _read_counts(job)
    rows = [
        {"model": model.name, "items": sizes[model.name] - counts[model.name][REPEATS]}
        # A sampled model can have more combinations than an integer column holds.
        | {"combinations": float(min(model.combinations, 10**300))}
        | {name: counts[model.name][name] for name in COUNTED}
        for model in models
    ]
    job.write_table("models", pa.Table.from_pylist(rows), labels=LABELS)
    _summarize(job, rows, settings)
    if own := batches.own_fields(models):
        job.say(f"The models' own fields are columns of the items: {', '.join(own)}")
    for model in models:
        _warn_of_items(job, model.name, counts[model.name], settings)


def _drafts(
    job: Job, models: Sequence[ItemModel], settings: GenerateSettings, schema: pa.Schema
) -> Shards:
    sizes = [min(model.combinations, settings.sample or model.combinations) for model in models]
    room = max(min(FEWEST_A_TASK, ceil(sum(sizes) / job.engine.cores)), sum(sizes) // MOST_TASKS)
    spans = [
        (number, range(start, min(start + step, size)))
        for number, size in enumerate(sizes)
        for step in [size if settings.sample else room]
        for start in range(0, size, step)
    ]
    tasks, folder = runs(((each, len(each[1])) for each in spans), room), job.scratch("counts")

    def draft(task: Task) -> Iterator[pa.Table]:
        for number, span in task:
            model = models[number]
            for place, made in enumerate(batches.make_drafts(model, span, settings, schema)):
                yield _with_counts_saved(
                    folder, f"{span.start}-{place}-{number}", model.name, *made
                )

    return job.checkpoint("drafts", Shards(draft, tasks), schema, "Generating items")


def _distinct(job: Job, drafts: Shards, sizes: Mapping[str, int]) -> Shards:
    """Drafts that share a model and a stem meet in one task."""
    names, counts, folder = list(sizes), np.array(list(sizes.values())), job.scratch("counts")
    parts = -(-counts // grouping.MOST_ROWS)

    def with_group(rows: pa.Table) -> pa.Table:
        model = pc.index_in(rows["model"], pa.array(names)).to_numpy()
        part = rows["stem_hash"].to_numpy() % parts[model]
        return rows.append_column(grouping.GROUP, [(parts.cumsum() - parts)[model] + part])

    def finish(rows: pa.Table) -> pa.Table:
        group, model = str(rows[grouping.GROUP][0]), rows["model"][0].as_py()
        return _with_counts_saved(folder, group, model, *batches.without_repeats(rows))

    group_sizes = np.repeat(counts // parts, parts).tolist()
    return grouping.by_group(job.engine, drafts.map(with_group), group_sizes).map(finish)


def _with_counts_saved(
    folder: str, name: str, model: str, items: pa.Table, counts: Counter[str]
) -> pa.Table:
    """A file of its own keeps a count right when a task runs twice, or not again."""
    filesystem.write_json(filesystem.join(folder, f"{name}.json"), [model, counts])
    return items


def _read_counts(job: Job) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for file in filesystem.list_files(job.scratch("counts")):
        model, saved = filesystem.read_json(file.uri)
        counts[model].update(saved)
    return counts


def _count_drafts(model: ItemModel, counts: Counter[str]) -> int:
    if counts[DRAFTS]:
        return counts[DRAFTS]
    if model.constraints and not counts[TOO_FEW_DISTRACTORS]:
        cause = f"{model.name} gives no item: no combination meets the constraints and has enough"
        raise model.fault(model.constraints[0].line, f"{cause} distractors")
    cause = f"{model.name} gives no item: too few distractors differ from the key and each other"
    raise model.fault(model.distractors[0].text.line, f"{cause}. List more, or lower `options`")


def _summarize(job: Job, models: Sequence[dict[str, Any]], settings: GenerateSettings) -> None:
    totals = {name: sum(row[name] for row in models) for name in ("items", *COUNTED)}
    job.count(models=len(models), **totals)
    job.say(f"Items: {totals['items']:,}, from {len(models):,} model(s)")
    say_by_model(job, [f"{row['model']}: {_describe(row, settings)}" for row in models], "models")


def _warn_of_items(job: Job, model: str, counts: Counter[str], settings: GenerateSettings) -> None:
    if stems := counts[STEMS_WITH_SEVERAL_KEYS]:
        job.warn(
            f"{model}: {stems:,} stem(s) come with more than one key. Unless the "
            "options settle it, add a constraint, or show in the stem what decides the key"
        )
    if stems := counts[batches.UNTIDY_TERMS]:
        job.warn(
            f"{model}: {stems:,} stem(s) have terms such as 1x^2 + -4x. "
            'Write them as [[terms(A, "x^2", B, "x", C)]]'
        )
    fewest, most = counts[batches.FEWEST_OF_A_VALUE], counts[batches.MOST_OF_A_VALUE]
    if most > fewest + 1:
        job.warn(
            f"{model}: the sample has {fewest:,} to {most:,} items for each value of "
            f"{settings.balance}, as no more of the rarer ones were found"
        )


def _describe(row: dict[str, Any], settings: GenerateSettings) -> str:
    combinations = f"{row['combinations']:,.15g} combination(s)"
    if settings.sample:
        how = "drawn from" if row["items"] == settings.sample else "are all that it has, from"
        return f"{row['items']:,} {how} {combinations}"
    left_out = [f"{row[name]:,} {why}" for name, why in LEFT_OUT.items() if row[name]]
    return "; ".join([f"{row['items']:,} of {combinations}", *left_out])
