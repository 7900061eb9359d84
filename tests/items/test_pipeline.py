import json
import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from ishspark.errors import InputError
from ishspark.formats import records, tables
from ishspark.formats.exports import EXPORT_FORMATS
from tests.support.formats import Bank, delimited, save

UNTIDY = "Spring bank\n\nItem Text;choice_a;choice_b;Correct Answer\n=2+2?;-4;4;B\n;x;y;A\n"


def test_items_says_what_it_understood_and_lists_what_it_left(cli, tmp_path):
    outcome = cli("items", save(tmp_path, "b.csv", UNTIDY), "--out", tmp_path / "out")
    assert outcome.status == 0
    assert "stem = Item Text, options = choice_a + choice_b" in outcome.stderr
    assert "Items: 1," in outcome.stdout
    assert "Rows not used: 1" in outcome.stdout
    assert pq.read_table(tmp_path / "out" / "rejected.parquet").to_pylist() == [
        {"file": "b.csv", "row": 5, "cause": "stem is empty"}
    ]
    for result in ("out", "out/items.csv"):
        assert Bank(tmp_path / result)["stem", "options", "key"] == [("=2+2?", ["-4", "4"], "B")]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--strict"], "b.csv, row 5: stem is empty"),
        (["--format", "pdf"], "--format must be one of xlsx, qti, moodle, html"),
        (["--format", "qti", "--no-text"], "cannot go with --no-text"),
        (["--column", "topic=Unit"], 'topic="Unit" fits no input'),
        (["--keys", "roman"], "--keys must be one of"),
    ],
)
def test_mistakes_stop_the_job_and_leave_nothing(cli, tmp_path, flags, cause):
    outcome = cli("items", save(tmp_path, "b.csv", UNTIDY), "--out", tmp_path / "out", *flags)
    assert (outcome.status, cause in outcome.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", ["xlsx", "qti", "moodle"])
def test_the_example_bank_goes_out_and_comes_back(cli, examples, tmp_path, format):
    assert (
        cli("items", examples / "bank.csv", "--format", format, "--out", tmp_path / "o").status == 0
    )
    assert Bank(tmp_path / "o" / EXPORT_FORMATS[format]).table == Bank(examples / "bank.csv").table


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_a_bank_of_no_items_gives_an_empty_table(cli, tmp_path, format):
    bank = save(tmp_path, "b.csv", "stem,key\n")
    assert cli("items", bank, "--format", format, "--out", tmp_path / "out").status == 0
    assert Bank(tmp_path / "out").items == []


def test_large_files_are_read_in_pieces_without_spark(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "READ_AT_ONCE_BYTES", 0)
    monkeypatch.setattr(records, "CHUNK_BYTES", 100)
    stems = [f"Question {n}" for n in range(20)]
    bank = save(tmp_path, "b.jsonl", "\n".join(json.dumps({"stem": stem}) for stem in stems))
    assert cli("items", bank, "--out", tmp_path / "out").status == 0
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert not manifest.get("spark")
    assert sorted(Bank(tmp_path / "out")["stem"]) == sorted(stems)


def test_items_needs_no_java(examples, tmp_path):
    command = [sys.executable, "-m", "ishspark", "items", examples / "bank.csv", "--out", tmp_path]
    environment = os.environ | {"PATH": "", "JAVA_HOME": str(tmp_path / "absent")}
    assert subprocess.run(command, env=environment, capture_output=True).returncode == 0


def test_doubts_and_losses_reach_the_report_and_a_table(cli, tmp_path):
    doubtful = save(tmp_path, "b.csv", "Which is red?,Sky,Blood,B\nWhich is blue?,Sky,Blood,A\n")
    wild = save(tmp_path, "w.gift", "Name it. {=photo*}")
    outcome = cli("items", doubtful, wild, "--format", "qti", "--out", tmp_path / "out")
    assert "no header names its stem" in outcome.stderr
    assert "no header names its stem" in (tmp_path / "out" / "report.html").read_text()
    assert '"w.gift:1","lost the wildcards' in (tmp_path / "out" / "export_losses.csv").read_text()


def test_a_doubtful_exam_stops_shows_its_lines_and_takes_corrected_roles(cli, tmp_path):
    choice = "{}. Which is {}?\nA. Sky\nB. Ink\nAnswer: A\n\n".format
    exam = save(tmp_path, "b.txt", choice(1, "high") + "Is <b>it</b> wet?\n\n" + choice(2, "wide"))
    outcome = cli("items", exam, "--out", tmp_path / "first")
    assert (outcome.status, "b.txt, row 6: " in outcome.stderr) == (2, True)
    assert "wet" not in outcome.stderr
    assert not (tmp_path / "first" / "items.parquet").exists()
    assert "Is &lt;b&gt;it&lt;/b&gt; wet?" in (tmp_path / "first" / "report.html").read_text()
    rows = pq.read_table(tmp_path / "first" / "reading.parquet").to_pylist()
    assert [row["role"] for row in rows[:4]] == ["stem", "option", "option", "key"]

    def corrected(role):
        cells = [[role if row["row"] == 6 else row["role"], row["text"]] for row in rows]
        return save(tmp_path, "roles.csv", delimited([["Role", "Text"], *cells], delimiter=";"))

    assert len(Bank(exam, roles=corrected("Unused")).items) == 2
    assert cli("items", exam, "--roles", corrected("stem"), "--out", tmp_path / "next").status == 0
    assert Bank(tmp_path / "next")["id"] == ["b.txt:1", "b.txt:6", "b.txt:8"]
    with pytest.raises(InputError, match="row 6: role is none of"):
        Bank(exam, roles=corrected("question"))
    # What is typed later is judged anew.
    save(tmp_path, "b.txt", choice(1, "high") + "Is it dry?\n\n" + choice(2, "wide"))
    with pytest.raises(InputError, match="row 6"):
        Bank(exam, roles=corrected("unused"))
