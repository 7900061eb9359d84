"""Model-written files in the shapes of real ones, each of which has a trap."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

FAULTS = Path(__file__).with_name("faults")
CHATS = sorted(file.name for file in (FAULTS / "chats").iterdir())


def scan(cli, out, bank, *sources):
    outcome = cli("leaks", FAULTS / bank, "--sources", *sources, "--out", out)
    assert outcome.status == 0, outcome.stderr
    assert not pq.read_table(out / "skipped.parquet").num_rows
    found = {}
    for row in pq.read_table(out / "leaks.parquet").to_pylist():
        found.setdefault(Path(row["source"]).name, []).append(row)
    return found


@pytest.fixture(scope="module")
def found(cli, tmp_path_factory):
    files = [file for file in FAULTS.glob("leaks_*") if file.suffix != ".csv"]
    chats = scan(cli, tmp_path_factory.mktemp("chats") / "out", "chats_bank.csv", FAULTS / "chats")
    return chats | scan(cli, tmp_path_factory.mktemp("files") / "out", "leaks_bank.csv", *files)


@pytest.mark.parametrize("name", CHATS)
def test_each_chat_gives_its_item_once_with_author_and_time(found, name):
    [row] = found[name]
    author = row["author"].replace(" ", "").lower()
    assert (row["id"], row["kind"], author) == ("Q1", "verbatim", "member1")
    assert "01" in row["time"]


@pytest.mark.parametrize(
    ("name", "id", "author", "time"),
    [
        ("leaks_discord_forwarded.json", "L5", "member2", "2026-03-02 12:00:00+00:00"),
        ("leaks_whatsapp_no_space.txt", "L1", "Member Two", "2026/7/9 02:11:09"),
        ("leaks_whatsapp_zh_time.txt", "L1", "Member Two", "2026/7/9 下午2:11"),
        ("leaks_telegram_hex_escape.json", "L3", "Member 2", "2026-03-02 12:00:00"),
    ],
)
def test_a_message_keeps_its_author_and_time(found, name, id, author, time):
    [row] = found[name]
    assert (row["id"], row["kind"], row["message"]) == (id, "verbatim", "2")
    assert (row["author"], row["time"]) == (author, time)


@pytest.mark.parametrize(
    ("name", "numbers"), [("leaks_two_columns.pdf", "123456"), ("leaks_lost_ligatures.pdf", "2")]
)
def test_a_pdf_gives_the_copies_that_a_plain_page_would(found, name, numbers):
    copies = [(row["id"], row["kind"]) for row in found[name]]
    assert copies == [(f"L{number}", "verbatim") for number in numbers]


def test_headings_retire_nothing(cli, tmp_path):
    stems = {
        "Which of the following is not a tumor suppressor gene?": "RET,WT1,Rb,p53",
        "Neural crest cells give rise to all except": "Dura,Melanocytes,Odontoblasts,Glia",
        "Chickenpox (varicella) is characterised by": "Crops of rash,Umbilication,Scars,Palms",
    }
    rows = [f"{n},{stem},{options},A" for n, (stem, options) in enumerate(stems.items())]
    (tmp_path / "bank.csv").write_text("\n".join(["id,stem,a,b,c,d,key", *rows]))
    assert scan(cli, tmp_path / "out", tmp_path / "bank.csv", FAULTS / "headings.md") == {}
    assert not pq.read_table(tmp_path / "out" / "leads.parquet").num_rows


def test_headings_retire_nothing_of_a_real_bank(cli, tmp_path, data):
    bank = data / "banks" / "medmcqa.jsonl"
    assert scan(cli, tmp_path / "out", bank, FAULTS / "headings.md") == {}
