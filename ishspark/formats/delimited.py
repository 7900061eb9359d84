"""CSV and its relatives, with whatever separator and quoting they came with."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import Problem
from ishspark.formats.cells import change_rows, set_column
from ishspark.formats.sheets import (
    HEADER_WITHIN,
    HeaderScore,
    Row,
    Sheet,
    find_header,
    from_grid,
    tidy,
)

_NO_SEPARATOR = "\x1f"
_SEPARATORS = (_NO_SEPARATOR, ",", "\t", ";", "|", "#")
_LOOKED_AT = 20_000
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*')
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_ESCAPED = re.compile(r'"(?:\\"|[^"])*+"')
"""As programs quote a text, with a backslash before each quotation mark inside it."""
_GUARDED = re.compile(r"'+[=+\-@\t\r]")
_GUARD = "^'"
_UNTIDY = r"^[\s']|\s$|[^\t\n -~¡-ɏΑ-ωА-яء-ي‐-‧←-⋿、-〃一-鿿！-～]"
"""Cells that `tidy` may change. It leaves these common letters and signs as they are."""
_START = _FAST_FROM = 2**19
_OUR_START = re.compile(rb'\xef\xbb\xbf"[^"\r\n]+"(,"[^"\r\n]+")*\r\n')

csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def is_our_export(content: bytes) -> bool:
    """Whether a file starts as `write_csv` starts one, which no spreadsheet does."""
    return bool(_OUR_START.match(content))


def read_delimited(label: str, text: str, score: HeaderScore, exact: bool = False) -> Sheet:
    """The table in a text. `exact` keeps the space around cells, for our own exports."""
    separator, text = separator_of(text, score)
    if len(text) > _FAST_FROM and (sheet := _read_regular(label, text, separator, score, exact)):
        return sheet
    lines = io.StringIO(text, newline="").readlines()
    broken: list[int] = []
    rows = _rows(lines, separator, broken)
    if not exact:
        rows = ((number, list(map(tidy, cells))) for number, cells in rows)
    if separator == "|":  # the rule under the header of a Markdown table
        rows = (row for row in rows if not re.fullmatch(r"[-:]{6,}", "".join(row[1])))
    if re.search(r"'[=+\-@\t\r]", text):
        rows = ((number, [_unguard(cell, exact) for cell in cells]) for number, cells in rows)
    sheet = from_grid(label, rows, score, ragged=True)
    cause = "has a quotation mark that is never closed, or one inside a cell that is not doubled"
    below = sheet.header_row or 0
    sheet.rejected += [Problem(label, number, cause) for number in broken if number > below]
    return sheet


def separator_of(text: str, score: HeaderScore) -> tuple[str, str]:
    """The separator, and the text without a line that declares it."""
    lines = list(islice(io.StringIO(text[:_START], newline=""), 1000))
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        return declared[1], text[len(lines[0]) :]
    top = [line[:_LOOKED_AT] for line in lines]
    return max(_SEPARATORS, key=lambda each: _fit(top, each, score)), text


def numbered_rows(text: str, separator: str) -> Iterator[Row]:
    """Tidy rows, for a format that has no header."""
    rows = _rows(io.StringIO(text, newline="").readlines(), separator, None)
    return ((number, list(map(tidy, cells))) for number, cells in rows)


def plain_header(text: str, separator: str, score: HeaderScore) -> list[str] | None:
    """The first line's cells, if they are the header and each has a name of its own."""
    rows = _rows(io.StringIO(text[:_START], newline="").readlines(), separator, [])
    top = [(number, list(map(tidy, cells))) for number, cells in islice(rows, HEADER_WITHIN)]
    if not top or not all(headers := top[0][1]) or len(set(headers)) < len(headers):
        return None
    index, fit = find_header(top, score)
    return headers if index == 0 and fit > 0 and not any("\n" in h for h in headers) else None


def is_regular(content: bytes, separator: str) -> bool:
    """Whether every quotation mark is where RFC 4180 puts it, so that all parsers agree."""
    mark = f"\\x{ord(separator):02x}"
    cell = rf'("([^"]|"")*"|[^"\r\n{mark}]*)'
    pattern = rf"^({cell}({mark}|\r?\n))*{cell}$"
    return bool(pc.match_substring_regex(pa.scalar(content, pa.large_binary()), pattern).as_py())


def _read_regular(
    label: str, text: str, separator: str, score: HeaderScore, exact: bool
) -> Sheet | None:
    """Arrow's faster reading, for a table with nothing above its header and no ragged row."""
    from pyarrow import csv as arrow_csv

    headers, content = plain_header(text, separator, score), text.encode()
    if not headers or len(content) >= 2**31 or not is_regular(content, separator):
        return None
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=2**24, column_names=headers, skip_rows=1
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(headers, pa.string())),
        )
    except pa.ArrowException:
        return None
    filled = np.zeros(len(table), bool)
    for name in headers:
        odd = pc.match_substring_regex(table[name], _GUARD if exact else _UNTIDY)
        table = change_rows(table, odd, [name], partial(_tidy_cell, name, exact))
        is_empty = pc.equal(table[name], "")
        table = set_column(table, name, pc.if_else(is_empty, None, table[name]))
        filled |= ~is_empty.to_numpy()
    if pc.any(pc.equal(table[0], headers[0])).as_py():  # perhaps a repeat of the header
        return None
    sheet = Sheet.from_arrow(label, table if filled.all() else table.filter(filled))
    return replace(sheet, rows=(np.flatnonzero(filled) + 2).tolist(), header_row=1)


def _tidy_cell(name: str, exact: bool, row: dict[str, str]) -> None:
    row[name] = _unguard(row[name] if exact else tidy(row[name]), exact)


def _unguard(cell: str, exact: bool) -> str:
    # In other people's files, a pair of apostrophes is a quotation: '-' is the minus sign.
    return cell[1:] if _GUARDED.match(cell) and (exact or cell.count("'") % 2) else cell


def _fit(lines: Sequence[str], separator: str, score: HeaderScore) -> tuple[int, int]:
    filled = (row for row in _rows(lines, separator, []) if any(row[1]))
    top = list(islice(filled, HEADER_WITHIN))
    if not top:
        return 0, 0
    index, best = find_header(top, score)
    widths = [len(cells) for _, cells in top]
    return max(best, 0), widths[index] if best > 0 else median_low(widths)


def _rows(lines: Sequence[str], separator: str, broken: list[int] | None) -> Iterator[Row]:
    """Rows as a spreadsheet numbers them. Those that cannot be split go to `broken`, if given."""
    if separator == "\t" and _is_unquoted(lines):
        yield from enumerate((line.rstrip("\r\n").split("\t") for line in lines), 1)
        return
    number = done = widest = 0
    while done < len(lines):
        start = done
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                number, done = number + 1, start + reader.line_num
                widest = max(widest, len(cells))
                yield number, cells
        except csv.Error:
            # Read this line alone, so that one stray quote cannot swallow the rows below it.
            cells = _split_typed(lines[done].rstrip("\r\n"), separator)
            number, done = number + 1, done + 1
            if len(cells) >= widest or broken is None:
                yield number, cells
            else:
                broken.append(number)


def _split_typed(line: str, separator: str) -> list[str]:
    """Split a line in which only well-formed quoting counts as quoting."""
    mark = re.escape(separator)
    quoted = f"(?:{_QUOTED.pattern}|{_ESCAPED.pattern})"
    return list(map(_unquoted, re.findall(rf" *+({quoted} *|[^{mark}]*+){mark}", line + separator)))


def _unquoted(cell: str) -> str:
    if _QUOTED.fullmatch(text := cell.rstrip()):
        return text[1:-1].replace('""', '"')
    return text[1:-1].replace('\\"', '"') if _ESCAPED.fullmatch(text) else cell


def _is_unquoted(lines: Sequence[str]) -> bool:
    """Whether each line is one whole row, and some quotation mark is plainly just text."""
    counts = {line.count("\t") for line in lines if line.strip()}
    if len(counts) != 1 or counts == {0}:
        return False
    cells = (cell.strip() for line in lines if '"' in line for cell in line.split("\t"))
    return any('"' in cell and not _QUOTED.fullmatch(cell) for cell in cells)
