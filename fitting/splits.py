"""Which public data may be fitted on, and which is kept for reporting.

Every fitting script and every benchmark of accuracy asks here. A split goes by a hash of what its
members have in common (a topic, a fact, a wording), so that no item or fact is on both sides.
"""

import json
from functools import cache
from pathlib import Path
from zlib import crc32

import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ishspark.text.tokens import tokenize

VECTOR_BANKS = ("medqa", "medmcqa", "medxpertqa", "mmlu", "aqua")
"""Their licences allow vectors to be trained on them. ARC is left out, since WorldTree is part of
it, and so is the radio pool, which then stands for a subject that the vectors have never met."""
REWORDINGS = ("medical_questions", "radio_rewordings", "mmlu_rephrased", "drug_name_swaps")


def read(data: Path, name: str) -> pd.DataFrame:
    """`name` is a path in the data folder, such as `banks/medqa`."""
    with (data / f"{name}.jsonl").open(encoding="utf-8") as file:
        return pd.DataFrame(map(json.loads, file))


def is_fitted(name: str) -> bool:
    """Half of all names are."""
    return crc32(name.encode()) % 2 == 0


@cache
def wording(stem: str) -> str:
    """The same for the copies and editions of a stem."""
    return " ".join(tokenize(stem))


def worldtree(data: Path) -> pd.DataFrame:
    """With `fitted`, by topic. These fit the judge and its cut, and never a vector."""
    items = read(data, "real/enemies/worldtree")
    topics = ["_".join(topic.split(",")[0].split("_")[:3]) for topic in items.topic]
    return items.assign(fitted=list(map(is_fitted, topics)))


def rewordings(data: Path, name: str) -> pd.DataFrame:
    """One of `REWORDINGS`, with `fitted`. Rows linked by a wording go together."""
    pairs = read(data, f"pairs/{name}")
    codes, wordings = pd.factorize(pd.concat([pairs.a, pairs.b]).map(wording), sort=True)
    ends = codes[: len(pairs)], codes[len(pairs) :]
    links = sparse.coo_array(([1] * len(pairs), ends), (len(wordings), len(wordings)))
    groups = connected_components(links, directed=False)[1]
    first = pd.Series(wordings).groupby(groups).transform("min").to_numpy()
    return pairs.assign(id=pairs.id.astype(str), fitted=list(map(is_fitted, first[ends[0]])))


@cache
def reported_wordings(data: Path) -> frozenset[str]:
    """Of the items that a reported figure is about. Nothing may be fitted to these."""
    written = [read(data, f"written/{name}_enemies") for name in ("concept", "hard")]
    faults = pd.read_csv(data / "faults/enemies/not_enemies.csv")
    ids = [written[0].near, *(each.enemy_of for each in written), faults.id_a, faults.id_b]
    banks = pd.concat(read(data, f"banks/{file.stem}") for file in (data / "banks").glob("*.jsonl"))
    stems = [banks.stem[banks.id.isin(pd.concat(ids))], worldtree(data).query("not fitted").stem]
    for name in REWORDINGS:
        kept = rewordings(data, name).query("not fitted")
        stems += [kept.a, kept.b]
    return frozenset(pd.concat(stems).map(wording))


def fittable(data: Path, items: pd.DataFrame) -> pd.DataFrame:
    """Those of some items that are no copy of a reported one."""
    return items[~items.stem.map(wording).isin(reported_wordings(data))]
