import sqlite3

import pytest

from ishspark.workspace import decisions, findings
from ishspark.workspace.states import decisions_on
from tests.support.workspace import bank_of, put_bank, put_leaks, queued

STEMS = {"a": "Which river flows through Cairo?", "b": "Cairo lies on which river?", "c": "2 + 2?"}
EDITED = STEMS | {"a": "Which river flows through Khartoum?"}
PAIR = ("a", "b", 0.8, "reworded")


@pytest.fixture
def pair(store):
    return put_bank(store, bank_of(STEMS), [PAIR])[1][0]


def standing(store, number):
    [finding] = findings.get(store, [number])
    return finding.state, finding.live


def test_a_later_decision_and_an_undo_leave_the_earlier_on_record(store, pair):
    decisions.decide(store, [pair], "confirmed", "first", "same fact")
    decisions.decide(store, [pair], "dismissed", "first")
    assert standing(store, pair) == ("dismissed", True)
    decisions.take_back(store, pair, "first")
    assert standing(store, pair) == ("confirmed", True)
    kept = [(each.verdict, each.note, each.undone_by) for each in decisions_on(store, [pair])[pair]]
    assert kept == [("confirmed", "same fact", None), ("dismissed", "", "first")]
    for change in ("UPDATE decisions SET note = ''", "DELETE FROM decisions"):
        with pytest.raises(sqlite3.IntegrityError, match="never"):
            store.execute(change)


def test_people_who_differ_make_a_dispute_until_a_lead_settles_it(store, pair):
    decisions.decide(store, [pair], "confirmed", "first")
    decisions.decide(store, [pair], "dismissed", "second")
    assert standing(store, pair) == ("disputed", True)
    decisions.decide(store, [pair], "dismissed", "lead", settles=True)
    decisions.annotate(store, [pair], "first", "I still think so")
    decisions.decide(store, [pair], "confirmed", "third")
    assert standing(store, pair) == ("dismissed", True)
    assert [each.note for each in decisions_on(store, [pair])[pair]] == [
        "I still think so",
        *[""] * 3,
    ]


def test_undo_works_after_a_double_click_and_a_note(store, pair):
    for note in ("", "", "one fact"):
        decisions.decide(store, [pair], "confirmed", "first", note)
    assert [each.note for each in decisions_on(store, [pair])[pair]] == ["one fact"]
    assert decisions.take_back(store, pair, "second") == []
    assert decisions.take_back(store, pair, "first") == [pair]
    assert standing(store, pair) == ("open", True)


def test_a_note_without_a_decision_is_kept_and_decides_nothing(store, pair):
    decisions.annotate(store, [pair], "first", "ask the author")
    assert [each.text for each in decisions.notes(store, [pair])[pair]] == ["ask the author"]
    assert standing(store, pair) == ("open", True)


@pytest.mark.parametrize(("verdict", "live"), [("confirmed", True), ("dismissed", False)])
def test_an_edit_lapses_a_decision_and_the_old_text_revives_it(store, pair, verdict, live):
    decisions.decide(store, [pair], verdict, "first")
    put_bank(store, bank_of(EDITED))
    assert standing(store, pair) == ("lapsed", live)
    assert [each.lapsed for each in decisions_on(store, [pair])[pair]] == [True]
    put_bank(store, bank_of(STEMS), [PAIR])
    assert standing(store, pair) == (verdict, True)


def test_nobody_decides_on_a_text_that_they_did_not_see(store, pair):
    shown = store.last_run("sync").number
    put_bank(store, bank_of(EDITED), [PAIR])
    with pytest.raises(decisions.TextChanged):
        decisions.decide(store, [pair], "dismissed", "first", as_of=shown)
    assert decisions_on(store, [pair])[pair] == []


def test_a_decision_outlasts_a_new_id_and_a_retirement(store, pair):
    decisions.decide(store, [pair], "confirmed", "first")
    put_bank(store, bank_of({"z": STEMS["a"], "c": STEMS["c"]}))
    assert standing(store, pair) == ("confirmed", False)
    put_bank(store, bank_of({"z": STEMS["a"], "b": STEMS["b"]}), [("b", "z", 0.8, "reworded")])
    [finding] = queued(store, states=["confirmed"])
    assert (finding.number, finding.a.id, finding.new) == (pair, "z", False)


def test_exact_copies_share_a_verdict_unless_they_have_their_own(store, pair):
    decisions.decide(store, [pair], "dismissed", "first")
    pairs = [("b", "d", 0.8, "reworded"), ("a", "d", 1.0, "duplicate")]
    twin, copy = put_bank(store, bank_of(STEMS | {"d": STEMS["a"]}), pairs)[1]
    assert [standing(store, each)[0] for each in (twin, copy)] == ["dismissed", "open"]
    assert findings.group(store, findings.get(store, [pair])[0]) == [pair, twin]
    decisions.take_back(store, pair, "first")
    assert standing(store, twin)[0] == "open"
    decisions.decide(store, [twin], "confirmed", "first", alone=True)
    assert standing(store, pair)[0] == "open"
    decisions.decide(store, [pair], "dismissed", "first")
    assert [standing(store, each)[0] for each in (pair, twin)] == ["dismissed", "confirmed"]


def test_a_leak_keeps_its_decision_when_its_file_grows_but_an_exposed_key_is_new(store, pair):
    put_leaks(store, {"id": "a"})
    [leak] = queued(store, "leak")
    decisions.decide(store, [leak.number], "dismissed", "first")
    grown = {"id": "a", "source_hash": "f2"}
    put_leaks(store, grown | {"start": 40}, grown | {"start": 90, "key_exposed": True})
    found = queued(store, "leak", findings.STATES)
    assert [(each.state, each.new) for each in found] == [("dismissed", False), ("open", True)]


def test_a_dismissal_holds_for_a_grown_export_in_another_folder_only(store, pair):
    put_leaks(store, {"id": "a", "source": "may/chat.txt"})
    [leak] = queued(store, "leak")
    decisions.decide(store, [leak.number], "dismissed", "first")
    grown = {"id": "a", "source": "june/chat.txt", "source_hash": "f2", "start": 40}
    put_leaks(store, grown, {"id": "a", "source": "june/dump.txt", "source_hash": "f3"})
    assert [each.source for each in queued(store, "leak")] == ["june/dump.txt"]
    decisions.take_back(store, leak.number, "first")
    assert len(queued(store, "leak")) == 3
