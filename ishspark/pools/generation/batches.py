"""Items as Arrow tables: made from a range of combinations or a sample, and rid of repeats."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from string import ascii_uppercase
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.items import ITEM_SCHEMA
from ishspark.pools.generation.generator import Generator, Item, choices_between
from ishspark.pools.generation.model import TOPIC, ItemModel
from ishspark.pools.generation.sampling import balanced_sample, sample_items, value_reader
from ishspark.pools.settings import GenerateSettings

DRAFTS = "drafts"
REPEATS = "repeats"
STEMS_WITH_SEVERAL_KEYS = "stems_with_several_keys"
UNTIDY_TERMS = "untidy_terms"
FEWEST_OF_A_VALUE, MOST_OF_A_VALUE = "fewest_of_a_value", "most_of_a_value"
BATCH = 25_000

_UNTIDY_TERM = r"[-+] -[\d.]*[a-z]\b|(?:^|[ (=-])[01][a-z](?:\^|²| [-+=] )"

Batch = tuple[pa.Table, Counter[str]]
"""Some items of one model, with their number and that of those left out, by reason."""


def own_fields(models: Iterable[ItemModel]) -> list[str]:
    return list(dict.fromkeys(name for model in models for name in model.fields if name != TOPIC))


def item_schema(models: Iterable[ItemModel]) -> pa.Schema:
    added = ["elements", *own_fields(models)]
    return pa.schema([*ITEM_SCHEMA, *((name, pa.string()) for name in added)])


def draft_schema(items: pa.Schema) -> pa.Schema:
    """Items before repeats are dropped. Of identical ones, the lowest `order` stays."""
    return pa.schema([*items, *((name, pa.int64()) for name in ("stem_hash", "key_hash", "order"))])


def make_drafts(
    model: ItemModel, span: range, settings: GenerateSettings, schema: pa.Schema
) -> Iterator[Batch]:
    """The items of a range of combinations or, when sampling, as many as the range is long."""
    generator, counts = Generator(model, settings.seed), Counter[str]()
    sample = sample_items(generator, len(span), settings.seed)
    if settings.balance:
        balanced = balanced_sample(generator, len(span), settings.seed, settings.balance)
        shares = Counter(map(value_reader(model, settings.balance), balanced)).values()
        counts[FEWEST_OF_A_VALUE] = min(shares, default=0)
        counts[MOST_OF_A_VALUE] = max(shares, default=0)
        sample = iter(balanced)
    for first in span[::BATCH]:
        if settings.sample:
            drafts = _table(model, islice(sample, BATCH), first, schema)
            generator.dropped.clear()  # a draw that fails is drawn again
        else:
            choices = choices_between(model, first, min(first + BATCH, span.stop))
            drafts = _table(model, generator.items(choices), first, schema)
        untidy = pc.sum(pc.match_substring_regex(drafts["stem"], _UNTIDY_TERM)).as_py() or 0
        counts.update({DRAFTS: len(drafts), UNTIDY_TERMS: untidy})
        yield drafts, generator.dropped + counts
        generator.dropped.clear()
        counts.clear()


def _table(model: ItemModel, items: Iterable[Item], first: int, schema: pa.Schema) -> pa.Table:
    rows = list(items)
    if not rows:
        return schema.empty_table()
    columns: dict[str, Any] = dict(zip(Item._fields, zip(*rows, strict=True), strict=True))
    columns |= dict(zip(model.fields, zip(*columns.pop("fields"), strict=True), strict=True))
    columns["key"] = [None if key is None else ascii_uppercase[key] for key in columns["key"]]
    columns |= {"media": [()] * len(rows), "model": [model.name] * len(rows)}
    columns["order"] = np.arange(first, first + len(rows))
    unset = {field.name: pa.nulls(len(rows), field.type) for field in schema}
    return pa.table(unset | columns, schema)


def without_repeats(drafts: pa.Table) -> Batch:
    """For one model's drafts, among which all that share a stem are present."""
    drafts = drafts.sort_by("order")
    items = drafts.take(pc.unique(pc.index_in(drafts["id"], drafts["id"])))
    stems, keys = items["stem_hash"].to_numpy(), items["key_hash"].to_numpy()
    _, first, stem = np.unique(stems, return_index=True, return_inverse=True)
    several = len(np.unique(stems[keys != keys[first][stem]]))
    return items, Counter({REPEATS: len(drafts) - len(items), STEMS_WITH_SEVERAL_KEYS: several})
