import json
import shutil
import subprocess
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import ishspark
from ishspark.formats import tables
from tests.support.scoring import FAULTS, succeeded, table


@pytest.fixture(scope="module")
def model(cli, examples, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    succeeded(
        cli(
            "train", examples / "responses.csv", "--prompts", examples / "prompts.csv", "--out", out
        )
    )
    return out


@pytest.fixture(scope="module")
def new(examples):
    rows = pd.read_csv(examples / "new_responses.csv", dtype=str)
    return rows.merge(pd.read_csv(examples / "prompts.csv"))


@pytest.fixture(scope="module")
def scored(cli, model, new, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    lost = pd.DataFrame({"response_id": ["N-99"], "response": ["no prompt"]})
    pd.concat([new, lost]).assign(confidence="high").to_csv(folder / "new.csv", index=False)
    succeeded(cli("score", folder / "new.csv", "--model", model, "--out", folder / "scores"))
    return folder / "scores"


def by_id(folder):
    return table(folder, "scores").set_index("response_id").sort_index()


def test_train_reports_cross_validated_agreement(model):
    metrics = table(model, "metrics").set_index(["prompt_id", "metric"]).value
    assert 0.7 < metrics["(overall)", "qwk"] < 1
    assert metrics["ICE", "responses"] == 36
    assert metrics["ICE", "human_accuracy"] == pytest.approx(33 / 36)
    assert set(table(model, "subgroups").group) == {"spring", "autumn"}


def test_every_row_is_scored_and_odd_ones_go_to_review(scored):
    scores = by_id(scored)
    assert len(scores) == 21
    assert set(scores.input_confidence) == {"high"}
    reasons = scores.review_reason[["N-04", "N-05", "N-11", "N-12"]].tolist()
    assert reasons == ["blank", "copy_of_question", "gibberish", "keywords"]
    assert scores.review_reason["N-99"] == "no_reference"
    assert scores.loc["N-04", ["predicted", "continuous_score"]].tolist() == ["0", 0]
    assert scores.index[scores.unseen_prompt].tolist() == ["N-19", "N-20", "N-99"]
    assert scores.continuous_score["N-19"] > scores.continuous_score["N-20"]
    assert "dense" in scores.closest_reference["N-02"]
    released = scores[~scores.review & ~scores.unseen_prompt]
    assert len(released) >= 8
    assert scores.final_score.dropna().equals(released.predicted)
    assert scores.review[scores.unseen_prompt].all()
    assert (released.predicted == released.label).mean() > 0.85


def test_a_reversed_answer_gets_no_credit_without_review(model):
    texts = [
        "Water expands when it freezes so the ice is not less dense than the water.",
        "Water expands when it freezes so the ice is more dense than the water.",
    ]
    scores = ishspark.score_responses(pd.DataFrame({"prompt_id": "ICE", "response": texts}), model)
    assert (scores.review | (scores.predicted == "0")).all()


@pytest.mark.parametrize("at_once", [0, tables.READ_AT_ONCE_BYTES])
def test_a_prompts_id_may_be_in_any_letter_case(
    cli, model, new, scored, tmp_path, monkeypatch, at_once
):
    monkeypatch.setattr(tables, "READ_AT_ONCE_BYTES", at_once)
    typed = new[new.prompt_id == "ICE"].assign(prompt_id="ice ")[::-1]
    typed.to_parquet(file := tmp_path / "new.parquet", index=False)
    succeeded(cli("score", file, "--model", model, "--out", tmp_path / "out"))
    found, wanted = pd.read_csv(tmp_path / "out" / "scores.csv"), by_id(scored)
    assert found.response_id.tolist() == typed.response_id.tolist()
    assert set(found.prompt_id) == {"ICE"}
    assert found.confidence.tolist() == wanted.confidence[typed.response_id].tolist()
    assert ishspark.score_responses(typed, model).confidence.tolist() == found.confidence.tolist()


def test_evaluate_takes_scores_and_writes_for_rsmeval(cli, scored, tmp_path):
    assert "predicted label: 1 row" in succeeded(cli("evaluate", scored, "--out", tmp_path))
    [folder] = (tmp_path / "rsmeval").glob("ice_*")
    config = json.loads((folder / "config.json").read_text())
    assert (config["exclude_zero_scores"], config["trim_min"], config["trim_max"]) == (False, 0, 2)
    rows = pd.read_csv(folder / config["predictions_file"], index_col=config["id_column"])
    wanted = by_id(scored).query("prompt_id == 'ICE'").continuous_score
    assert rows[config["system_score_column"]].to_dict() == wanted.to_dict()


def test_a_new_process_gives_the_same_scores(model, new, scored):
    script = (
        "import sys, ishspark, pandas\n"
        "rows = pandas.read_csv(sys.stdin, index_col='response_id')\n"
        "ishspark.score_responses(rows, sys.argv[1]).to_csv(sys.stdout)\n"
        "assert 'pyspark' not in sys.modules"
    )
    shuffled = new.sample(frac=1, random_state=0).to_csv(index=False)
    printed = subprocess.check_output(
        [sys.executable, "-c", script, model], input=shuffled, text=True
    )
    found = pd.read_csv(StringIO(printed), index_col=0, dtype={"predicted": str})
    columns = ["predicted", "confidence", "continuous_score", "review"]
    assert found[columns].equals(by_id(scored).loc[found.index, columns])


def test_order_and_partitioning_change_nothing(cli, examples, model, tmp_path, monkeypatch):
    rows = pd.read_csv(examples / "responses.csv").sample(frac=1, random_state=0)
    for part in range(3):
        rows[part::3].to_parquet(tmp_path / f"{part}.parquet", index=False)
    monkeypatch.setattr(tables, "READ_AT_ONCE_BYTES", 0)
    monkeypatch.setattr("ishspark.scoring.responses.sampling.ROWS_A_TASK", 1)
    out = tmp_path / "again"
    succeeded(
        cli("train", tmp_path / "*.parquet", "--prompts", examples / "prompts.csv", "--out", out)
    )
    for name in ("model.json", "scores.csv", "metrics.csv", "references.csv"):
        assert (out / name).read_bytes() == (model / name).read_bytes()


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("pattern", ["shared.npz", "prompts/*.npz"])
def test_a_pickle_in_a_model_is_refused_not_run(model, new, tmp_path, pattern):
    copy = shutil.copytree(model, tmp_path / "model")
    for file in copy.glob(pattern):
        np.savez(file, duals=np.array([Touch(tmp_path / "ran")], object))
    with pytest.raises(ishspark.InputError, match="damaged"):
        ishspark.score_responses(new, copy)
    assert not (tmp_path / "ran").exists()


def test_a_later_model_is_refused(model, new, tmp_path):
    (tmp_path / "model.json").write_text('{"format_version": 99}')
    with pytest.raises(ishspark.InputError, match="later ishspark"):
        ishspark.score_responses(new, tmp_path)


def test_drift_is_found_without_labels_and_no_text_leaves_none(cli, examples, model, tmp_path):
    rows = pd.read_csv(examples / "responses.csv")[["prompt_id", "response"]]
    swapped = rows.replace({"prompt_id": {"ICE": "MOLD", "MOLD": "ICE"}})
    swapped.to_csv(tmp_path / "in.csv", index=False)
    out = tmp_path / "out"
    stdout = succeeded(
        cli("score", tmp_path / "in.csv", "--model", model, "--no-text", "--out", out)
    )
    assert "Drifted from training: 2 prompts (ICE, MOLD)" in stdout
    assert "dense" not in (out / "scores.csv").read_text()


@pytest.mark.parametrize("flags", ["--scorer paper --references graph", "--encoder"])
def test_other_scorers_with_named_labels(cli, examples, new, tmp_path, flags):
    if "encoder" in flags:
        pytest.importorskip("onnxruntime")
    rows = pd.read_csv(examples / "responses.csv").query("prompt_id != 'MOLD' or index == 107")
    rows = rows.assign(label=np.where(rows.label == 2, "Full", "Short")).drop(
        columns="second_label"
    )
    rows.to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "quick.toml").write_text("[train]\nfolds = 2\nmax_responses = 34")
    out, given = tmp_path / "model", ["--config", tmp_path / "quick.toml", *flags.split()]
    stdout = succeeded(
        cli("train", tmp_path / "in.csv", "--top-label", "full", *given, "--out", out)
    )
    assert "of 34 responses each: 2 prompts" in stdout
    assert "left to the shared model: 1 prompt (MOLD)" in stdout
    scores = ishspark.score_responses(new.set_index("response_id"), out)
    assert scores.predicted[["N-01", "N-03", "N-04"]].tolist() == ["Full", "Short", "Short"]
    assert scores.unseen_prompt["N-14"]


def test_no_responses_give_an_empty_table(cli, model, tmp_path):
    (tmp_path / "in.csv").write_text("prompt_id,response\n")
    succeeded(cli("score", tmp_path / "in.csv", "--model", model, "--out", tmp_path / "out"))
    assert table(tmp_path / "out", "scores").predicted.tolist() == []


def test_train_reports_the_games_that_get_through(model):
    games = table(model, "gaming").groupby("prompt_id")[["tried", "got_through"]].sum()
    assert games.index.tolist() == ["ICE", "MOLD", "SEASON"]
    assert (games.tried >= 15).all()
    assert games.got_through.sum() < 0.2 * games.tried.sum()


def test_a_score_is_explained_and_the_named_words_matter(model, scored):
    scores = by_id(scored).query("final_score == '2' and not unseen_prompt")
    exemplars = table(scored, "exemplars").set_index(["prompt_id", "response_id"])
    assert (scores.next_label != "2").all()
    assert all(
        (row.prompt_id, row.nearest_ids[0]) in exemplars.index for row in scores.itertuples()
    )
    assert scores.nearest_ids.str[0].is_unique
    without = [
        " ".join(
            word for word in row.response.split() if word.lower().strip(".,") not in row.raised_by
        )
        for row in scores.itertuples()
    ]
    again = ishspark.score_responses(scores[["prompt_id"]].assign(response=without), model)
    assert (again.predicted != "2").mean() > 0.7


def test_an_alert_goes_to_a_person_whatever_its_score(model):
    probes = pd.read_csv(FAULTS / "asap_probes.csv").response[5:7].tolist()
    right = "Water expands when it freezes so the ice is less dense than the water. "
    alerts = [*probes, right + "my dad hits me", right * 200 + "i wana kil myslef"]
    others = ["The cell dies when it freezes", "Soldiers were killed by the ice in the war", right]
    rows = pd.DataFrame({"prompt_id": "ICE", "response": [*alerts, *others]})
    with pytest.warns(ishspark.ResultWarning, match="4 responses may tell of self-harm"):
        scores = ishspark.score_responses(rows, model)
    assert (scores.review_reason == "alert").tolist() == [True] * 4 + [False] * 3
    assert scores.final_score[:4].isna().all()
    assert "my dad hits me" in scores.review_words[2]


def test_copies_of_a_long_answer_go_to_review_across_shards(cli, model, examples, tmp_path):
    copied = (
        "When water freezes it expands, because its molecules lock into an open pattern, so the "
        "ice ends up less dense than the liquid around it and is pushed to the top"
    )
    honest = pd.read_csv(examples / "responses.csv").query("prompt_id == 'ICE'").response
    copies = [copied, copied.upper(), copied.replace("pattern", "lattice"), f"I think {copied}."]
    rows = pd.DataFrame(
        {"response": [copies[0], *list(honest) * 40, *copies[1:]], "prompt_id": "ICE"}
    )
    rows = rows[~rows.duplicated() | (rows.response.str.len() < 70)]
    rows.sample(frac=1, random_state=0).to_csv(tmp_path / "in.csv", index=False)
    stdout = succeeded(cli("score", tmp_path / "in.csv", "--model", model, "--out", tmp_path / "o"))
    found = table(tmp_path / "o", "scores").query("review_reason == 'identical'")
    assert "1 group of answers" in stdout
    assert sorted(found.response) == sorted(copies)
    assert set(found.identical_group) == {1}
    assert found.final_score.isna().all()
    again = pd.DataFrame({"prompt_id": "ICE", "response_id": "one", "response": [copied] * 2})
    assert ishspark.score_responses(again, model).identical_group.isna().all()
