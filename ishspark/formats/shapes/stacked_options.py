"""Tables that give each option a row of its own."""

from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

from ishspark.formats.cells import as_list, text_of
from ishspark.formats.shapes.choices import truth_of
from ishspark.formats.shapes.names import is_called, says
from ishspark.formats.sheets import Sheet

_LOOKED_AT = 100
_CROSSES = ("x", "X")


def with_options_gathered(sheet: Sheet) -> Sheet:
    """One row an item. Options have a flag each, or stand alone below their question."""
    named = list(enumerate(sheet.headers))
    stem = next((p for p, header in named if is_called(header, "stem")), None)
    if stem is None:
        return sheet
    stems = as_list(sheet.columns[stem][:_LOOKED_AT])
    if 2 * sum(a == b or not b for a, b in pairwise(stems)) <= len(stems[1:]):
        return sheet
    top = [as_list(column[:_LOOKED_AT]) for column in sheet.columns]
    flag = next((p for p, header in named if says(header, "right")), None)
    texts = [p for p, header in named if p != flag and says(header, "options", "answer")]
    if flag is None or len(texts) != 1 or not all(map(_is_flag, top[flag])):
        below = [row for row, text in enumerate(stems) if not text]
        flag, texts = None, [p for p, cells in enumerate(top) if any(cells[row] for row in below)]
        if len(texts) != 1 or not says(sheet.headers[texts[0]], "options"):
            return sheet
    return _gathered(sheet, stem, texts[0], flag)


def _is_flag(value: Any) -> bool:
    return not value or truth_of(value) is not None or value in _CROSSES


def _gathered(sheet: Sheet, stem: int, option: int, flag: int | None) -> Sheet:
    columns = list(map(as_list, sheet.columns))
    firsts, question = [], None
    for row, text in enumerate(columns[stem]):
        if not row or (text and (text != question or flag is None)):
            first, question = row, text
        firsts.append(first)
    groups = [list(rows) for _, rows in groupby(range(len(firsts)), firsts.__getitem__)]
    gathered = [[column[rows[0]] for rows in groups] for column in columns]
    texts = list(map(text_of, columns[option]))
    if flag is None:
        gathered[option] = [[texts[row] for row in rows if texts[row]] for rows in groups]
    else:
        flags = [truth_of(value) or value in _CROSSES for value in columns[flag]]
        gathered[option] = [
            [{"text": texts[row], "correct": flags[row]} for row in rows] for rows in groups
        ]
        gathered[flag] = [None] * len(groups)
    note = f"{len(firsts):,} rows, an option each, were read as {len(groups):,} item(s)"
    rows = [sheet.rows[each[0]] for each in groups]
    return replace(sheet, columns=list(gathered), rows=rows, notes=[*sheet.notes, note])
