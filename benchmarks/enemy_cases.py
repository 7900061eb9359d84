"""Public items as cases for the enemy benchmarks: rewordings with their originals, and cues."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zlib import crc32

import pandas as pd
import pyarrow as pa

import ishspark
from ishspark.enemies.comparison import PreparedBank
from ishspark.enemies.settings import EnemySettings
from ishspark.enemies.texts import STOCK_OPTION
from ishspark.formats.items import items_from_table
from ishspark.formats.keys import positions_of
from ishspark.text.tokens import tokenize


@dataclass(frozen=True)
class Lookup:
    """Each of `queries` is a rewording of the item of `bank` that its `original` names."""

    queries: pd.DataFrame
    bank: pd.DataFrame


def read_pairs(data: Path, name: str) -> pd.DataFrame:
    return pd.read_json(data / "pairs" / f"{name}.jsonl", lines=True, dtype={"id": str})


@cache
def read_banks(data: Path, name: str = "") -> pd.DataFrame:
    items = ishspark.read_items(data / "banks" / (name and f"{name}.jsonl"))
    return items[["id", "stem", "options", "key", "topic"]]


def read_written(data: Path, name: str) -> pd.DataFrame:
    return pd.read_json(data / "written" / f"{name}.jsonl", lines=True, dtype=False)


def by_hash(items: pd.DataFrame, count: int) -> pd.DataFrame:
    """A sample that depends on nothing but the ids."""
    return items.iloc[items.id.map(lambda id: crc32(id.encode())).argsort(kind="stable")[:count]]


def prepare(items: pd.DataFrame, **options) -> PreparedBank:
    table = items_from_table(pa.Table.from_pandas(items, preserve_index=False))
    space = ishspark.Space.from_texts(["no space is needed to score a pair"] * 9)
    return PreparedBank.of(table, EnemySettings(), space=space, **options)


def medical_questions(data: Path) -> list[Lookup]:
    pairs = read_pairs(data, "medical_questions").query("label == 1")
    bank = pd.DataFrame({"id": pairs.id, "stem": pairs.a})
    return [Lookup(_queries(pairs.b, pairs.id), bank)]


def radio_rewordings(data: Path) -> list[Lookup]:
    pairs, bank = read_pairs(data, "radio_rewordings"), read_banks(data, "radio_technician")
    return [
        Lookup(_queries(some.b, some.id), bank[bank.id.str.startswith(edition)])
        for edition, some in pairs.groupby(pairs.id.str.partition(":")[0])
    ]


def mmlu_rephrased(data: Path) -> list[Lookup]:
    pairs = read_pairs(data, "mmlu_rephrased")
    return [Lookup(_queries(pairs.b, pairs.id), read_banks(data))]


def drug_name_swaps(data: Path) -> list[Lookup]:
    pairs = read_pairs(data, "drug_name_swaps")
    ids = [f"original-{place}" for place in range(len(pairs))]
    originals = pd.DataFrame({"id": ids, "stem": pairs.a, "options": pairs.a_options})
    queries = _queries(pairs.b, pd.Series(ids)).assign(options=pairs.b_options)
    return [Lookup(queries, pd.concat([read_banks(data), originals]))]


def labelled_questions(data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The medical questions as one bank, and their pairs as id_a, id_b and label."""
    pairs = read_pairs(data, "medical_questions")
    stems = pd.unique(pd.concat([pairs.a, pairs.b]))
    ids = {stem: f"q{place:04}" for place, stem in enumerate(stems)}
    labels = pd.DataFrame(
        {"id_a": pairs.a.map(ids), "id_b": pairs.b.map(ids), "label": pairs.label}
    )
    return pd.DataFrame({"id": ids.values(), "stem": stems}), labels.query("id_a != id_b")


def plant_cues(bank: pd.DataFrame, count: int, kept: float, seed: int = 0) -> pd.DataFrame:
    """New items, each an item of the bank led by a sentence that gives away the key of `target`.

    The sentence is the key and a share, `kept`, of the words of the target's stem.
    """
    rng = random.Random(seed)
    planted = []
    for target, key in _targets(bank.sample(frac=1, random_state=seed)):
        hosts = bank[(bank.topic == target.topic) & (bank.id != target.id)]
        host = (hosts if len(hosts) else bank).sample(random_state=rng.randrange(2**31)).iloc[0]
        words = target.stem.rstrip("?:. ").split()
        places = sorted(rng.sample(range(len(words)), round(kept * len(words))))
        sentence = f"{key.rstrip('.')} is {' '.join(words[place] for place in places)}."
        changes = {"id": f"cue-{len(planted)}", "stem": f"{sentence} {host.stem}"}
        planted.append({**host, **changes, "target": target.id})
        if len(planted) == count:
            break
    return pd.DataFrame(planted)


def _targets(bank: pd.DataFrame) -> Iterator[tuple[pd.Series, str]]:
    """Items of one short question, whose key says something that their stem does not."""
    for _, item in bank[bank.key.notna()].iterrows():
        key = item.options[positions_of(item.key)[0]]
        telling = not re.fullmatch(STOCK_OPTION, key.lower().rstrip(".")) and not set(
            tokenize(key)
        ) <= set(tokenize(item.stem))
        if telling and 6 <= len(item.stem.split()) <= 30:
            yield item, key


def _queries(stems: pd.Series, originals: pd.Series) -> pd.DataFrame:
    ids = [f"new-{place}" for place in range(len(stems))]
    return pd.DataFrame({"id": ids, "stem": list(stems), "original": list(originals)})
