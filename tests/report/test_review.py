"""A reviewer's work in the pages of `enemies` and `pairs`, in a real browser."""

import csv

import pytest

from ishspark.report.pairs import PAIRS_SHOWN
from tests.support.reports import (
    HOSTILE,
    csv_rows,
    download,
    pairs_result,
    rows_of,
    shown_pairs,
)

ODD_IDS = ('=1+1,"x"', "é</script>")
ODD_STEM = f"Which tag ends a script in a web page: {HOSTILE} or <!-- nothing?"


@pytest.fixture(scope="module")
def bank(examples, tmp_path_factory):
    file = tmp_path_factory.mktemp("bank") / "bank.csv"
    with open(examples / "bank.csv", encoding="utf-8-sig", newline="") as source:
        rows = list(csv.DictReader(source))
    options = {"option_a": "<script>", "option_b": "</script>", "key": "B", "topic": HOSTILE}
    rows += [{"id": id, "stem": ODD_STEM, **options} for id in ODD_IDS]
    with open(file, "w", encoding="utf-8", newline="") as target:
        writer = csv.DictWriter(target, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return file


@pytest.fixture(scope="module")
def first(cli, bank):
    assert cli("enemies", bank, "--out", bank.parent / "first").status == 0
    return bank.parent / "first"


def ids(rows):
    return [(row["id_a"], row["id_b"]) for row in rows]


def card(page, pair, listing="pairs"):
    return page.locator(f"#{listing} .card:visible").nth(shown_pairs(page, listing).index(pair))


def press(page, pair, label, listing="pairs"):
    card(page, pair, listing).get_by_role("button", name=label, exact=True).click()


def test_filters_agree_with_the_table(visitor, first):
    page, rows = visitor.open(first), rows_of(first, "enemies")
    topics = {item["id"]: item["topic"] for item in rows_of(first, "items")}
    rows.sort(key=lambda row: row["kind"] != "key_conflict")
    assert shown_pairs(page) == ids(rows)

    def check(keep):
        expected = ids(filter(keep, rows))
        assert shown_pairs(page) == expected
        assert 0 < len(expected) < len(rows)

    page.get_by_label("Kind").select_option("duplicate")
    check(lambda row: row["kind"] == "duplicate")
    page.get_by_label("Topic").select_option("biology")
    check(lambda row: row["kind"] == "duplicate" and topics[row["id_a"]] == "biology")
    chosen = page.locator("option:checked", has_text="(").all_inner_texts()
    assert chosen == [f"{name} ({len(shown_pairs(page))})" for name in ("duplicate", "biology")]
    page.get_by_label("Kind").select_option("")
    check(lambda row: "biology" in (topics[row["id_a"]], topics[row["id_b"]]))
    page.get_by_label("Topic").select_option("")
    page.get_by_label("Score at least").fill("0.8")
    check(lambda row: round(row["score"], 2) >= 0.8)
    page.get_by_label("Search").fill("ORGANELLE atp")
    check(lambda row: row["id_a"] == "BIO-01")
    page.get_by_label("Search").fill("zebra")
    assert page.locator(".status").inner_text().strip() == "No pairs match the filters."


def test_markup_in_an_item_is_text(visitor, first):
    page = visitor.open(first)
    page.get_by_label("Topic").select_option(HOSTILE)
    assert shown_pairs(page) == [ODD_IDS]
    item = card(page, ODD_IDS).locator(".item").first
    assert item.locator("p").inner_text() == ODD_STEM
    assert item.locator("li").all_inner_texts() == ["<script>", "</script> key"]
    assert (page.evaluate("window.ran"), page.locator("img").count()) == (None, 0)


def test_verdicts_survive_a_reload_and_reach_later_runs(visitor, cli, bank, first, tmp_path):
    page, listed = visitor.open(first), ids(rows_of(first, "enemies"))
    rejected, undone = [pair for pair in listed if pair != ODD_IDS][:2]
    press(page, ODD_IDS, "Enemy")
    press(page, rejected, "Enemy")
    press(page, rejected, "Not enemy")
    press(page, undone, "Enemy")
    press(page, undone, "Enemy")
    page.reload()
    assert page.locator("[aria-pressed=true]").count() == 2
    page.locator("[data-facet=verdict]").select_option("not_enemy")
    assert shown_pairs(page) == [rejected]
    file = download(page, tmp_path / "verdicts.csv")
    assert '"\'=1+1,""x"""' in file.read_text("utf-8")

    forms, second = tmp_path / "forms.csv", tmp_path / "second"
    with open(forms, "w", encoding="utf-8", newline="") as target:
        csv.writer(target).writerows([("form", "id"), *(("A", id) for id in ODD_IDS + rejected)])
    assert cli("enemies", bank, "--verdicts", file, "--forms", forms, "--out", second).status == 3
    applied = {(row["id_a"], row["id_b"]): row["verdict"] for row in rows_of(second, "verdicts")}
    assert applied == {ODD_IDS: "enemy", rejected: "not_enemy"}
    assert ids(rows_of(second, "enemies")) == [pair for pair in listed if pair not in applied]

    # Another day's file holds the earlier verdicts too, less the one that is overturned.
    page.evaluate("localStorage.clear()")
    page = visitor.open(second)
    assert page.locator("h1").inner_text() == "1 of 1 form holds enemy items"
    assert page.locator("#conflicts [aria-pressed=true]").all_inner_texts() == ["Enemy"]
    press(page, ODD_IDS, "Not enemy", "conflicts")
    press(page, undone, "Enemy")
    more, third = download(page, tmp_path / "more.csv"), tmp_path / "third"
    assert cli("enemies", bank, "--verdicts", more, "--forms", forms, "--out", third).status == 0
    applied = {(row["id_a"], row["id_b"]): row["verdict"] for row in rows_of(third, "verdicts")}
    assert applied == {ODD_IDS: "not_enemy", rejected: "not_enemy", undone: "enemy"}


def test_a_workspaces_page_gives_back_none_of_the_panels_decisions(visitor, demo, tmp_path):
    assert rows_of(demo / "new-enemies", "verdicts")
    page = visitor.open(demo / "new-enemies")
    press(page, pair := shown_pairs(page)[0], "Enemy")
    assert ids(csv_rows(download(page, tmp_path / "verdicts.csv"))) == [pair]


def test_a_download_holds_one_persons_verdicts_with_who_and_when(visitor, first, tmp_path):
    page = visitor.open(first)
    one, two, three = [pair for pair in shown_pairs(page) if pair != ODD_IDS][:3]
    page.clock.set_fixed_time("2026-03-04T05:06:07Z")
    card(page, one).get_by_role("button", name="Enemy", exact=True).dblclick()
    page.clock.set_fixed_time("2026-04-05T06:07:08Z")
    card(page, one).press("e")
    card(page, three).press("e")
    page.keyboard.press("u")
    page.once("dialog", lambda asking: asking.accept(" First  rater"))
    earlier = csv_rows(download(page, tmp_path / "first.csv"))
    assert [(*ids([row]), row["who"], row["when"]) for row in earlier] == [
        (one, "First rater", "2026-03-04T05:06:07Z")
    ]

    page.get_by_label("Your name").fill("Second rater")
    press(page, two, "Not enemy")
    assert "under the name First rater" in page.inner_text("#decided")
    later = csv_rows(download(page, tmp_path / "second.csv"))
    assert (ids(later), later[0]["who"]) == ([two], "Second rater")
    page.get_by_label("Your name").fill("First rater")
    assert csv_rows(download(page, tmp_path / "again.csv")) == earlier


def test_a_verdict_from_the_page_of_pairs_lapses_with_an_edit(visitor, cli, bank, tmp_path):
    assert cli("pairs", bank, "--out", tmp_path / "pairs").status == 0
    page = visitor.open(tmp_path / "pairs")
    press(page, next(p for p in shown_pairs(page) if p[0] == "BIO-01"), "Not enemy")
    file, edited = download(page, tmp_path / "verdicts.csv"), tmp_path / "edited.csv"
    edited.write_text(bank.read_text("utf-8").replace("organelle", "part"), "utf-8")
    for items, status in ((bank, "applied"), (edited, "changed")):
        cli("enemies", items, "--verdicts", file, "--out", tmp_path / status)
        assert [row["status"] for row in rows_of(tmp_path / status, "verdicts")] == [status]


def test_review_by_keyboard(visitor, first):
    page = visitor.open(first)
    page.get_by_label("Search").focus()
    for key in ["e", "Backspace", "Tab", "Enter", "j", "n", "e", "k", "n"]:
        page.keyboard.press(key)
    verdicts = page.locator(".card").evaluate_all("all => all.map(card => card.dataset.verdict)")
    assert verdicts[:4] == ["enemy", "not_enemy", "not_enemy", "undecided"]


def test_a_browser_that_keeps_nothing_says_so_and_still_downloads(visitor, first, tmp_path):
    visitor.context.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})"
    )
    page = visitor.open(first)
    press(page, ODD_IDS, "Enemy")
    assert "will not keep them" in page.locator(".verdict-bar").inner_text()
    assert len(download(page, tmp_path / "verdicts.csv").read_text("utf-8").splitlines()) == 2


def test_print_and_no_script_show_the_pairs_without_controls(browser, visitor, first):
    listed, page = len(rows_of(first, "enemies")), visitor.open(first)
    page.emulate_media(media="print")
    with browser.new_context(java_script_enabled=False) as context:
        (plain := context.new_page()).goto((first / "report.html").as_uri())
        for each in (page, plain):
            assert each.locator(".card:visible").count() == listed
            assert each.locator(".filters:visible, .verdict-bar:visible").count() == 0


def test_a_long_list_is_paged_and_says_what_it_leaves_out(visitor, tmp_path, monkeypatch):
    monkeypatch.setattr("ishspark.similarity.page.PAIRS_SHOWN", 200)
    stems = {f"{number:04}": f"Stem {number}" for number in range(701)}
    pairs = [("0000", id, 1 - int(id) / 10_000) for id in list(stems)[1:]]
    page = visitor.open(pairs_result(tmp_path / "out", stems, pairs[::-1]))
    assert "500 more are in pairs.csv" in page.locator(".status").inner_text()
    page.locator("[data-more]").click()
    assert shown_pairs(page) == [pair[:2] for pair in pairs[:60]]
    page.get_by_label("CSI at least").fill("0.99")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert 145 < len(shown_pairs(page)) < 155


def test_long_items_cannot_push_a_page_past_10_mb(tmp_path):
    stems = {str(number): "é<" * 3_000 for number in range(2)}
    folder = pairs_result(tmp_path / "out", stems, [("0", "1", 1.0)] * PAIRS_SHOWN)
    page = (folder / "report.html").read_bytes()
    assert len(page) < 10_000_000
    assert f"{PAIRS_SHOWN - page.count(b'<article'):,} more are in".encode() in page
