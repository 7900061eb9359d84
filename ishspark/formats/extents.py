"""How far a sheet reaches. The workbook library makes room for every cell up to the farthest.

So long runs of empty rows are closed up before it reads, and what is still too large is refused.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence

from xlsxwriter.utility import xl_cell_to_rowcol

from ishspark.errors import InputError
from ishspark.formats.sheets import check_width

MAX_CELLS = 30_000_000

_CLOSED_UP_FROM = 2_000_000
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^<>]*(?<!/)>')
_ROW = re.compile(rb'<c r="[A-Z]+(\d{1,9})"')
_PLACE = re.compile(
    rb'(<row\b[^<>]*? r="|<c r="[A-Z]+|<mergeCell ref="[A-Z]+)(\d+)(?:(:[A-Z]+)(\d+))?'
)
_NO_CONTENT = re.compile(rb"<(?:c|dimension) [^<>]*/>")
_ODS_PART = re.compile(rb"(<table:table[ >]|<table:table-row[ >/])")
_ODS_ROWS = re.compile(rb'number-rows-repeated="(\d{1,12})"')
_ODS_COLUMNS = re.compile(rb'number-columns-repeated="(\d{1,12})"')
_XLSB_ROW, _XLSB_VALUES = 0, range(2, 12)
"""The types of BrtRowHdr and of the records of filled cells, in [MS-XLSB] 2.3."""


def check_size(rows: int, columns: int) -> None:
    check_width(columns)
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"has a sheet of {rows:,} rows by {columns:,} columns; "
            f"the limit is {MAX_CELLS:,} cells. Look for a stray cell far from the table"
        )


def closed_up_xlsx(sheet: bytes) -> tuple[bytes, Sequence[int]]:
    """The sheet's XML and, if rows were left out of it, the true number of each that remains."""
    letters = set(_FAR_COLUMN.findall(sheet)) or {b"Z"}
    columns = 1 + max(xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters)
    last = _ROW.match(sheet, sheet.rfind(b"<c ", 0, sheet.rfind(b"</c>")))
    rows = int(last[1]) if last else 1
    if rows * columns < _CLOSED_UP_FROM or 2 * sheet.count(b"</row>") > rows:
        check_size(rows, columns)
        return sheet, ()
    numbers = sorted({int(found[2]) for found in _FILLED.finditer(sheet)})
    check_size(len(numbers), columns)

    def moved(found: re.Match[bytes]) -> bytes:
        first, last = (b"%d" % max(bisect_right(numbers, int(found[n] or 0)), 1) for n in (2, 4))
        return found[1] + first + (found[3] + last if found[3] else b"")

    return _PLACE.sub(moved, _NO_CONTENT.sub(b"", sheet)), numbers


def closed_up_ods(content: bytes) -> tuple[bytes, list[list[int]]]:
    """The content with no empty row repeated, and for each sheet the true numbers of its rows."""
    parts = _ODS_PART.split(content)
    sheets: list[list[int]] = []
    row = columns = cells = 0
    for index in range(2, len(parts), 2):
        part = parts[index]
        if b"-row" not in parts[index - 1] or not sheets:
            # All sheets are held at once, so they share the limit.
            cells, row, columns = cells + columns * len(sheets[-1] if sheets else ()), 0, 0
            sheets.append([])
            continue
        repeats = int(found[1]) if (found := _ODS_ROWS.search(part, 0, part.find(b">"))) else 1
        kept = repeats
        if (end := max(part.rfind(b"value-type="), part.rfind(b"table:formula="))) >= 0:
            filled = part[: part.find(b">", end)]
            more = sum(int(count) - 1 for count in _ODS_COLUMNS.findall(filled))
            columns = max(columns, len(re.findall(rb"<table:[-a-z]*cell", filled)) + more)
            check_size(len(sheets[-1]) + repeats + cells // max(columns, 1), max(columns, 1))
        elif repeats > 1:
            parts[index], kept = _ODS_ROWS.sub(b'number-rows-repeated="1"', part, 1), 1
        sheets[-1] += range(row + 1, row + kept + 1)
        row += repeats
    return b"".join(parts), sheets


def check_xlsb(sheet: bytes) -> None:
    """A record has a type and a size, in seven bits a byte, and then its row or column."""
    at = row = rows = columns = 0
    while at < len(sheet):
        header = []
        for _ in range(2):
            value = shift = 0
            while at < len(sheet) and shift < 28:
                value, at, shift = value | (sheet[at] & 127) << shift, at + 1, shift + 7
                if sheet[at - 1] < 128:
                    break
            header.append(value)
        place = int.from_bytes(sheet[at : at + 4], "little") + 1
        if header[0] == _XLSB_ROW:
            row = place
        elif header[0] in _XLSB_VALUES:
            rows, columns = max(rows, row), max(columns, place)
        at += header[1]
    check_size(rows, columns)
