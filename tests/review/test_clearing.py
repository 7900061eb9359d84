"""A form from failing to signed off, and a security analyst's job, in Chromium."""

import csv
import re
import shutil

import pytest

from tests.support.reports import faults_of, rows_of
from tests.support.review import download, follow, invite, served, type_keys


@pytest.fixture
def bank(demo, tmp_path):
    return shutil.copytree(demo / "workspace", tmp_path / "bank")


def test_a_form_is_repaired_and_signed_off_and_an_edit_makes_the_record_lapse(
    cli, bank, examples, sign_in, tmp_path
):
    with served(bank) as app:
        lead = sign_in(app.link)
        follow(lead, "Panel")
        expert = sign_in(invite(lead, "Expert"))
        follow(lead, "Forms")
        follow(lead, "Form B")
        assert re.fullmatch(r"Form B has \d+ faults?", lead.inner_text("h1"))
        assert lead.get_by_role("button", name="Sign off").count() == 0
        assert faults_of(lead) == []
        while "fault" in lead.inner_text("h1"):
            with lead.expect_navigation():
                lead.locator(".fault button.primary").first.click()
        assert lead.inner_text("h1") == "Form B passes"

        expert.goto(lead.url)
        follow(expert, re.compile(r"Review \d+ close pairs"))
        while cards := expert.locator(".work").count():
            type_keys(expert, "tdifferent facts\n" + "n" * cards)
            follow(expert, "Next pairs")
        follow(expert, "Back to the form")
        assert "ready for a lead to sign" in expert.inner_text("main")
        assert expert.request.post(f"{expert.url}/record").status == 403

        lead.reload()
        lead.get_by_label("Note").fill("For the June sitting")
        follow(lead, "Sign off", "button")
        record = lead.inner_text("main")
        assert lead.inner_text("h1") == "Form B: signed off"
        for part in ("For the June sitting", "Expert", "different facts", "dump-site.html"):
            assert part in record
        assert faults_of(lead) == []

        id = lead.locator("[aria-label=Items] tbody th").first.inner_text()
        with open(examples / "bank_next_month.csv", encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        with open(export := tmp_path / "edited.csv", "w", encoding="utf-8", newline="") as file:
            (writer := csv.DictWriter(file, rows[0])).writeheader()
            writer.writerows(r | {"stem": r["stem"] + " Why?" * (r["id"] == id)} for r in rows)
        assert cli("sync", export, "--workspace", bank, "--out", tmp_path / "sync").status == 0

        lead.reload()
        lead.emulate_media(media="print")
        assert lead.inner_text("h1") == "Form B: the sign-off has lapsed"
        assert f"{id} changed" in lead.inner_text(".notice")
        assert lead.locator("nav:visible, button:visible").count() == 0
        follow(expert, "Waiting")
        assert "its sign-off has lapsed" in expert.inner_text("main")


def test_an_analyst_finds_what_to_retire_and_what_was_not_read(cli, bank, sign_in, tmp_path):
    (collected := tmp_path / "more").mkdir()
    (collected / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    with served(bank) as app:
        (stem,) = app.lead.get("/items?q=GEO-07").xpath("//article//p/text()")[:1]
        with open(collected / "posts.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("author", "text"), ("Zoë_99", f"From Tuesday! {stem}")])
        scan = cli("leaks", bank, "--sources", collected, "--out", tmp_path / "scan")
        assert scan.status == 3
        retire = {row["id"]: row["key_exposed"] for row in rows_of(tmp_path / "scan", "retire")}

        page = sign_in(app.link)
        follow(page, f"{len(retire)} items to retire")
        assert set(page.locator("tbody th a").all_inner_texts()) == set(retire)
        assert faults_of(page) == []
        page.get_by_label("Key exposed").check()
        follow(page, "Apply", "button")
        keyed = {row["id"] for row in download(page, "Download the list", tmp_path / "list.csv")}
        assert keyed == {id for id in retire if retire[id]} and 0 < len(keyed) < len(retire)

        def found(query):
            page.goto(f"{app.address}/leaks/all?{query}")
            return set(page.locator(".item h3 a").all_inner_texts())

        assert found("key=1") == keyed
        for words in ("zoe_99", "posts.csv", "tuesday", "Zoë TUESDAY"):
            assert found(f"q={words}") == {"GEO-07"}
        assert "Zoë_99" in page.inner_text(".card")
        type_keys(page, "jn")

        follow(page, "Waiting")
        assert f"{len(retire) - 1} items to retire" in page.inner_text("main")
        follow(page, "1 not read in full")
        (row,) = page.locator("tbody tr").all_inner_texts()
        assert "broken.pdf" in row and "not read" in row
        follow(page, "Sources")
        assert faults_of(page) == []
        follow(page, re.compile(r"leaks in .*dump-site"))
        assert all("dump-site" in card for card in page.locator(".card").all_inner_texts())
