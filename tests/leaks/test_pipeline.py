import hashlib
import json
import shutil
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ishspark.leaks.rollups import topic_table
from ishspark.leaks.sources.pieces import PIECE_CHARACTERS
from ishspark.leaks.sources.unread import unread
from tests.support.leaks import DUMP, SCAN, docx_of, html_of, pdf_of, warc_of, zip_of

NILE = "Which river flows through Cairo? A. The Niger B. The Nile C. The Congo D. The Zambezi"
LEAD = "cyclist avg speed is just distance over time"
BAD = {"cut.pdf", "empty.txt", "locked.pdf", "saved.zip/cut.docx", "dump.pdf"}


def rows(out, name):
    return pq.read_table(out / f"{name}.parquet").to_pylist()


@pytest.fixture(scope="module")
def scan(cli, examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaks")
    files = {
        "dump.html": html_of(DUMP),
        "dump.pdf": pdf_of(DUMP[:4], DUMP[4:10], [SCAN], DUMP[10:]),
        "saved.zip": zip_of({"dump.docx": docx_of(DUMP), "cut.docx": docx_of(DUMP)[:999]}),
        "site.warc.gz": warc_of([("https://a.example/q", "text/html", html_of(DUMP[10:]))]),
        "huge.txt": f"{'.' * (PIECE_CHARACTERS - 20)}{NILE}".encode(),
        "cut.pdf": pdf_of(DUMP)[:500],
        "locked.pdf": pdf_of(DUMP, password="secret"),
        "empty.txt": b"",
        "Thumbs.db": b"\0\1",
    }
    (folder / "in").mkdir()
    for name, content in files.items():
        (folder / "in" / name).write_bytes(content)
    outcome = cli(
        "leaks", examples / "bank.csv", "--sources", folder / "in", "--out", folder / "out"
    )
    assert outcome.status == 3, outcome.stderr
    return folder, outcome


def name_of(row):
    return row["source"].partition("/in/")[2]


def test_html_pdf_and_docx_give_the_same_items(scan):
    leaks = rows(scan[0] / "out", "leaks")
    for name in ("dump.html", "dump.pdf", "saved.zip/dump.docx"):
        found = {
            (row["id"], row["kind"], row["key_exposed"]) for row in leaks if name_of(row) == name
        }
        assert found == {("CHE-07", "verbatim", True), ("MED-07", "verbatim", False)}


def test_evidence_says_where(scan):
    leaks = {(name_of(row), row["id"]): row for row in rows(scan[0] / "out", "leaks")}
    assert (leaks["dump.pdf", "CHE-07"]["page"], leaks["dump.pdf", "MED-07"]["page"]) == (1, 4)
    assert leaks["site.warc.gz", "MED-07"]["url"] == "https://a.example/q"
    content = (scan[0] / "in" / "huge.txt").read_bytes()
    seam = leaks["huge.txt", "GEO-01"]
    assert content.decode()[seam["start"] : seam["end"]] == seam["excerpt"] == NILE
    assert seam["source_hash"] == hashlib.sha256(content).hexdigest()


def test_bad_files_are_named_in_the_table_and_the_summary(scan):
    folder, outcome = scan
    skipped = {name_of(row): row for row in rows(folder / "out", "skipped")}
    assert set(skipped) == BAD
    assert skipped["dump.pdf"]["page"] == 3
    assert "Not read: 4. Partly read: 1." in outcome.stdout
    assert all(name in outcome.stdout for name in BAD)


def test_roll_ups(scan):
    out = scan[0] / "out"
    retire = {row["id"]: (row["sources"], row["key_exposed"]) for row in rows(out, "retire")}
    assert retire == {"CHE-07": (3, True), "MED-07": (4, False), "GEO-01": (1, False)}
    sources = {name_of(row): (row["status"], row["items"]) for row in rows(out, "sources")}
    assert (sources["dump.pdf"], sources["cut.pdf"]) == (("partly read", 2), ("not read", 0))
    topics = {row["topic"]: row["share"] for row in rows(out, "topics")}
    assert (topics["medicine"], topics["geography"], topics["physics"]) == (1 / 10, 1 / 8, 0)


def test_leads_have_their_own_table_and_part_of_the_report_and_retire_nothing(
    cli, examples, tmp_path
):
    posts = ["What is the capital city of Australia? Canberra", LEAD]
    (tmp_path / "posts.txt").write_text("\n\n".join(posts))
    out = tmp_path / "out"
    outcome = cli("leaks", examples / "bank.csv", "--sources", tmp_path / "posts.txt", "--out", out)
    [leak], leads = rows(out, "leaks"), rows(out, "leads")
    assert (leak["id"], leak["copies"], leak["key_excerpt"]) == ("GEO-06", ["GEO-02"], "Canberra")
    assert [row["id"] for row in rows(out, "retire")] == ["GEO-02", "GEO-06"]
    assert [(row["rank"], row["place"]) for row in leads] == [(n, "line 3") for n in (1, 2, 3)]
    assert {row["id"] for row in leads} == {"PHY-01", "PHY-03", "PHY-07"}
    assert "Leaks: 1 (" in outcome.stdout
    assert "Leads: 3," in outcome.stdout
    found, _, likely = (out / "report.html").read_text().partition("Leads: posts")
    assert ("PHY-03" in found, "PHY-03" in likely) == (False, True)


def test_a_topic_in_two_spellings_is_one():
    bank = Counter(["Life", "life ", "Life"])
    retire = pa.table({"topic": ["life "], "key_exposed": [True], "new": [False]})
    [topic] = topic_table(bank, retire, False).to_pylist()
    assert (topic["topic"], topic["items"], topic["compromised"]) == ("Life", 3, 1)


def test_a_later_scan_marks_what_is_new_in_shards_and_without_text(scan, cli, examples, tmp_path):
    sources, out = tmp_path / "in", tmp_path / "out"
    sources.mkdir()
    shutil.copy(scan[0] / "in" / "dump.html", sources / "moved.html")
    (sources / "fresh.txt").write_text(
        f"{NILE}\nWhich is the longest bone in the human body? Femur"
    )
    (tmp_path / "small.toml").write_text("[leaks]\nshard_words = 700")
    flags = ["--previous", scan[0] / "out", "--no-text", "--config", tmp_path / "small.toml"]
    outcome = cli("leaks", examples / "bank.csv", "--sources", sources, "--out", out, *flags)
    assert "1 item(s), 2 leak(s)" in outcome.stdout
    assert {row["id"] for row in rows(out, "leaks") if row["new"]} == {"GEO-01", "MED-09"}
    new_items = {row["id"]: row["new"] for row in rows(out, "retire")}
    assert new_items == {"CHE-07": False, "MED-07": False, "GEO-01": False, "MED-09": True}
    assert json.loads((out / "manifest.json").read_text())["counts"]["shards"] > 1
    assert not any(b"Cairo" in file.read_bytes() for file in out.rglob("*") if file.is_file())


def test_with_nothing_readable_the_tables_are_empty_and_say_why(scan, cli, examples, tmp_path):
    command = ["leaks", examples / "bank.csv", "--sources", scan[0] / "in" / "locked.pdf"]
    outcome = cli(*command, "--out", tmp_path / "out")
    assert (outcome.status, rows(tmp_path / "out", "leaks")) == (3, [])
    assert "Sources: 0 of 1 read" in outcome.stdout
    assert "nothing is known about leaks" in outcome.stdout
    strict = cli(*command, "--out", tmp_path / "strict", "--strict")
    assert strict.status == 2
    assert "locked.pdf: is encrypted" in strict.stderr


@pytest.mark.parametrize(
    ("pass_over", "left"),
    [
        ([], ["a.pdf", "b [1].doc"]),
        (["*.PDF"], ["b [1].doc"]),
        (["b [1].doc"], ["a.pdf"]),
        (["./in/old.zip"], ["a.pdf"]),
        (["pdf", "n"], ["a.pdf", "b [1].doc"]),
    ],
)
def test_an_unread_source_counts_unless_it_is_passed_over_or_holds_no_text(pass_over, left):
    causes = {"a.pdf": "is encrypted", "old.zip/b [1].doc": "is old", "c.txt": "is empty"}
    causes["talk.MP4"] = "is larger than the limit"
    read = [{"source": f"in/{name}", "unread": [{"cause": causes[name]}]} for name in causes]
    assert [name.rpartition("/")[2] for name in unread(read, pass_over)] == left


def test_a_scan_that_passes_over_its_unread_source_passes(scan, cli, examples, tmp_path):
    sources = ["--sources", scan[0] / "in" / "locked.pdf", "--pass-over", "locked.*"]
    assert cli("leaks", examples / "bank.csv", *sources, "--out", tmp_path / "out").status == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--sources"),
        (["--sources", "no-such-folder"], "no such file"),
        (["--sources", __file__, "--min-score", "2"], "min_score"),
        (["--sources", __file__, "--previous", "no-such-scan"], "no-such-scan"),
    ],
)
def test_bad_usage_is_refused(cli, examples, tmp_path, flags, message):
    outcome = cli("leaks", examples / "bank.csv", "--out", tmp_path / "out", *flags)
    assert outcome.status == 2
    assert message in outcome.stderr
