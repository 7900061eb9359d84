"""The `select` job: the most varied items of a pool, with no enemies among them or in a bank.

A large pool is looked at in rounds of candidates, which come evenly from its models and from the
values to balance. A job that falls short has looked at every item.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.matching.matcher import Matcher
from ishspark.matching.parts import item_texts
from ishspark.pools.selection import tables
from ishspark.pools.selection.balance import Column, find_columns
from ishspark.pools.selection.candidates import Candidates
from ishspark.pools.selection.known import Known, decided_pairs, eligible_items
from ishspark.pools.selection.picking import Rows
from ishspark.pools.settings import SelectSettings
from ishspark.text.glossary import Glossary

Draws = NDArray[np.uint64]

CANDIDATES_A_PICK = 3
MANY_EXCLUDED, FEWEST_LOST = 0.5, 8
"""When the bank excludes this share of the picks, all candidates are compared with it at once."""


def select(
    job: Job,
    pool: Input,
    settings: SelectSettings,
    bank: Input | None,
    glossary: Glossary | None,
    known: Known,
) -> None:
    if (count := settings.count) is None:
        raise InputError("say how many items to take, with --count N")
    matcher = Matcher.load(job.language, glossary, settings.encoder)
    columns = find_columns(settings.balance, pool.first_shard())
    with job.timed("survey"):
        decided = decided_pairs(job, [pool, bank] if bank else [pool], known.verdicts)
        pool = eligible_items(job, pool, settings.eligible, known.leaked)
        waiting = _in_turn(job, pool, columns)
    size, room = len(waiting), max(settings.candidates, CANDIDATES_A_PICK * count)
    against = _Bank(job, bank, matcher) if bank else None
    chosen, first = Candidates.of(pool.schema.empty_table(), matcher, decided), None
    with job.timed("select"):
        while len(chosen) < count and len(waiting):
            if len(chosen) and len(waiting) > room:
                waiting = _without_enemies_of(job, pool, waiting, chosen)
            fresh, waiting = _fetch(job, pool, waiting[:room]), waiting[room:]
            items = pa.concat_tables([chosen.items.cast(fresh.schema), fresh])
            candidates = Candidates.of(items, matcher, decided)
            balance = [column.balance(items, job.language) for column in columns]
            excluded = partial(against.excluded, candidates) if against else None
            picks = candidates.pick(count, np.arange(len(chosen)), balance, excluded)
            chosen, first = candidates.alone(picks), first or fresh
    job.count(pool_items=size, compared=size - len(waiting), against_bank=bank is not None)
    tables.write(job, chosen, first, columns, count)


def _draws(items: pa.Table) -> Draws:
    """A random number that follows from the id, so that the order of the rows changes nothing."""
    return pd.util.hash_array(items["id"].to_numpy(), categorize=False)


def _in_turn(job: Job, pool: Input, columns: Sequence[Column]) -> Draws:
    """The items' draws, in an order in which the models, and each column's values, take turns."""
    strata = dict.fromkeys([Column("model"), *(each for each in columns if each.kind != "letter")])

    def survey(items: pa.Table) -> Draws:
        texts = (column.texts(items).to_numpy(object) for column in strata)
        return np.array([_draws(items), *map(pd.util.hash_array, texts)])

    found = np.hstack(pool.shards.map(survey).collect(job.engine, "Reading items", threads=True))
    if not found.size:
        raise InputError("the input holds no item")
    draws, *hashes = found[:, found[0].argsort()]
    best_place = np.full(len(draws), len(draws))
    for values in hashes:
        turns = pd.Series(values).groupby(values).cumcount().to_numpy()
        np.minimum.at(best_place, turns.argsort(kind="stable"), np.arange(len(draws)))
    return draws[best_place.argsort(kind="stable")]


def _holding(draws: Draws, items: pa.Table) -> pa.Table:
    return items.filter(pd.Index(_draws(items)).isin(draws))


def _fetch(job: Job, pool: Input, draws: Draws) -> pa.Table:
    held = pool.shards.map(partial(_holding, draws))
    items = pa.concat_tables(held.collect(job.engine, "Taking candidates", threads=True))
    return items.take(_draws(items).argsort()).combine_chunks()


def _without_enemies_of(job: Job, pool: Input, waiting: Draws, chosen: Candidates) -> Draws:
    def enemies(items: pa.Table) -> Draws:
        read = Candidates.of(items, chosen.matcher, chosen.decided)
        return _draws(items)[read.have_enemies_in(chosen)]

    rest = pool.shards.map(partial(_holding, waiting)).map(enemies)
    found = np.concatenate(rest.collect(job.engine, "Looking at the rest"))
    return waiting[~pd.Index(waiting).isin(found)]


class _Bank:
    def __init__(self, job: Job, items: Input, matcher: Matcher) -> None:
        self._engine, self._lost, parts = job.engine, 0, items.shards.map(item_texts)
        with job.timed("bank"):
            read = parts.map(partial(Candidates.of, matcher=matcher))
            self._parts = read.keep(job.engine, "Reading the bank")

    def excluded(self, candidates: Candidates, picks: Rows, rest: Rows) -> Rows:
        found = self._with_enemies(candidates, picks)
        self._lost += len(found)
        # Replacements can fail in turn, and each try reads the bank again.
        if len(found) > MANY_EXCLUDED * len(picks) and self._lost >= FEWEST_LOST:
            self._lost = 0
            return np.append(found, self._with_enemies(candidates, rest))
        return found

    def _with_enemies(self, candidates: Candidates, rows: Rows) -> Rows:
        if not len(rows):
            return rows
        judged = self._parts.map(candidates.take(rows).have_enemies_in)
        return rows[np.any(judged.collect(self._engine, "Comparing with the bank"), axis=0)]
