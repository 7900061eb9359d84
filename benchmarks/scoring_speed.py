"""Time `train` and `score` as whole commands, on short and on long responses.

python -m benchmarks.scoring_speed [CHECKOUT]

CHECKOUT is another version of the project, to time in the same run. So is the baseline.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import ishspark
from benchmarks.scoring import baseline
from fitting import responses
from fitting.simulated_facts import misspell


def grown(rows, count):
    """Distinct responses, since `score` does the work for a repeated one only once."""
    chance, rows = random.Random(0), rows.sample(count, replace=True, random_state=0)
    texts = [
        " ".join([*(misspell(word, chance, 0.05) for word in text.split()), str(number)])
        for number, text in enumerate(rows.response)
    ]
    ids = list(map(str, range(count)))
    return rows[["prompt_id"]].assign(response_id=ids, response=texts).reset_index(drop=True)


def main(work, checkouts):
    short, long = responses.semeval("train", "sciEntsBank"), responses.asap()
    sets = [
        (
            "SciEntsBank, 60 prompts",
            short[short.prompt_id.isin(short.prompt_id.unique()[:60])],
            80_000,
        ),
        ("ASAP-SAS, 2 prompts", long[long.prompt_id.isin(["2", "8"])], 20_000),
    ]
    for name, rows, count in sets:
        rows.to_parquet(scored := work / "scored.parquet", index=False)
        (new := grown(rows, count)).to_parquet(work / "new.parquet", index=False)
        for checkout in checkouts:
            model, given = work / "model", {"checkout": checkout}
            trained = ishspark("train", scored, "--out", model, "--overwrite", **given)
            out = "--out", work / "scores", "--overwrite"
            took = ishspark("score", work / "new.parquet", "--model", model, *out, **given)
            print(f"{name}, {checkout or 'ours'}:\n  train {trained}\n  score {count:,} {took}")
        started = time.perf_counter()
        baseline(rows, new)
        print(f"  baseline, both in one process: {time.perf_counter() - started:.1f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), [None, *map(Path, sys.argv[1:])])
