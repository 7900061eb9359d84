"""Getting a Spark session: the running one, a server's, or one with a JVM of our own."""

import atexit
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from ishspark.errors import InputError

JAVA_ADVICE = (
    "Install Java 17 (Debian and Ubuntu: apt install openjdk-17-jre-headless; "
    "macOS: brew install --cask temurin@17; Windows: winget install Microsoft.OpenJDK.17), "
    "or point JAVA_HOME at it. Java 21 serves Spark 4 only"
)
LOG_LEVEL = "ISHSPARK_SPARK_LOG"
CONNECT_SECONDS = 20
PACKAGE, SHIPPED = Path(__file__).resolve().parents[1], "ishspark-code"
"""Our code's folder here, and the one that holds it in an executor's working folder."""
QUICK_JVM = "-XX:TieredStopAtLevel=1"
"""The JVM only schedules and copies; its optimising compiler would take a core from Python."""
DEFAULTS = {
    "spark.app.name": "ishspark",
    "spark.driver.maxResultSize": "0",
    "spark.ui.showConsoleProgress": "false",
}
LOCAL_DEFAULTS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    # Halves the time to hand a task to Python. Spark before 4.1 ignores it.
    "spark.python.unix.domain.socket.enabled": str(os.name == "posix").lower(),
    # Spare workers would take turns, and each would hold its own copy of every broadcast.
    "spark.python.factory.idleWorkerMaxPoolSize": str(os.cpu_count() or 1),
    "spark.ui.enabled": "false",
}


def start(master: str | None) -> SparkSession:
    """The running session, or a new one that ends with this process.

    `master` counts only for a new session that spark-submit did not start.
    """
    if (running := SparkSession.getActiveSession()) is not None:
        return running
    gateway = _launch(master)
    atexit.register(_shut_down, gateway)
    interrupt = signal.getsignal(signal.SIGINT)
    try:
        context = _new_context(gateway)
    except Py4JError as error:
        cause = str(getattr(error, "java_exception", error)).splitlines()[0]
        raise InputError(f"Spark did not start: {cause}") from None
    # Spark's own handler calls into the JVM, which fails in the middle of another call.
    signal.signal(signal.SIGINT, interrupt)
    atexit.register(_stop, context)
    return SparkSession(context)


def connect(remote: str) -> SparkSession:
    """A Spark Connect session. No message quotes the URL, which may hold a token."""
    try:
        if remote.startswith("local"):
            _find_java()
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            os.environ.setdefault("SPARK_SUBMIT_OPTS", QUICK_JVM)
            level = os.environ.get(LOG_LEVEL, "OFF").upper()
            settings: dict[str, Any] = DEFAULTS | LOCAL_DEFAULTS | {"spark.log.level": level}
            settings["spark.connect.grpc.binding.address"] = "127.0.0.1"
            return SparkSession.builder.config(map=settings).remote(remote).getOrCreate()
        _check_listening(remote)
        return SparkSession.builder.remote(remote).getOrCreate()
    except ImportError:
        raise InputError('Spark Connect needs an extra: pip install "ishspark[connect]"') from None
    except PySparkException as error:
        cause = str(error).splitlines()[0].replace(remote, "the URL")
        raise InputError(f"Spark Connect did not start: {cause}") from None


def _check_listening(remote: str) -> None:
    """The client would try a wrong address again and again for ten minutes."""
    import grpc
    from pyspark.sql.connect import client

    kind: Any = getattr(client, "DefaultChannelBuilder", client.ChannelBuilder)  # 4.0, 3.5
    builder = kind(remote)
    with builder.toChannel() as channel:
        try:
            grpc.channel_ready_future(channel).result(CONNECT_SECONDS)
        except grpc.FutureTimeoutError:
            raise InputError(f"no Spark Connect server answers at {builder.endpoint}") from None


def _launch(master: str | None) -> Any:
    """The gateway to spark-submit's JVM, or to a new one."""
    # Py4J logs a traceback for each call that Ctrl-C cuts short, and raises as well.
    logging.getLogger().addFilter(lambda record: "py4j" not in record.pathname)
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return launch_gateway()
    java = _find_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", "4g")
    os.environ.setdefault("SPARK_SUBMIT_OPTS", QUICK_JVM)
    conf = SparkConf(loadDefaults=False)
    if master:
        conf.setMaster(master)
    with tempfile.TemporaryFile() as log:
        quiet = {} if LOG_LEVEL in os.environ else {"stderr": log}
        try:
            return launch_gateway(conf, quiet)
        except RuntimeError:
            log.seek(0)
            raise InputError(_why_not_started(java, log.read().decode(errors="replace"))) from None


def _shut_down(gateway: Any) -> None:
    """End a JVM that we launched, and wait until it is gone."""
    if (process := gateway.proc) is None:
        return
    process.stdin.close()  # its signal to exit
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=os.path.join(home, "bin") if home else None)
    if java is None:
        where = f"in JAVA_HOME ({home})" if home else "on this machine"
        raise InputError(f"Spark needs Java, and there is none {where}. {JAVA_ADVICE}")
    return java


def _why_not_started(java: str, log: str) -> str:
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', banner)
    if version is None or int(version[1]) < 17:
        return f"Spark needs Java 17 or later, which {java} is not. {JAVA_ADVICE}"
    causes = [line for line in log.splitlines() if not line.startswith(("\t", "WARNING"))]
    return "Spark did not start:\n" + "\n".join(causes[-5:])


def _new_context(gateway: Any) -> SparkContext:
    conf = SparkConf(_jvm=gateway.jvm)
    is_local = conf.get("spark.master", "local").startswith("local")
    for key, value in (DEFAULTS | LOCAL_DEFAULTS if is_local else DEFAULTS).items():
        conf.setIfMissing(key, value)
    # A failed task's trace can quote item text, so the log is off unless it is asked for.
    conf.setIfMissing("spark.log.level", os.environ.get(LOG_LEVEL, "OFF").upper())
    if is_local and not conf.contains("spark.pyspark.python"):
        os.environ["PYSPARK_PYTHON"] = sys.executable
    archives = map(conf.contains, ["spark.archives", "spark.yarn.dist.archives"])
    if not is_local and not any(archives) and PACKAGE.is_dir():
        _ship_code(conf)
    return SparkContext(conf=conf, gateway=gateway)


def _stop(context: SparkContext) -> None:
    with suppress(Py4JError, OSError), warnings.catch_warnings(action="ignore"):
        context.stop()  # after Ctrl-C the JVM may be gone already


def _ship_code(conf: SparkConf) -> None:
    """For executors that have our dependencies but were given no packed environment.

    Spark unpacks a tar file with its dates, so Numba's compiled kernels stay valid.
    """
    folder = tempfile.mkdtemp(prefix="ishspark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with tarfile.open(file := Path(folder, "ishspark.tar.gz"), "w:gz", compresslevel=1) as archive:
        archive.add(PACKAGE, "ishspark")
    conf.set("spark.archives", f"{file.as_uri()}#{SHIPPED}")
    path = conf.get("spark.executorEnv.PYTHONPATH")
    conf.setExecutorEnv("PYTHONPATH", f"{SHIPPED}:{path}" if path else SHIPPED)
