import csv
import json

import pandas as pd
import pytest

import ishspark
from ishspark.enemies import catalog
from ishspark.enemies import pipeline as enemies
from tests.support.enemies import EXAMPLES, example_bank, read_csv

BANK, FORMS = EXAMPLES / "bank.csv", EXAMPLES / "forms.csv"


def pairs(file):
    return [(row["id_a"], row["id_b"]) for row in read_csv(file)]


@pytest.fixture(scope="module")
def first_run(cli, tmp_path_factory):
    out = tmp_path_factory.mktemp("enemies") / "out"
    assert cli("enemies", BANK, "--out", out).status == 0
    return out


def test_the_command_equals_the_python_api(first_run):
    saved = pd.read_parquet(first_run / "enemies.parquet")
    pd.testing.assert_frame_equal(saved, ishspark.find_enemies(example_bank()))
    assert read_csv(first_run / "enemies.csv")[0]["topic_a"] == "biology"


def test_groups_families_and_exports(first_run):
    groups = [
        (json.loads(g["item_ids"]), g["key_conflict"]) for g in read_csv(first_run / "groups.csv")
    ]
    assert groups == [
        (["BIO-01", "BIO-06"], "FALSE"),
        (["CHE-02", "CHE-04"], "TRUE"),
        (["GEO-02", "GEO-06"], "FALSE"),
    ]
    families = read_csv(first_run / "families.csv")
    assert [row["id"] for row in families if row["size"] == "3"] == ["PHY-01", "PHY-03", "PHY-07"]
    assert "MED-05" not in [row["id"] for row in families]
    assert list(read_csv(first_run / "eatata.csv")[0]) == ["id_a", "id_b"]
    assert pairs(first_run / "eatata.csv") == sorted(pairs(first_run / "enemies.csv"))
    lists = {row["id"]: row["enemy_ids"] for row in read_csv(first_run / "enemy_lists.csv")}
    assert lists["PHY-03"] == "PHY-01, PHY-07"
    assert read_csv(first_run / "testdesign.csv")[-2] == {
        "CONSTRAINT_ID": "ENEMY10",
        "TYPE": "Enemy",
        "WHAT": "Item",
        "CONDITION": 'ID %in% c("PHY-01", "PHY-03", "PHY-07")',
        "LB": "",
        "UB": "",
        "ONOFF": "",
    }


def test_the_list_filled_in_is_a_verdict_file_and_clears_a_form(cli, first_run, tmp_path):
    failed = cli("enemies", BANK, "--forms", FORMS, "--top-k", 1, "--out", tmp_path / "failed")
    assert failed.status == 3
    assert pairs(tmp_path / "failed" / "form_conflicts.csv") == [("MED-05", "MED-08")]

    rows = read_csv(first_run / "enemies.csv")
    for row in rows:
        row["verdict"] = {"MED-05": "not_enemy", "BIO-01": "enemy"}.get(row["id_a"], "")
    pd.DataFrame(rows).to_csv(tmp_path / "reviewed.csv", index=False)
    out = tmp_path / "passed"
    passed = cli(
        "enemies", BANK, "--forms", FORMS, "--verdicts", tmp_path / "reviewed.csv", "--out", out
    )
    assert passed.status == 0
    assert "Verdicts: 1 enemy and 1 not_enemy apply" in passed.stdout
    assert (len(pairs(out / "enemies.csv")), len(pairs(out / "eatata.csv"))) == (11, 12)

    more = tmp_path / "more.csv"
    more.write_text("id_a,id_b,verdict\nGEO-02,BIO-01,enemy\nGONE,BIO-01,enemy\n")
    verdicts = ["--verdicts", out, "--verdicts", more]
    again = cli("enemies", BANK, "--forms", FORMS, *verdicts, "--out", tmp_path / "again")
    assert (again.status, "1 verdict(s) do not name two" in again.stderr) == (3, True)
    conflicts = read_csv(tmp_path / "again" / "form_conflicts.csv")
    assert [(row["form"], row["id_a"], row["verdict"]) for row in conflicts] == [
        ("A", "BIO-01", "enemy"),
        ("B", "BIO-06", "enemy"),  # copies of the two
    ]
    assert len(read_csv(tmp_path / "again" / "verdicts.csv")) == 4


def test_forms_are_checked_across_groups_and_unknown_ids_refused(cli, tmp_path):
    (forms := tmp_path / "forms.csv").write_text("form,id\nA,BIO-01\nA,BIO-06\n")
    assert (
        cli("enemies", BANK, "--within", "id", "--forms", forms, "--out", tmp_path / "a").status
        == 3
    )
    forms.write_text("form,id\nA,BIO-01\nA,BIO-99\n")
    refused = cli("enemies", BANK, "--forms", forms, "--out", tmp_path / "b")
    assert (refused.status, (tmp_path / "b").exists()) == (2, False)
    assert "forms.csv, row 3: no item has the id BIO-99" in refused.stderr
    forms.write_text("Form A,Form B\nBIO-01,BIO-06\n")
    wide = cli("enemies", BANK, "--forms", forms, "--out", tmp_path / "b")
    assert "not a column for each form" in wide.stderr


def test_many_segments_and_tasks_give_the_same_table(cli, first_run, tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "SEGMENT_ITEMS", 10)
    monkeypatch.setattr(enemies, "FEW_PAIRS", 2)
    (config := tmp_path / "indexed.toml").write_text("[enemies]\nexhaustive_up_to = 0\n")
    example_bank().sample(frac=1, random_state=0, ignore_index=True).to_parquet(
        shuffled := tmp_path / "bank.parquet"
    )
    assert cli("enemies", shuffled, "--config", config, "--out", tmp_path / "out").status == 0
    assert read_csv(tmp_path / "out" / "enemies.csv") == read_csv(first_run / "enemies.csv")


def test_against_without_text(cli, tmp_path):
    out, new = tmp_path / "out", EXAMPLES / "new_items.csv"
    assert cli("enemies", new, "--against", BANK, "--no-text", "--out", out).status == 0
    assert pairs(out / "enemies.csv")[0] == ("NEW-05", "PHY-02")
    assert json.loads(read_csv(out / "groups.csv")[0]["item_ids"]) == ["NEW-05", "PHY-02"]
    assert {"hash_a", "kind"} <= set(read_csv(out / "enemies.csv")[0])
    tables = [pd.read_parquet(table).to_csv() for table in out.glob("*.parquet")]
    files = [file.read_text("utf-8") for file in out.iterdir() if file.is_file()]
    assert not any("electrical" in text for text in tables + files)


@pytest.mark.parametrize("ids", [["only"], ['x") | system("y', "=1+1\\"]])
def test_one_item_and_ids_that_look_like_code(cli, tmp_path, ids):
    with open(tmp_path / "bank.csv", "w", newline="") as file:
        csv.writer(file).writerows([["id", "stem"], *([id, "Why is it so?"] for id in ids)])
    assert cli("enemies", tmp_path / "bank.csv", "--out", tmp_path / "out").status == 0
    conditions = [row["CONDITION"] for row in read_csv(tmp_path / "out" / "testdesign.csv")]
    assert conditions == [r'ID %in% c("=1+1\\", "x\") | system(\"y")'] * (len(ids) - 1)


def test_a_refit_is_summarised_and_reaches_the_executors(cli, first_run, tmp_path):
    ranked = ishspark.find_enemies(example_bank(), min_score=0).iloc[3:40:2]
    ranked.assign(verdict=["enemy"] * 5 + ["not_enemy"] * 14).to_csv(tmp_path / "v.csv")
    (config := tmp_path / "few.toml").write_text("[enemies]\nrefit_from = 5\n")
    out = tmp_path / "out"
    ran = cli("enemies", BANK, "--verdicts", tmp_path / "v.csv", "--config", config, "--out", out)
    assert "The score is refitted. Cross-validated on the verdicts: precision 1.00 to" in ran.stdout
    before, after = (pd.read_parquet(folder / "enemies.parquet") for folder in (first_run, out))
    both = before.merge(after, on=["id_a", "id_b"])
    assert list(both.score_x == both.score_y) == list(both.score_x == 1)
    assert both.score_x.min() < 1


def test_exports_keep_all_of_a_large_family_apart_or_are_not_written(cli, tmp_path, monkeypatch):
    stems = [f"A tank holds {n} litres. How long does it take to drain?" for n in range(30)]
    pd.DataFrame({"id": range(30), "stem": stems}).to_csv(
        bank := tmp_path / "bank.csv", index=False
    )
    assert cli("enemies", bank, "--max-candidates", 5, "--out", tmp_path / "all").status == 0
    sizes = [len(read_csv(tmp_path / "all" / f"{n}.csv")) for n in ("enemies", "eatata", "cliques")]
    assert sizes == [29, 435, 1]
    monkeypatch.setattr("ishspark.enemies.tables.FAMILY_PAIRS", 434)
    outcome = cli("enemies", bank, "--max-candidates", 5, "--out", tmp_path / "none")
    assert "assemble with cliques" in outcome.stdout + outcome.stderr
    assert not (tmp_path / "none" / "eatata.csv").exists()
