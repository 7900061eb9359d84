import json
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ishspark.errors import InputError
from ishspark.formats import delimited as delimited_files
from ishspark.formats import records, tables
from ishspark.formats.items import open_items
from ishspark.formats.source import ReadOptions
from ishspark.formats.tables import Column, TableSpec, open_table
from tests.support.formats import Bank, delimited, ods, read, save, xls, xlsx

HEADER = ["ID", "Question", "Option A", "Option B", "Option C", "Correct Answer"]
BODY = [
    ["007", 'Who wrote “Émile”; or, "On Education"?', "Rousseau", "Molière", "None", "A"],
    ["008", "Halve it,\nthen say C:\\", "NA", "1/2", "TRUE", "B"],
]
ROWS = [HEADER, *BODY]
EXPECTED = [(row[0], row[1], row[2:5], row[5]) for row in BODY]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in BODY]
UNTIDY = [["Spring bank"], [], ["", *HEADER, ""], ["", *BODY[0]], [""] * 7, ["", *BODY[1]]]
CSV = delimited(ROWS)

SAVED = {
    "plain.csv": CSV,
    "semicolons.csv": delimited(ROWS, delimiter=";"),
    "tabs.txt": delimited(ROWS, delimiter="\t"),
    "declared.csv": "sep=;\r\n" + delimited(ROWS, delimiter=";"),
    "mac.csv": CSV.replace("\r\n", "\r"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "unicode.txt": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "no-bom.csv": CSV.encode("utf-16-le"),
    "windows.csv": CSV.encode("cp1252"),
    "untidy.csv": delimited(UNTIDY),
    "pasted-twice.csv": delimited([HEADER, BODY[0], HEADER, BODY[1]]),
    "padded.csv": delimited([[f" {cell}\xa0" for cell in row] for row in ROWS]),
    "SHOUTING.CSV": delimited([[h.upper().replace(" ", "_") for h in HEADER], *BODY]),
    "reordered.csv": delimited([row[::-1] for row in ROWS]),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"name": "Spring", "questions": RECORDS}),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\r\n".join(map(json.dumps, RECORDS)),
    "untidy.xlsx": xlsx({"Read me": [["Fill in the next sheet"]], "Bank": UNTIDY}),
    "sheets.xlsx": xlsx({"One": ROWS[:2], "Empty": [], "Two": [HEADER, BODY[1]]}),
    "sheets.xls": xls({"One": ROWS[:2], "Two": [HEADER, BODY[1]]}),
    "sheets.ods": ods({"One": ROWS[:2], "Two": [HEADER, BODY[1]]}),
    "really-xlsx.csv": xlsx({"Bank": ROWS}),
    "really-csv.xls": CSV,
}

SCORES = TableSpec(
    "scores", [Column("who", required=True), Column("rating", ["score"], "number", required=True)]
)


def ratings(tmp_path, content):
    loaded = open_table([save(tmp_path, "r.csv", content)], SCORES, ReadOptions()).read()
    return loaded.table["rating"].to_pylist(), [problem.row for problem in loaded.rejected]


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_items(tmp_path, name):
    bank = read(tmp_path, name, SAVED[name])
    assert bank["id", "stem", "options", "key"] == EXPECTED
    assert not bank.rejected


def test_the_mapping_and_a_guessed_encoding_are_said(tmp_path):
    notes = read(tmp_path, "b.csv", CSV.encode("cp1252")).notes
    assert "stem = Question, options = Option A + Option B + Option C" in notes
    assert "read as Windows-1252" in notes


@pytest.mark.parametrize(
    ("stem", "encoding"),
    [("½¾ ±§¶ ¤", "utf-8"), ("£5 or €6", "cp1252"), ("Какая столица у России?", "cp1251")],
)
def test_short_texts_keep_their_letters(tmp_path, stem, encoding):
    assert read(tmp_path, "b.csv", f"stem\n{stem}\n".encode(encoding))["stem"] == [stem]


def test_a_named_encoding_wins(tmp_path):
    content = "stem\nPlzeň\n".encode("cp1250")
    assert read(tmp_path, "b.csv", content, encoding="cp1250")["stem"] == ["Plzeň"]


def test_decimal_commas(tmp_path):
    assert ratings(tmp_path, "Who;Score\na;2,5\nb;1.000,25\nc;high\n") == ([2.5, 1000.25], [4])
    with pytest.raises(InputError, match=r"1,250 may be 1\.250 or 1250"):
        ratings(tmp_path, "Who;Score\na;1,250\n")


def test_unusable_rows_are_listed_and_spare_their_neighbours(tmp_path):
    content = 'id,stem,topic\n1,One,x\n2,,x\n3,Too,many,cells\n4,"Open\n5,A 5" disk,x\n'
    bank = read(tmp_path, "b.csv", content)
    assert bank["stem"] == ["One", 'A 5" disk']
    assert [row for row, _ in bank.rejected] == [3, 4, 5]


def test_problems_of_all_files_come_together(tmp_path):
    save(tmp_path, "a.csv", "name,size\nx,1\n")
    save(tmp_path, "b.xlsx", b"PK\x03\x04 cut short")
    save(tmp_path, "c.csv", "id,stem\n1,One\n1,Two\n2,\n")
    with pytest.raises(InputError) as raised:
        Bank(tmp_path, strict=True)
    for part in ("a.csv, row 1: no stem", "b.xlsx: is a damaged", "row 3: id 1", "row 4: stem is"):
        assert part in str(raised.value)


def test_a_file_with_no_usable_row_is_an_error_and_one_with_no_row_is_not(tmp_path):
    with pytest.raises(InputError, match="row 2: stem is empty"):
        read(tmp_path, "a.csv", "id,stem\n1,\n")
    assert read(tmp_path, "b.csv", delimited([HEADER])).items == []


def test_named_columns_beat_the_usual_ones(tmp_path):
    content = "Question,My text,First,Second,ID\n1,Why?,a,b,7\n2,How?,c,d,7\n"
    columns = {"stem": "my text", "options": "First,Second", "id": "none"}
    bank = read(tmp_path, "b.csv", content, columns=columns)
    assert bank["id", "stem", "options", "Question"] == [
        ("b.csv:2", "Why?", ["a", "b"], "1"),
        ("b.csv:3", "How?", ["c", "d"], "2"),
    ]


def test_two_columns_with_one_header_are_ambiguous(tmp_path):
    with pytest.raises(InputError, match='columns 1 and 2 are both headed "Question"'):
        read(tmp_path, "b.csv", "Question,Question\na,b\n")


def test_a_folder_is_one_bank_with_everyones_columns(tmp_path):
    save(tmp_path, "x/bank.csv", "stem,Author\nOne,Team A\n")
    save(tmp_path, "y/bank.csv", "stem,author,status\nTwo,Team B,draft\n")
    save(tmp_path, "README.txt", "These are our items.")
    bank = Bank(tmp_path)
    assert bank["id", "Author", "status"] == [
        ("x/bank.csv:2", "Team A", None),
        ("y/bank.csv:2", "Team B", "draft"),
    ]
    assert "README.txt: passed over" in bank.notes


def lines(count):
    return [
        {"id": f"2020-01-{n}", "stem": " " * (n == 7) or f"Q{n}", "options": ["a", "b"], "n": n}
        | {"key": "AB"[n % 2], "day": "2020-01-01"}
        for n in range(count)
    ]


@pytest.mark.parametrize(
    "odd",
    [
        "",
        '{"stem": "Late", "new": 1}',
        '{"stem": 5, "n": 2.5}',
        '{"stem": "Nulls", "options": [null, "b"]}',
        '{"stem": "Half \\ud83d"}',
        '{"stem": "One"} {"stem": "line"}',
        '{"stem": "Broken',
        "null",
    ],
)
def test_arrows_reading_of_json_lines_equals_pythons(tmp_path, monkeypatch, odd):
    text = "\n".join([*map(json.dumps, lines(120)), odd])
    assert odd or records.uniform_lines(text.encode()) is not None
    fast = read(tmp_path, "b.jsonl", text)
    monkeypatch.setattr(records, "uniform_lines", lambda *_: None)
    plain = read(tmp_path, "b.jsonl", text)
    assert (fast.table, fast.rejected) == (plain.table, plain.rejected)


@pytest.mark.parametrize("late", [{}, {"new": 1}, {"n": 2.5}, {"n": "x"}, {"day": {"a": 1}}])
def test_a_quick_survey_gives_way_to_any_late_change_of_fields(late):
    rows = [*lines(1000), lines(1)[0] | late]
    types = records.flat_types("\n".join(map(json.dumps, rows)).encode())
    assert (types and (list(types), types["n"])) == (None if late else (list(rows[0]), pa.int64()))


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".csv"])
def test_a_large_file_read_in_pieces_equals_the_whole(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"b{suffix}"
    if suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, lines(60))))
    elif suffix == ".csv":
        rows = [[r["id"], r["stem"], 'a\n"b"\n' * r["n"] + "c", "d", r["key"]] for r in lines(60)]
        path.write_text(delimited([["id", "stem", "A", "B", "key"], *rows]), newline="")
    else:
        pq.write_table(pa.Table.from_pylist(lines(60)), path, row_group_size=10)
    whole = Bank(path)
    monkeypatch.setattr(tables, "READ_AT_ONCE_BYTES", 0)
    monkeypatch.setattr(records, "CHUNK_BYTES", 500)

    def elsewhere(work, tasks):
        return list(map(pickle.loads(pickle.dumps(work)), tasks))

    assert (
        len(pickle.loads(pickle.dumps(open_items([str(path)], ReadOptions(), elsewhere).parts))) > 2
    )
    pieces = Bank(path)
    assert pieces.table.select(whole.table.column_names) == whole.table
    assert pieces.rejected == whole.rejected == [(8 + (suffix == ".csv"), "stem is empty")]


@pytest.mark.parametrize("odd", ["x", " spaced\xa0", "'=1", 'a "b"\r\nc', "e\u0301", ""])
@pytest.mark.parametrize("header", [["stem", "A", "B", "key"], ["stem", "options", "note", "key"]])
def test_arrows_reading_of_csv_equals_pythons(tmp_path, monkeypatch, header, odd):
    options = json.dumps(["a", odd or "b"]) if "options" in header else odd
    text = delimited([header, ["One?", options, "z", "A"], [""] * 4, [odd, options, odd, "A"]])
    plain = read(tmp_path, "b.csv", text)
    fast_reader, used = delimited_files._read_regular, []
    monkeypatch.setattr(delimited_files, "_FAST_FROM", 0)
    monkeypatch.setattr(
        delimited_files, "_read_regular", lambda *a: used.append(fast_reader(*a)) or used[-1]
    )
    fast = read(tmp_path, "b.csv", text)
    assert used[0] is not None
    assert (fast.table, fast.rejected) == (plain.table, plain.rejected)


def test_one_row_group_is_shared_among_tasks(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "READ_AT_ONCE_BYTES", 0)
    stems = [f"What is {n} and {n}?" for n in range(80_000)]
    pq.write_table(pa.table({"stem": stems}), file := tmp_path / "b.parquet")
    source = open_items([str(file)], ReadOptions())
    assert (len(source.parts), source.read().table["stem"].to_pylist()) == (4, stems)
