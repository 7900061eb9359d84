"""What the columns of a sheet hold, judged by some of its rows."""

import re
from collections.abc import Sequence
from statistics import mean
from typing import Any

import pyarrow as pa

from ishspark.formats.cells import text_of
from ishspark.formats.item_limits import MAX_ITEM_CHARACTERS, MAX_OPTIONS
from ishspark.formats.keys import STYLES, key_cells, read_key
from ishspark.formats.shapes.choices import Choice, asks, packed, split_marked, unpacked
from ishspark.formats.shapes.names import says
from ishspark.formats.shapes.rows import flagged, key_by_label, options_of, separator_in
from ishspark.formats.sheets import Sheet

_ROWS = 200
_CODE = re.compile(r"\s*[A-Za-z]{0,4}[\d\W_]*")


def _clipped(value: Any) -> Any:
    """An item past the limits is rejected later, and must not take long here."""
    if isinstance(value, list):
        return value[: MAX_OPTIONS + 1]
    return value[:MAX_ITEM_CHARACTERS] if isinstance(value, str) else value


class Sample:
    """Each method takes the places of columns."""

    def __init__(self, sheet: Sheet) -> None:
        spread = list(range(0, len(sheet.rows), len(sheet.rows) // _ROWS + 1))
        self.sheet = sheet
        self.values: list[list[Any]] = [
            column.take(pa.array(spread, pa.int64())).to_pylist()
            if isinstance(column, pa.Array)
            else [column[row] for row in spread]
            for column in sheet.columns
        ]
        self.values = [list(map(_clipped, column)) for column in self.values]

    def says(self, place: int, *meanings: str) -> bool:
        return says(self.sheet.headers[place], *meanings)

    def filled(self, place: int) -> list[Any]:
        return [value for value in self.values[place] if text_of(value) and value != []]

    def length(self, place: int) -> float:
        return mean([len(value) for value in self.filled(place) if isinstance(value, str)] or [0])

    def is_prose(self, place: int | None) -> bool:
        """Whether a column holds more than numbers and codes, as one headed `Question` may not."""
        values = [] if place is None else self.filled(place)
        return any(isinstance(value, str) and not _CODE.fullmatch(value) for value in values)

    def asking(self, place: int) -> float:
        return mean(isinstance(value, str) and asks(value) for value in self.values[place])

    def options(self, places: Sequence[int]) -> list[list[Choice]]:
        """Each sampled row's options, were these their columns."""
        if len(places) > 1:
            rows = zip(*(self.values[place] for place in places), strict=True)
            return [options_of([text_of(cell) or "" for cell in row], None) for row in rows]
        lists = list(map(packed, self.values[places[0]]))
        separator = separator_in(lists)
        return [options_of(options, separator) for options in lists]

    def lists(self, place: int, marked: bool | None) -> bool:
        """Whether most cells list several entries; if `marked`, with labels or flags."""

        def lists(value: Any) -> bool:
            entries = packed(value)
            choices = split_marked(entries[0]) if len(entries) == 1 else unpacked(entries) or []
            has_marks = len(choices) > 1 and any(c.label or c.right for c in choices)
            return has_marks or (not marked and len(entries) > 1)

        return mean(map(lists, self.filled(place) or [None])) > 0.5

    def apart(self, place: int, other: int) -> bool:
        """Whether no row has a key in both columns."""
        pairs = zip(self.values[place], self.values[other], strict=True)
        return not any(key_cells(ours) and key_cells(theirs) for ours, theirs in pairs)

    def is_category(self, place: int) -> bool:
        values = list(map(text_of, self.filled(place)))
        return len(values) > 5 and 2 * len(set(values)) < len(values)

    def is_flag(self, place: int) -> bool:
        return all(isinstance(value, bool) for value in self.filled(place))

    def splits(self, place: int) -> bool:
        return mean(len(options) > 1 for options in self.options([place])) > 0.5

    def has_flags(self, place: int) -> bool:
        return mean(any(c.right for c in options) for options in self.options([place])) > 0.5

    def fit(self, options: list[list[Choice]], place: int, styles: Any = STYLES) -> float:
        """The share of a column's values that name an option of their row."""
        keys = map(key_cells, self.values[place])
        rows = [(key, listed) for key, listed in zip(keys, options, strict=True) if key and listed]
        fits = [
            mean(
                bool(read_key(key, [c.text for c in listed], style))
                or (len(key) > 2 and bool(flagged(key, listed)))
                or (style == "letters" and bool(key_by_label(key, listed)))
                for key, listed in rows
            )
            for style in styles
            if rows
        ]
        return max(fits, default=0)
