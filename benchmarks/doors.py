"""Each job through the command, pandas, and a classic Spark frame, in processes that are warm.

python -m benchmarks.doors [--items 2000 20000]
"""

import argparse
import io
import tempfile
import time
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import ishspark
from benchmarks.measure import data_folder
from ishspark.cli.app import run
from ishspark.engine.launch import start

EXAMPLES = Path(ishspark.__file__).with_name("examples")


def jobs(size, folder):
    """For each job: its rows, its function, and its command's arguments after the rows' file."""
    bank = ishspark.read_items(data_folder() / "banks" / "mmlu.jsonl").head(size)
    bank = bank[["id", "stem", "options", "key"]].fillna("")
    posts = pd.DataFrame({"text": "I remember this one: " + bank.stem[::10]})
    posts.to_parquet(folder / "posts.parquet")
    pool = ishspark.generate_items(EXAMPLES / "models", sample=size // 5)[["id", "stem", "model"]]
    responses = pd.read_csv(EXAMPLES / "responses.csv", dtype=str, keep_default_na=False)
    scorer = ishspark.train_scorer(responses)
    scorer.save(folder / "model")
    new = responses.sample(size, replace=True, random_state=0).drop(columns="response_id")
    return {
        "pairs": (bank, ishspark.find_pairs, []),
        "enemies": (bank, ishspark.find_enemies, []),
        "leaks": (
            bank,
            lambda items: ishspark.find_leaks(items, posts),
            ["--sources", folder / "posts.parquet"],
        ),
        "audit": (pool, ishspark.audit_items, []),
        "train": (responses, ishspark.train_scorer, []),
        "score": (
            new,
            lambda rows: ishspark.score_responses(rows, scorer),
            ["--model", folder / "model"],
        ),
    }


def seconds(work, *arguments):
    started = time.perf_counter()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        work(*arguments)
    return time.perf_counter() - started


def command(*arguments):
    with patch("ishspark.engine.choice.has_session", lambda: False):
        assert run([*map(str, arguments), "--overwrite"]) == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[2000])
    sizes = parser.parse_args().items
    warnings.simplefilter("ignore", ishspark.ResultWarning)
    spark = start("local[2]")
    print("| Job | Rows | Command | pandas | Spark |\n|---|---|---|---|---|")
    for is_warm, size in enumerate([50, *sizes]):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for name, (rows, function, flags) in jobs(size, folder).items():
                rows.to_parquet(file := folder / "rows.parquet", index=False)
                times = [
                    seconds(command, name, file, *flags, "--out", folder / "out"),
                    seconds(function, rows),
                    seconds(function, spark.read.parquet(str(file))),
                ]
                if is_warm:
                    print(f"| {name} | {len(rows):,} |", *(f"{each:.1f} s |" for each in times))


if __name__ == "__main__":
    main()
