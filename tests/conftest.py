import os
import socket
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture(scope="session", autouse=True)
def _in_this_process(tmp_path_factory):
    """Jobs use neither another test's Spark session, nor processes that a patch would not reach."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ISHSPARK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr("ishspark.engine.choice.has_session", lambda: False)
        patch.setattr("ishspark.engine.local.ALONE_SECONDS", 3600)
        patch.setattr("ishspark.job.job.Job.start_workers", lambda *_: None)
        yield


@pytest.fixture(scope="session")
def spark():
    from ishspark.engine.launch import start

    return start("local[2]")


@pytest.fixture(scope="session")
def connect(spark):
    """A Spark Connect session. Its server runs in the JVM of `spark`, which saves a start."""
    from pyspark.sql.connect.session import SparkSession

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    context = spark._jsc.sc()
    context.conf().set("spark.connect.grpc.binding.address", "127.0.0.1")
    context.conf().set("spark.connect.grpc.binding.port", str(port))
    spark._jvm.org.apache.spark.sql.connect.service.SparkConnectService.start(context)
    return SparkSession(f"sc://127.0.0.1:{port}")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ISHSPARK_DATA"):
        pytest.skip("needs the public data sets: set ISHSPARK_DATA")
    return Path(os.environ["ISHSPARK_DATA"])


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "ishspark" / "examples"


@pytest.fixture(scope="session")
def cli():
    """Run a command in this process. It takes Spark only with `--master`."""
    from contextlib import redirect_stderr, redirect_stdout
    from io import StringIO

    from ishspark.cli.app import run

    def run_command(*arguments):
        with redirect_stdout(StringIO()) as stdout, redirect_stderr(StringIO()) as stderr:
            status = run(list(map(str, arguments)))
        return Outcome(status, stdout.getvalue(), stderr.getvalue())

    return run_command


@pytest.fixture(scope="session")
def demo(cli, tmp_path_factory):
    """The demo's folder, from the local engine. Tests share it, so copy what you change."""
    out = tmp_path_factory.mktemp("demo")
    assert cli("demo", "--out", out).status == 0
    return out


@pytest.fixture(scope="module")
def browser():
    from tests.support.reports import chromium

    with chromium() as running:
        yield running
