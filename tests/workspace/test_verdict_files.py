from pathlib import Path

import pandas as pd
import pytest

import ishspark
from ishspark.decisions.dates import read_dates
from tests.support.workspace import edited, pairs_of


def read(file):
    return pd.read_csv(file, encoding="utf-8-sig")


def test_verdict_files_import_once_and_export_for_any_job(cli, workspace, examples):
    for added in (3, 0):
        outcome = cli("decisions", "ws", "--verdicts", examples / "verdicts.csv", "--who", "Panel")
        assert f"Imported: {added} verdict(s)" in outcome.stdout
    exported, given = read("ishspark-decisions/verdicts.csv"), read(examples / "verdicts.csv")
    assert exported[given.columns].sort_values("id_a").values.tolist() == sorted(
        given.values.tolist()
    )
    assert set(exported.who) == {"Panel"} and exported.when.notna().all()

    exported = "ishspark-decisions/verdicts.csv"
    cli("enemies", examples / "bank.csv", "--verdicts", exported, "--out", "a")
    cli("enemies", "ws", "--out", "b")
    cli("enemies", "ws", "--max-candidates", "500", "--out", "afresh")
    for out in ("b", "afresh"):
        for table in ("exclusions", "cliques", "families", "groups"):
            assert Path(f"a/{table}.csv").read_bytes() == Path(f"{out}/{table}.csv").read_bytes()
        assert pairs_of(read("a/enemies.csv")) == pairs_of(read(f"{out}/enemies.csv"))

    other = ishspark.Workspace("other")
    other.sync(examples / "bank.csv")
    other.decide("ishspark-decisions/verdicts.csv")
    assert other.decisions().equals(workspace.decisions())


def test_an_edit_lapses_a_decision_in_plain_sight(cli, workspace, bank):
    listed = workspace.enemies()
    workspace.decide(
        listed[listed.id_a == "BIO-01"].assign(verdict="enemy", note="one fact"), "Panel"
    )
    assert len(workspace.enemies()) == len(listed) - 1
    with pytest.warns(UserWarning, match="1 finding.* lapsed"):
        workspace.sync(edited(bank, "BIO-06", "Which of these is the site of the Krebs cycle?"))
    with pytest.warns(UserWarning, match="lapsed"):
        again = workspace.enemies()
    assert pairs_of(again[again.decision == "lapsed"]) == {frozenset(["BIO-01", "BIO-06"])}
    assert workspace.decisions()[["status", "note"]].values.tolist() == [["changed", "one fact"]]
    assert "enemy with BIO-01, lapsed with an edit (Panel)" in cli("history", "ws", "BIO-06").stdout


def test_people_may_name_enemies_that_no_search_found(cli, workspace, bank):
    workspace.sync(bank[bank.id != "GEO-03"])
    Path("v.csv").write_text(
        "Item A;Item B;Decision\nGEO-01;MAT-01;Yes\nGEO-03;MAT-01;yes\nGEO-01;nobody;no\n"
    )
    outcome = cli("enemies", "ws", "--verdicts", "v.csv")
    assert "on nothing that the workspace holds" in outcome.stdout
    workspace.sync(bank, refresh=True)
    forms = pd.DataFrame({"form": "A", "id": ["GEO-01", "GEO-03", "MAT-01"]})
    check = workspace.forms(forms)
    assert check.form_conflicts.decision.tolist() == ["confirmed"] * 2
    assert set(check.replacements.id) == {"MAT-01"}


def test_a_file_with_opposite_verdicts_imports_nothing(cli, workspace):
    Path("v.csv").write_text("id_a,id_b,verdict\nBIO-01,BIO-06,enemy\nBIO-06,BIO-01,not_enemy\n")
    outcome = cli("decisions", "ws", "--verdicts", "v.csv")
    assert outcome.status == 2 and "opposite verdict" in outcome.stderr
    assert workspace.decisions().empty


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        (["01/02/2026", "14.3.26"], ["2026-02-01", "2026-03-14"]),
        (["01/02/2026", "3/14/2026 5:00 PM"], ["2026-01-02", "2026-03-14"]),
        (["01/02/2026", "March 2026", "46095", "soon"], [None] * 4),
        (["2026-01-02T23:30:00-05:00", "2 Jan 2026"], ["2026-01-03", "2026-01-02"]),
    ],
)
def test_a_date_is_never_guessed(typed, days):
    read = read_dates(typed)
    assert [read[each] and read[each][:10] for each in typed] == days


def test_an_unclear_date_moves_to_the_note(workspace):
    with pytest.warns(UserWarning, match="1 date.* unclear"):
        workspace.decide(workspace.enemies().head(1).assign(verdict="enemy", when="01/02/2026"))
    assert workspace.decisions().note.tolist() == ["(dated 01/02/2026)"]
