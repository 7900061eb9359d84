import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from ishspark.workspace import forms, items, leak_records
from tests.support.workspace import bank_of, put_bank, put_leaks

pytestmark = pytest.mark.filterwarnings("ignore:Failed")


def post(file, *posted):
    lines = [f"{item.stem} {' / '.join(item.options)}" for item in posted]
    Path(file).write_text("Questions from today's exam.\n\n" + "\n\n".join(lines))
    return file


@pytest.fixture
def item(bank, new_items):
    return pd.concat([bank, new_items]).set_index("id").loc


def test_a_leak_keeps_its_date_and_a_file_is_read_once(cli, workspace, item, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("ishspark.workspace.store.now", lambda: "2020-01-31T00:00:00Z")
        assert workspace.leaks(post("forum.txt", item["BIO-03"])).new.tolist() == [True]
    with zipfile.ZipFile("more.zip", "w") as archive:
        archive.write(post("dump.txt", item["MED-06"]))
    for said in ("1 scanned, 1 skipped", "0 scanned, 2 skipped"):
        outcome = cli("leaks", "ws", "--sources", "forum.txt", "more.zip", "--overwrite")
        assert said in outcome.stdout and "Compromised: 2 of 62" in outcome.stdout
    leaks = workspace.leaks(post("forum.txt", item["GEO-04"], item["BIO-03"])).set_index("id")
    assert leaks.new.to_dict() == {"BIO-03": False, "GEO-04": True, "MED-06": False}
    assert leaks.first_seen["BIO-03"][:10] == "2020-01-31" < leaks.first_seen["GEO-04"]


def test_new_items_are_sought_in_the_sources_that_were_kept(workspace, bank, new_items, item):
    Path("found").mkdir()
    workspace.leaks(post("found/kept.txt", item["NEW-04"], item["BIO-03"]), keep_sources=True)
    post("found/kept.txt", item["GEO-04"], item["NEW-04"], item["BIO-03"])
    workspace.leaks("found", keep_sources=True)
    workspace.leaks(post("lost.txt", item["NEW-06"]))
    shutil.rmtree("found")
    workspace.sync(pd.concat([bank[bank.id != "GEO-04"], new_items]))
    with pytest.warns(UserWarning, match="1 earlier source.*lost.txt"):
        leaks = workspace.leaks()
    assert leaks[["id", "new"]].values.tolist() == [["BIO-03", False], ["NEW-04", True]]
    assert workspace.leaks("lost.txt").query("new").id.tolist() == ["NEW-06"]


def test_a_dismissed_leak_leaves_the_list_and_the_forms(cli, workspace, item):
    leaks = workspace.leaks(post("forum.txt", item["BIO-03"], item["GEO-04"]))
    workspace.decide(leaks.assign(verdict=["not_leak", "leak"]), "Security")
    assert workspace.leaks()[["id", "decision"]].values.tolist() == [["GEO-04", "confirmed"]]
    form = pd.DataFrame({"form": "A", "id": ["BIO-03", "GEO-04"]})
    assert workspace.forms(form).form_leaks.id.tolist() == ["GEO-04"]
    cli("decisions", "ws", "--out", "export")
    again = cli("leaks", "ws", "--verdicts", "export/leak_verdicts.csv")
    assert "0 verdict(s); 2 were known already" in again.stdout


def test_a_later_clone_of_a_leaked_item_fails_a_form_though_that_is_retired(workspace, bank, item):
    workspace.leaks(post("forum.txt", item["MED-06"]))
    workspace.sync(bank[bank.id != "MED-06"])
    clone = bank[bank.id == "MED-06"].assign(id="MED-99")
    clone["stem"] = clone.stem.str.replace("64", "71")
    workspace.sync(pd.concat([bank[bank.id != "MED-06"], clone]))
    check = workspace.forms(pd.DataFrame({"form": ["A"], "id": ["MED-99"]}))
    assert check.form_leaks[["cause", "leaked_id"]].values.tolist() == [["clone", "MED-06"]]
    assert set(check.replacements.cause) == {"clone of the leaked MED-06"}


def test_a_second_search_ends_a_leak_only_if_its_text_is_new(store):
    put_bank(store, bank_of({"A": "One stem", "B": "Another stem", "C": "A third"}))
    put_leaks(store, {"id": "A"}, {"id": "B"}, {"id": "C", "kind": "reworded"})
    put_bank(store, bank_of({"A": "One stem", "B": "Another stem, edited", "C": "A third"}))
    with store.transaction():
        leak_records.record_leaks(store, store.add_run("leaks"), {}, {"f1": 2})
    assert [each.id for each in items.get(store, forms.leaked(store)).values()] == ["A", "C"]
    assert forms.clones(store, items.number_of(store, "C")) == []


def test_a_source_that_cannot_be_read_clears_no_form_until_it_is_passed_over(cli, workspace, item):
    Path("found").mkdir()
    post("found/forum.txt", item["BIO-03"])
    Path("found/talk.mp3").write_bytes(b"ID3\x03\x00\x00" + bytes(200))
    Path("found/notes.pdf").write_bytes(b"%PDF-1.4 cut short")
    Path("form.csv").write_text("form,id\nA,GEO-04\n")
    for _ in range(2):
        outcome = cli("leaks", "ws", "--sources", "found", "--overwrite")
        assert outcome.status == 3 and "1 source(s) were not read in full" in outcome.stderr
        assert pd.read_parquet("ishspark-leaks/leaks.parquet").new.tolist() == [True]
    outcome = cli("forms", "ws", "--forms", "form.csv")
    assert outcome.status == 3 and "not checked (A): 1 source(s) could not" in outcome.stderr
    assert cli("leaks", "ws", "--pass-over", "*.pdf", "--overwrite").status == 0
    assert cli("leaks", "ws", "--sources", "found", "--pass-over", "x", "--overwrite").status == 0
    assert workspace.forms().passes
    assert cli("leaks", "ws", "--pass-over", "none", "--overwrite").status == 3


def test_a_dismissal_in_one_source_clears_no_leak_in_another(workspace, item):
    leaks = workspace.leaks(post("dump.txt", item["BIO-03"]))
    with pytest.warns(UserWarning, match="on nothing that the workspace holds"):
        workspace.decide(leaks.assign(source="our-sample-paper.txt", verdict="not_leak"))
    assert workspace.leaks().id.tolist() == ["BIO-03"]


@pytest.mark.parametrize("kept", [True, False])
def test_to_pass_a_source_over_spares_it_a_search_only_if_it_is_gone(
    workspace, bank, new_items, item, kept
):
    workspace.leaks(post("dump.txt", item["NEW-04"]), keep_sources=kept, pass_over="dump.txt")
    workspace.sync(pd.concat([bank, new_items]))
    assert workspace.forms(pd.DataFrame({"form": ["A"], "id": ["NEW-04"]})).passes != kept
