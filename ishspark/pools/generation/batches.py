"""Items as Arrow tables: made from a range of combinations or a sample, and rid of repeats."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from string import ascii_uppercase
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.formats.items import ITEM_SCHEMA
from ishspark.pools.generation.generator import Generator, Item, choices_between
from ishspark.pools.generation.model import ItemModel
from ishspark.pools.generation.sampling import sample_items
from ishspark.pools.generation.settings import GenerateSettings

DRAFTS = "drafts"
REPEATS = "repeats"
STEMS_WITH_SEVERAL_KEYS = "stems_with_several_keys"
BATCH = 25_000

SCHEMA = pa.schema([*ITEM_SCHEMA, ("elements", pa.string())])
DRAFT_SCHEMA = pa.schema(
    [*SCHEMA, ("stem_hash", pa.int64()), ("key_hash", pa.int64()), ("order", pa.int64())]
)
"""Items before repeats are dropped. Of identical ones, the lowest `order` stays."""

Batch = tuple[pa.Table, Counter[str]]
"""Some items of one model, with their number and that of those left out, by reason."""


def make_drafts(model: ItemModel, span: range, settings: GenerateSettings) -> Iterator[Batch]:
    """The items of a range of combinations or, when sampling, as many as the range is long."""
    generator = Generator(model, settings.seed)
    sample = sample_items(generator, len(span), settings.seed)
    for first in span[::BATCH]:
        if settings.sample:
            drafts = _table(model, islice(sample, BATCH), first)
            generator.dropped.clear()  # a draw that fails is drawn again
        else:
            choices = choices_between(model, first, min(first + BATCH, span.stop))
            drafts = _table(model, generator.items(choices), first)
        yield drafts, generator.dropped + Counter({DRAFTS: len(drafts)})
        generator.dropped.clear()


def _table(model: ItemModel, items: Iterable[Item], first: int) -> pa.Table:
    rows = list(items)
    if not rows:
        return DRAFT_SCHEMA.empty_table()
    columns: dict[str, Any] = dict(zip(Item._fields, zip(*rows, strict=True), strict=True))
    shared = {"passage": None, "media": (), "topic": model.topic, "model": model.name}
    columns |= {name: [value] * len(rows) for name, value in shared.items()}
    columns["key"] = [None if key is None else ascii_uppercase[key] for key in columns["key"]]
    return pa.table(columns | {"order": np.arange(first, first + len(rows))}, DRAFT_SCHEMA)


def without_repeats(drafts: pa.Table) -> Batch:
    """For one model's drafts, among which all that share a stem are present."""
    drafts = drafts.sort_by("order")
    items = drafts.filter(~drafts["id"].to_pandas().duplicated().to_numpy())
    keys = items.select(["stem_hash", "key_hash"]).to_pandas().groupby("stem_hash").nunique()
    several = int((keys.key_hash > 1).sum())
    return items, Counter({REPEATS: len(drafts) - len(items), STEMS_WITH_SEVERAL_KEYS: several})
