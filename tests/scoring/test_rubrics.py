import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import ishspark
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.totals import Totals
from tests.support.scoring import FAULTS, succeeded, table

ANSWERS = {
    "both": "I know this one. Water expands as it freezes, so the ice is less dense than water.",
    "second": "Ice is less dense than liquid water",
    "neither": "The ice is cold",
    "blank": "",
}


def score(cli, model, folder):
    rows = pd.DataFrame(ANSWERS.items(), columns=["response_id", "response"])
    rows.assign(prompt_id="ICE").to_csv(folder / "new.csv", index=False)
    stdout = succeeded(cli("score", folder / "new.csv", "--model", model, "--out", folder / "out"))
    return stdout, table(folder / "out", "scores").set_index("response_id").loc[list(ANSWERS)]


def test_totals_equal_a_sum_over_every_choice_of_criteria():
    points, chances = [1, 2, 1], np.array([[0.9, 0.3, 0.6]])
    totals = Totals(points, Scale(tuple("01234"), "4", "0"))
    choices = np.array(list(product([0, 1], repeat=3)))
    odds = np.where(choices, chances, 1 - chances).prod(axis=1)
    assert totals.labels(chances)[0] == pytest.approx(
        np.bincount(choices @ points, odds) @ totals.given
    )
    two, is_two = np.eye(5)[[2]], choices @ points == 2
    wanted = odds[is_two] @ choices[is_two] / odds[is_two].sum()
    assert totals.posterior(chances, two)[0] == pytest.approx(wanted)
    assert totals.likeliest(chances, two).tolist() == [[True, False, True]]


@pytest.mark.parametrize("is_scored", [False, True])
def test_criteria_add_up_to_the_score_and_quote_the_answer(cli, examples, tmp_path, is_scored):
    given = ["--rubric", examples / "rubric.csv", "--out", tmp_path / "model"]
    if is_scored:
        rows = pd.read_csv(examples / "responses.csv").query("prompt_id == 'ICE'")
        rows.to_csv(tmp_path / "in.csv", index=False)
        given.append(tmp_path / "in.csv")
    assert "nothing has validated the scores for" in succeeded(cli("train", *given))
    stdout, scores = score(cli, tmp_path / "model", tmp_path)
    assert ("nothing has validated" in stdout) != is_scored
    assert scores.predicted.tolist() == ["2", "1", "0", "0"]
    assert scores.final_score.notna().any() == is_scored
    criteria = table(tmp_path / "out", "criteria").set_index(["response_id", "criterion_id"])
    earned = (criteria.points * criteria.met).groupby("response_id").sum()
    assert earned.to_dict() == scores.predicted.map(float).to_dict()
    assert criteria.evidence["both", 1] == "Water expands as it freezes"
    assert criteria.evidence.notna().equals(criteria.met)
    new = pd.DataFrame({"prompt_id": ["ice"], "response": [ANSWERS["second"]]})
    [listed] = ishspark.score_responses(new, tmp_path / "model").criteria
    assert [each["met"] for each in listed] == [False, True]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("ICE,It expands,-1", "cannot take points away"),
        ("ICE,It expands,1\nICE,it expands,1", "this criterion twice"),
        ("ICE,It expands,1\nICE,It floats,", "points"),
        ("ICE,It expands,2\nMOLDD,It is warm,2", "'MOLDD' differs from 'MOLD'"),
        ("ICE,It expands,1", "its rubric gives from 0 to 1 points"),
    ],
)
def test_a_faulty_rubric_is_refused(cli, examples, tmp_path, rows, cause):
    (file := tmp_path / "rubric.csv").write_text(f"prompt_id,criterion,points\n{rows}\n")
    outcome = cli("train", examples / "responses.csv", "--rubric", file, "--out", tmp_path / "out")
    assert outcome.status == 2
    assert cause in outcome.stderr


def test_a_mistyped_prompt_in_a_rubric_is_refused(cli, examples, tmp_path):
    given = "train", "--rubric", FAULTS / "rubric-mistyped-id.csv", "--out", tmp_path
    for outcome in (cli(*given), cli(*given, "--prompts", examples / "prompts.csv")):
        assert outcome.status == 2
        assert "'ICE.'" in outcome.stderr


@pytest.mark.parametrize("flag", ["--no-responses", "--no-text"])
def test_a_model_without_responses_holds_none_and_says_what_that_costs(
    cli, examples, tmp_path, flag
):
    rows = pd.read_csv(examples / "responses.csv").query("prompt_id == 'ICE'")
    rows.loc[1, "response"] += " says Zebedee"
    rows.to_csv(tmp_path / "in.csv", index=False)
    model = tmp_path / "model"
    stdout = succeeded(cli("train", tmp_path / "in.csv", flag, "--out", model))
    assert "holds no training response. One that did would reach QWK 0." in stdout
    assert not json.loads((model / "manifest.json").read_text())["counts"]["holds_responses"]
    held = [str(dict(np.load(file))) for file in model.rglob("*.npz")]
    held += [pd.read_parquet(file).to_csv() for file in model.glob("*.parquet")]
    held += [f.read_text() for f in model.rglob("*") if f.suffix in (".json", ".csv", ".html")]
    assert not any("zebedee" in text.lower() for text in held)
    assert score(cli, model, tmp_path)[1].predicted.tolist() == ["2", "1", "0", "0"]
