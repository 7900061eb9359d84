"""One one-core worker against two, on a standalone cluster. Each is held to a core of its own.

python -m benchmarks.workers BANK [--pairs ITEMS] [--enemies ITEMS] [--leaks MB] [--score RESPONSES]

BANK is a large JSON Lines bank. The jobs that are named run one after another in one application,
once its executors have started. The last column is the CPU time of the Python driver.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import psutil

from benchmarks.leak_scale import write_sources
from benchmarks.measure import data_folder, ishspark, measure
from benchmarks.scale import first_items
from benchmarks.scoring_speed import grown
from fitting import responses
from tests.support.cluster import running_cluster

JOBS = ["pairs", "enemies", "leaks", "score"]
SMALLEST_HEAP = "480m"
DRIVER = """
import json, sys, time
from ishspark.cli.app import run
from ishspark.engine.choice import spark_engine

spark_engine(None, None).check_executors()
for command in json.loads(sys.argv[1]):
    wall, cpu = time.perf_counter(), time.process_time()
    assert run(command) == 0
    print("Took", time.perf_counter() - wall, time.process_time() - cpu)
"""


def inputs(job, size, bank, folder):
    """A job's arguments. Files that an earlier run left in `folder` are used again."""
    if job == "leaks":
        if not (sources := folder / f"sources-{size}").exists():
            write_sources(sources, size, 1)
        return [data_folder() / "banks", "--sources", sources]
    if job == "score":
        new, model = folder / f"responses-{size}.parquet", folder / "model"
        rows = responses.semeval("train", "sciEntsBank")
        rows = rows[rows.prompt_id.isin(rows.prompt_id.unique()[:60])]
        if not new.exists():
            grown(rows, size).to_parquet(new, index=False)
        if not model.exists():
            rows.to_parquet(scored := folder / "scored.parquet", index=False)
            ishspark("train", scored, "--out", model)
        return [new, "--model", model]
    return [first_items(bank, size, folder)]


def timed(cluster, workers, commands, folder):
    """For each job: its seconds, its driver's CPU seconds, and the sizes of its tables."""
    (program := folder / "driver.py").write_text(DRIVER)
    outs = [folder / f"{command[0]}-{workers}" for command in commands]
    given = [[*command, "--out", out] for command, out in zip(commands, outs, strict=True)]
    cluster.cores = workers
    command = cluster.command(program, json.dumps(given, default=str))
    measured = measure(command, cluster.state["pids"][1:])
    print(f"{workers} worker(s), with Spark's start: {measured}", flush=True)
    lines = [line.split()[1:] for line in measured.stdout.splitlines() if line.startswith("Took")]
    manifests = [json.loads((out / "manifest.json").read_text()) for out in outs]
    for each in manifests:
        print(f"  {each['job']}:", {stage: s for stage, s in each["timings"].items() if s >= 0.3})
    return [(*map(float, own), each["tables"]) for own, each in zip(lines, manifests, strict=True)]


def main(given, folder):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    sizes = {job: size for job in JOBS if (size := getattr(given, job))}
    kept = given.inputs or folder
    commands = [[job, *inputs(job, size, given.bank, kept)] for job, size in sizes.items()]
    with running_cluster(folder, 2, "1g", packed=False) as cluster:
        cluster.executor_memory = SMALLEST_HEAP
        for core, pid in enumerate(cluster.state["pids"][1:]):
            for thread in psutil.Process(pid).threads():
                os.sched_setaffinity(thread.id, {core})
        runs = [timed(cluster, workers, commands, folder) for workers in (1, 2)]
    print("| Job | Size | One worker | Two | Ratio | Driver |\n|---|---|---|---|---|---|")
    for (job, size), (one, _, tables), (two, cpu, again) in zip(sizes.items(), *runs, strict=True):
        assert tables == again
        print(f"| `{job}` | {size:,} | {one:.0f} s | {two:.0f} s | {one / two:.2f} | {cpu:.0f} s |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bank", type=Path)
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the inputs between runs")
    for job in JOBS:
        parser.add_argument(f"--{job}", type=int)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
