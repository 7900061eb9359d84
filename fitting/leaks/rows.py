"""What a scan of a case gives the judges, with the truth beside it."""

import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fitting.leaks.cases import Case, identity, is_same
from ishspark.leaks.bank.index import LeakIndex
from ishspark.leaks.bank.lexicon import ANALYZER
from ishspark.leaks.copies.rivals import describe_rivals, in_order
from ishspark.leaks.copies.search import search
from ishspark.leaks.haystack import Haystack
from ishspark.leaks.passages.cutting import cut_passages
from ishspark.leaks.passages.shortlist import shortlist
from ishspark.leaks.places import Places

COLUMNS = ["id", "stem", "options", "key"]
PASSAGE_TEXT = 60_000
"""So many characters of a simulated text are also read as passages."""
WHOLE_HALF = 0.75


def texts_of(case: Case) -> list[str]:
    """The first eighth of a simulated text loses its punctuation, and half of that its capitals."""
    cut = len(case.text) // 8 * case.is_simulated
    bare = re.sub(r"[.?!:\n]", " ", case.text[:cut])
    lower = re.sub("[A-Z]", lambda found: found[0].lower(), bare[cut // 2 :])
    return [bare[: cut // 2] + lower + case.text[cut:], *(post.text for post in case.posts)]


def rows_of(case: Case) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Alignments, and shortlists.

    `own` rows name an item that is given away there. Those with a `label` do so at its best place.
    """
    table = pa.table({name: [item[name] for item in case.bank] for name in COLUMNS})
    index = LeakIndex.of(table, analyzer=replace(ANALYZER, language=case.language))
    shard, haystack = index.shards[0].load(), Haystack.read(texts_of(case), index.lexicon)

    found = in_order(pa.concat_tables(search(haystack, shard)))
    aligned = found.drop_columns(["stem", "quoted", "option_spans"]).to_pandas()
    aligned = _with_truth(case, aligned.assign(**describe_rivals(found)), "fit", 2)
    # A half that holds nearly all that a question says is a copy of it, and no counterexample.
    aligned["own"] |= (aligned.manner == "halves") & (aligned.cover > WHOLE_HALF)

    passages = cut_passages(haystack, [Places({"marks": []})] * len(haystack.texts))
    before = len(case.text) // 2 - haystack.words.starts[passages[:, 1]]
    is_read = (before > 0) & (before < PASSAGE_TEXT) & case.is_simulated
    found = shortlist(haystack, passages[(passages[:, 0] > 0) | is_read], shard)
    return aligned, _with_truth(case, found.drop_columns("stem").to_pandas(), "letters", 0.08)


def _with_truth(case: Case, rows: pd.DataFrame, measure: str, slack: float) -> pd.DataFrame:
    truths = [(p.manner, [p.item] * p.in_bank, p.item["id"]) for p in case.plants]
    truths += [(p.manner, p.items, p.items[0]["id"] if p.items else p.text) for p in case.posts]
    plant = np.searchsorted([p.start for p in case.plants], (rows.start + rows.end) // 2, "right")
    place = np.where(rows.text > 0, len(case.plants) + rows.text - 1, np.maximum(plant - 1, 0))
    bank = {item["id"]: item for item in case.bank}
    keys = {id: identity(bank[id])[1:] for id in set(rows.id)}
    wanted = [[(item, identity(item)[1:]) for item in items] for _, items, _ in truths]
    own = [
        any(key == keys[id] and is_same(item, bank[id]) for item, key in wanted[at])
        for id, at in zip(rows.id, place, strict=True)
    ]
    rows = rows.assign(place=place, own=np.array(own, bool))
    best = rows[measure].where(rows.own).groupby([rows.place, rows.id]).transform("max")
    return rows.assign(
        label=rows.own & (rows[measure] >= best - slack),
        manner=np.array([manner for manner, _, _ in truths])[place],
        fold=np.array([zlib.crc32(name.encode()) >> 2 for _, _, name in truths])[place],
    )
