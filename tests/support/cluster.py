"""A standalone cluster on loopback whose executors have only the packed environment, if any."""

import json
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


@dataclass
class Cluster:
    folder: Path
    archive: Path | None
    """Without one, the executors use the libraries that are installed here."""
    executor_memory: str = "2g"
    cores: int | None = None
    """How many of its workers a job may use, if not all."""

    @property
    def state(self):
        return json.loads((self.folder / "cluster.json").read_text())

    def command(self, job, *arguments):
        settings = {
            "spark.pyspark.python": "./environment/bin/python" if self.archive else sys.executable,
            "spark.pyspark.driver.python": sys.executable,
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -Xms32m",
            "spark.cores.max": self.cores or len(self.state["pids"]) - 1,
        }
        command = [BIN / "spark-submit", "--master", self.state["master"]]
        command += ["--properties-file", ROOT / "conf" / "spark-cluster.conf"]
        command += ["--executor-cores", 1, "--executor-memory", self.executor_memory]
        command += ["--driver-memory", "3g"]
        command += ["--driver-java-options", "-XX:TieredStopAtLevel=1"]
        command += ["--archives", f"{self.archive}#environment"] if self.archive else []
        for key, value in settings.items():
            command += ["--conf", f"{key}={value}"]
        program = job if isinstance(job, Path) else ROOT / "jobs" / f"{job}.py"
        return list(map(str, [*command, program, *arguments]))

    def start(self, job, *arguments):
        return start(self.command(job, *arguments), self.folder)

    def run(self, job, *arguments):
        return finish(self.start(job, *arguments))

    def executors(self):
        workers = map(psutil.Process, self.state["pids"][1:])
        return [
            child for worker in workers for child in worker.children() if child.name() == "java"
        ]


def start(command, folder):
    """In a process group of its own, as a terminal starts a command."""
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    environment["SPARK_LOCAL_IP"] = "127.0.0.1"
    return psutil.Popen(
        list(map(str, command)),
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, status=0):
    said, _ = process.communicate(timeout=900)
    assert process.returncode == status, said
    return said


def deploy(script, *arguments):
    subprocess.run([sys.executable, ROOT / "deploy" / script, *map(str, arguments)], check=True)


@contextmanager
def running_cluster(folder, workers=2, memory="4g", packed=True):
    cluster = Cluster(folder / "cluster", folder / "environment.tar.gz" if packed else None)
    if packed and not cluster.archive.exists():
        deploy("pack_env.py", cluster.archive, "--level", 0)
    deploy("local_cluster.py", "start", cluster.folder, "--workers", workers, "--memory", memory)
    try:
        yield cluster
    finally:
        deploy("local_cluster.py", "stop", cluster.folder)


def weed_command(address, folder):
    """SeaweedFS, an S3-compatible server."""
    command = ["weed", "server", "-s3", f"-ip={address}", f"-ip.bind={address}", f"-dir={folder}"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=40", "-master.telemetry=false"]
    return [*command, "-s3.port.iceberg=0"]


def s3_settings(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def random_items(count):
    """Seeded items of Zipf-distributed words, one in fifty a near-copy of the one before."""
    rng, items = random.Random(0), []
    for n in range(count):
        words = [f"w{int(rng.paretovariate(0.25)) % 5000}" for _ in range(14)]
        if n % 50 == 49:
            words[2:] = items[-1]["stem"].split()[2:]
        items.append({"id": f"{n:06}", "stem": " ".join(words)})
    return items


def assert_same_tables(first, second, place=None):
    """Every table of two output folders, at any depth, whatever the order of their rows.

    `place` is where the first run found its inputs, which some tables name.
    """
    names = [sorted(p.relative_to(top) for p in top.rglob("*.parquet/")) for top in (first, second)]
    assert names[0] == names[1]
    assert names[0]
    for name in names[0]:
        left, right = (pd.read_parquet(top / name) for top in (first, second))
        if place and "source" in left:
            left["source"] = left["source"].str.removeprefix(place)
        assert_same_frames(left, right, str(name), check_dtype=True)


def assert_same_frames(left, right, name="table", check_dtype=False):
    times = ["first_seen", "when"]
    left, right = (_in_order(t.drop(columns=times, errors="ignore")) for t in (left, right))
    pd.testing.assert_frame_equal(left, right, check_dtype, obj=name, rtol=1e-9, atol=1e-9)


def _in_order(table):
    keys = table.select_dtypes(exclude="float").astype(str)
    keys = keys.join(table.select_dtypes("float").round(6))
    return table.loc[keys.sort_values(list(keys)).index].reset_index(drop=True)
