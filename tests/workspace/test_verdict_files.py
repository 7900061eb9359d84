from pathlib import Path

import pandas as pd
import pytest

import ishspark
from ishspark.workspace import decisions
from ishspark.workspace.store import Store
from tests.support.workspace import CASES, edited, pairs_of

pytestmark = pytest.mark.filterwarnings("ignore:Failed")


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


def test_an_unclear_date_moves_to_the_note(workspace):
    with pytest.warns(UserWarning, match="1 date.* unclear"):
        workspace.decide(workspace.enemies().head(1).assign(verdict="enemy", when="01/02/2026"))
    assert workspace.decisions().note.tolist() == ["(dated 01/02/2026)"]


@pytest.mark.parametrize(
    ("files", "state", "warning"),
    [
        (["first", "correction", "first"], "confirmed", "They change nothing"),
        (["newer", "older"], "disputed", "people differ on 1"),
    ],
)
def test_an_old_file_overrules_nothing(cli, workspace, files, state, warning):
    for name in files:
        outcome = cli("decisions", "ws", "--verdicts", CASES / f"{name}.csv")
    assert warning in outcome.stderr and len(workspace.decisions()) == 2
    assert cli("forms", "ws", "--forms", CASES / "form.csv", "--out", "forms").status == 3
    assert read("forms/form_conflicts.csv").decision.tolist() == [state]
    bank = ["ws", "--out", "a"], [CASES.parents[2] / "ishspark/examples/bank.csv", "--out", "b"]
    for given in bank:
        flags = ["--verdicts", "ishspark-decisions/verdicts.csv", "--forms", CASES / "form.csv"]
        assert cli("enemies", *given, *flags).status == 3


def test_a_lead_settles_by_file_and_a_later_verdict_does_not_reopen_it(cli, workspace):
    cli("decisions", "ws", "--verdicts", CASES / "newer.csv", "--verdicts", CASES / "older.csv")
    cli("decisions", "ws", "--verdicts", CASES / "first.csv", "--who", "Lead", "--settle")
    workspace.decide(CASES / "correction.csv", "Latecomer")
    statuses = dict(workspace.decisions()[["who", "status"]].values)
    assert statuses == {"Lead": "applied"} | dict.fromkeys(
        ["Reviewer 1", "Reviewer 2", "Latecomer"], "overruled"
    )
    assert workspace.forms(CASES / "form.csv").passes


def test_an_export_that_comes_back_with_more_verdicts_leaves_the_panels_work_alone(cli, workspace):
    with Store.open("ws") as store:
        decisions.decide(store, [1, 2], "confirmed", "Reviewer", "one fact")
        cli("decisions", "ws", "--out", "export")
        decisions.decide(store, [1], "dismissed", "Reviewer")
        decisions.decide(store, [2], "dismissed", "Second")
    before = workspace.decisions()
    more = workspace.enemies().query("decision.isna()").head(3).assign(verdict="enemy")
    with pytest.warns(UserWarning, match="people differ on 1"):
        workspace.decide(pd.concat([read("export/verdicts.csv"), more]), "Importer")
    after = workspace.decisions()
    assert (
        after[: len(before)].equals(before)
        and after.who[len(before) :].tolist() == ["Importer"] * 3
    )


def test_a_settlement_is_the_leads_whoever_gave_the_verdict_first(workspace):
    workspace.decide(CASES / "newer.csv", "Lead", settle=True)
    workspace.decide(read(CASES / "first.csv").assign(who="Reviewer 1"))
    made = workspace.decisions()[["who", "status"]].values.tolist()
    assert made == [["Lead", "applied"], ["Reviewer 1", "overruled"]]


def test_an_unclear_date_overrules_nothing(workspace):
    workspace.decide(CASES / "newer.csv")
    older = read(CASES / "newer.csv").assign(verdict="not_enemy", when="03/04/2025")
    with pytest.raises(ishspark.InputError, match="its date is unclear"):
        workspace.decide(older)


def test_a_file_given_again_stays_with_its_items_after_their_ids_have_moved(workspace, bank):
    workspace.decide(CASES / "older.csv")
    workspace.sync(bank.assign(id=[*bank.id[1:], "ZZZ-01"]))
    with pytest.warns(UserWarning, match="when their ids named other items"):
        workspace.decide(CASES / "older.csv")
    assert workspace.decisions().id_a.tolist() == ["BIO-03"]
