from pathlib import Path

import pandas as pd
import pytest

from ishspark import InputError
from ishspark.workspace import decisions, findings, forms, items, swaps
from ishspark.workspace.store import Store
from tests.support.workspace import CASES, edited, put_leaks, queued, saved

pytestmark = pytest.mark.filterwarnings("ignore:Failed")

FILE = """Booklet;Position;Item ID;Key;Topic
Spring;1;BIO-01;A;biology
Spring;2;GEO-03;B;geography
Spring;3;BIO-06;C;biology
Autumn;1;PHY-01;A;physics
"""


def read(file):
    return pd.read_csv(file, encoding="utf-8-sig")


def test_a_repaired_form_has_the_shape_that_came_in_and_passes(cli, workspace, bank):
    Path("forms.csv").write_text(FILE)
    workspace.sync(bank[bank.id != "GEO-03"])
    outcome = cli("forms", "ws", "--forms", "forms.csv", "--out", "check")
    assert outcome.status == 3 and "(Spring)" in outcome.stderr
    assert read("check/form_conflicts.csv")[["id_a", "id_b"]].values.tolist() == [
        ["BIO-01", "BIO-06"]
    ]
    assert "enemy of BIO-0" in Path("check/report.html").read_text()
    given, repaired = pd.read_csv("forms.csv", sep=";"), read("check/repaired_forms.csv")
    same = ["Booklet", "Position", "Topic"]
    assert list(repaired) == list(given) and repaired[same].equals(given[same])
    new = repaired[repaired["Item ID"] != given["Item ID"]]
    substitutes = bank.set_index("id").loc[new["Item ID"]]
    assert (
        len(new) == 2
        and new[["Key", "Topic"]].values.tolist() == substitutes[["key", "topic"]].values.tolist()
    )
    assert cli("forms", "ws", "--forms", "check/repaired_forms.csv").status == 0


def test_substitutes_are_ranked_by_the_nearest_number(workspace, bank):
    level = {"GEO-03": 0.5, "GEO-04": 0.9, "GEO-05": 0.45, "GEO-06": -0.2, "BIO-02": 0.5}
    bank["Difficulty"] = bank.id.map(level)
    workspace.sync(bank)
    workspace.sync(bank[bank.id != "GEO-03"])
    form = pd.DataFrame({"form": ["A"], "id": ["GEO-03"]})
    ranked = workspace.forms(form, nearest="difficulty").replacements
    assert ranked.substitute_id.tolist() == ["GEO-05", "GEO-04", "GEO-06"]
    anywhere = workspace.forms(form, match="none", nearest="difficulty", substitutes=1)
    assert anywhere.repaired_forms.id.tolist() == ["BIO-02"]
    with pytest.raises(InputError, match=r"no such column.*Difficulty"):
        workspace.forms(form, match="level")


def test_a_place_without_a_substitute_is_named(workspace, bank):
    bank.loc[bank.id.isin(["BIO-01", "BIO-06"]), "topic"] = "cells"
    workspace.sync(bank)
    with pytest.warns(UserWarning, match="no substitute exists for 1 item"):
        check = workspace.forms(pd.DataFrame({"form": "A", "id": ["BIO-01", "BIO-06"]}))
    assert check.replacements.note.tolist() == ["no substitute exists"] and not check.passes
    assert len(check.repaired_forms) == 1


def test_a_form_is_scored_in_full_whatever_the_sync_compared(workspace, bank):
    bank.loc[bank.id == "BIO-06", "topic"] = "cells"
    workspace.sync(bank, within="topic")
    check = workspace.forms(pd.DataFrame({"form": "A", "id": ["BIO-01", "BIO-06"]}))
    assert check.form_conflicts.kind.tolist() == ["duplicate"]


def form_of(*ids, name="A", **columns):
    return pd.DataFrame({"form": name, "id": ids, **columns})


def accept_first(store):
    query = "SELECT form, item, substitute FROM substitutes"
    swaps.accept(store, *(made := store.execute(query).fetchone()), "Panel")
    return made


def outcomes():
    """As the app sees them."""
    with Store.open("ws") as store:
        return {name: forms.get(store, each).outcome for each, name in forms.names(store).items()}


def test_an_accepted_substitute_stays_but_the_old_file_still_fails(cli, workspace):
    Path("forms.csv").write_text(FILE)
    workspace.forms("forms.csv")
    with Store.open("ws") as store:
        accept_first(store)
    outcome = cli("forms", "ws", "--out", "kept")
    assert outcome.status == 0 and "not for the file that you gave" in outcome.stdout
    assert "With 1 substitute accepted" in Path("kept/report.html").read_text()
    outcome = cli("forms", "ws", "--forms", "forms.csv", "--out", "file")
    assert outcome.status == 3 and "lacks 1 substitute" in outcome.stderr
    assert "1 of 2 forms must be repaired" in Path("file/report.html").read_text()
    assert read("file/form_summary.csv").passes.tolist() == [True, False]
    assert read("file/replacements.csv").note.tolist() == ["accepted by Panel"]
    assert read("file/repaired_forms.csv").equals(read("kept/repaired_forms.csv"))


def test_to_put_back_is_no_substitution(workspace):
    workspace.leaks(CASES / "post.txt")
    clean = workspace.forms(form_of("GEO-01", "MED-09")).repaired_forms
    with Store.open("ws") as store:
        form, _, substitute = accept_first(store)
        swaps.put_back(store, form, substitute, "Panel")
    assert outcomes() == {"A": "fails"}
    assert workspace.forms(clean).repaired_forms.equals(clean) and outcomes() == {"A": "passes"}


def test_forms_are_kept_until_they_are_withdrawn(cli, workspace):
    Path("forms.csv").write_text(FILE)
    workspace.forms("forms.csv")
    with pytest.warns(UserWarning, match=r"not in this file fail .* \(Spring\)"):
        assert workspace.forms(form_of("PHY-01", "GEO-04", name="autumn")).passes
    assert outcomes() == {"Autumn": "passes", "Spring": "fails"}
    both = workspace.forms().repaired_forms
    assert both.Booklet.tolist() == ["Spring"] * 3 + ["autumn"] * 2
    assert "no form Winter" in cli("forms", "ws", "--withdraw", "Winter").stderr
    assert cli("forms", "ws", "--withdraw", "spring").status == 0
    assert outcomes() == {"Autumn": "passes"}


def test_an_item_that_no_scan_has_sought_does_not_pass(cli, workspace, bank):
    Path("form.csv").write_text("form,id\nX,GEO-01\nX,MED-09\n")

    def check(*command):
        outcome = cli(*(command or ["forms"]), "ws", "--forms", "form.csv", "--overwrite")
        return outcome.status, outcome.stdout + outcome.stderr

    status, said = check()
    assert status == 0 and "Leaks were not looked for" in said
    workspace.sync(bank[bank.id != "GEO-01"])
    workspace.leaks(CASES / "post.txt", keep_sources=True)
    workspace.sync(bank)
    for status, said in (check(), check("enemies")):
        assert status == 3 and "not checked (X): they came or changed after" in said
    assert outcomes() == {"X": "not checked"}
    assert read("ishspark-forms/form_unchecked.csv").id.tolist() == ["GEO-01"]
    workspace.leaks()
    assert "must be repaired" in check("enemies")[1] and outcomes() == {"X": "fails"}

    workspace.sync(
        edited(bank, "GEO-01", "What is the boiling point of ethanol?").assign(
            options=[
                ["50", "78", "90", "100"] if id == "GEO-01" else own
                for id, own in zip(bank.id, bank.options, strict=True)
            ]
        )
    )
    assert workspace.leaks().empty
    workspace.sync(bank)
    assert outcomes() == {"X": "fails"} and "must be repaired" in check()[1]


def test_a_form_is_not_checked_once_the_bank_has_changed(workspace, bank):
    workspace.forms(form_of("GEO-04", "MED-09"))
    workspace.sync(bank)
    assert outcomes() == {"A": "passes"}
    workspace.sync(edited(bank, "GEO-04", "Which is the longest river of Europe?"))
    assert outcomes() == {"A": "not checked"}


def test_a_lead_that_people_differ_on_fails_a_form(workspace):
    with Store.open("ws") as store:
        put_leaks(store, {"id": "GEO-04"}, queue="lead")
        [lead] = queued(store, "lead")
        assert workspace.forms(form_of("GEO-04")).passes
        for who, verdict in (("A", "confirmed"), ("B", "dismissed")):
            decisions.decide(store, [lead.number], verdict, who)
    assert workspace.forms().form_leaks.decision.tolist() == ["disputed"]


def test_a_file_whose_ids_now_name_other_items_is_refused(cli, workspace, bank, examples):
    workspace.forms(examples / "forms.csv")
    workspace.sync(bank.assign(id=[*bank.id[1:], "ZZZ-01"]))
    for job in ("forms", "enemies"):
        outcome = cli(job, "ws", "--forms", examples / "forms.csv")
        assert outcome.status == 2 and "now names another item" in outcome.stderr
    with pytest.warns(UserWarning, match="named other items in an earlier export"):
        assert workspace.forms(workspace.forms().repaired_forms).passes


@pytest.mark.parametrize("job", ["forms", "enemies"])
def test_the_banks_own_enemies_and_statuses_fail_a_form(cli, workspace, job):
    bank = CASES / "form_known_enemies_status.csv"
    cli("sync", bank, "--workspace", "known")
    given = "known" if job == "forms" else bank
    assert cli(job, given, "--forms", CASES / "form_known_forms.csv", "--out", "out").status == 3
    assert read("out/form_summary.csv")[["conflicts", "retired"]].values.tolist() == [[1, 1]]
    cli("enemies", given, "--out", "exports")
    exported = read("exports/exclusions.csv")
    assert exported[["id_a", "id_b", "confirmed"]].values.tolist() == [["q1", "q2", True]]


def test_enemies_that_the_bank_names_no_more_are_undone(workspace, bank):
    named = bank.assign(**{"Enemy IDs": bank.id.map({"GEO-04": "MED-09; PHY-01"})})
    for _ in range(2):
        workspace.sync(named)
    workspace.sync(named.replace({"Enemy IDs": {"MED-09; PHY-01": "PHY-01"}}))
    workspace.sync(bank)
    made = workspace.decisions()
    assert dict(made[["id_b", "status"]].values) == {"MED-09": "undone", "PHY-01": "applied"}
    assert made.who.tolist() == ["The bank"] * 2


def test_a_draft_is_no_substitute_and_a_locked_item_stays(workspace, bank):
    statuses = {"GEO-03": "Retired", "GEO-04": "Pretest", "GEO-05": "Operational"}
    workspace.sync(bank.assign(Status=bank.id.map(statuses).fillna("Draft")))
    assert workspace.forms(form_of("GEO-03")).replacements.substitute_id.tolist() == ["GEO-05"]
    assert workspace.forms(eligible="pretest").replacements.substitute_id.tolist() == ["GEO-04"]
    workspace.sync(bank)
    for locked, leaving in (([1, 0], "BIO-06"), ([0, 1], "BIO-01")):
        check = workspace.forms(form_of("BIO-01", "BIO-06", locked=locked), eligible="none")
        assert set(check.replacements.id) == {leaving}
    with pytest.warns(UserWarning, match="2 locked item"):
        check = workspace.forms(form_of("BIO-01", "BIO-06", locked="yes"))
    assert not check.passes and check.repaired_forms.id.tolist() == ["BIO-01", "BIO-06"]


def test_a_form_is_signed_off_once_its_closest_pairs_are_read_and_lapses(cli, workspace, bank):
    workspace.leaks(CASES / "post.txt")
    check = workspace.forms(form_of("GEO-04", "GEO-05", "MED-09", "PHY-01"), sign_off="A")
    closest = check.form_closest
    assert check.passes and check.form_sign_offs.empty
    assert len(closest) == 4 and closest.score.is_monotonic_decreasing and closest.score[0] < 0.5
    assert len(workspace.enemies().query("score < 0.5")) == 0

    workspace.decide(closest.head(1).assign(verdict="enemy", when="2026-01-05"), "Reviewer")
    assert outcomes() == {"A": "fails"}
    workspace.decide(closest.assign(verdict="not_enemy", note="<i>two facts</i>"), "Reviewer")
    assert cli("forms", "ws", "--sign-off", "A", "--who", "Lead", "--out", "signed").status == 0
    record = Path("signed", read("signed/form_sign_offs.csv").record[0]).read_text()
    expected = ["Lead", "post.txt", "Reviewer", "&lt;i&gt;two facts", closest.hash_a[0]]
    assert all(each in record for each in expected) and bank.stem[0] not in record

    workspace.sync(edited(bank, "BIO-02", "Which cells carry oxygen?"))
    assert workspace.forms().form_summary.sign_off.tolist() == ["signed off"]
    with Store.open("ws") as store:
        put_leaks(store, {"id": "MED-09"})
        with pytest.warns(UserWarning, match="lapsed: a leak touches MED-09"):
            workspace.forms()
        [leak] = findings.of_item(store, items.number_of(store, "MED-09"))[:1]
        decisions.decide(store, [leak.number], "dismissed", "Security")
    with pytest.warns(UserWarning, match="lapsed: a leak .* though that is dismissed"):
        workspace.forms()
    workspace.sync(edited(bank, "GEO-04", "Which is the longest river of Europe?"))
    with pytest.warns(UserWarning, match="lapsed: GEO-04 changed"):
        workspace.forms()
    workspace.sync(bank)
    with pytest.warns(UserWarning, match="lapsed: GEO-04 changed"):
        workspace.forms()


def test_an_unknown_item_stops_the_check_and_keeps_the_last_forms(cli, workspace):
    assert "give the forms" in cli("forms", "ws").stderr
    Path("forms.csv").write_text(FILE)
    workspace.forms("forms.csv")
    Path("forms.csv").write_text(FILE.replace("PHY-01", "PHY-77"))
    outcome = cli("forms", "ws", "--forms", "forms.csv")
    assert outcome.status == 2 and "row 5: no item has the id PHY-77" in outcome.stderr
    assert workspace.forms().form_summary["items"].tolist() == [1, 3]


def test_a_large_family_counts_whole_though_few_of_its_pairs_are_listed(cli, workspace, bank):
    stem = "A rectangle is {} cm long and {} cm wide. What is its area in square centimetres?"
    clones = [{"id": f"R{n:02}", "stem": stem.format(n + 9, n + 3)} for n in range(30)]
    whole = pd.concat([bank, pd.DataFrame(clones).assign(topic="areas")])
    Path("small.toml").write_text("[enemies]\nmax_candidates = 10\n")
    cli("sync", saved(whole), "--workspace", "ws", "--config", "small.toml")
    assert "1 family" in cli("enemies", "ws").stderr
    assert read("ishspark-enemies/cliques.csv")["size"].max() >= 30
    with pytest.warns(UserWarning, match="no substitute exists for 1 item"):
        check = workspace.forms(pd.DataFrame({"form": "A", "id": ["R11", "R22"]}))
    assert len(check.form_conflicts) == 1
    with Store.open("ws") as store:
        put_leaks(store, {"id": "R05"})
    check = workspace.forms(pd.DataFrame({"form": ["A"], "id": ["R17"]}), match="none")
    assert check.form_leaks.leaked_id.tolist() == ["R05"]
    assert not check.replacements.substitute_id.str.fullmatch(r"R\d+").any()
