"""A table as a file holds it, before its headers mean anything to us."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any

import pyarrow as pa

from ishspark.errors import InputError, Problem
from ishspark.formats.cells import Values
from ishspark.formats.columns import fold
from ishspark.formats.source import ReadLine

MAX_COLUMNS = 2_000
HEADER_WITHIN = 50
"""The header is among this many first rows that are not empty."""

HeaderScore = Callable[[Sequence[str]], int]
"""How well a row would do as the header. Below 0, it is plainly data."""
Row = tuple[int, list[str]]


@dataclass
class Sheet:
    label: str
    """The file's name, with the sheet's in a workbook of several."""
    headers: list[str]
    columns: list[Values]
    rows: Sequence[int]
    header_row: int | None = None
    rejected: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ours: bool = False
    """Whether a reader of ours chose the headers, so that there is no mapping to report."""
    name: str = ""
    """A workbook's own name for the sheet."""
    positions: list[int] = field(default_factory=list)
    """For each column that comes from a grid, its place there from 0."""
    reading: Sequence[ReadLine] = ()
    """Every line, if it is a typed exam."""

    @classmethod
    def from_arrow(cls, label: str, table: pa.Table, first_row: int = 1) -> "Sheet":
        columns = [column.combine_chunks() for column in table.columns]
        return cls(label, table.column_names, columns, range(first_row, first_row + len(table)))

    @classmethod
    def from_records(
        cls, label: str, values: Mapping[int, Any], rejected: Sequence[Problem] = ()
    ) -> "Sheet":
        """Objects by their row. Any other value is rejected."""
        records = {row: value for row, value in values.items() if isinstance(value, dict)}
        others = [Problem(label, r, "is not a JSON object") for r in values if r not in records]
        headers = list(dict.fromkeys(chain.from_iterable(records.values())))
        columns: list[Values] = [[r.get(name) for r in records.values()] for name in headers]
        return cls(label, headers, columns, list(records), rejected=[*rejected, *others])


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"has {columns:,} columns; the limit is {MAX_COLUMNS:,}")


def tidy(cell: str) -> str:
    """A typed cell without the differences that nobody can see."""
    if "\r" in cell:
        cell = re.sub(r"\r+\n?", "\n", cell)
    if "\0" in cell:
        cell = cell.replace("\0", "")
    if cell.isascii():
        return cell.strip()
    cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    return cell.strip().strip("\ufeff\u200b").strip()


def find_header(rows: Sequence[Row], score: HeaderScore) -> tuple[int, int]:
    """The best header's index and score. With none, the first of the fullest rows."""
    scores = [score(cells) for _, cells in rows]
    filled = [sum(map(bool, cells)) for _, cells in rows]
    first = next(i for i, count in enumerate(filled) if 2 * count > max(filled))
    best = max(scores)
    # Among rows of data, one option that reads `Text` does not make a header.
    if best > 1 or (best == 1 and (scores[first] >= 0 or scores.index(best) < first)):
        return scores.index(best), best
    return first, min(scores[first], 0)


def from_grid(label: str, grid: Iterable[Row], score: HeaderScore, ragged: bool) -> Sheet:
    """The table in numbered rows of cells, below whatever stands above its header.

    With `ragged`, a row that is longer than the header has a stray separator, and is rejected.
    """
    filled = (row for row in grid if any(row[1]))
    top = list(islice(filled, HEADER_WITHIN))
    if not top:
        return Sheet(label, [], [], [])
    check_width(max(len(cells) - cells.count("") for _, cells in top))
    index, fit = find_header(top, score)
    header_row, headers = top[index]
    if fit < 0:
        headers = [""] * max(len(cells) for _, cells in top)
    sheet = Sheet(label, [], [], [], header_row)
    if index:
        sheet.notes.append(f"table starts in row {header_row}; passed over {index} row(s) above it")
    width, named = len(headers), [fold(header) for header in headers]
    body, numbers, repeats = [], [], 0
    for number, cells in chain(top[index + (fit >= 0) :], filled):
        if ragged and len(cells) > width and any(cells[width:]):
            cause = f"has {len(cells)} cells under {width} headers; quote cells with a separator"
            sheet.rejected.append(Problem(label, number, cause))
        elif cells[0] == headers[0] and cells[:width] == headers and any(named[1:]):
            repeats += 1
        else:
            body.append(cells)
            numbers.append(number)
    if repeats:
        sheet.notes.append(f"passed over {repeats} repeat(s) of the header")
    sheet.rows = numbers
    for place, (header, *cells) in enumerate(zip_longest(headers, *body, fillvalue="")):
        if header or any(cells):
            sheet.positions.append(place)
            sheet.headers.append(header or f"column_{place + 1}")
            sheet.columns.append([cell or None for cell in cells])
    return sheet
