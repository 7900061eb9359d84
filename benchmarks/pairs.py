"""The scan's kernels beside their peers, and the whole job beside its kernel.

python -m benchmarks.pairs [BANK]
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from benchmarks.measure import data_folder, ishspark
from benchmarks.scale import PEER_CHUNKS
from ishspark import read_items, similar_pairs
from ishspark.engine.shards import Shards, from_table
from ishspark.job.job import Job
from ishspark.similarity import pairs
from ishspark.similarity.search import csi_join, ish_tiles
from ishspark.similarity.search.plan import search
from ishspark.similarity.search.scope import chunks
from ishspark.similarity.search.selection import Selection

CORES = os.cpu_count()
TILE = 8192


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


@contextmanager
def encoded(items):
    rows = pa.Table.from_pandas(items[["id", "stem", "options"]], preserve_index=False)
    with Job("pairs") as job:
        yield job, pairs.encode(job, [from_table(job.engine, rows)], None)


def collect(job, shards):
    return pa.concat_tables(shards.collect(job.engine, "", threads=True))


def peer_pairs(unit, room, chunk):
    """In chunks, as its manual advises, and without those below the diagonal."""
    found = set()
    for start in range(0, unit.shape[0], chunk):
        above, across = unit[: start + chunk], unit[start : start + chunk].T.tocsr()
        cells = sp_matmul_topn(above, across, room, 0.7 - 1e-6, n_threads=CORES)
        upper = sparse.triu(cells, 1 - start)
        found.update(zip(upper.row, upper.col + start, strict=True))
    return found


def csi_joins(job, bank):
    join = Shards(partial(csi_join.join, bank, 0.7), csi_join.tasks(bank, job.memory, CORES))
    found, seconds = timed(lambda: collect(job, join))
    a, b = found["a"].to_numpy(), found["b"].to_numpy()
    unit = sparse.csr_matrix(normalize(bank.take(bank.scope.left).stems.astype(np.float32)))
    # The peer keeps a fixed number of partners an item: give it just enough.
    room = int(np.bincount(np.concatenate([a, b])).max()) + 2
    runs = (timed(partial(peer_pairs, unit, room, chunk)) for chunk in PEER_CHUNKS)
    peer, peer_seconds = min(runs, key=lambda run: run[1])
    same = set(zip(a, b, strict=True)) == peer
    print(f"CSI >= 0.7: {len(a):,} pairs, the same as sparse_dot_topn's: {same}")
    print(f"  {seconds:.2f} s against {peer_seconds:.2f} s: {peer_seconds / seconds:.1f} times")
    return peer_seconds


def ish_scans(job, bank):
    found, bounded = timed(lambda: collect(job, search(job, bank, Selection(min_ish=0.99))))
    tiles = [(range(n * TILE, (n + 1) * TILE), range(4 * TILE, 8 * TILE)) for n in range(CORES)]
    _, seconds = timed(lambda: collect(job, Shards(partial(ish_tiles.scan, bank, 0.99), tiles)))
    vectors = bank.take(range(TILE)).singles(range(TILE))
    others = vectors.copy()  # NumPy halves the work of a product with itself

    def multiply(tile):
        for columns in chunks(tile[1], bank.vectors_at_once // 2):
            vectors @ others[: len(columns)].T

    _, numpy_seconds = timed(lambda: job.engine.map(multiply, tiles, threads=True))
    whole = seconds * bank.scope.pairs / (CORES * 4 * TILE**2)
    print(f"Every ISH pair of {CORES} tiles, of {bank.scope.size:,} items")
    print(f"  {seconds:.1f} s against NumPy's {numpy_seconds:.1f} s: {numpy_seconds / seconds:.0%}")
    print(f"ISH >= 0.99: {len(found):,} pairs")
    print(f"  {bounded:.1f} s against {whole:.0f} s for every pair: {whole / bounded:.1f} times")


def missed_repeats(items, out):
    copies = defaultdict(list)
    for id, stem, options in zip(items.id, items.stem, items.options, strict=True):
        copies[stem, *sorted(options)].append(id)
    repeats = {pair for ids in copies.values() for pair in combinations(sorted(ids), 2)}
    found = pd.read_parquet(out / "pairs.parquet")
    missed = repeats - set(zip(found.id_a, found.id_b, strict=True))
    return f"{len(missed)} of {len(repeats):,} pairs of repeated items missed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bank", nargs="?", type=Path)
    bank = parser.parse_args().bank or data_folder() / "banks"
    items = read_items(bank)
    long_items = items[items.options.map(len) > 2]
    similar_pairs(items[:500], min_csi=0.7)  # compile the kernels
    print(f"{len(items):,} items, {CORES} cores on each side")
    with encoded(items) as (job, blocks):
        peer_seconds = csi_joins(job, blocks)
    with encoded(long_items) as (job, blocks):
        ish_scans(job, blocks)
    with tempfile.TemporaryDirectory() as scratch:
        out, long_bank = Path(scratch, "out"), Path(scratch, "long.parquet")
        flags = ["--out", out, "--overwrite"]
        job = ishspark("pairs", bank, "--min-csi", 0.7, *flags)
        print(f"ishspark pairs --min-csi 0.7: {job}; {job.seconds / peer_seconds:.0%} of the peer")
        print(f"  {missed_repeats(items, out)}")
        job = ishspark("pairs", bank, "--min-csi", 0.7, "--master", "local[2]", *flags)
        print(f"The same on Spark: {job}")
        long_items[["id", "stem", "options"]].to_parquet(long_bank, index=False)
        job = ishspark("pairs", long_bank, "--min-ish", 0.99, *flags)
        print(f"ishspark pairs --min-ish 0.99: {job}")


if __name__ == "__main__":
    main()
