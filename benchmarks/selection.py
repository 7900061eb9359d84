"""Select from real variants and from a million items, beside TF-IDF with farthest-first picks.

python -m benchmarks.selection [variants] [million] [--items N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.audit import real_sentences
from benchmarks.measure import data_folder, ishspark
from ishspark import find_enemies

MODELS = 2_000
PEER_ITEMS = 100_000
"""The peer's time grows with the items, so it gets a random share of a larger pool."""


def variants(folder: Path) -> None:
    pool = pd.read_json(data_folder() / "pairs" / "gsm_plus_families.jsonl", lines=True)
    pool.drop(columns="model").to_parquet(folder / "variants.parquet")
    compare(folder / "variants.parquet", 200, pool.set_index("id").model)


def million(folder: Path, items: int) -> None:
    """Each model is a real item, after one of eight real sentences and two numbers."""
    random = np.random.default_rng(0)
    files = [data_folder() / "banks" / f"{name}.jsonl" for name in ("medmcqa", "arc", "aqua")]
    real = pd.concat(pd.read_json(file, lines=True, dtype=False) for file in files)
    models = pa.Table.from_pandas(real.sample(MODELS, random_state=0), preserve_index=False)
    own = np.arange(items) // -(-items // MODELS)
    pool, sentences = models.take(own), pa.array(real_sentences())
    openings = sentences.take((8 * own + random.integers(8, size=items)) % len(sentences))
    age, days = (pa.array(random.integers(2, 90, items)).cast(pa.string()) for _ in range(2))
    stems = pc.binary_join_element_wise(openings, "Age", age, "and day", days, pool["stem"], " ")
    ids = pa.array(np.arange(items)).cast(pa.string())
    columns = {"id": ids, "model": pool["id"], "stem": stems}
    pool = pa.table(columns | {name: pool[name] for name in ("options", "key")})
    pq.write_table(pool, folder / "million.parquet", row_group_size=50_000)
    compare(folder / "million.parquet", 1_000, pd.Series(own, ids.to_pandas()))


def compare(file: Path, count: int, models: pd.Series) -> None:
    out = file.with_suffix("")
    ours = ishspark("select", file, "--count", count, "--out", out)
    started = time.perf_counter()
    theirs = farthest_by_tfidf(file, count)
    peer = f"{time.perf_counter() - started:.1f} s on {min(len(models), PEER_ITEMS):,} of the items"
    print(f"{count:,} of {len(models):,} items, from {models.nunique():,} models")
    chosen = {"select": (pd.read_parquet(out / "items.parquet"), ours), "TF-IDF": (theirs, peer)}
    for name, (items, cost) in chosen.items():
        found = f"{models[items.id].nunique():,} models, {len(find_enemies(items))} enemy pairs"
        print(f"  {name}: {len(items):,} items, {found}; {cost}", flush=True)


def farthest_by_tfidf(file: Path, count: int) -> pd.DataFrame:
    pool = pq.read_table(file)
    pool = pool.take(np.random.default_rng(0).permutation(len(pool))[:PEER_ITEMS]).to_pandas()
    vectors = TfidfVectorizer(stop_words="english", dtype=np.float32).fit_transform(pool.stem)
    by_word, picks, likeness = vectors.T.tocsr(), [0], np.zeros(len(pool))
    while len(picks) < count:
        likeness = np.maximum(likeness, (vectors[picks[-1]] @ by_word).toarray()[0])
        likeness[picks[-1]] = np.inf
        picks.append(int(likeness.argmin()))
    return pool.iloc[picks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["variants", "million"])
    parser.add_argument("--items", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "variants" in arguments.parts:
            variants(Path(scratch))
        if "million" in arguments.parts:
            million(Path(scratch), arguments.items)


if __name__ == "__main__":
    main()
