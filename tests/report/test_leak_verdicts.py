"""Dismissing leaks and confirming leads in the page of `leaks`, in a real browser."""

import json
import shutil

import pytest

from tests.support.reports import csv_rows, download, faults_of, manifest_of, rows_of


@pytest.fixture
def scan(cli, examples, tmp_path):
    sources = shutil.copytree(examples / "collected", tmp_path / "collected")

    def run(out, *flags, folder=sources):
        arguments = [examples / "bank.csv", "--sources", folder, "--out", tmp_path / out]
        return cli("leaks", *arguments, *flags)

    return run


def decide(page, listing, key):
    card = page.locator(f"#{listing} .card:visible").first
    card.press(key)
    return tuple(json.loads(card.get_attribute("data-row"))[:2])


def found(folder, table):
    return {(row["id"], row["evidence_id"]) for row in rows_of(folder, table)}


def test_verdicts_reach_the_next_scan_though_the_files_have_moved(visitor, scan, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert scan("first").status == 0
    page = visitor.open(first)
    dismissed, confirmed = decide(page, "leaks", "n"), decide(page, "leads", "l")
    file = download(page, tmp_path / "verdicts.csv")

    moved = (tmp_path / "collected").rename(tmp_path / "moved")
    assert scan("second", "--verdicts", file, folder=moved).status == 0
    assert found(second, "leaks") == found(first, "leaks") - {dismissed} | {confirmed}
    assert found(second, "leads") == found(first, "leads") - {confirmed}
    assert {row["id"] for row in rows_of(second, "retire")} == {
        id for id, _ in found(second, "leaks")
    }
    counts = manifest_of(second)["counts"]["verdicts"]
    assert counts == {"confirmed": 1, "dismissed": 1, "unknown": 0}

    page.evaluate("localStorage.clear()")
    page = visitor.open(second)
    assert "1 passage that a reviewer dismissed is left out" in page.inner_text(".lede")
    assert faults_of(page) == []
    judged = decide(page, "leaks", "l")
    more = csv_rows(download(page, tmp_path / "more.csv"))
    assert {(row["id"], row["evidence_id"]) for row in more} == {dismissed, confirmed, judged}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0123456789abcdef,a.txt,leak?", "verdict must be leak or not_leak"),
        ("1.23E+15,a.txt,leak", "may have taken it for a number"),
    ],
)
def test_a_verdict_that_cannot_be_read_stops_the_scan(scan, tmp_path, row, cause):
    (file := tmp_path / "verdicts.csv").write_text(f"evidence_id,source,verdict\n{row}\n")
    outcome = scan("out", "--verdicts", file)
    assert (outcome.status, cause in outcome.stderr) == (2, True)
