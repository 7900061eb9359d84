import gzip
import hashlib
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from ishspark.leaks.sources.documents import Extractor
from ishspark.leaks.sources.pages import marked_text
from ishspark.leaks.sources.pieces import Unread
from ishspark.storage import filesystem
from tests.support.leaks import DUMP, SCAN, docx_of, html_of, pdf_of, warc_of, zip_of

TEXT = "\n".join(DUMP)
PAGES = [(f"https://a.example/{n}", "text/html", html_of([*DUMP, str(n)])) for n in range(3)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")

    def read_file(name, content, **limits):
        (folder / name).write_bytes(content)
        [file] = filesystem.list_files(str(folder / name))
        documents, unread = [], []
        for source in Extractor(**limits).read(file, name):
            for part in source.parts:
                (unread if isinstance(part, Unread) else documents).append((source, part))
        return documents, unread

    return read_file


def workbook_of(rows):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.txt", TEXT.encode),
        ("wide.txt", lambda: TEXT.encode("utf-16")),
        ("a.md.gz", lambda: gzip.compress(TEXT.encode())),
        ("a.HTML", lambda: html_of(DUMP)),
        ("page.php", lambda: html_of(DUMP)),
        ("a.pdf", lambda: pdf_of(DUMP[:4], [], DUMP[4:])),
        ("no-suffix", lambda: pdf_of(DUMP)),
        ("a.docx", lambda: docx_of(DUMP)),
        ("a.jsonl", lambda: json.dumps({"url": "https://a.example", "text": TEXT}).encode()),
        ("a.json", lambda: json.dumps({"posts": [{"body": html_of(DUMP).decode()}]}).encode()),
        ("a.warc", lambda: warc_of([("https://a.example", "", pdf_of(DUMP))], gzip=False)),
        ("a.zip", lambda: zip_of({"inner.zip": zip_of({"a.docx": docx_of(DUMP)})})),
    ],
)
def test_every_format_gives_the_same_words(read, name, make):
    [(_, document)], unread = read(name, make())
    assert document.text.split() == TEXT.split()
    assert unread == []


def test_a_zip_member_is_a_source_with_its_own_hash(read):
    [(source, _)], _ = read("a.zip", zip_of({"in/a.txt": "some words"}))
    assert source.name == "a.zip/in/a.txt"
    assert source.digest == hashlib.sha256(b"some words").hexdigest()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.txt", lambda: b"", "is empty"),
        ("a.txt", lambda: b" \n ", "holds no text"),
        ("a.html", lambda: b"<html><body><img src='q.png'></body></html>", "holds no text"),
        ("a.pdf", lambda: pdf_of(DUMP)[:700], "truncated"),
        ("a.pdf", lambda: pdf_of(DUMP, password="secret"), "encrypted"),
        ("a.pdf", lambda: pdf_of([SCAN]), "scan"),
        ("a.docx", lambda: docx_of(DUMP)[:3000], "damaged"),
        (
            "a.docx",
            lambda: zip_of({"[Content_Types].xml": "", "word/document.xml": "<"}),
            "damaged",
        ),
        (
            "a.docx",
            lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
            "password",
        ),
        ("a.zip", lambda: zip_of({"a.txt": bytes(40 << 20)}), "limit"),
        ("a.zip", lambda: zip_of({"b": zip_of({"c": zip_of({"d": zip_of({"e": "x"})})})}), "limit"),
        ("a.txt.gz", lambda: gzip.compress(bytes(40 << 20)), "limit"),
        ("a.png", lambda: b"\x89PNG\r\n", "picture"),
        ("a.bin", lambda: bytes(range(128)) * 9, "no format"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_its_cause(read, name, make, cause):
    documents, [(_, unread)] = read(name, make())
    assert documents == []
    assert cause in unread.cause


def test_a_file_past_the_size_limit_is_refused(read):
    documents, [(_, unread)] = read("a.txt", b"word " * 300_000, most_bytes=1 << 20)
    assert (documents, unread.cause.split(";")[0]) == ([], "is larger than the limit of 1 MB")


def test_scanned_pages_are_named_even_if_stamped_and_the_rest_is_read(read):
    [(_, document)], unread = read("a.pdf", pdf_of(["Cover"], [SCAN], [], [SCAN, "Page 4"], DUMP))
    assert [part.page for _, part in unread] == [2, 4]
    assert document.text[document.pages[4] :].startswith(DUMP[0])


@pytest.mark.parametrize("zipped", [True, False])
def test_a_truncated_web_archive_keeps_its_whole_pages(read, zipped):
    content = warc_of(PAGES, zipped)
    documents, unread = read("a.warc", content)
    assert ([part.url for _, part in documents], unread) == ([url for url, _, _ in PAGES], [])
    documents, unread = read("a.warc", content[:-200])
    assert [part.url for _, part in documents][:2] == [url for url, _, _ in PAGES[:2]]
    assert any("truncated" in part.cause for _, part in unread)


def test_a_broken_line_of_posts_is_named_and_still_scanned(read):
    documents, [(_, unread)] = read("a.jsonl", b'{"text": "one"}\n\n{"text": "two')
    assert [(part.row, part.text) for _, part in documents] == [(1, "one"), (3, '{"text": "two')]
    assert unread.row == 3


def test_tables_of_posts_give_rows_and_addresses(read):
    rows = [["Link", "Body"], ["https://a.example/1", "first post"]]
    parquet = io.BytesIO()
    pq.write_table(pa.table({"Link": [rows[1][0]], "Body": [rows[1][1]]}), parquet)
    files = {
        "a.csv": b"Export\n\nLink;Body\nhttps://a.example/1;first post\n",
        "a.xlsx": workbook_of(rows),
        "a.parquet": parquet.getvalue(),
    }
    for (name, content), row in zip(files.items(), [4, 2, 1], strict=True):
        post = read(name, content)[0][-1][1]
        assert (post.text, post.url, post.row) == ("first post", "https://a.example/1", row)


def test_a_table_without_a_header_loses_no_cell(read):
    rows = [["alpha"], ["beta", "gamma"], ["delta", "epsilon"]]
    for name, content in [
        ("a.csv", "\n".join(map(",".join, rows)).encode()),
        ("a.xlsx", workbook_of(rows)),
    ]:
        text = " ".join(part.text for _, part in read(name, content)[0])
        assert all(cell in text for row in rows for cell in row)


def test_bold_is_kept_on_whole_lines_only(read):
    markup = "<p>It is <b>not</b> so</p><p>B) <b>this</b></p><li class='is-correct'>that</li>"
    assert marked_text(markup) == "It is not so\nB) **this**\n**that**"
    for markup, text in {
        "<b>B)</b> <b>this</b> <u>one</u>": "B) **this one**",
        "<b>B) H<sub>2</sub>O</b>.": "B) **H_2O.**",
        "<b>A.</b> one <b>B. two</b> <b>C.</b> three": "A. one B. **two** C. three",
        '<span style="font-weight: 700">this</span>': "**this**",
    }.items():
        assert marked_text(f"<p>{markup}</p>") == text
    [(_, document)], _ = read("a.docx", docx_of(["one", "two"], bold=["two"]))
    assert document.text == "one\n**two**"


WHOLE = {
    "a.pdf": pdf_of(DUMP),
    "a.docx": docx_of(DUMP),
    "a.warc": warc_of(PAGES, gzip=False),
    "a.xlsx": workbook_of([DUMP]),
}


@given(st.sampled_from(sorted(WHOLE)), st.floats(0, 0.98))
def test_no_truncated_file_passes_as_whole(read, name, share):
    _, unread = read(name, WHOLE[name][: int(share * len(WHOLE[name]))])
    assert unread
