"""Whole jobs on the first N items of a large JSON Lines bank.

python -m benchmarks.scale sizes BANK --items 500000 2000000 [--job enemies]
python -m benchmarks.scale sizes BANK --items 1000000 --beside CHECKOUT   and another version
python -m benchmarks.scale exact BANK --items 1000000     beside sparse_dot_topn and brute force
python -m benchmarks.scale workers BANK --items 1000000   a standalone cluster of one, then two
python -m benchmarks.scale engines BANK --items 2000      the local engine beside Spark
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from benchmarks.measure import ishspark, measure
from ishspark.text.tokens import item_text
from tests.support.cluster import assert_same_tables, running_cluster
from tests.support.reference import csi_vector

SAMPLE = 2000
PEER_CHUNKS = [20_000, 100_000, 1_000_000]
BRUTE_FORCE_SAMPLE = 400
PLANTED = 1000
SMALLEST_HEAP, SMALL_BLOCKS = "480m", "256m"


def first_items(bank, count, folder):
    part = folder / f"first-{count}.jsonl"
    with bank.open("rb") as lines, part.open("wb") as file:
        file.writelines(islice(lines, count))
    return part


def read_texts(bank):
    with bank.open(encoding="utf-8") as lines:
        items = map(json.loads, lines)
        return {item["id"]: item_text(item["stem"], item.get("options")) for item in items}


def run(job, bank, out, checkout=None):
    measured = ishspark(job, bank, "--out", out, "--overwrite", checkout=checkout)
    manifest = json.loads((out / "manifest.json").read_text())
    print(f"{job}: {measured}; {manifest['tables'][job]:,} pairs; stages {manifest['timings']}")
    return measured


def sizes(asked, bank, out):
    ours = run(asked.job, bank, out)
    if asked.beside:
        other = run(asked.job, bank, out.with_name("other"), asked.beside)
        print(f"{other.seconds / ours.seconds:.1f} times as fast as {asked.beside.name}")


def plant(bank):
    """Pairs whose CSI is exactly 0.7, from words that the bank holds often and seldom."""
    with bank.open(encoding="utf-8") as lines:
        words = [
            word for line in islice(lines, 50_000) for word in json.loads(line)["stem"].split()
        ]
    random, pairs = np.random.default_rng(0), set()
    with bank.open("a", encoding="utf-8") as file:
        for number in range(PLANTED):
            size, chosen = 1 + number % 3, {}
            while len(chosen) < 13 * size:
                word = words[random.integers(len(words))]
                if len(stems := list(csi_vector(word))) == 1:
                    chosen[stems[0]] = word
            ordered = list(chosen.values())
            ids = f"planted-{number}-a", f"planted-{number}-b"
            for id, own in zip(ids, (ordered[: 10 * size], ordered[3 * size :]), strict=True):
                file.write(json.dumps({"id": id, "stem": " ".join(own)}) + "\n")
            pairs.add(ids)
    return pairs


def peer_seconds(unit, rows, chunk):
    """As its manual advises: single precision, CSR, a threshold, a density, threads and chunks.

    Scaled from some rows to all, and halved, since chunks below the diagonal can be left out.
    """
    chunks = [unit[start : start + chunk].T.tocsr() for start in range(0, unit.shape[0], chunk)]
    some, options = unit[rows], {"density": 0.1, "n_threads": os.cpu_count()}
    started = time.perf_counter()
    for across in chunks:
        sp_matmul_topn(some, across, 100, 0.7 - 1e-6, **options)
    share = (len(chunks) + 1) / (2 * len(chunks))
    return (time.perf_counter() - started) * unit.shape[0] / len(rows) * share


def exact(_asked, bank, out):
    planted = plant(bank)
    ours = run("pairs", bank, out)
    started = time.perf_counter()
    texts = read_texts(bank)
    stems = CountVectorizer(analyzer=csi_vector, dtype=np.float32).fit_transform(texts.values())
    unit = normalize(stems)
    preparing = time.perf_counter() - started
    rows = np.random.default_rng(0).permutation(len(texts))[:SAMPLE]
    times = {chunk: peer_seconds(unit, rows, chunk) for chunk in PEER_CHUNKS}
    print("sparse_dot_topn by the rows of a chunk:", {n: round(s) for n, s in times.items()})
    joining = min(times.values())
    print(
        f"scikit-learn {preparing:.0f} s + sparse_dot_topn {joining:.0f} s (scaled from "
        f"{len(rows):,} rows): {(preparing + joining) / ours.seconds:.1f} times our whole job; "
        f"the join alone {joining / ours.seconds:.1f} times"
    )
    ids, lengths, postings = np.array(list(texts)), stems.getnnz(axis=1), stems.T.tocsr()
    expected = set()
    for row in rows[:BRUTE_FORCE_SAMPLE]:
        shared = (stems[row] @ postings).toarray()[0].astype(float)
        csi = shared / np.sqrt(np.maximum(lengths * lengths[row], 1))
        partners = set(ids[csi >= 0.7 - 1e-9]) - {ids[row]}
        expected |= {tuple(sorted([ids[row], other])) for other in partners}
    found, sampled = pd.read_parquet(out / "pairs.parquet"), ids[rows[:BRUTE_FORCE_SAMPLE]]
    missed = planted - set(zip(found.id_a, found.id_b, strict=True))
    print(f"{len(missed)} of {len(planted):,} pairs planted at the threshold missed")
    found = found[found.id_a.isin(sampled) | found.id_b.isin(sampled)]
    kept = set(zip(found.id_a, found.id_b, strict=True))
    print(
        f"Brute force on {len(sampled)} rows: {len(expected):,} pairs, "
        f"{len(expected - kept)} missed, {len(kept - expected)} extra"
    )


def workers(asked, bank, out):
    """Each worker, with its executor and its Python, is held to a core of its own."""
    run(asked.job, bank, out.with_name("local"))
    for count in (1, 2):
        with running_cluster(out.parent, count, "1g", packed=False) as cluster:
            cluster.executor_memory, pids = SMALLEST_HEAP, cluster.state["pids"][1:]
            for core, pid in enumerate(pids):
                for thread in psutil.Process(pid).threads():
                    os.sched_setaffinity(thread.id, {core})
            flags = ["--out", out, "--overwrite", "--memory", SMALL_BLOCKS]
            measured = measure(cluster.command(asked.job, bank, *flags), pids)
        timings = json.loads((out / "manifest.json").read_text())["timings"]
        assert_same_tables(out, out.with_name("local"))
        print(f"{count} worker(s), the local engine's tables: {measured}; stages {timings}")


def engines(asked, bank, out):
    command = [asked.job, bank, "--out", out, "--overwrite"]
    runs = [
        (ishspark(*command).seconds, ishspark(*command, "--master", "local[2]").seconds)
        for _ in range(3)
    ]
    local, spark = map(statistics.median, zip(*runs, strict=True))
    print(f"{asked.job}: {local:.1f} s, on Spark {spark:.1f} s: {spark / local:.1f} times")


def main():
    trials = {trial.__name__: trial for trial in (sizes, exact, workers, engines)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trial", choices=trials)
    parser.add_argument("bank", type=Path)
    parser.add_argument("--job", choices=["pairs", "enemies"], default="pairs")
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--beside", type=Path, help="a checkout of another version")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for count in arguments.items:
            print(f"{count:,} items", flush=True)
            bank = first_items(arguments.bank, count, Path(scratch))
            trials[arguments.trial](arguments, bank, Path(scratch, "out"))


if __name__ == "__main__":
    main()
