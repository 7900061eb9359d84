"""Public items as cases for the enemy benchmarks: rewordings with their originals, and cues."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from fitting import splits
from fitting.corpus import by_hash
from ishspark.formats.keys import positions_of
from ishspark.matching.parts import STOCK_OPTION
from ishspark.text.tokens import tokenize

MIXED_BANK = {"medqa": 3000, "medmcqa": 3500, "arc": 2000, "mmlu": 2100}


@dataclass(frozen=True)
class Lookup:
    """Each of `queries` is a rewording of the item of `bank` that its `original` names."""

    queries: pd.DataFrame
    bank: pd.DataFrame


@cache
def read_banks(data: Path, name: str = "") -> pd.DataFrame:
    names = [name] if name else sorted(file.stem for file in (data / "banks").glob("*.jsonl"))
    return pd.concat([splits.read(data, f"banks/{each}") for each in names], ignore_index=True)


def mixed_bank(data: Path, ids: pd.Series) -> pd.DataFrame:
    """About 11,000 items of medicine, science, radio and other subjects, with these among them."""
    banks = read_banks(data)
    drawn = [by_hash(read_banks(data, name), size) for name, size in MIXED_BANK.items()]
    others = banks[banks.id.str.startswith("technician-2018") | banks.id.isin(ids)]
    return pd.concat([*drawn, others]).drop_duplicates("id")


def subjects(data: Path) -> dict[str, pd.DataFrame]:
    banks = read_banks(data)
    medicine = pd.concat(read_banks(data, name) for name in ("medqa", "medmcqa", "medxpertqa"))
    return {"medicine": medicine, "maths": banks[banks.id.str.contains("aqua|mathematics|algebra")]}


def medical_questions(data: Path) -> list[Lookup]:
    pairs = splits.rewordings(data, "medical_questions").query("label == 1")
    return [Lookup(_queries(pairs, pairs.id), pd.DataFrame({"id": pairs.id, "stem": pairs.a}))]


def radio_rewordings(data: Path) -> list[Lookup]:
    pairs, bank = splits.rewordings(data, "radio_rewordings"), read_banks(data, "radio_technician")
    return [
        Lookup(_queries(some, some.id), bank[bank.id.str.startswith(edition)])
        for edition, some in pairs.groupby(pairs.id.str.partition(":")[0])
    ]


def mmlu_rephrased(data: Path) -> list[Lookup]:
    pairs = splits.rewordings(data, "mmlu_rephrased")
    return [Lookup(_queries(pairs, pairs.id), read_banks(data))]


def drug_name_swaps(data: Path) -> list[Lookup]:
    pairs = splits.rewordings(data, "drug_name_swaps")
    ids = pd.Series([f"original-{place}" for place in range(len(pairs))])
    originals = pd.DataFrame({"id": ids, "stem": pairs.a, "options": pairs.a_options})
    queries = _queries(pairs, ids).assign(options=pairs.b_options)
    return [Lookup(queries, pd.concat([read_banks(data), originals]))]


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


def _queries(pairs: pd.DataFrame, originals: pd.Series) -> pd.DataFrame:
    columns = {"stem": pairs.b, "original": originals, "fitted": pairs.fitted}
    return pd.DataFrame(columns).assign(id=[f"new-{place}" for place in pairs.index])
