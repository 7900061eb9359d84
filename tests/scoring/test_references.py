import pandas as pd
import pytest

from tests.support.scoring import table


def test_features_equal_the_organisers(cli, data, tmp_path):
    folder = data / "responses" / "semeval2013"
    outcome = cli("features", folder / "beetle/train", "--references", "sample", "--out", tmp_path)
    assert outcome.status == 0, outcome.stderr
    wanted = pd.read_csv(folder / "beetle_train_features.csv", index_col="response_id")
    found = table(tmp_path, "features").set_index("response_id").loc[wanted.index, wanted.columns]
    assert len(found) == 3_941
    assert abs(found - wanted).to_numpy().max() < 1e-12


def test_graph_references_with_a_huge_prompt_and_one_without_top_scorers(cli, tmp_path):
    rows = [("big", n, f"bulb {n % 9} is in a closed path", "correct", None) for n in range(20_000)]
    rows += [("none", 1, "no", "incorrect", "a sample"), ("bare", 1, "no", "incorrect", None)]
    rows += [("small", 1, "yes", "correct", None), ("small", 2, "", "correct", None)]
    columns = ["prompt_id", "response_id", "response", "label", "reference"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "in.csv", index=False)
    outcome = cli("references", tmp_path / "in.csv", "--out", tmp_path / "out")
    assert "sample references are used: 1 prompt (none)" in outcome.stdout
    assert "no reference at all: 1 prompt (bare)" in outcome.stdout
    assert "at most 500 top-scorers and 50,000 words: 1 prompt (big)" in outcome.stdout
    found = table(tmp_path / "out", "references")
    assert found.query("prompt_id == 'big'").drop_duplicates("cluster").cluster_size.sum() == 500
    assert found.query("prompt_id == 'none'").text.tolist() == ["a sample"]


def test_no_response_matches_itself(cli, tmp_path):
    (file := tmp_path / "in.csv").write_text(
        "prompt_id,response_id,response,label\np,1,a b c,2\np,2,a b x,2\np,3,a b c,0\np,4,,\n"
    )
    assert cli("features", file, "--references", "all", "--out", tmp_path / "out").status == 0
    found = table(tmp_path / "out", "features").sort_values("response_id")
    assert found.ref_overlap.tolist() == [2, 2, 3, 0]


@pytest.mark.parametrize(
    ("command", "rows", "message"),
    [
        (
            "references",
            "p,1,a,1\np,1,a,0",
            "row 3: prompt p has this response, with response_id 1, also in in.csv, row 2",
        ),
        ("references", "p,1,a,good\np,2,b,bad", "--top-label"),
        ("references --method tfidf", "p,1,a,1", "method"),
        ("features --ways 3", "p,1,a,1", "not one of them"),
        ("train", "p,1,a,1\nq,2,b,0", "no prompt has 2 or more"),
        ("train", "(overall),1,a,1\n(overall),2,b,0", "rename it"),
        ("train --subgroup age", "p,1,a,1\np,2,b,0", "--subgroup age: no such column"),
        ("train --scorer paper --encoder", "p,1,a,1", "--encoder is for --scorer best"),
        ("score --model nowhere", "p,1,a,1", "holds no model"),
        ("evaluate", "p,1,a,1", "no predicted column"),
    ],
)
def test_bad_input_gets_one_message(cli, tmp_path, command, rows, message):
    (file := tmp_path / "in.csv").write_text(f"prompt_id,response_id,response,label\n{rows}\n")
    name, *flags = command.split()
    outcome = cli(name, file, *flags, "--out", tmp_path / "out")
    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stderr
    assert not (tmp_path / "out").exists()
