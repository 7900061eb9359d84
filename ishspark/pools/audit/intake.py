"""Items as an audit needs them, and which of them it looks at."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.shards import Shards
from ishspark.errors import InputError, Problem
from ishspark.formats.items import ITEM_SCHEMA
from ishspark.formats.source import PLACE
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.matching.parts import item_texts
from ishspark.pools.audit.pool import MEASURES, Pool
from ishspark.pools.audit.spread import Spread, scan_pairs
from ishspark.pools.columns import ELEMENTS, stable_hash
from ishspark.pools.generation.nodes import suggestion
from ishspark.pools.settings import AuditSettings
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vectors import Rows

BASELINE_ITEMS = 1_000
MOST_MODELS = 250_000

FINGERPRINTS = pa.schema(
    {"model": pa.string(), "id": pa.string(), "content": pa.int64(), "choice": pa.int64()}
)
"""Hashes of each item's text and key, and of its element values (0 without any)."""
_TEXTS = item_texts(ITEM_SCHEMA.empty_table()).drop_columns("id").schema
SCHEMA = pa.schema([*FINGERPRINTS, *_TEXTS, (ELEMENTS, pa.string()), ("draw", pa.int64())])
"""`draw` is a random number that follows from the id. The lowest draws are every sample."""


@dataclass(frozen=True)
class Items:
    """The pool, saved in `SCHEMA`. Of each item, the driver holds only its draw."""

    shards: Shards[pa.Table]
    draws: dict[str, Rows]
    """For each model, sorted."""
    text_bytes: Counter[str]
    """Of all the items of each model."""

    @classmethod
    def read(cls, job: Job, source: Input, settings: AuditSettings) -> "Items":
        prepared = source.shards.map(lambda rows: prepare(rows, settings))
        shards = job.checkpoint("pool", prepared, SCHEMA, "Reading items")
        draws, text_bytes = defaultdict(list), Counter[str]()
        surveyed = shards.flat_map(_survey).collect(job.engine, "Counting", threads=True)
        for model, drawn, size in surveyed:
            draws[model].append(drawn)
            text_bytes[model] += size
        joined = {model: np.sort(np.concatenate(draws.pop(model))) for model in sorted(draws)}
        return cls(shards, joined, text_bytes)

    def across_models(self, job: Job) -> pa.Table:
        """Items for a baseline, as evenly from all models as their sizes allow."""
        firsts = [draws[:BASELINE_ITEMS] for draws in self.draws.values()]
        every, ranks = np.concatenate(firsts), np.concatenate([np.arange(len(d)) for d in firsts])
        wanted = pa.array(every[np.lexsort([every, ranks])][:BASELINE_ITEMS])
        chosen = self.shards.map(lambda rows: rows.filter(pc.is_in(rows["draw"], wanted)))
        return pa.concat_tables(chosen.collect(job.engine, "Sampling the pool", threads=True))


def with_models(job: Job, source: Input) -> Input | None:
    """The items that name a model, if any does. The others are rejected."""

    def survey(rows: pa.Table) -> tuple[int, pa.Array]:
        return len(rows), pc.unique(rows["model"])

    def lacking(rows: pa.Table) -> list[Problem]:
        places = rows.select(PLACE).filter(rows["model"].is_null()).to_pylist()
        return [Problem(row[PLACE[0]], row[PLACE[1]], "model is empty") for row in places]

    def named(rows: pa.Table) -> pa.Table:
        models = pc.utf8_trim_whitespace(rows["model"])
        rows = rows.set_column(rows.schema.get_field_index("model"), "model", models)
        return rows.filter(models.is_valid())

    found = source.shards.map(survey).collect(job.engine, "Reading items", threads=True)
    if not any(items for items, _ in found):
        raise InputError("the input holds no item")
    names = pc.unique(pa.concat_arrays([names for _, names in found]))
    if not (models := len(names) - names.null_count):
        return None
    if models > MOST_MODELS:
        raise InputError(
            f"the items name {models:,} models, and an audit takes {MOST_MODELS:,}. Split the "
            'pool, or name another column with --column model="Your header"'
        )
    if names.null_count:
        job.reader.reject(source.shards.flat_map(lacking).collect(job.engine, "Reading items"))
    return source.map(named)


def _survey(rows: pa.Table) -> list[tuple[str, Rows, int]]:
    """Each model's draws and bytes of text."""
    texts = rows["stem"], pc.binary_join(rows["options"], " ")
    draws, sizes = rows["draw"].to_numpy(), np.add(*map(pc.binary_length, texts))
    return [(model, draws[own], int(sizes[own].sum())) for model, own in by_model(rows)]


def check_element_columns(columns: Sequence[str], wanted: Sequence[str]) -> None:
    for name in wanted:
        if name.casefold() not in map(str.casefold, columns):
            cause = suggestion(name, [column for column in columns if column not in PLACE])
            raise InputError(f"--elements: the items have no column {name}; {cause}")


def prepare(items: pa.Table, settings: AuditSettings) -> pa.Table:
    """From an item table to `SCHEMA`."""
    names = ("id", "passage", "stem", "options", "key")
    ids, passages, stems, options, keys = (items[name].to_pylist() for name in names)
    records = _records(items, settings.elements)
    contents = (
        "\0".join([passage or "", stem, *listed, key or ""])
        for passage, stem, listed, key in zip(passages, stems, options, keys, strict=True)
    )
    columns = {
        "model": items["model"],
        "id": items["id"],
        "content": list(map(stable_hash, contents)),
        "choice": [
            stable_hash(_without_distractors(record)) if record else 0 for record in records
        ],
        **dict(zip(_TEXTS.names, item_texts(items).select(_TEXTS.names).columns, strict=True)),
        ELEMENTS: records,
        "draw": [stable_hash(f"{settings.seed} {item_id}") for item_id in ids],
    }
    return pa.table(columns, SCHEMA)


def _records(items: pa.Table, wanted: Sequence[str]) -> list[str | None]:
    columns = {name.casefold(): name for name in items.column_names}
    if wanted:
        rows = items.select([columns[name.casefold()] for name in wanted]).to_pylist()
        return [json.dumps(row, ensure_ascii=False, default=str) for row in rows]
    if ELEMENTS in columns and items[columns[ELEMENTS]].type == pa.string():
        return list(items[columns[ELEMENTS]].to_pylist())
    return [None] * len(items)


def _without_distractors(record: str) -> str:
    """Which distractors an item shows follows from its wording, so it cannot recognise the item."""
    return record.partition(', "distractors": ')[0].removesuffix("}")


def by_model(items: pa.Table) -> Iterator[tuple[str, Rows]]:
    """Each model, by name, with its rows from the lowest draw up."""
    codes, models = pd.factorize(items["model"].to_pandas(), sort=True)
    order = np.lexsort([items["draw"].to_numpy(), codes])
    return zip(models, np.split(order, np.flatnonzero(np.diff(codes[order])) + 1), strict=False)


def bank_sample(job: Job, bank: Input, seed: int) -> pa.Table:
    def lowest(items: pa.Table) -> pa.Table:
        return items.sort_by("draw").take(np.arange(min(len(items), BASELINE_ITEMS)))

    samples = bank.shards.map(lambda rows: lowest(prepare(rows, AuditSettings(seed=seed))))
    return lowest(pa.concat_tables(samples.collect(job.engine, "Sampling the bank")))


def baseline(unrelated: pa.Table, space: Space) -> Mapping[str, Spread]:
    """Each measure over the pairs of items that share no model."""
    unrelated = unrelated.sort_by("id")
    groups, rows = pd.factorize(unrelated["model"].to_pandas())[0], np.arange(len(unrelated))
    groups = np.where(groups < 0, len(rows) + rows, groups)
    pool = Pool.from_items(unrelated, space)
    return {measure: scan_pairs(pool.unit(measure, rows), groups) for measure in MEASURES}
