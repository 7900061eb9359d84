"""How work is shared out, judged twice and settled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from ishspark.report.wording import figure
from ishspark.review.agreement import TwoVerdicts, agreement
from ishspark.review.finding_index import least_score
from ishspark.review.panel import Panel
from ishspark.review.workflow import CARDS_A_PAGE
from ishspark.workspace import findings
from ishspark.workspace.store import Store
from tests.support.review import ANSWERS, FRAGMENT, LEAD, LEAK, PAIRS, STEMS, Person, text_of
from tests.support.workspace import bank_of, put_bank


@pytest.fixture
def states(workspace):
    with Store.open(workspace) as store:
        yield lambda *numbers: [each.state for each in findings.get(store, numbers)]


def test_no_two_reviewers_get_one_row_and_none_is_missed(lead):
    hands = [list(lead.invite(name).forms("/pairs")) for name in "ABC"]
    dealt = [path for hand in hands for path in hand]
    assert len(hands[0]) == CARDS_A_PAGE
    assert sorted(dealt) == sorted(f"/pairs/{n}" for n in [1, *range(4, len(PAIRS) + 1)])
    assert "Other reviewers have the rest: A, B, C" in lead.text("/pairs")
    assert "On the screen of B" in lead.text(hands[1][0])
    lead.post("/panel/links", revoke="B")
    assert list(lead.forms("/pairs")) == hands[1]


def test_rows_that_are_left_lying_go_to_others(lead, monkeypatch):
    monkeypatch.setattr("ishspark.review.workflow.HELD_SECONDS", -1)
    assert list(lead.invite("Away").forms("/pairs")) == list(lead.forms("/pairs"))


def test_copies_are_decided_and_undone_at_once(lead, states):
    form = lead.decide("/pairs/1", "confirmed")
    assert states(1, 2, 3, 4) == ["confirmed"] * 3 + ["open"]
    lead.press(form, undo=1)
    assert states(1, 2, 3) == ["open"] * 3


def test_undo_brings_back_the_verdict_before(lead, states):
    form = lead.press(lead.decide("/pairs/5", "confirmed"), verdict="dismissed")
    assert states(5) == ["dismissed"]
    lead.press(form, undo=1)
    assert states(5) == ["confirmed"]


def test_a_second_verdict_is_blind_and_a_dispute_goes_to_the_lead(lead, states):
    lead.post("/panel/share", percent=100)
    one, two = lead.invite("One"), lead.invite("Two")
    first = {5: "confirmed", 6: "confirmed", 7: "dismissed", 8: "dismissed"}
    for number, verdict in first.items():
        one.decide(f"/pairs/{number}", verdict, note="my reasons")
    for path in ("/pairs", "/pairs/5", "/pairs/all", "/items/1"):
        assert "my reasons" not in two.text(path)
    assert not two.forms("/pairs/all?show=confirmed")
    dealt = two.forms("/pairs")
    assert not {f"/pairs/{number}" for number in first} & set(one.forms("/pairs"))
    for number, verdict in (first | {8: "confirmed"}).items():
        two.press(dealt[f"/pairs/{number}"], verdict=verdict)
    assert states(*first) == ["confirmed", "confirmed", "dismissed", "disputed"]
    assert "Pairs 24 3 1 to settle 0 4 75.0% 0.50" in lead.text("/panel")

    (dispute,) = lead.forms("/pairs/disputes").values()
    assert "One : Not enemy my reasons" in text_of(dispute)
    lead.press(dispute, verdict="dismissed")
    assert states(8) == ["dismissed"]
    assert "Pairs 24 4 0 0 4 75.0% 0.50" in lead.text("/panel")


def test_only_the_chosen_share_is_judged_twice(lead):
    one = lead.invite("One")
    while forms := one.forms("/pairs"):
        for form in forms.values():
            one.press(form, verdict="confirmed")
    assert not lead.forms("/pairs")
    lead.post("/panel/share", percent=25)
    assert len(lead.forms("/pairs")) in (6, 7)  # of 26


@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 2), min_size=2))
def test_kappa_is_scikit_learns(verdicts):
    kappa = agreement([TwoVerdicts(*both) for both in verdicts]).kappa
    if len({verdict for both in verdicts for verdict in both}) == 1:
        assert kappa is None
    else:
        expected = cohen_kappa_score(*zip(*verdicts, strict=True))
        assert kappa == pytest.approx(expected)


def test_a_verdict_on_a_text_that_has_changed_is_refused(lead, workspace, states):
    form = lead.forms("/pairs/5")["/pairs/5"]
    lead.decide("/pairs/4", "confirmed")
    with Store.open(workspace) as store:
        put_bank(store, bank_of(STEMS | {"Q00": "Something else?"}), PAIRS)
    vote = dict(form.form_values(), verdict="confirmed")
    answer = lead.client.post("/pairs/5", data=vote, headers=FRAGMENT)
    assert (answer.status_code, "has changed" in answer.text) == (400, True)
    assert states(4, 5) == ["lapsed", "open"]
    assert "lapsed: the text has changed" in lead.text("/pairs/4")


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("", range(1, len(PAIRS) + 1)),
        ("q=zyzzyva&kind=reworded", range(5, len(PAIRS) + 1)),
        ("q=M47X", [len(PAIRS)]),
        ("q=Q00", [4, 5]),
        ("min_score=0,95", [1, 2, 3, 4]),
        ("topic=odd&kind=reworded", range(6, len(PAIRS) + 1, 2)),
        ("q=%22+OR+*", []),
    ],
)
def test_the_pages_of_a_search_hold_every_row_once(lead, query, numbers):
    found, path = [], f"/pairs/all?{query}"
    while path:
        page = lead.get(path)
        found += [form.action for form in page.find_class("decision")]
        path = page.xpath("string(//*[@id='next']/@href)")
    assert found == [f"/pairs/{number}" for number in numbers]


def test_decisions_on_pairs_leaks_and_leads_change_the_forms(lead):
    assert "2 of 2 forms fail" in lead.text("/")
    assert "Forms with the item or a clone: B" in lead.text(LEAK)
    lead.decide(LEAK, "dismissed")
    assert "1 of 2 forms fails" in lead.text("/")
    lead.decide("/pairs/6", "dismissed")
    assert "All forms pass" in lead.text("/")
    lead.decide(LEAD, "confirmed")
    assert "Q49 was found in forum.txt" in lead.text("/forms/2")


def test_a_substitute_is_accepted_and_put_back(lead):
    def swap():
        form = lead.get("/forms/1").xpath("//main//form[input[@name='item']]")[0]
        pressed = {form.find("button").get("name"): form.find("button").get("value")}
        lead.post("/forms/1", **dict(form.form_values()), **pressed)
        return [row["Item"] for row in lead.download("/forms/1/repaired.csv")][:2]

    assert swap() == ["Q02", "SPARE"]
    assert "Form A passes" in lead.text("/forms/1")
    assert swap() == ["Q02", "Q03"]


def test_names_are_distinct_and_a_new_link_ends_the_old(lead):
    one = lead.invite("One")
    assert lead.client.post("/panel/reviewers", data={"name": " one "}).status_code == 400
    renewed = Person(
        lead.app, lead.post("/panel/links", renew="One").get_element_by_id("link").value
    )
    assert [each.client.get("/").status_code for each in (one, renewed)] == [401, 200]


def test_a_panel_of_format_1_opens_whole(scores, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(Panel, "migrations", Panel.migrations[:1])
        with Panel(scores) as panel, panel.transaction():
            panel.add("One"), panel.add("Two"), panel.set_share(1)
            links = [f"/join/{panel.new_secret(name)}" for name in (panel.lead(None).name, "Two")]
            panel.execute(
                "INSERT INTO responses VALUES (1, 'p', 'r0', ?, NULL, '{}', 1, 'disputed', NULL)",
                [ANSWERS[0]],
            )
            ratings = [("0", 0, "One", ""), ("2", 1, "Lead", ""), ("0", 0, "One", "apt")]
            query = "INSERT INTO ratings VALUES (NULL, 1, ?, ?, ?, '2026', ?, NULL)"
            panel.execute_many(query, ratings)
            panel.execute("INSERT INTO hands VALUES ('responses', 'One', '[2]', 1e12)")
            query = "INSERT INTO blind_verdicts VALUES ('responses', 1, .5, 'One', '2', NULL, NULL)"
            panel.execute(query)
    app = Person.lead_of(scores).app
    lead, two = (Person(app, link) for link in links)
    assert list(two.forms("/responses")) == ["/responses/1", "/responses/3"]
    assert "Responses 2 1 0 1" in lead.text("/panel")
    final = lead.download("/final-scores.csv")[0]
    assert (final["final_score"], final["notes"]) == ("2", "apt")


def test_a_note_reopens_nothing_and_a_repeat_needs_one_undo(scores):
    lead = Person.lead_of(scores)
    one, two = lead.invite("One"), lead.invite("Two")
    forms = [each.forms("/responses/1")["/responses/1"] for each in (one, two)]
    one.press(forms[0], verdict="2"), two.press(forms[1], verdict="0")
    settled = lead.decide("/responses/1", "1")
    one.press(forms[0], note="I still say 2")
    final = lead.download("/final-scores.csv")[0]
    assert (final["final_score"], final["notes"]) == ("1", "I still say 2")
    lead.press(lead.press(settled, verdict="1"), undo=1)
    assert lead.download("/final-scores.csv")[0]["scored_by"] == "disputed"


@given(st.floats(0, 1), st.integers(0, 1000), st.integers(-2, 2))
def test_a_least_score_agrees_with_what_a_card_reads(wanted, thousandths, steps):
    score = thousandths / 1000 + steps * 2**-53
    for least in (wanted, round(score, 2), round(score, 2) + 0.01):
        if 0 <= score <= 1 and least <= 1:
            assert (score >= least_score(least)) == (float(figure(score)) >= least)
