"""Rows of cells that are no table with a header: an upload file, or an exam typed down a sheet."""

import re
from collections import Counter
from collections.abc import Sequence

from ishspark.formats.sheets import HeaderScore, Row, Sheet
from ishspark.formats.source import ReadOptions

_BLACKBOARD = {"MC", "MA", "TF", "ESS", "ORD", "MAT", "FIB", "FIB_PLUS", "NUM", "SR", "FIL"}
_D2L = {"NEWQUESTION", "NEW QUESTION"}
_LABEL = re.compile(r"\(?([ABab])(?:[.)]\s*.*|$)", re.S)


def is_special(top: Sequence[Row]) -> bool:
    """Whether the first rows of a grid are worth a look by `grid_sheet`."""
    return _is_d2l(top) or _is_blackboard(top) or _is_typed(top)


def grid_sheet(
    label: str, rows: Sequence[Row], options: ReadOptions, score: HeaderScore
) -> Sheet | None:
    """The items, or None if the rows are a table after all."""
    from ishspark.formats.exams.texts import read_cells
    from ishspark.formats.quizzes import uploads

    top = rows[:50]
    if _is_d2l(top):
        return uploads.read_d2l(label, rows, _column_of(top, _D2L))
    if _is_blackboard(top):
        start = _column_of(top, _BLACKBOARD)
        above = next(n for n, (_, cells) in enumerate(top) if _BLACKBOARD & _upper(cells))
        has_header = any(score(cells) > 1 for _, cells in top[:above])
        sheet = uploads.read_blackboard(label, rows, start)
        if not sheet and not has_header and _has_verdicts(top):
            raise uploads.misplaced("Blackboard")
        return sheet
    return read_cells(label, rows, options)


def _upper(cells: Sequence[str]) -> set[str]:
    return {cell.upper() for cell in cells if len(cell) < 20}


def _column_of(rows: Sequence[Row], words: set[str]) -> int:
    found = (p for _, cells in rows for p, cell in enumerate(cells) if cell[:20].upper() in words)
    places = Counter(found)
    return max(places, key=places.__getitem__, default=0)


def _is_d2l(rows: Sequence[Row]) -> bool:
    """Whether one column has the names of D2L's rows. A table may say `New question` elsewhere."""
    start = _column_of(rows, _D2L)
    names = _upper([cell for _, cells in rows for cell in cells[start : start + 1]])
    return bool(_D2L & names and {"QUESTIONTEXT", "QUESTION TEXT"} & names)


def _is_blackboard(rows: Sequence[Row]) -> bool:
    """A table may have `MC` in a column too, but then it has a header for it."""
    first = next((cells for _, cells in rows if any(cells)), [""])
    return (first[0].upper() in _BLACKBOARD and any(first[1:])) or _has_verdicts(rows)


def _has_verdicts(rows: Sequence[Row]) -> bool:
    words = (_upper(cells) for _, cells in rows)
    return any(_BLACKBOARD & each and "INCORRECT" in each for each in words)


def _is_typed(rows: Sequence[Row]) -> bool:
    """Whether, more than once, a question stands above rows with just option A and just B."""
    letters: list[str] = []
    for _, cells in rows:
        first, *others = [cell for cell in cells if cell] or [""]
        found = _LABEL.fullmatch(first)
        letters.append(found[1].upper() if found and len(others) == (len(first) < 4) else "")
    return list(zip(letters, letters[1:], letters[2:], strict=False)).count(("", "A", "B")) > 1
