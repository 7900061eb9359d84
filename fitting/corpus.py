"""The items that the matcher's vectors and adapter are trained on."""

from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa

from fitting import splits
from ishspark.formats.items import items_from_table
from ishspark.matching.parts import Parts

SAMPLE = {"medqa": 3000, "medmcqa": 5200, "medxpertqa": 400, "mmlu": 7000, "aqua": 300}
"""Of each of `splits.VECTOR_BANKS`, so many items are read by the encoder."""


def by_hash(items: pd.DataFrame, count: int) -> pd.DataFrame:
    """A sample that depends on nothing but the ids."""
    return items.iloc[items.id.map(lambda id: crc32(id.encode())).argsort(kind="stable")[:count]]


def as_table(items: pd.DataFrame) -> pa.Table:
    held = [name for name in ("id", "passage", "stem", "options", "key") if name in items]
    return items_from_table(pa.Table.from_pandas(items[held], preserve_index=False))


def with_texts(items: pd.DataFrame) -> pd.DataFrame:
    """With `asked` and `answer`: the stem and the key as the matcher reads them."""
    parts = Parts.of(as_table(items))
    texts = {"asked": parts.stem, "answer": parts.key, "wrong": parts.distractors}
    columns = {name: each.to_pylist() for name, each in texts.items()}
    return items.assign(**columns).reset_index(drop=True)


def fact_items(data: Path) -> pd.DataFrame:
    """OpenBookQA and QASC, which have several items on each fact. `group` numbers the facts."""
    items = pd.concat(splits.read(data, f"real/enemies/{name}") for name in ("openbookqa", "qasc"))
    items = with_texts(splits.fittable(data, items))
    return items.assign(group=pd.factorize(items.fact.map(splits.wording))[0])


def bank_items(data: Path) -> pd.DataFrame:
    """With `bank`, and whether each is `sampled`."""
    banks = []
    for name in splits.VECTOR_BANKS:
        items = splits.read(data, f"banks/{name}")
        banks.append(
            items.assign(bank=name, sampled=items.id.isin(by_hash(items, SAMPLE[name]).id))
        )
    return with_texts(splits.fittable(data, pd.concat(banks)))


def enemies(groups: pd.Series, count: int, rng: np.random.Generator) -> np.ndarray:
    """Two rows of places: for each of so many facts, two of its items."""
    order, sizes = np.argsort(groups.to_numpy(), kind="stable"), np.bincount(groups)
    chosen = rng.choice(np.flatnonzero(sizes > 1), count, replace=False)
    first = rng.integers(sizes[chosen])
    second = (first + rng.integers(1, sizes[chosen])) % sizes[chosen]
    return order[(sizes.cumsum() - sizes)[chosen] + np.array([first, second])]
