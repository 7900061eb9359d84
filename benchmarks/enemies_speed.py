"""Time and memory of the whole `enemies` command: python -m benchmarks.enemies_speed RUN...

With `--beside CHECKOUT`, another version of the project does each run too.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks import enemy_cases as cases
from benchmarks import enemy_peers
from benchmarks.measure import data_folder, ishspark

FAMILY = 50_000


def near_copies(items: pd.DataFrame) -> pd.DataFrame:
    """Of one item of 30 words, each with one word changed and a number of its own."""
    rng, item = random.Random(0), items[items.stem.str.count(" ") == 29].iloc[0]
    others, stems = " ".join(items.stem[:2000]).split(), []
    for number in range(FAMILY):
        words = item.stem.split()
        words[rng.randrange(len(words) - 1)] = rng.choice(others)
        stems.append(" ".join([str(number), *words]))
    columns = {"stem": stems, "options": [item.options] * FAMILY, "key": item.key}
    return pd.DataFrame({"id": [f"copy-{number}" for number in range(FAMILY)], **columns})


RUNS = {
    "small": lambda items: (items[:2000], []),
    "encoder": lambda items: (items[:2000], ["--encoder"]),
    "encoder-20000": lambda items: (items[:20_000], ["--encoder"]),
    "encoder-all": lambda items: (items, ["--encoder"]),
    "spark": lambda items: (items[:2000], ["--master", "local[2]"]),
    "family": lambda items: (near_copies(items), []),
    "all": lambda items: (items, []),
}


def main(given: argparse.Namespace, work: Path) -> None:
    items = cases.read_banks(data_folder()).sample(frac=1, random_state=0)
    for name in given.runs:
        bank, flags = RUNS[name](items)
        os.environ["ISHSPARK_CACHE"] = str(work / f"{name}-cache")
        bank.to_json(file := work / f"{name}.jsonl", orient="records", lines=True)
        command = "enemies", file, "--overwrite", "--out", work / name, *flags
        print(f"{name}, {len(bank):,} items:", ishspark(*command), flush=True)
        if "--encoder" in flags:
            print("  again:", ishspark(*command), flush=True)
        if given.beside:
            command = "enemies", file, "--out", work / f"{name}-beside", *flags
            print(f"  {given.beside}:", ishspark(*command, checkout=given.beside), flush=True)
    if given.notebook:
        started, sample = time.process_time(), items[:500]
        enemy_peers.scores(sample, sample, notebook=True)
        print(f"the notebook: {(time.process_time() - started) * 2:.1f} core-seconds a 1,000 items")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", choices=RUNS)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--notebook", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
