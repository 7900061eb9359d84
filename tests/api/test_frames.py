"""Each function gives the command's tables, from pandas, a classic frame and a Connect frame."""

import json
import os
import shutil
import tempfile
import threading
import time

import pandas as pd
import pytest

import ishspark
from ishspark import InputError, ResultWarning
from tests.support.cluster import ROOT, assert_same_frames, random_items

pytestmark = pytest.mark.filterwarnings("ignore::ishspark.ResultWarning")


def as_typed(file):
    return pd.read_csv(file, dtype=str, keep_default_na=False)


def posts(examples):
    return pd.read_json(examples / "collected" / "forum.jsonl", lines=True, dtype=False).astype(str)


def files(examples):
    paths = sorted((examples / "collected").iterdir())
    return pd.DataFrame(
        {"path": [p.name for p in paths], "content": map(type(paths[0]).read_bytes, paths)}
    )


@pytest.fixture(scope="module")
def scorer(examples):
    return ishspark.train_scorer(as_typed(examples / "responses.csv"))


@pytest.fixture(scope="module")
def calls(examples, scorer):
    """Each takes what makes a frame of its kind, and the session if there is one."""
    bank, models = as_typed(examples / "bank.csv"), examples / "models" / "sale-price.yaml"
    pool = ishspark.generate_items(examples / "models", sample=20)[["id", "stem", "model"]]
    trained, new = (as_typed(examples / f"{name}.csv") for name in ("responses", "new_responses"))
    trained = trained[trained.prompt_id == trained.prompt_id[0]]
    scores = ishspark.score_responses(new, scorer, all_tables=True).tables["scores"]
    scores = scores[["prompt_id", "response_id", "label", "predicted", "confidence"]]
    every = {"all_tables": True}
    return {
        "enemies": lambda frame, _: ishspark.find_enemies(frame(bank), **every),
        "posts": lambda frame, _: ishspark.find_leaks(frame(bank), frame(posts(examples)), **every),
        "files": lambda frame, _: ishspark.find_leaks(bank, frame(files(examples)), **every),
        "generate": lambda _, spark: ishspark.generate_items(models, spark=spark, **every),
        "train": lambda frame, _: ishspark.train_scorer(frame(trained)).result,
        "score": lambda frame, _: ishspark.score_responses(frame(new), scorer, **every),
        "evaluate": lambda frame, _: ishspark.evaluate_scores(frame(scores)),
        "audit": lambda frame, _: ishspark.audit_items(frame(pool), **every),
        "select": lambda frame, _: ishspark.select_items(
            frame(bank), 5, against=frame(pool), **every
        ),
    }


@pytest.mark.parametrize(
    "name",
    ["enemies", "posts", "files", "train", "score", "evaluate", "generate", "audit", "select"],
)
def test_every_kind_of_frame_gives_the_same_result(calls, name, spark, connect):
    expected = calls[name](lambda frame: frame, None)
    assert len(next(iter(expected.tables.values())))
    for session in (spark, connect):
        found = calls[name](session.createDataFrame, session)
        assert (found.summary, list(found.tables)) == (expected.summary, list(expected.tables))
        for table, frame in found.tables.items():
            assert frame.sparkSession is session
            assert_same_frames(frame.toArrow().to_pandas(), expected.tables[table], table)


def test_a_frame_is_read_as_its_file_is(cli, examples, tmp_path):
    bank = as_typed(examples / "bank.csv").rename(columns={"id": "ItemID", "stem": "Question"})
    bank.loc[3, "Question"] = ""
    bank.to_csv(tmp_path / "bank.csv", index=False)
    cli("enemies", tmp_path / "bank.csv", "--out", tmp_path / "out")
    expected = pd.read_parquet(tmp_path / "out" / "enemies.parquet")
    for given in (bank, bank.set_index("ItemID")):
        with pytest.warns(ResultWarning, match=r"1 row\(s\) were not used. items, row 4") as warned:
            assert_same_frames(ishspark.find_enemies(given), expected)
        assert warned[0].filename == __file__


def test_a_frame_of_posts_gives_the_leaks_of_its_file(cli, examples, tmp_path):
    posts(examples).to_parquet(file := tmp_path / "posts.parquet")
    cli("leaks", examples / "bank.csv", "--sources", file, "--out", tmp_path / "out")
    expected = pd.read_parquet(tmp_path / "out" / "leaks.parquet")
    found = ishspark.find_leaks(as_typed(examples / "bank.csv"), posts(examples))
    same = ["id", "row", "url", "kind", "score"]
    assert len(found)
    assert_same_frames(found[same], expected[same])


def test_a_column_of_mixed_types_is_text():
    items = pd.DataFrame({"id": [1, "b"], "stem": ["What is the capital of France?"] * 2})
    assert ishspark.find_enemies(items)[["id_a", "id_b"]].values.tolist() == [["1", "b"]]


@pytest.mark.parametrize("name", ["find_enemies", "find_pairs", "audit_items", "similar_pairs"])
def test_another_language_is_pointed_out(name):
    towns = ["la France", "la Suisse", "la Belgique", "l'Italie", "l'Espagne", "la Grèce"] * 4
    stems = [
        f"Quelle est la ville qui est dans le nord de {t} et sur la route {n} ?"
        for n, t in enumerate(towns)
    ]
    with pytest.warns(ResultWarning, match='looks like French.*language="fr"'):
        getattr(ishspark, name)(pd.DataFrame({"stem": stems}))


def test_only_the_returned_tables_outlast_a_call(spark, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    bank = as_typed(examples / "bank.csv")
    ishspark.find_pairs(bank)
    assert os.listdir(tmp_path) == []
    ishspark.find_pairs(spark.createDataFrame(bank))
    assert {file.parent.name for file in tmp_path.rglob("*") if file.is_file()} == {"pairs.parquet"}
    assert [folder.stat().st_mode & 0o777 for folder in tmp_path.iterdir()] == [0o700]


def test_without_a_shared_folder_the_driver_works_alone(spark, examples, monkeypatch):
    monkeypatch.setattr("ishspark.engine.spark_tables.sees", lambda *_: False)
    bank = as_typed(examples / "bank.csv")
    with pytest.warns(ResultWarning, match="spark.ishspark.workDir"):
        found = ishspark.find_pairs(spark.createDataFrame(bank))
    assert_same_frames(found.toPandas(), ishspark.find_pairs(bank))


def test_our_error_cancels_no_job_of_the_users(spark, tmp_path):
    def wait(_):
        (tmp_path / "begun").touch()
        while not (tmp_path / "go").exists():
            time.sleep(0.05)
        return "whole"

    found = []
    job = spark.sparkContext.parallelize([0], 1).map(wait)
    thread = threading.Thread(target=lambda: found.extend(job.collect()))
    thread.start()
    while not (tmp_path / "begun").exists():
        time.sleep(0.05)
    try:
        with pytest.raises(InputError, match="is also that of"):
            ishspark.find_pairs(
                spark.createDataFrame([("a", "One?")] * 2, "id string, stem string")
            )
    finally:
        (tmp_path / "go").touch()
        thread.join()
    assert (found, list(spark.sparkContext.getJobTags())) == (["whole"], [])


def test_a_command_reads_and_writes_catalog_tables(cli, spark, examples, tmp_path):
    spark.sql(f"CREATE DATABASE exams LOCATION '{tmp_path}/exams'")
    spark.createDataFrame(as_typed(examples / "bank.csv")).write.saveAsTable("exams.items")

    def pairs(prefix, *flags, bank="table:exams.items"):
        return cli("pairs", bank, "--out-tables", prefix, "--out", tmp_path / "out", *flags)

    assert pairs("exams.may_").status == pairs("exams.may_", "--overwrite").status == 0
    expected = ishspark.find_pairs(as_typed(examples / "bank.csv"))
    assert_same_frames(spark.table("exams.may_pairs").toPandas(), expected)
    assert "exams.items: ishspark did not write it" in pairs("exams.", "--overwrite").stderr
    assert "no name of a table" in pairs("x; drop table y", "--overwrite").stderr
    assert "cannot be found" in pairs("exams.a_", "--overwrite", bank="table:exams.no").stderr


def test_a_large_frame_is_read_by_the_executors_as_one_table(spark, monkeypatch):
    monkeypatch.setattr("ishspark.formats.tables.READ_AT_ONCE_BYTES", 0)
    items = pd.DataFrame(random_items(2400))
    frame = spark.createDataFrame(items).repartition(2)
    found = ishspark.find_pairs(frame, all_tables=True)
    assert found.notes == ["part-0000000.parquet: read id, stem"]
    assert_same_frames(found.tables["pairs"].toPandas(), ishspark.find_pairs(items))


def test_a_failed_gate_is_a_warning_and_part_of_the_result(examples):
    bank, forms = (as_typed(examples / f"{name}.csv") for name in ("bank", "forms"))
    with pytest.warns(ResultWarning, match="Failed: "):
        result = ishspark.find_enemies(
            bank, forms=forms, verdicts=examples / "verdicts.csv", all_tables=True
        )
    assert (
        result.failed_gates
        and len(result.tables["form_conflicts"])
        and len(result.tables["verdicts"])
    )


def test_a_stream_is_scored_as_a_frame_is(spark, scorer, examples, tmp_path):
    new = as_typed(examples / "new_responses.csv")
    (tmp_path / "arriving").mkdir()
    new.to_parquet(tmp_path / "arriving" / "first.parquet")
    scorer.save(tmp_path / "model")
    stream = spark.readStream.schema(spark.createDataFrame(new).schema).parquet(
        f"{tmp_path}/arriving"
    )
    scores = ishspark.score_responses(stream, tmp_path / "model").writeStream.trigger(
        availableNow=True
    )
    scores.start(f"{tmp_path}/scores", checkpointLocation=f"{tmp_path}/state").awaitTermination()
    found = spark.read.parquet(f"{tmp_path}/scores").toArrow().to_pandas()
    assert_same_frames(found, ishspark.score_responses(new, scorer))
    with pytest.raises(InputError, match="foreachBatch"):
        ishspark.find_enemies(stream)


def test_the_manuals_notebook_runs(spark, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    spark.sql(f"CREATE DATABASE tour LOCATION '{tmp_path}/tour'")
    names = {}
    for cell in json.loads((ROOT / "docs" / "notebook.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert all(spark.table(f"tour.{name}").count() for name in ("enemies", "retire", "metrics"))
