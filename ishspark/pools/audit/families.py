"""Families for a pool that names no models: items that a chain of close wordings joins.

Every item is compared with a few seeds, and the next round takes twice as many from the items that
none has reached. A family of any size then costs a round or two, and not the square of its size.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.job.segments import item_tokens
from ishspark.pools.audit.pool import mask_numbers
from ishspark.pools.audit.seeds import Seeds, lowest_joined
from ishspark.pools.columns import stable_hash
from ishspark.pools.settings import AuditSettings
from ishspark.similarity.space.vectors import Rows
from ishspark.text.analyzer import Analyzer
from ishspark.text.tokens import Tokens

FIRST_SEEDS = 2_500
MOST_SEEDS = 200_000
LOOSELY = 0.75
"""An item without a link still joins its closest seed, from this share of `family_csi` up."""
NO_FAMILY = "no family"
SCHEMA = pa.schema({"model": pa.string(), "id": pa.string()})


class _Shard(NamedTuple):
    ids: pa.ChunkedArray
    keys: Rows
    """The ids' hashes, whose order is the same however the pool is cut."""
    terms: Tokens

    @classmethod
    def of(cls, analyzer: Analyzer, items: pa.Table) -> "_Shard":
        terms = analyzer.terms(mask_numbers(item_tokens(items, analyzer)))
        return cls(items["id"], _keys(items), terms)

    def only(self, keys: Rows) -> "_Shard":
        rows = np.flatnonzero(np.isin(self.keys, keys))
        return _Shard(self.ids.take(rows), self.keys[rows], self.terms.take(rows).compact())


def _keys(items: pa.Table) -> Rows:
    return np.fromiter(map(stable_hash, items["id"].to_pylist()), np.int64)


def with_families(job: Job, source: Input, analyzer: Analyzer, settings: AuditSettings) -> Input:
    """The items, each with its family as its `model`. A family is named after one of its items."""
    shards = source.shards.map(partial(_Shard.of, analyzer)).keep(job.engine, "Reading words")
    keys = np.sort(np.concatenate(_gather(job, shards.map(lambda shard: shard.keys))))
    seed_ids, seed_keys, family_of = _chains(job, shards, keys, settings.family_csi)
    _attach_lone_items(job, shards, keys, seed_keys, family_of, LOOSELY * settings.family_csi)
    sizes = np.bincount(family_of, minlength=len(seed_ids))
    named = zip(seed_ids, sizes.tolist(), strict=True)
    names = pa.array([f"family of {id}" if size > 1 else NO_FAMILY for id, size in named])
    job.count(families=int((sizes > 1).sum()), without_family=int((sizes == 1).sum()))

    def name(items: pa.Table) -> pa.Table:
        models = names.take(family_of[keys.searchsorted(_keys(items))])
        return items.set_column(items.schema.get_field_index("model"), "model", models)

    return source.map(name)


def _chains(
    job: Job, shards: Shards[_Shard], keys: Rows, least: float
) -> tuple[list[str], Rows, Rows]:
    """The seeds' ids and keys, and for each item the first seed of its family."""
    seed_of, seed_keys = np.full(len(keys), -1, np.int32), keys[:0]
    seed_ids: list[str] = []
    joined = [np.empty((2, 0), np.int64)]
    while len(rows := np.flatnonzero(seed_of < 0)[: FIRST_SEEDS + len(seed_ids)]):
        if (before := len(seed_ids)) >= MOST_SEEDS:
            raise InputError(
                f"these {len(keys):,} items fall into too many families to find (about "
                f'{before:,} or more). Name their models with --column model="Your header"'
            )
        rows = rows[: MOST_SEEDS - before]
        ids, terms = _fetch(job, shards, keys[rows])
        reach = partial(_reach, Seeds(terms, least).group(terms))
        seed_ids, seed_keys = seed_ids + ids, np.append(seed_keys, keys[rows])
        seed_of[rows] = np.arange(before, len(seed_ids))
        for reached, seeds, links in _gather(job, shards.map(reach)):
            at = keys.searchsorted(reached)
            earlier, seeds = seed_of[at], seeds + before
            both = np.array([earlier, seeds])[:, earlier >= 0]
            joined += [links + before, np.unique(both, axis=1)]
            seed_of[at] = seeds
    return seed_ids, seed_keys, lowest_joined(np.hstack(joined), len(seed_ids))[seed_of]


def _attach_lone_items(
    job: Job, shards: Shards[_Shard], keys: Rows, seed_keys: Rows, family_of: Rows, least: float
) -> None:
    """A reworded item is its family's most varied: without it, the family would look too alike."""
    families = family_of[keys.searchsorted(seed_keys)]
    is_lone = np.bincount(family_of)[families] == 1  # an item that no seed reached became one
    if is_lone.all() or not is_lone.any():
        return
    seeds = Seeds(_fetch(job, shards, seed_keys[~is_lone])[1], least)
    lone = shards.map(partial(_Shard.only, keys=seed_keys[is_lone]))
    for own, closest in _gather(job, lone.map(lambda each: (each.keys, seeds.closest(each.terms)))):
        family_of[keys.searchsorted(own[closest >= 0])] = families[~is_lone][closest[closest >= 0]]


def _fetch(job: Job, shards: Shards[_Shard], keys: Rows) -> tuple[list[str], Tokens]:
    """The ids and terms of some items, in the order of their keys."""
    held = _gather(job, shards.map(partial(_Shard.only, keys=keys)))
    order = np.argsort(np.concatenate([part.keys for part in held]))
    ids = [id for part in held for id in part.ids.to_pylist()]
    return [ids[row] for row in order], Tokens.concat([part.terms for part in held]).take(order)


def _reach(seeds: Seeds, shard: _Shard) -> tuple[Rows, Rows, Rows]:
    found, joined = seeds.reach(shard.terms)
    return shard.keys[found >= 0], found[found >= 0], joined


def _gather(job: Job, shards: Shards) -> list:
    return shards.collect(job.engine, "Finding families", threads=True)
