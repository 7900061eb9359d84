"""Small banks for the tests of the enemy search, and ways to search them without Spark."""

import csv
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

import ishspark
from ishspark.enemies.catalog import Catalog
from ishspark.enemies.comparison import PreparedBank
from ishspark.enemies.findings import find
from ishspark.enemies.settings import EnemySettings
from ishspark.engine.local import LocalEngine
from ishspark.engine.shards import from_table
from ishspark.formats.items import items_from_table
from ishspark.job.job import Job
from ishspark.matching.matcher import Matcher

EXAMPLES = Path(ishspark.__file__).with_name("examples")


@cache
def example_bank():
    return ishspark.read_items(EXAMPLES / "bank.csv")


def item(id, stem, *options, key="A", **others):
    """The first option is the key, unless `key` says otherwise."""
    return {
        "id": id,
        "stem": stem,
        "options": list(options),
        "key": key if options else None,
    } | others


def among_examples(*items):
    return pd.concat([example_bank(), pd.DataFrame(items)], ignore_index=True)


def judged(first, second):
    """The row of two items."""
    bank = prepared(pd.DataFrame([first | {"id": "x"}, second | {"id": "y"}]))
    return bank.score(["x"], ["y"]).to_pandas().iloc[0]


def table(frame):
    return items_from_table(pa.Table.from_pandas(frame, preserve_index=False))


@cache
def example_space():
    return ishspark.Space.from_texts(example_bank().stem)


def prepared(frame, settings=None, **options):
    return PreparedBank.of(
        table(frame), settings or EnemySettings(), Matcher(), example_space(), **options
    )


def catalog(*frames, within=None):
    engine = LocalEngine(1)
    return Catalog.of(engine, [from_table(engine, table(frame)) for frame in frames], within)


def findings(items, verdicts=(), forms=None, encoder=None, **settings):
    with Job("enemies") as job:
        matcher = Matcher(encoder=encoder)
        return find(job, items, EnemySettings(**settings), matcher, verdicts, forms)


def id_pairs(items, pairs):
    ids = items.ids.to_pylist()
    return [(ids[a], ids[b]) for a, b in pairs[["a", "b"]].tolist()]


def read_csv(file):
    with open(file, encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))
