"""The app as reviewers use it, in Chromium, also when replies are late."""

import pytest

from ishspark.workspace import findings, states
from ishspark.workspace.store import Store
from tests.support.reports import faults_of
from tests.support.review import LEAD, LEAK, PAIRS, STEMS, follow, invite, served, type_keys
from tests.support.workspace import bank_of, put_bank, put_leaks

PROSE = "even one needs a second look, unless an enemy"
"""Holds the keys that decide, move and undo."""


@pytest.fixture
def app(workspace):
    with served(workspace) as running:
        yield running


@pytest.fixture
def page(app, sign_in):
    return sign_in(app.link)


@pytest.fixture
def store(workspace):
    with Store.open(workspace) as opened:
        yield opened


def in_force(store):
    """By pair, the verdict and the note of each decision that is not undone."""
    made = states.decisions_on(store, range(1, len(PAIRS) + 3))
    own = {n: [(d.verdict, d.note) for d in made[n] if not d.undone] for n in made}
    return {number: each for number, each in own.items() if each}


def states_of(store, *numbers):
    return [each.state for each in findings.get(store, numbers)]


def card(page, number):
    return page.locator(f".work[data-number='{number}']")


def button(page, number, name):
    return card(page, number).get_by_role("button", name=name, exact=True)


def test_a_note_after_the_verdict_is_saved_before_the_card_says_so(app, page, store):
    page.goto(f"{app.address}/pairs")
    button(page, 5, "Enemy").click()
    type_keys(page, "")
    with app.holding_replies():
        card(page, 5).get_by_label("Note").press_sequentially("one fact")
        assert card(page, 5).locator(".outcome").inner_text() == "Saving…"
    type_keys(page, "")
    assert card(page, 5).locator(".outcome").inner_text() == "Saved."
    assert in_force(store) == {5: [("confirmed", "one fact")]}


def test_a_late_reply_leaves_the_typist_alone(app, page, store):
    page.goto(f"{app.address}/pairs")
    app.delay = 0.7
    button(page, 5, "Enemy").click()
    card(page, 5).get_by_label("Note").click()
    page.keyboard.type(PROSE, delay=25)
    type_keys(page, "")
    assert in_force(store) == {5: [("confirmed", PROSE)]}


def test_a_late_refusal_leaves_the_typist_alone_and_is_not_forgotten(app, page, store):
    page.goto(f"{app.address}/pairs")
    put_bank(store, bank_of(STEMS | {"Q00": "Something else?"}), PAIRS)
    with app.holding_replies():
        card(page, 5).press("e")
        page.keyboard.type("tnot ")
    page.wait_for_selector("#unsaved:has-text('1 card is not saved')")
    type_keys(page, f"{PROSE}\nktkept\n")
    assert in_force(store) == {}
    assert "Not saved. An item's text has changed" in card(page, 5).inner_text()
    page.on("dialog", lambda asking: asking.accept())
    page.reload()
    notes = [card(page, number).get_by_label("Note").input_value() for number in (5, 6)]
    assert notes == ["kept", f"not {PROSE}"]


def test_a_note_is_saved_on_the_way_out_and_outlasts_an_undo(app, page, store):
    page.goto(f"{app.address}/pairs/5")
    app.delay = 0.2
    page.keyboard.type("etfirst")
    follow(page, "My decisions")
    assert page.get_by_label("Note").input_value() == "first"
    app.delay = 0
    type_keys(page, "u")
    page.goto(f"{app.address}/pairs/5")
    assert (in_force(store), page.get_by_label("Note").input_value()) == ({}, "first")
    type_keys(page, "n")
    assert in_force(store) == {5: [("dismissed", "first")]}


def test_undo_takes_back_what_was_pressed_however_late_the_replies(app, page, store):
    page.goto(f"{app.address}/pairs")
    button(page, 4, "Enemy").dblclick()
    type_keys(page, "ta note\n")
    with app.holding_replies():
        page.keyboard.type("jeneuuu")
    type_keys(page, "")
    assert in_force(store) == {4: [("confirmed", "a note")]}
    button(page, 4, "Not enemy").click()
    button(page, 4, "Undo").dblclick()
    type_keys(page, "")
    assert card(page, 4).locator(".outcome").inner_text() == "Undone: back to Enemy."
    type_keys(page, "u")
    assert (in_force(store), card(page, 4).locator(".outcome").inner_text()) == ({}, "Undone.")


def test_clearing_the_box_decides_one_pair_of_the_copies(app, page, store):
    def press(verdict, copies):
        with app.holding_replies():
            page.get_by_label("All 3 pairs").set_checked(copies)
            button(page, 1, verdict).click()
        type_keys(page, "")
        return states_of(store, 1, 2, 3)

    page.goto(f"{app.address}/pairs")
    assert press("Enemy", False) == ["confirmed", "open", "open"]
    assert press("Enemy", True) == ["confirmed"] * 3
    page.get_by_label("All 3 pairs").uncheck()
    assert card(page, 1).locator(".outcome").inner_text().startswith("Saved for all.")
    assert press("Not enemy", False) == ["dismissed", "confirmed", "confirmed"]
    assert press("Enemy", True) == ["confirmed"] * 3
    assert press("Enemy", False) == ["confirmed", "open", "open"]
    page.goto(f"{app.address}/pairs/1")
    type_keys(page, "n")
    assert states_of(store, 1, 2, 3) == ["dismissed", "open", "open"]


def test_a_new_link_outlasts_a_reload_and_a_double_click(app, page, sign_in):
    follow(page, "Panel")
    app.delay = 0.2
    page.get_by_label("Name").fill("One")
    with page.expect_navigation():
        page.get_by_role("button", name="Add a reviewer").dblclick()
    app.delay, first = 0, page.locator("#link").input_value()
    follow(page, "New link for One", "button")
    second = page.locator("#link").input_value()
    page.reload()
    assert page.locator("#link").count() == 0
    assert sign_in(first).inner_text("h1") == "You are not signed in"
    assert sign_in(second).inner_text("h1") == "What is waiting"
    follow(page, "New link for Lead", "button")
    assert page.inner_text("h1") == "The panel"


def test_signing_out_ends_that_session_and_no_other(app, page, sign_in):
    other, cookies = sign_in(app.link), page.context.cookies()
    follow(page, "Sign out", "button")
    page.context.add_cookies(cookies)
    assert (page.goto(app.address).status, other.reload().status) == (401, 200)
    assert page.goto(app.link).status == 200


def test_a_least_score_lets_in_the_cards_that_read_so(app, page, store):
    put_bank(store, bank_of(STEMS), [("Q01", "Q04", 0.7951, "cue"), ("Q01", "Q06", 0.7949, "cue")])
    page.goto(f"{app.address}/pairs/all?q=m01x&kind=cue")
    page.get_by_label("Score at least").fill("0.8")
    follow(page, "Apply", "button")
    assert page.locator(".card header b").all_inner_texts() == ["Score 0.80"]


def test_every_count_is_of_pairs(app, page, sign_in):
    follow(page, "Panel")
    page.get_by_label("Judge twice").fill("100")
    follow(page, "Save", "button")
    one = sign_in(invite(page, "One"))
    follow(one, "28 pairs to review")
    status = "12 pairs are yours for the next 30 minutes, on 10 cards, since copies share one."
    assert one.inner_text(".status") == f"{status} In all, 28 pairs wait for review."
    type_keys(one, "e")
    follow(one, "My decisions")
    assert one.inner_text(".status").startswith("You have decided 3 pairs.")
    page.reload()
    assert page.locator("tbody td").all_inner_texts()[:4] == ["25", "3", "0", "3"]
    assert page.locator("tr:has-text('One') td").first.inner_text() == "3"
    follow(page, "Waiting")
    assert "3 for a second opinion" in page.inner_text("main")
    follow(page, "28 pairs to review")


@pytest.mark.parametrize("tab", ["mine", "disputes"])
def test_a_long_list_has_pages_that_hold_every_card_once(app, page, tab):
    people = app.lead, app.lead.invite("One")
    forms = [person.forms(f"/pairs/{n}") for n in (1, *range(4, 29)) for person in people]
    for place, (form,) in enumerate(each.values() for each in forms):
        people[place % 2].press(form, verdict=["confirmed", "dismissed"][place % 2])
    page.goto(f"{app.address}/pairs/{tab}")
    seen = []
    for _ in range(2):
        seen += page.locator(".work").evaluate_all("all => all.map(work => +work.dataset.number)")
        type_keys(page, "n")
        follow(page, "Next pairs")
    seen += page.locator(".work").evaluate_all("all => all.map(work => +work.dataset.number)")
    assert (sorted(seen)[1:], page.locator("#next").count()) == (list(range(4, 29)), 0)


def test_a_leads_address_opens_for_a_reviewer_and_keeps_blind_verdicts(app, sign_in):
    app.lead.decide("/pairs/4", "confirmed")
    app.lead.decide("/pairs/5", "confirmed")
    app.lead.post("/panel/share", percent=50)  # draws the second
    one = sign_in(app.lead.invite("One").link)
    one.goto(f"{app.address}/pairs/all?show=confirmed")
    assert card(one, 4).count() == 1 and "1 to 1 of 1 pair," in one.inner_text(".status")
    one.goto(f"{app.address}/pairs/disputes")
    assert one.get_by_label("Show").input_value() == "disputed"


def test_an_items_page_tells_of_a_confirmed_lead_and_of_a_leaked_clone(app, page, store):
    def leaks_of(id):
        page.goto(f"{app.address}/items?q={id}")
        return page.inner_text("main").partition("\nLeaks\n")[2].partition("Nearest items")[0]

    assert "None was found" in leaks_of("Q10")
    assert "See its leads" in leaks_of("Q49")
    app.lead.decide(LEAD, "confirmed")
    assert leaks_of("Q49").strip().startswith("forum.txt") and "Leaked" in leaks_of("Q49")
    put_leaks(store, {"id": "Q11", "excerpt": STEMS["Q11"]})
    assert "exposed through a clone: Q11 has leaked" in leaks_of("Q10")
    assert "None was found" not in leaks_of("Q10")
    assert faults_of(page) == []
    app.lead.decide(LEAK, "dismissed")
    assert "Not leaked" in leaks_of("Q48")
