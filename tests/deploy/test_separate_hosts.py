"""Two workers and a driver, each in a network namespace of its own, that share only a bucket."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, chdir, suppress

import psutil
import pytest
from pyspark.find_spark_home import _find_spark_home

from tests.support.banks import write_bank
from tests.support.cluster import (
    BIN,
    assert_same_tables,
    random_items,
    s3_settings,
    weed_command,
)

pytestmark = [
    pytest.mark.drill,
    pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="needs root"),
    pytest.mark.skipif(not all(map(shutil.which, ["weed", "ip"])), reason="needs weed and ip"),
]

ADDRESSES = ["10.77.0.1", "10.77.0.2", "10.77.0.3"]
"""The first host has the driver, the master and the bucket."""
MASTER = f"spark://{ADDRESSES[0]}:7077"
COMMANDS = [
    "generate @in/models --sample 40 --out @out/pool",
    "audit @out/pool --out @out/audit",
    "train @in/responses.csv --prompts @in/prompts.csv --out @out/model",
    "leaks @in/bank.csv --sources @in/collected --out @out/leaks",
    "enemies @in/large.jsonl --out @out/enemies",
    "score @in/new_responses.csv --prompts @in/prompts.csv --model @out/model --out @out/scores",
]
DRIVER = f"""
import os, pandas, pyspark.sql, ishspark
from pyarrow import fs
from ishspark.cli.app import run

s3 = fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], allow_bucket_creation=True)
s3.create_dir("exams")
fs.copy_files("in", "exams/in", destination_filesystem=s3)
for command in {COMMANDS!r}:
    open(command.split()[0] + ".begun", "w").close()
    assert run(command.replace("@", "s3://exams/").split()) == 0, command
for file in s3.get_file_info(fs.FileSelector("exams/out", recursive=True)):
    if file.is_file:
        os.makedirs(os.path.dirname(file.path), exist_ok=True)
        open(file.path, "wb").write(s3.open_input_stream(file.path).read())

spark = pyspark.sql.SparkSession.getActiveSession()
spark.conf.set("spark.ishspark.workDir", "s3://exams/work")
bank = pandas.read_csv("in/bank.csv", dtype=str, keep_default_na=False)
assert ishspark.find_pairs(spark.createDataFrame(bank)).count() == len(ishspark.find_pairs(bank))
"""
SETTINGS = {
    "spark.driver.host": ADDRESSES[0],
    "spark.executor.memory": "512m",
    "spark.default.parallelism": 2,
    "spark.pyspark.python": sys.executable,
    "spark.speculation": "true",
    "spark.speculation.quantile": 0.1,
    "spark.speculation.multiplier": 1,
    "spark.speculation.efficiency.enabled": "false",
    "spark.ui.enabled": "false",
}


def ip(line):
    subprocess.run(["ip", *line.split()], check=True)


@pytest.fixture
def on_host(tmp_path):
    """Starts a program on a host. A worker sees a read-only disk, and its own for the test's."""
    hosts = [f"ishspark-{os.getpid()}-{n}" for n in range(len(ADDRESSES))]

    def start(host, name, command):
        own = f"mount -o remount,bind,ro / && mount -t tmpfs own {tmp_path} && " if host else ""
        environment = os.environ | s3_settings(f"http://{ADDRESSES[0]}:8333")
        environment |= {"SPARK_LOCAL_IP": ADDRESSES[host], "SPARK_LOCAL_HOSTNAME": ADDRESSES[host]}
        environment |= dict.fromkeys(["HOME", "TMPDIR", "SPARK_LOCAL_DIRS"], str(tmp_path))
        environment["JAVA_TOOL_OPTIONS"] = f"-XX:TieredStopAtLevel=1 -Djava.io.tmpdir={tmp_path}"
        environment["SPARK_HOME"], environment["ISHSPARK_SPARK_LOG"] = _find_spark_home(), "INFO"
        if host:
            environment.pop("PYTHONPATH", None)
        shell = ["sh", "-c", f'{own}cd {tmp_path} && exec "$@"', "sh"]
        process = psutil.Popen(
            ["ip", "netns", "exec", hosts[host], *shell, *map(str, command)],
            env=environment,
            stdout=stack.enter_context((tmp_path / f"{name}.log").open("w")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        stack.callback(kill, process)
        return process

    with ExitStack() as stack:
        for host in hosts:
            ip(f"netns add {host}")
            stack.callback(ip, f"netns delete {host}")
            ip(f"-n {host} link set lo up")
        ip(f"-n {hosts[0]} link add lan type bridge")
        for n, host in enumerate(hosts[1:]):
            ip(f"-n {hosts[0]} link add port{n} type veth peer name lan netns {host}")
            ip(f"-n {hosts[0]} link set port{n} master lan up")
        for host, address in zip(hosts, ADDRESSES, strict=True):
            ip(f"-n {host} address add {address}/24 dev lan")
            ip(f"-n {host} link set lan up")
        yield start


def kill(process):
    """With its Python workers, which make groups of their own."""
    with suppress(psutil.NoSuchProcess):
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(signal.SIGKILL)


def wait_until(is_so, process):
    while not is_so():
        assert process.poll() is None
        time.sleep(0.05)


def is_at_work(worker):
    with suppress(psutil.NoSuchProcess):
        pythons = [each for each in worker.children(recursive=True) if "python" in each.name()]
        return any(each.status() == psutil.STATUS_RUNNING for each in pythons)


def test_the_tables_are_the_local_ones_though_a_worker_dies(on_host, cli, examples, tmp_path):
    shutil.copytree(examples, tmp_path / "in", ignore=shutil.ignore_patterns("__*"))
    write_bank(tmp_path / "in" / "large.jsonl", random_items(2500))
    (tmp_path / "driver.py").write_text(DRIVER)
    (tmp_path / "bucket").mkdir()
    on_host(0, "weed", weed_command(ADDRESSES[0], tmp_path / "bucket"))
    daemon = [f"{_find_spark_home()}/bin/spark-class"]
    master = on_host(0, "master", [*daemon, "org.apache.spark.deploy.master.Master"])
    daemon += ["org.apache.spark.deploy.worker.Worker", "-c", 1, "-d", tmp_path / "work", MASTER]
    workers = [on_host(host, f"worker-{host}", daemon) for host in (1, 2)]
    log = tmp_path / "master.log"
    wait_until(lambda: log.read_text().count("Registering worker") == 2, master)

    settings = [part for key, value in SETTINGS.items() for part in ("--conf", f"{key}={value}")]
    driver = on_host(
        0, "driver", [BIN / "spark-submit", "--master", MASTER, *settings, "driver.py"]
    )
    wait_until(lambda: (tmp_path / "enemies.begun").exists() and is_at_work(workers[1]), driver)
    kill(workers[1])
    status, said = driver.wait(1200), (tmp_path / "driver.log").read_text()
    assert status == 0, said[-5000:]
    assert "Lost executor" in said and "as speculatable" in said

    with chdir(tmp_path):
        assert {cli(*command.replace("@", "").split()).status for command in COMMANDS} == {0}
    assert_same_tables(tmp_path / "exams" / "out", tmp_path / "out", "s3://exams/")
