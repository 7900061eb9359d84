import json
import shutil
import sys

import pytest

from ishspark.cli.demo_steps import STEPS
from tests.support.cluster import assert_same_tables, finish, start


def engines(out):
    manifests = [json.loads((out / step.name / "manifest.json").read_text()) for step in STEPS]
    assert all(f"Engine: {each['engine']['name']}" in each["summary"][-1] for each in manifests)
    return {each["engine"]["name"] for each in manifests}


@pytest.mark.parametrize(
    ("flag", "name"),
    [("--master", "Spark"), pytest.param("--remote", "Spark Connect", marks=pytest.mark.drill)],
)
def test_every_job_gives_the_tables_of_the_local_engine(demo, tmp_path, flag, name):
    out = tmp_path / "out"
    command = [sys.executable, "-m", "ishspark", "demo", flag, "local[2]", "--out", out]
    finish(start(command, tmp_path))
    assert (engines(demo), engines(out)) == ({"local"}, {name})
    assert_same_tables(out, demo)


@pytest.mark.drill
def test_a_month_on_spark_gives_the_tables_of_the_local_engine(cli, examples, tmp_path):
    months = []
    for name, flags in {"local": [], "Spark": ["--master", "local[2]"]}.items():
        home = shutil.copytree(examples, tmp_path / name)
        given = ["--bank", home / "bank.csv", "--sources", home / "collected"]
        assert cli("run", home / "my.toml", "--init", *given).status == 0
        assert cli("run", home / "my.toml", *flags).status == 3  # there are findings to review
        [month] = (home / "results").glob("*/")
        steps = [json.loads(file.read_text()) for file in month.glob("*/manifest.json")]
        assert [step["engine"]["name"] for step in steps] == [name] * 3
        months.append(month)
    assert_same_tables(*months)
