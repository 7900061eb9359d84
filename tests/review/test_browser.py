"""A panel at work in Chromium, against the real server."""

import re
from urllib.parse import urlsplit

from tests.support.reports import faults_of, rows_of
from tests.support.review import download, follow, invite, server, type_keys

DRAFT = "Which organelle makes most of a cell's ATP?\nA. Ribosome\nB. Mitochondrion\nAnswer: B"


def numbers(page):
    return page.locator(".work").evaluate_all("all => all.map(work => work.dataset.number)")


def test_a_panel_works_through_a_workspace(cli, examples, sign_in, tmp_path):
    bank = tmp_path / "bank"

    def run(job, *arguments):
        outcome = cli(job, *arguments, "--out", tmp_path / job, "--overwrite")
        assert outcome.status in (0, 3), outcome.stderr
        return tmp_path / job

    run("sync", examples / "bank.csv", "--workspace", bank)
    scan = run("leaks", bank, "--sources", examples / "collected")
    leaks, leads = ({row["evidence_id"] for row in rows_of(scan, t)} for t in ("leaks", "leads"))
    run("forms", bank, "--forms", examples / "forms.csv")
    pairs = rows_of(run("enemies", bank), "enemies")

    with server(bank) as first:
        lead = sign_in(first.link)
        assert f"{len(pairs)} pairs to review" in lead.inner_text("main")
        assert faults_of(lead) == []
        follow(lead, "Panel")
        lead.get_by_label("Judge twice").fill("100")
        follow(lead, "Save", "button")
        links = [invite(lead, name) for name in ("One", "Two")]
        assert faults_of(lead) == []
        one, two = map(sign_in, links)

        for page in (one, two):
            follow(page, "pairs to review")
        assert numbers(one) and numbers(two) and not {*numbers(one)} & {*numbers(two)}
        disputed = numbers(one)[0]
        type_keys(one, "tsame fact\ne")
        type_keys(one, "nu")
        assert one.locator(".outcome").all_inner_texts()[:2] == ["Saved.", "Undone."]
        assert faults_of(one) == []
        two.reload()
        assert numbers(two)[0] == disputed and "same fact" not in two.content()
        type_keys(two, "n")

        for queue, key in (("Leaks", "n"), ("Leads", "l")):
            follow(two, queue)
            type_keys(two, key)
            assert faults_of(two) == []
        follow(lead, "Revoke Two", "button")
        type_keys(two, "u")
        assert "Not saved" in two.inner_text(".outcome")
        assert two.context.request.get(links[1]).status == 401

    type_keys(one, "e")
    assert "Not saved. The server did not answer" in one.locator(".outcome").nth(1).inner_text()
    with server(bank, urlsplit(first.address).port):
        type_keys(one, "u")
        follow(lead, "Waiting")
        follow(lead, "1 disputed")
        assert "One: Enemy same fact" in lead.inner_text(".opinions")
        type_keys(lead, "n")
        assert "Not enemy" in lead.inner_text(".opinions .tag")

        follow(lead, "Forms")
        follow(lead, re.compile(r"^Form \w"))
        assert faults_of(lead) == []
        before = download(lead, "Download the form", tmp_path / "before.csv")
        follow(lead, "Accept", "button")
        after = download(lead, "Download the form", tmp_path / "after.csv")
        assert sum(old != new for old, new in zip(before, after, strict=True)) == 1

        follow(lead, "Check a draft")
        lead.locator("textarea").fill(DRAFT)
        lead.get_by_role("button", name="Check").press("Enter")
        lead.wait_for_selector("#answer h2:has-text('It collides with')")
        assert faults_of(lead) == []
        follow(lead, "BIO-01")
        lead.wait_for_selector("[data-fetch] .card")
        assert faults_of(lead) == []

    assert len(rows_of(run("enemies", bank), "enemies")) < len(pairs)
    later = rows_of(run("leaks", bank, "--sources", examples / "collected"), "leaks")
    now = {row["evidence_id"] for row in later}
    assert (len(leaks - now), len(now - leaks), now - leaks <= leads) == (1, 1, True)


def test_a_rater_scores_responses_by_keyboard(scores, sign_in, tmp_path):
    with server(scores) as running:
        page = sign_in(running.link)
        follow(page, "3 responses to review")
        type_keys(page, "201")
        assert faults_of(page) == []
        follow(page, "Next responses")
        follow(page, "See what else is waiting")
        rows = download(page, "Final scores", tmp_path / "final.csv")
    assert [row["final_score"] for row in rows] == ["2", "0", "1", "1"]
    assert [row["scored_by"] for row in rows] == ["person"] * 3 + ["machine"]
