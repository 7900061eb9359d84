"""Chats, screenshots and sheets: what is found in them, and how a person gets there."""

import csv
import io
import json

import pyarrow.parquet as pq
import pytest
import xlsxwriter

from ishspark.formats import ocr
from tests.support.leaks import DUMP

CHAT = [
    ("Ben", "how did it go everyone", None),
    ("Asha", "one was a 64 yo smoker", None),
    ("Ben", "i ran out of time", None),
    ("Asha", "crushing pain, pale and sweating", None),
    ("Asha", "they asked first test", None),
    ("Chen", "anyone selling their books", None),
    ("Dana", "thats ecg for sure", 4),
]
"""Author, text, and the message that it replies to. They are a minute apart."""
NILE = "Which river flows through Cairo? A. The Niger B. The Nile C. The Congo D. The Zambezi"
MINUTES = list(enumerate(CHAT))


def telegram():
    messages = [
        {"id": 100 + n, "type": "message", "date": f"2026-03-02T14:0{n}:00", "from": author}
        | {"text": [{"type": "bold", "text": text[:3]}, text[3:]]}
        | ({"reply_to_message_id": 100 + to} if to else {})
        for n, (author, text, to) in MINUTES
    ]
    return {"name": "Group", "type": "private_group", "id": 1, "messages": messages}


def telegram_page():
    return "<html><body>" + "".join(
        f'<div class="message default clearfix" id="message{100 + n}"><div class="body">'
        f'<div class="date details" title="02.03.2026 14:0{n}:00 UTC+01:00">14:0{n}</div>'
        + (f'<div class="from_name">{author} </div>' if n != 4 else "")
        + (
            f'<div class="reply_to details"><a href="#go_to_message{100 + to}">it</a></div>'
            if to
            else ""
        )
        + f'<div class="text">{text}</div></div></div>'
        for n, (author, text, to) in MINUTES
    )


def discord():
    messages = [
        {"id": str(100 + n), "timestamp": f"2026-03-02T14:0{n}:00.120+00:00", "content": text}
        | {"author": {"name": author.lower(), "nickname": author}}
        | ({"reference": {"messageId": str(100 + to)}} if to else {})
        for n, (author, text, to) in MINUTES
    ]
    return {"guild": {"name": "Study"}, "channel": {"name": "general"}, "messages": messages}


def discord_csv():
    rows = [[7, author, f"2026-03-02T14:0{n}:00+00:00", text] for n, (author, text, _) in MINUTES]
    csv.writer(file := io.StringIO()).writerows([["AuthorID", "Author", "Date", "Content"], *rows])
    return file.getvalue()


def reddit():
    return [
        {"id": f"c{n}", "author": author, "body": text, "created_utc": 1772460000 + 60 * n}
        | {"link_id": "t3_x", "parent_id": f"t1_c{to}" if to else "t3_x", "permalink": f"/r/x/c{n}"}
        for n, (author, text, to) in MINUTES
    ]


def reddit_thread():
    children = [{"kind": "t1", "data": post | {"replies": ""}} for post in reddit()]
    children[4]["data"]["replies"] = {"kind": "Listing", "data": {"children": [children.pop()]}}
    return [{"kind": "Listing", "data": {"children": children}}]


def typed(pattern):
    return "".join(pattern.format(n, author, text) for n, (author, text, _) in MINUTES)


ISO, UTC = "Asha, 2026-03-02 14:01:00", "Asha, 2026-03-02 14:01:00+00:00"
CHATS = {
    "result.json": (json.dumps(telegram()), f"message 101, {ISO}"),
    "account.json": (
        json.dumps({"about": "", "chats": {"list": [telegram()]}}),
        f"message 101, {ISO}",
    ),
    "messages.html": (telegram_page(), f"message 101, {ISO}"),
    "discord.json": (json.dumps(discord()), f"message 101, {UTC}"),
    "newest first.json": (json.dumps(discord()["messages"][::-1]), f"message 101, {UTC}"),
    "discord.csv": (discord_csv(), f"message 3, {UTC}"),
    "discord.txt": (
        f"{'=' * 62}\nGuild: Study\n\n" + typed("[3/2/2026 2:0{} PM] {}\n{}\n\n"),
        "message 2, line 7, Asha, 3/2/2026 2:01 PM",
    ),
    "reddit.jsonl": ("\n".join(map(json.dumps, reddit())), f"message c1, {UTC}"),
    "thread.json": (json.dumps(reddit_thread()), f"message c1, {UTC}"),
    "android.txt": (
        typed("3/2/26, 2:0{}\u202fPM - {}: {}\n"),
        "message 2, line 2, Asha, 3/2/26 2:01 PM",
    ),
    "_chat.txt": (
        typed("\u200e[02.03.26, 14:0{}:09] {}: {}\r\n"),
        "message 2, line 2, Asha, 02.03.26 14:01:09",
    ),
}


def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("March")
        sheet.write_row("B2", ["Author", "Likes", "", "Post", "Answer"])
        sheet.write_row("B4", ["Asha", 3, "", NILE, "B"])
    return file.getvalue()


def scan(cli, examples, folder, files, status=0):
    (folder / "in").mkdir()
    for name, content in files.items():
        (folder / "in" / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    outcome = cli(
        "leaks", examples / "bank.csv", "--sources", folder / "in", "--out", folder / "out"
    )
    assert outcome.status == status, outcome.stderr
    rows = pq.read_table(folder / "out" / "leaks.parquet").to_pylist()
    return {
        name: [row for row in rows if row["source"].endswith(f"/{name}")] for name in files
    }, outcome


@pytest.fixture(scope="module")
def found(cli, examples, tmp_path_factory):
    files = {name: content for name, (content, _) in CHATS.items()}
    files |= {"posts.xlsx": workbook(), "notes.txt": f"Notes\r\n\r\n{NILE}\r\nAnswer: B"}
    files["letter.txt"] = f"3/2/26, 14:01 - Asha: {NILE}\n3/2/26, 14:02 - Ben: its B"
    return scan(cli, examples, tmp_path_factory.mktemp("places"), files)[0]


@pytest.mark.parametrize("name", CHATS)
def test_a_recall_over_several_messages_is_joined_with_the_reply_that_answers_it(found, name):
    [row] = found[name]
    assert (row["id"], row["place"], row["start"]) == ("MED-06", CHATS[name][1], 0)
    assert row["excerpt"].startswith(f"{CHAT[1][1]}\n\n{CHAT[3][1]}")
    assert (row["key_exposed"], row["key_excerpt"]) == (True, "ecg")
    assert "Dana" in row["key_place"]


def test_a_reply_may_give_only_the_letter(found):
    [row] = found["letter.txt"]
    assert (row["key_excerpt"], row["key_place"]) == (
        "its B",
        "message 2, line 2, Ben, 3/2/26 14:02",
    )


def test_sheets_have_cells_and_text_has_lines(found):
    [cell], [line] = found["posts.xlsx"], found["notes.txt"]
    assert (cell["sheet"], cell["cell"], cell["row"]) == ("March", "E4", 4)
    assert cell["key_place"] == "sheet March, cell F4, Asha"
    assert (line["line"], line["place"], line["key_place"]) == (3, "line 3", "line 4")


@pytest.fixture(scope="module")
def pictures():
    import random

    from benchmarks.leak_pictures import THEMES, scanned, screenshot

    shown = ["Which insect transmits malaria", "to humans?", *DUMP[-4:]]
    return {
        "dark.jpg": screenshot(shown, THEMES[3]),
        "scan.pdf": scanned(DUMP[:7], random.Random(0)),
    }


def test_screenshots_and_scans_are_read(cli, examples, tmp_path, pictures):
    if not ocr.installed_languages():
        pytest.skip("needs Tesseract and the ocr extra")
    found, _ = scan(cli, examples, tmp_path, pictures)
    rows = [(row["id"], row["place"], row["key_exposed"]) for name in found for row in found[name]]
    assert rows == [("MED-07", None, False), ("CHE-07", "page 1", True)]


def test_without_ocr_they_are_unread_and_the_install_command_is_printed(
    cli, examples, tmp_path, pictures, monkeypatch
):
    monkeypatch.setattr(ocr, "installed_languages", lambda: None)
    _, outcome = scan(cli, examples, tmp_path, pictures, status=3)
    assert "Not read: 2." in outcome.stdout
    assert (
        'To read 2 picture(s) and scanned page(s): in the checkout, run pip install ".[ocr]"'
        in (outcome.stdout)
    )
