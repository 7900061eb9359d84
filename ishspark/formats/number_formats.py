"""Cells that a spreadsheet stores as numbers but shows otherwise: `25%`, `007`, `$5`, `1/2`."""

import html
import posixpath
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from xlsxwriter.utility import xl_cell_to_rowcol

from ishspark.formats.archives import Archive
from ishspark.formats.xml import parse_xml

Formats = dict[tuple[int, int], str]
"""Format codes by row and column from 0."""

ERROR_MARK = "\0"
"""Starts a code that is the text of an error, and stands for any value."""

# The formats that ECMA-376 numbers, and files therefore do not spell out.
_BUILT_IN = {"2": "0.00", "9": "0%", "10": "0.00%", "12": "# ?/?", "13": "# ??/??"}
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥%° ])')
_DIGITS = re.compile(r"([#,]*)(0*)(?:\.(0*)#*)?")
_FRACTION = re.compile(r"[#0]* ?\?+/(\?+)")
_ERROR = re.compile(
    rb'<c r="([A-Z]{1,3}\d{1,7})"[^<>]* t="e"[^<>]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)'
)
_ODS_VALUE = re.compile(
    rb'office:value-type="(?:percentage|currency)"([^<>]*?) office:value="[^"<>]*"'
)


def shown_number(value: Any, code: str) -> Any:
    """A number under its format. No digit is rounded away, and no thousands are grouped."""
    if code.startswith(ERROR_MARK):
        return code[1:]
    if type(value) not in (int, float) or not abs(value) < 1e15:
        return value
    sign, size = "-" * (value < 0), abs(value)
    section = code.partition(";")[0]
    if fraction := _FRACTION.fullmatch(section.replace("\\", "")):
        near = Fraction(size).limit_denominator(10 ** len(fraction[1]) - 1)
        whole, rest = divmod(near, 1) if " " in section else (0, near)
        exact = abs(near - size) < 1e-9
        return sign + " ".join(str(p) for p in (whole, rest) if p) if exact and size else value
    bare = _LITERAL.sub(lambda literal: "\0" * len(literal[0]), section)
    digits = _DIGITS.fullmatch(bare.strip("\0"))
    if not digits or not digits[0]:
        return value
    start = bare.index(digits[0])
    before, after = (
        _LITERAL.sub(lambda literal: "".join(filter(None, literal.groups())), part)
        for part in (section[:start], section[start + len(digits[0]) :])
    )
    percent = any(literal[4] == "%" for literal in _LITERAL.finditer(section))
    text = f"{size * 100 if percent else size:.15g}"
    if "e" in text:
        return value
    units, _, decimals = text.partition(".")
    decimals = decimals.ljust(len(digits[3] or ""), "0")
    number = units.zfill(len(digits[2])) + (decimals and f".{decimals}")
    return f"{sign}{before.lstrip()}{number}{after}".strip()


def shown_cells(sheet: bytes, styles: Mapping[bytes, str]) -> Formats:
    """The cells of an XLSX sheet to show otherwise."""
    styled = rb'<c r="([A-Z]{1,3}\d{1,7})" s="(%b)"(?: t="n")?>' % b"|".join(styles)
    cells = {cell: styles[style] for cell, style in re.findall(styled, sheet)} if styles else {}
    # The workbook library gives an empty cell for an error such as #N/A.
    errors = _ERROR.findall(sheet) if b' t="e"' in sheet else ()
    cells |= {
        cell: ERROR_MARK + html.unescape(text.decode(errors="replace")) for cell, text in errors
    }
    return {xl_cell_to_rowcol(cell.decode()): code for cell, code in cells.items()}


def number_styles(archive: Archive) -> dict[bytes, str]:
    if "xl/styles.xml" not in archive:
        return {}
    styles = parse_xml(archive.read("xl/styles.xml"))
    own = {each.get("numfmtid"): each.get("formatCode") for each in styles.findall("numfmts/*")}
    codes = _BUILT_IN | own
    used = [codes.get(xf.get("numfmtid")) for xf in styles.findall("cellxfs/*")]
    return {
        str(index).encode(): code
        for index, code in enumerate(used)
        if code and isinstance(shown_number(0.5, code), str)
    }


def xlsx_sheets(archive: Archive) -> Iterator[tuple[str, str]]:
    """Each sheet's name and path."""
    links = "xl/_rels/workbook.xml.rels"
    if links not in archive or "xl/workbook.xml" not in archive:
        return
    targets = {
        link.get("id", ""): posixpath.join("xl", link.get("target", "")).lstrip("/")
        for link in parse_xml(archive.read(links))
    }
    for sheet in parse_xml(archive.read("xl/workbook.xml")).iter("sheet"):
        if (path := targets.get(sheet.get("id", ""), "")) in archive:
            yield sheet.get("name", ""), path


def ods_as_shown(content: bytes) -> bytes:
    """The content with its percentages and money as the text that ODS saves beside them."""
    return _ODS_VALUE.sub(rb'office:value-type="string"\1', content)
