"""A glossary as people keep one: rows of any length, with or without a header."""

import csv
import io
import re
from collections import Counter
from itertools import zip_longest

from python_calamine import CalamineError, CalamineWorkbook

from ishspark.errors import InputError
from ishspark.formats.decoding import decode
from ishspark.storage import filesystem
from ishspark.text.glossary import Glossary

MOST_BYTES = 10 << 20
HEADER_WITHIN = 5
_TERMS = (
    r"(preferred |main |generic |brand |trade |full |long |short |other |alternative )?"
    r"(term|word|name|synonym|abbreviation|acronym|alias|variant|brand|generic|form|meaning"
    r"|expansion|equivalent|alternative|preferred|also|canonical)"
)
_HOLDS_TERMS = re.compile(rf"{_TERMS}(?P<several>e?s)? ?\d*")
_HOLDS_NONE = re.compile(
    r"id|#|no\.?|(note|comment|definition|description|source|topic|remark|subject|author|date)s?"
    r"|category|class|status"
)
_COMMA = r"(?<!\d),|,(?!\d)"


def read_glossary(file: filesystem.File, encoding: str | None = None) -> Glossary:
    try:
        if file.size > MOST_BYTES:
            raise InputError(f"a glossary may have {MOST_BYTES >> 20} MB")
        content = filesystem.read_bytes(file.uri)
        is_workbook = file.name.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods"))
        sheets = _sheets(content) if is_workbook else [_delimited(decode(content, encoding))]
        glossary = Glossary.of(row for sheet in sheets for row in _terms(sheet))
    except (InputError, CalamineError, csv.Error) as error:
        raise InputError(f"{file.name}: cannot be read as a glossary: {error}") from None
    if not glossary.rows:
        raise InputError(
            f"{file.name}: no row lists two terms. A glossary is a CSV file or a workbook with "
            "one meaning a row, as in: myocardial infarction, heart attack, MI"
        )
    return glossary


def _sheets(content: bytes) -> list[list[list[str]]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = (book.get_sheet_by_name(name).to_python() for name in book.sheet_names)
    return [[[str(cell).removesuffix(".0") for cell in row] for row in rows] for rows in sheets]


def _delimited(text: str) -> list[list[str]]:
    text = re.sub(r"\Asep=.\s", "", text)
    lines = re.sub(r'"[^"]*"', "", text).splitlines()
    separator = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    source = io.StringIO(text, newline="")
    return list(csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True))


def _terms(sheet: list[list[str]]) -> list[list[str]]:
    rows = [[cell.strip() for cell in row] for row in sheet if any(map(str.strip, row))]
    headers: list[str] = []
    for place, row in enumerate(rows[:HEADER_WITHIN]):
        names = [" ".join(cell.lower().replace("_", " ").split()) for cell in row]
        known = sum(bool(_HOLDS_TERMS.fullmatch(n) or _HOLDS_NONE.fullmatch(n)) for n in names)
        if 2 * known >= max(sum(map(bool, names)), 2):
            headers, rows = names, rows[place + 1 :]
            break
    _check_columns(headers, rows)
    return [
        [
            term
            for header, cell in zip_longest(headers, row, fillvalue="")
            if not _HOLDS_NONE.fullmatch(header)
            for term in _listed(cell, header)
        ]
        for row in rows
    ]


def _check_columns(headers: list[str], rows: list[list[str]]) -> None:
    """A column of labels, read as terms, would give all its rows one meaning."""
    columns = zip_longest(headers, zip_longest(*rows, fillvalue=""), fillvalue="")
    read = [(n, *each) for n, each in enumerate(columns, 1) if not _HOLDS_NONE.fullmatch(each[0])]
    for number, header, cells in read if len(read) > 2 else ():
        counts = Counter(filter(None, cells))
        labels = sum(count for cell, count in counts.items() if count > 1 or cell.isdigit())
        if 2 * labels > len(rows) and not _HOLDS_TERMS.fullmatch(header):
            raise InputError(
                f"column {number} holds numbers or repeats itself. In a header row, name it "
                "term if it holds terms, or else notes"
            )


def _listed(cell: str, header: str) -> list[str]:
    """A comma parts terms only under a plural such as Synonyms: `diabetes, type 2` is one."""
    holds = _HOLDS_TERMS.fullmatch(header)
    return re.split(r"[;|\n]" + (f"|{_COMMA}" if holds and holds["several"] else ""), cell)
