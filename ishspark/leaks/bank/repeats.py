"""Counts over a whole bank, by hash, of which only the repeated ones are ever held together."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pandas.util import hash_array

from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards, regroup

Hashes = NDArray[np.int64]


class Counts(NamedTuple):
    keys: Hashes
    """In order."""
    counts: NDArray[np.int64]

    def of(self, keys: Hashes) -> NDArray[np.int64]:
        """1 for a key that is not listed."""
        places = self.keys.searchsorted(keys)
        listed = np.append(self.keys, 0)[places] == keys
        return np.where(listed, np.append(self.counts, 1)[places], 1)


def hashes(texts: Iterable[str]) -> Hashes:
    """The same in every process."""
    return hash_array(np.array(list(texts), object), categorize=False).view(np.int64)


def count_repeats(engine: Engine, pairs: Shards[tuple[Hashes, Hashes]], least: int) -> Counts:
    """The keys that stand with at least so many distinct values, and with how many."""
    rows = pairs.map(lambda pair: pa.table(list(pair), ["key", "value"]))
    if (buckets := len(rows.tasks)) > 1:
        rows = regroup(engine, rows, lambda part: part["key"].to_numpy() % buckets, "Indexing")
    found = rows.map_tasks(partial(_repeated, least)).collect(engine, "Indexing", threads=True)
    keys, counts = np.concatenate([np.empty((2, 0), np.int64), *found], axis=1)
    order = keys.argsort()
    return Counts(keys[order], counts[order])


def _repeated(least: int, parts: Iterable[pa.Table]) -> list[NDArray[np.int64]]:
    pairs = pa.concat_tables(parts).group_by(["key", "value"], use_threads=False).aggregate([])
    keys, counts = np.unique(pairs["key"].to_numpy(), return_counts=True)
    return [np.stack([keys, counts])[:, counts >= least]]
