import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from tests.support.banks import read_pairs, write_bank
from tests.support.cluster import BIN, ROOT, assert_same_tables, finish, random_items, start


def test_a_submitted_job_runs_on_spark_and_gives_the_local_tables(cli, examples, tmp_path):
    submit = [BIN / "spark-submit", "--properties-file", ROOT / "conf" / "spark-laptop.conf"]
    job = [ROOT / "jobs" / "enemies.py", examples / "bank.csv", "--out", tmp_path / "spark"]
    assert "Engine: Spark" in finish(start([*submit, *job], tmp_path))
    cli("enemies", examples / "bank.csv", "--out", tmp_path / "local")
    assert_same_tables(tmp_path / "spark", tmp_path / "local")


def test_the_package_reads_its_data_from_a_zip_as_py_files_sends_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        for file in (ROOT / "ishspark").rglob("*"):
            if "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(ROOT))
    program = (
        "import sys; sys.path.insert(0, 'code.zip'); import ishspark.review.panel; "
        "from ishspark.enemies import network; from ishspark.matching import words; "
        "words.trained(); print(words.__file__.startswith('code.zip'), *network.shipped())"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert said.split() == ["True", "words", "encoder"]


@pytest.mark.drill
def test_without_an_archive_a_job_sends_its_code_and_models(cluster, cli, examples, tmp_path):
    program = tmp_path / "job.py"
    command = ["enemies", str(examples / "bank.csv"), "--out"]
    program.write_text(
        "import ishspark, pyspark\n"
        "from ishspark.cli.app import run\n"
        f"status = run({[*command, str(tmp_path / 'cluster')]})\n"
        "tasks = pyspark.SparkContext.getOrCreate().parallelize([0])\n"
        "print(tasks.map(lambda _: ishspark.__file__).collect())\n"
        "raise SystemExit(status)"
    )
    assert "ishspark-code/ishspark/__init__.py" in replace(cluster, archive=None).run(program)
    cli(*command, tmp_path / "local")
    assert_same_tables(tmp_path / "cluster", tmp_path / "local")


@pytest.mark.drill
def test_a_scan_gives_the_tables_of_local_mode(cluster, cli, tmp_path):
    bank = write_bank(tmp_path / "bank.jsonl", random_items(6000))
    said = cluster.run("pairs", bank, "--master", "local[1]", "--out", tmp_path / "cluster")
    assert "--master is not used" in said
    spark = json.loads((tmp_path / "cluster" / "manifest.json").read_text())["engine"]
    assert (spark["master"], spark["cores"]) == (cluster.state["master"], 2)
    cli("pairs", bank, "--out", tmp_path / "local")
    assert len(read_pairs(tmp_path / "local")) >= 100
    assert_same_tables(tmp_path / "cluster", tmp_path / "local")


@pytest.mark.drill
def test_training_and_scoring_give_the_tables_of_local_mode(cluster, cli, examples, tmp_path):
    def commands(folder):
        prompts = ["--prompts", examples / "prompts.csv", "--out"]
        train = ["train", examples / "responses.csv", "--references", "graph", *prompts]
        score = ["score", examples / "new_responses.csv", "--model", folder / "model", *prompts]
        return [
            list(map(str, each)) for each in ([*train, folder / "model"], [*score, folder / "s"])
        ]

    # One application for both, since each unpacks the environment anew.
    program = tmp_path / "train_and_score.py"
    program.write_text(
        "from ishspark.cli.app import run\n"
        f"raise SystemExit(max(map(run, {commands(tmp_path / 'cluster')})))"
    )
    cluster.run(program)
    assert [cli(*command).status for command in commands(tmp_path / "local")] == [0, 0]
    assert_same_tables(tmp_path / "cluster", tmp_path / "local")


@pytest.mark.drill
def test_every_job_gives_the_tables_of_local_mode(cluster, cli, tmp_path):
    cluster.run("demo", "--out", tmp_path / "cluster")
    assert cli("demo", "--out", tmp_path / "local").status == 0
    assert_same_tables(tmp_path / "cluster", tmp_path / "local")
