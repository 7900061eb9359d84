import pandas as pd
import pytest

import ishspark
from ishspark.formats.source import ReadOptions
from ishspark.scoring.responses.reader import open_responses, response_spec
from tests.support.scoring import FAULTS

GOOGLE = """\
"Timestamp","Username","Total score","Why?","Why? [Score]","Why? [Feedback]","Form","Form [Score]"
"2026/03/02 10:00:00 AM","a@example.org","1.50 / 2","it is warm","1.50 / 2","","7b","-- / 0"
"2026/03/02 10:01:00 AM","b@example.org","0.00 / 2","","0.00 / 2","Try again","7c","-- / 0"
"""


def read(file, labelled=True):
    source = open_responses([str(file)], response_spec(labelled), ReadOptions()).read()
    assert not source.rejected
    return source.table.to_pandas()


@pytest.mark.parametrize("name", ["canvas_student_analysis", "microsoft_forms"])
def test_an_export_with_marks_gives_a_row_for_each_response(name):
    rows = read(FAULTS / f"responses_{name}.csv")
    assert rows.groupby("prompt_id").response_id.nunique().tolist() == [12, 12]
    marks = rows.groupby("response").label.unique().map(list)
    assert marks[["smoke hides the alarm scent", "it cools the torch"]].tolist() == [["1"], ["0"]]
    assert rows.question.iloc[-1].endswith("Why is argon used in welding?")


def test_moodle_can_be_scored_but_not_learnt_from(cli, tmp_path):
    file = FAULTS / "responses_moodle.csv"
    outcome = cli("train", file, "--out", tmp_path)
    assert (outcome.status, "no mark for each question" in outcome.stderr) == (2, True)
    marked = read(FAULTS / "responses_microsoft_forms.csv")[["response", "label"]]
    with pytest.warns(ishspark.ResultWarning, match="too few"):
        scorer = ishspark.train_scorer(marked.assign(prompt_id=[1] * 12 + [2] * 12), games=0)
    scores = ishspark.score_responses(str(file), scorer, all_tables=True).tables["scores"]
    assert scores.predicted.tolist() == marked.label.tolist()
    assert scores.name[0] == "0 Student"


def test_moodle_with_its_questions_and_marks(tmp_path):
    (file := tmp_path / "quiz.csv").write_text(
        "Surname,First name,Grade/2.00,Q. 1 /2.00,Question 1,Response 1,Right answer 1\n"
        "A,B,2,2.00,Why?,it is warm,warmth\nC,D,0,-,How?,-,-\nOverall average,,1,1.00,,,\n"
    )
    rows = read(file, labelled=False)
    assert rows.prompt_id.nunique() == 2
    assert rows[["response", "label"]].to_numpy().tolist() == [["it is warm", "2"], [None, None]]
    assert list(rows.reference[0]) == ["warmth"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_google_forms_under_a_title(tmp_path, suffix):
    (file := tmp_path / "form.csv").write_text(GOOGLE)
    if suffix == ".xlsx":
        pd.read_csv(file).to_excel(file := file.with_suffix(suffix), index=False, startrow=2)
    else:
        file.write_text(f"Week 3 quiz\n\n{GOOGLE}")
    rows = read(file)
    assert rows[["response_id", "response", "label"]].to_numpy().tolist() == [
        ["a@example.org", "it is warm", "1.5"],
        ["b@example.org", None, "0"],
    ]
    assert "Why" not in rows.prompt_id[0]
