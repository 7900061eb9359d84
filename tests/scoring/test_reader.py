from collections import Counter

import pytest

from ishspark.formats.source import ReadOptions
from ishspark.scoring.responses.reader import open_responses, response_spec


def read(path, ways=None):
    return open_responses([str(path)], response_spec(labelled=True), ReadOptions(), ways).read()


def test_a_sheet_as_a_team_keeps_it(tmp_path):
    (file := tmp_path / "marks.csv").write_text(
        "Spring marks\n\nItem;Answer;Score;Model answer 1;Model answer 2;Site\n"
        f'Q1;"two\nlines";1,5;yes;aye;North\nQ1;;0;;;South\nQ1;unmarked;;;;\n'
        f"Q1;{'x' * 10_001};1;;;\n"
    )
    loaded = read(file)
    assert loaded.table.select(
        ["response_id", "response", "label", "reference", "Site"]
    ).to_pydict() == {
        "response_id": ["marks.csv:4", "marks.csv:5"],
        "response": ["two\nlines", None],
        "label": ["1.5", "0"],
        "reference": [["yes", "aye"], []],
        "Site": ["North", "South"],
    }
    assert [problem.row for problem in loaded.rejected] == [6, 7]


@pytest.mark.parametrize(("ways", "incorrect"), [(3, 1_227), (2, 2_276)])
def test_semeval_has_the_published_counts(data, ways, incorrect):
    labels = Counter(
        read(data / "responses/semeval2013/beetle/train", ways).table["label"].to_pylist()
    )
    assert (labels["correct"], labels["incorrect"], len(labels)) == (1_665, incorrect, ways)


def test_asap_reads_as_it_stands(data):
    loaded = read(data / "responses/asap_sas_train.tsv")
    assert (len(loaded.table), len(loaded.table["prompt_id"].unique())) == (17_043, 10)
    assert loaded.table["second_label"].null_count == len(loaded.rejected) == 0


@pytest.mark.parametrize("stray", ["ABS,1", "1,absent"])
def test_a_name_among_numeric_marks_rejects_its_row(tmp_path, stray):
    rows = [f"Q1,answer {number},{number % 2},1" for number in range(9)]
    (file := tmp_path / "marks.csv").write_text(
        "\n".join(["Item,Answer,Rater 1,Rater 2", *rows, f"Q1,,{stray}"])
    )
    loaded = read(file)
    [problem] = loaded.rejected
    assert (len(loaded.table), problem.row) == (9, 11)
    assert "label is not a number" in problem.cause
