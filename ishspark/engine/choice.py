"""Which engine a job runs on. pyspark is imported only if it is Spark."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from ishspark.engine.base import Engine
from ishspark.errors import InputError


def is_submitted() -> bool:
    """Whether spark-submit started this program, and with it the JVM."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def wants_spark(master: str | None, remote: str | None) -> bool:
    named = master or remote or os.environ.get("SPARK_REMOTE")
    return bool(named) or is_submitted() or has_session() or _names_a_master()


def spark_engine(master: str | None, remote: str | None) -> Engine:
    from ishspark.engine import launch

    if master and remote:
        raise InputError("give --master or --remote, not both")
    if remote := remote or (None if master else os.environ.get("SPARK_REMOTE")):
        return engine_of(launch.connect(remote))
    return engine_of(launch.start(master))


def engine_of(spark: Any) -> Any:
    """The engine for a session of either kind. It changes none of the session's settings."""
    from ishspark.engine.connect import ConnectEngine
    from ishspark.engine.spark import SparkEngine

    is_connect = type(spark).__module__.startswith("pyspark.sql.connect")
    return ConnectEngine(spark) if is_connect else SparkEngine(spark)


def has_session() -> bool:
    """A notebook or a managed platform has started Spark before it calls us."""
    sql = sys.modules.get("pyspark.sql")
    return sql is not None and sql.SparkSession.getActiveSession() is not None


def _names_a_master() -> bool:
    """Spark's own ways to say where jobs run."""
    if os.environ.get("PYSPARK_SUBMIT_ARGS") or os.environ.get("MASTER"):
        return True
    home = os.environ.get("SPARK_HOME")
    if not (folder := os.environ.get("SPARK_CONF_DIR") or (home and f"{home}/conf")):
        return False
    defaults = Path(folder, "spark-defaults.conf")
    return defaults.is_file() and bool(
        re.search(rb"(?m)^\s*spark\.master\b", defaults.read_bytes())
    )
