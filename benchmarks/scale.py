"""Whole jobs on the first N items of a large JSON Lines bank.

python -m benchmarks.scale sizes BANK --items 500000 2000000 [--job enemies]
python -m benchmarks.scale sizes BANK --items 1000000 --beside CHECKOUT   and another version
python -m benchmarks.scale exact BANK --items 1000000     beside sparse_dot_topn and brute force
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
from scipy import sparse
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from benchmarks.measure import ishspark
from ishspark.similarity.search.bank import csi_vectors
from ishspark.text.analyzer import PAPER
from ishspark.text.tokens import item_text
from tests.support.reference import csi_vector

SAMPLE = 1000
PEER_CHUNKS = [2_000, 5_000, 20_000, 100_000]
BRUTE_FORCE_SAMPLE = 400
PLANTED = 1000


def first_items(bank, count, folder):
    part = folder / f"first-{count}.jsonl"
    if not part.exists():
        with bank.open("rb") as lines, part.open("wb") as file:
            file.writelines(islice(lines, count))
    return part


def read_texts(bank):
    with bank.open(encoding="utf-8") as lines:
        items = map(json.loads, lines)
        return {item["id"]: item_text(item["stem"], item.get("options")) for item in items}


def read_pairs(out):
    return pd.read_parquet(out / "pairs.parquet").sort_values(["id_a", "id_b"], ignore_index=True)


def run(job, bank, out, checkout=None):
    measured = ishspark(job, bank, "--out", out, checkout=checkout)
    manifest = json.loads((out / "manifest.json").read_text())
    print(f"{job}: {measured}; {manifest['tables'][job]:,} pairs; stages {manifest['timings']}")
    return measured


def sizes(asked, bank, out):
    ours = run(asked.job, bank, out)
    if asked.beside:
        other = run(asked.job, bank, out.with_name("other"), asked.beside)
        print(f"{other.seconds / ours.seconds:.1f} times as fast as {asked.beside.name}")
        if asked.job == "pairs":
            ours, other = (read_pairs(each) for each in (out, out.with_name("other")))
            pd.testing.assert_frame_equal(ours, other, rtol=0, atol=1e-9)
            print("The same pairs, with the same scores")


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
    texts = read_texts(bank)
    stems = sparse.csr_matrix(
        csi_vectors(PAPER.terms(PAPER.tokens(texts.values())), False), dtype="f4"
    )
    unit = normalize(stems)
    rows = np.random.default_rng(0).permutation(len(texts))[:SAMPLE]
    times = {chunk: peer_seconds(unit, rows, chunk) for chunk in PEER_CHUNKS}
    print("sparse_dot_topn by the rows of a chunk:", {n: round(s) for n, s in times.items()})
    joining = min(times.values())
    print(
        f"Its join alone, scaled from {len(rows):,} rows: {joining:.0f} s, "
        f"{joining / ours.seconds:.0f} times our whole job"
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


def engines(asked, bank, out):
    command = [asked.job, bank, "--out", out, "--overwrite"]
    runs = [
        (ishspark(*command).seconds, ishspark(*command, "--master", "local[2]").seconds)
        for _ in range(3)
    ]
    local, spark = map(statistics.median, zip(*runs, strict=True))
    print(f"{asked.job}: {local:.1f} s, on Spark {spark:.1f} s: {spark / local:.1f} times")


def main():
    trials = {trial.__name__: trial for trial in (sizes, exact, engines)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trial", choices=trials)
    parser.add_argument("bank", type=Path)
    parser.add_argument("--job", choices=["pairs", "enemies"], default="pairs")
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--beside", type=Path, help="a checkout of another version")
    arguments = parser.parse_args()
    for count in arguments.items:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{count:,} items", flush=True)
            bank = first_items(arguments.bank, count, Path(scratch))
            trials[arguments.trial](arguments, bank, Path(scratch, "out"))


if __name__ == "__main__":
    main()
