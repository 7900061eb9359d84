"""Every sheet of an XLSX, XLS or ODS workbook."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ishspark.errors import InputError
from ishspark.formats.archives import Archive, is_workbook, is_zip
from ishspark.formats.cells import text_of
from ishspark.formats.extents import check_size, check_xlsb, closed_up_ods, closed_up_xlsx
from ishspark.formats.number_formats import (
    Formats,
    number_styles,
    ods_as_shown,
    shown_cells,
    shown_number,
    xlsx_sheets,
)
from ishspark.formats.sheets import HeaderScore, Row, Sheet, from_grid, tidy

OUR_MARK = "Written by ishspark"
"""A property of the workbooks that we export, in which the space around a cell's text counts."""

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(
    label: str,
    content: bytes,
    score: HeaderScore,
    shape: Callable[[str, Iterator[Row]], Sheet] | None = None,
) -> list[Sheet]:
    """`shape` makes a sheet of a label and its filled rows, if they may be no plain table."""
    shape = shape or partial(from_grid, score=score, ragged=False)
    formats: dict[str, Formats] = {}
    numbers: dict[str | int, Sequence[int]] = {}
    exact = False
    if is_zip(content):
        archive = Archive(content)
        if not is_workbook(archive):
            raise InputError("is a zip file but no workbook; unzip it, or save its table as XLSX")
        archive.verify()
        changed = {}
        if "content.xml" in archive:
            changed["content.xml"], rows = closed_up_ods(ods_as_shown(archive.read("content.xml")))
            numbers.update(enumerate(rows))
        styles = number_styles(archive)
        for name, path in xlsx_sheets(archive):
            xml, numbers[name] = closed_up_xlsx(archive.read(path))
            formats[name] = shown_cells(xml, styles)
            changed |= {path: xml} if numbers[name] else {}
        for path in archive.names:
            if path.startswith("xl/worksheets/sheet") and path.endswith(".bin"):
                check_xlsb(archive.read(path))
        marks = "docProps/custom.xml"
        exact = marks in archive and OUR_MARK.encode() in archive.read(marks)
        content = archive.with_members(changed) if changed else content
    elif _ENCRYPTED in content:
        raise InputError("is protected by a password; save it without one")
    sheets = []
    for index, (sheet, several) in enumerate(_sheets(content)):
        true = numbers.get(sheet.name) or numbers.get(index) or ()
        grid = _rows(sheet, formats.get(sheet.name, {}), exact)
        grid = ((true[row - 1] if row <= len(true) else row, cells) for row, cells in grid)
        found = shape(f"{label}[{sheet.name}]" if several else label, grid)
        sheets.append(replace(found, name=sheet.name))
    return sheets


def _sheets(content: bytes) -> Iterator[tuple[Any, bool]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        for name in names:
            yield book.get_sheet_by_name(name), len(names) > 1
    except BaseException as error:
        # Damage can make the Rust library panic, which is no `Exception` and cannot be imported.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise InputError(f"cannot be read as a workbook: {error}") from None
        raise


def _rows(sheet: Any, formats: Formats, exact: bool) -> Iterator[Row]:
    if sheet.start is None:
        return
    check_size(sheet.end[0] + 1, sheet.end[1] + 1)
    grid = sheet.to_python(skip_empty_area=False)
    for (row, column), code in formats.items():
        if row < len(grid) and column < len(grid[row]):
            grid[row][column] = shown_number(grid[row][column], code)
    _fill_merged(grid, sheet.merged_cell_ranges or ())
    clean = str if exact else tidy
    for number, row in enumerate(grid, 1):
        if row.count("") < len(row):
            yield number, [clean(c if isinstance(c, str) else text_of(c) or "") for c in row]


def _fill_merged(grid: list[list[Any]], ranges: Any) -> None:
    """A passage or a topic that is merged down several rows belongs to each of them."""
    shared: dict[int, dict[int, Any]] = {}
    for (top, left), (bottom, _) in ranges:
        if top < len(grid) and left < len(grid[top]):
            for row in range(top + 1, min(bottom + 1, len(grid))):
                shared.setdefault(row, {})[left] = grid[top][left]
    for row, values in shared.items():
        # A row with little of its own continues the one above, and must not become a copy of it.
        if len(grid[row]) - grid[row].count("") >= max(2, len(values)):
            for column, value in values.items():
                grid[row][column] = value
