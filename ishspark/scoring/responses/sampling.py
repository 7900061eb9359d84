"""The grouped map over prompts, in memory that no prompt's size can exceed."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np
import pyarrow as pa

from ishspark.engine import shards
from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards
from ishspark.scoring.responses.prompt import Prompt, draws
from ishspark.scoring.responses.rows import by_prompt, distinct, texts_of

ROWS_A_TASK = 10_000


def group_prompts(engine: Engine, rows: Shards, sizes: Mapping[str, int]) -> Shards:
    """Shards that hold whole prompts and about equal work. `sizes` has each prompt's rows."""
    count = min(len(sizes), max(2 * engine.cores, ceil(sum(sizes.values()) / ROWS_A_TASK)))
    loads, buckets = [(0.0, bucket) for bucket in range(count)], {}
    for prompt in sorted(sizes, key=lambda prompt: (-sizes[prompt], prompt)):
        load, buckets[prompt] = loads[0]
        work = 30 + sizes[prompt] + sizes[prompt] ** 2 / 1_000
        heapq.heapreplace(loads, (load + work, buckets[prompt]))

    def bucket_of(table: pa.Table) -> shards.Rows:
        return np.array([buckets[prompt] for prompt in texts_of(table, "prompt_id")], int)

    return shards.regroup(engine, rows, bucket_of, "Grouping by prompt")


@dataclass(frozen=True)
class Sampling:
    """Of each prompt's responses, the `limit` with the lowest draws."""

    prompts: Mapping[str, Prompt]
    sizes: Mapping[str, int]
    limit: int
    seed: int

    def thin(self, rows: pa.Table) -> pa.Table:
        """Before the shuffle: keep six SDs more than the limit, so that enough are left."""
        sizes = np.array([self.sizes[prompt] for prompt in texts_of(rows, "prompt_id")], float)
        return rows.filter(self._draws(rows) * sizes <= self.limit + 6 * sqrt(self.limit) + 30)

    def take(self, rows: pa.Table) -> Iterator[tuple[Prompt, pa.Table]]:
        """Each prompt with its sample, shuffled, and the sample's rows."""
        for prompt, own in by_prompt(rows):
            own = own.take(np.argsort(self._draws(own))[: self.limit])
            ids, responses, labels = (
                texts_of(own, n) for n in ("response_id", "response", "label")
            )
            ids = distinct(ids)
            yield replace(self.prompts[prompt], ids=ids, responses=responses, labels=labels), own

    def _draws(self, rows: pa.Table) -> np.ndarray:
        return draws(self.seed, texts_of(rows, "response_id"), texts_of(rows, "response"))

    def group(self, engine: Engine, rows: Shards) -> Shards[tuple[Prompt, pa.Table]]:
        sizes = {prompt: min(size, self.limit) for prompt, size in self.sizes.items()}
        return group_prompts(engine, rows.map(self.thin), sizes).flat_map(self.take)
