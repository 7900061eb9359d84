import struct

import pytest

from ishspark.errors import InputError
from ishspark.formats.number_formats import shown_number
from tests.support.formats import Bank, ods, read, xlsx, zipped

HEADER = ["Question", "A", "B", "Answer"]
FULL_ODS = (
    b'<table:table table:name="S"><table:table-row table:number-rows-repeated="1000000">'
    b'<table:table-cell office:value-type="string" table:number-columns-repeated="99"/>'
)
FAR_XLSB = struct.pack("<BBI", 0, 4, 900_000) + struct.pack("<BBIII", 2, 12, 99, 0, 0)


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.07, "0%", "7%"),
        (0.125, "0%", "12.5%"),
        (7, "000", "007"),
        (2.5, "0.00", "2.50"),
        (-1250, '"$"#,##0.00;[Red]\\-"$"#,##0.00', "-$1250.00"),
        (5, "#,##0\\ [$€-407]", "5 €"),
        (5, '0" mg"', "5 mg"),
        (5, '0"%"', "5%"),
        (1.5, "# ?/?", "1 1/2"),
        (0.31, "# ?/?", 0.31),
        (45000, "yyyy-mm-dd", 45000),
        (12, "0.00E+00", 12),
    ],
)
def test_numbers_as_their_format_shows_them(value, code, shown):
    assert shown_number(value, code) == shown


def test_xlsx_cells_are_read_as_their_author_sees_them(tmp_path):
    def edit(book, sheet):
        sheet.write(1, 0, 7, book.add_format({"num_format": "000"}))
        sheet.write(1, 2, 0.25, book.add_format({"num_format": 9}))
        sheet.write_formula(1, 3, "=NA()", None, "#N/A")

    rows = [["id", "stem", "A", "B", "C", "D"], [0, "Which?", 0, 0, True, 3.0]]
    bank = read(tmp_path, "b.xlsx", xlsx({"S": rows}, edit))
    assert bank["id", "options"] == [("007", ["25%", "#N/A", "TRUE", "3"])]


def test_ods_percentages_are_read_as_shown(tmp_path):
    cell = (
        b'<table:table-cell office:value-type="percentage" office:value="0.25">'
        b"<text:p>25%</text:p></table:table-cell>"
    )
    bank = read(tmp_path, "b.ods", ods({"S": [HEADER, ["Which?", cell, "half", "A"]]}))
    assert bank["options"] == [["25%", "half"]]


def test_a_merged_passage_belongs_to_each_of_its_rows(tmp_path):
    rows = [["Passage", *HEADER], ["", "Who?", "x", "y", "A"], ["", "Why?", "x", "y", "B"]]
    content = xlsx({"S": rows}, lambda _, sheet: sheet.merge_range(1, 0, 2, 0, "A story"))
    assert read(tmp_path, "b.xlsx", content)["passage"] == ["A story"] * 2


@pytest.mark.parametrize("name", ["far90.ods", "far1k.ods"])
def test_a_distant_cell_in_ods_keeps_its_row_number(data, name):
    bank = Bank(data / "failing" / name)
    assert (bank["stem"], bank.rejected) == (["What is it?"], [(1_048_573, "stem is empty")])


def test_distant_rows_in_xlsx_keep_their_numbers_formats_and_merges(tmp_path):
    def edit(book, sheet):
        sheet.merge_range(900_000, 0, 900_001, 0, "A story")
        for row in (900_000, 900_001):
            sheet.write_row(row, 1, ["Who?", "x", "y", "B"])
        sheet.write(900_001, 2, 0.25, book.add_format({"num_format": 9}))
        sheet.write(1_000_000, 99, "stray")

    bank = read(tmp_path, "b.xlsx", xlsx({"S": [["Passage", *HEADER]]}, edit))
    assert bank["id", "passage", "options"] == [
        ("b.xlsx:900001", "A story", ["x", "y"]),
        ("b.xlsx:900002", "A story", ["25%", "y"]),
    ]


def test_a_header_of_two_merged_rows(tmp_path):
    def edit(_, sheet):
        sheet.merge_range("A1:A2", "Question")
        sheet.merge_range("B1:C1", "Options")
        sheet.merge_range("D1:D2", "Answer")

    content = xlsx({"S": [[], ["", "A", "B"], ["Who?", "x", "y", "B"]]}, edit)
    assert read(tmp_path, "b.xlsx", content)["stem", "options", "key"] == [
        ("Who?", ["x", "y"], "B")
    ]


def test_a_fraction_that_became_a_date_is_pointed_out(tmp_path):
    def edit(book, sheet):
        sheet.write(1, 1, 45293, book.add_format({"num_format": "d-mmm"}))

    bank = read(tmp_path, "b.xlsx", xlsx({"S": [HEADER, ["Half?", "", "2", "A"]]}, edit))
    assert "the first in row 2, have a date among other options" in bank.notes


def test_sheets_may_differ_in_their_keys(tmp_path):
    sheets = {"1": [HEADER, ["Who?", "x", "y", "B"]], "2": [HEADER, ["Why?", "x", "y", 2]]}
    bank = read(tmp_path, "b.xlsx", xlsx(sheets))
    assert bank["id", "key"] == [("b.xlsx[1]:2", "B"), ("b.xlsx[2]:2", "B")]


def test_a_sheet_of_items_with_an_unknown_header_is_rejected_and_notes_are_not(tmp_path):
    row = ["Who?", "x", "y", "B"]
    other = [["Name", "Size", "Age", "Year"], ["x", 1, 2, 3]]
    sheets = {"En": [HEADER, row], "Other": other, "Notes": [["Hi"], ["all"]]}
    bank = read(tmp_path, "b.xlsx", xlsx(sheets))
    assert [cause[:36] for _, cause in bank.rejected] == ["passed over 1 row(s): no stem column"]
    assert "b.xlsx[Notes]: passed over 1 row(s)" in bank.notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"content.xml": FULL_ODS}), "30,000,000 cells"),
        (zipped({"xl/workbook.bin": b"", "xl/worksheets/sheet1.bin": FAR_XLSB}), "900,001 rows"),
        (xlsx({"S": [HEADER]}, lambda _, s: s.write(1, 2_000, "x")), "2,001 columns"),
        (zipped({"xl/workbook.xml": b" " * 2**25}), "expands to 32 MB"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (b"\x89PNG", "no format that we read"),
    ],
    ids=["cells", "xlsb", "columns", "expansion", "password", "other"],
)
def test_workbooks_that_cannot_be_read_say_why(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, "b.xlsx", content)
