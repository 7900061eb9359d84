"""An XLSX workbook with one item a row. Text is written as text, never as a formula."""

import io
import math
import re
from typing import Any

import pyarrow as pa
import xlsxwriter

from ishspark.errors import InputError
from ishspark.formats.cells import text_of
from ishspark.formats.items import ITEM_SCHEMA
from ishspark.formats.keys import LETTERS
from ishspark.formats.workbooks import OUR_MARK
from ishspark.formats.writers.common import Written

_CELL_CHARACTERS = 32_767
_EXACT_INTEGERS = 10**15
_WIDTHS = {"stem": 60, "key": 7}
# Text that spells one of XLSX's own escapes right before another is escaped only in part.
_FRAGILE = re.compile("_x[0-9A-Fa-f]{4}(_x[0-9A-Fa-f]{4}|[\x00-\x08\x0b-\x1f])")


def write(table: pa.Table) -> Written:
    columns = _columns(table)
    content = io.BytesIO()
    changed: dict[str, None] = {}
    with xlsxwriter.Workbook(content, {"in_memory": True, "use_zip64": True}) as book:
        book.set_custom_property(OUR_MARK, True)
        sheet = book.add_worksheet("Items")
        bold = book.add_format({"bold": True, "bottom": 1})
        # The text format also keeps what a reviewer types, such as 1/2, from becoming a date.
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        plain = book.add_format({"valign": "top"})
        for place, (header, values) in enumerate(columns):
            sheet.set_column(place, place, _WIDTHS.get(header, 22), text)
            sheet.write_string(0, place, header, bold)
            for row, value in enumerate(values, 1):
                if _is_number(value):
                    sheet.write_number(row, place, value, plain)
                elif cell := value if isinstance(value, str) else value != [] and text_of(value):
                    if len(cell) > _CELL_CHARACTERS:
                        raise InputError(
                            f"item {table['id'][row - 1]}: its {header} has {len(cell):,} "
                            f"characters, and a cell holds {_CELL_CHARACTERS:,}; "
                            "choose another --format"
                        )
                    if _FRAGILE.search(cell):
                        changed[str(table["id"][row - 1])] = None
                    sheet.write_string(row, place, cell, text)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(table), len(columns) - 1)
    cause = "have text such as _x0041_, which a spreadsheet may show as one character"
    return content.getvalue(), {cause: list(changed)}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value) and abs(value) < _EXACT_INTEGERS


def _columns(table: pa.Table) -> list[tuple[str, list[Any]]]:
    names = table.column_names
    columns: list[tuple[str, list[Any]]] = []
    for name in dict.fromkeys(n for n in ITEM_SCHEMA.names + names if n not in ("_file", "_row")):
        values = table[name].to_pylist() if name in names else [None] * len(table)
        columns += _options([v or [] for v in values]) if name == "options" else [(name, values)]
    return columns


def _options(lists: list[list[str]]) -> list[tuple[str, list[Any]]]:
    """A column each, unless an empty cell would stand for a blank option and for none."""
    if any(not option.strip() for options in lists for option in options):
        return [("options", lists)]
    count = max(2, *map(len, lists), 0)
    labels = LETTERS if count <= 26 else range(1, count + 1)
    return [
        (f"option_{labels[n]}".lower(), [o[n] if n < len(o) else None for o in lists])
        for n in range(count)
    ]
