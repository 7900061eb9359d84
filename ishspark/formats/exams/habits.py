"""Options that are typed in an unusual way, put in the usual one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ishspark.formats.exams import signs
from ishspark.formats.exams.lines import Line
from ishspark.text.labels import place_of

_DASHED = re.compile(r"([A-Ha-h]) ?(-)")
_LETTERED = re.compile(r"\W{0,3}([A-Ha-h])[.)]")
_NEXT_COLUMN = re.compile(r"(?:(?<=\t)|(?<=  ))\(?([C-Hc-h])[.)]\s")


def with_plain_labels(lines: Sequence[Line]) -> list[Line]:
    """`A-Oslo` above `B-Rome` has a label, where a lone `B-cell` has none."""
    plain = []
    for is_dashed, run in groupby(lines, lambda x: not x.is_code and bool(_DASHED.match(x.text))):
        group = list(run)
        places = [place_of(line.text[0]) for line in group] if is_dashed else []
        if len(places) > 1 and places == list(range(len(places))):
            group = [x if signs.option_in(x) else _dotted(x) for x in group]
        plain += group
    return plain


def _dotted(line: Line) -> Line:
    return replace(line, text=line.text.replace("-", ")", 1))


def in_letter_order(lines: Sequence[Line]) -> list[Line]:
    """Options that are set in two columns, A beside C and B beside D."""
    ordered = []
    for is_option, run in groupby(lines, lambda line: _place(line) >= 0):
        group = list(run)
        if is_option:
            parts = [part for line in group for part in _columns(line)]
            places = list(map(_place, parts))
            if places != sorted(places) == list(range(len(parts))):
                group = sorted(parts, key=_place)
        ordered += group
    return ordered


def _columns(line: Line) -> list[Line]:
    return line.split([found.start() for found in _NEXT_COLUMN.finditer(line.text)])


def _place(line: Line) -> int:
    found = None if line.is_code else _LETTERED.match(line.text)
    return place_of(found[1]) if found else -1
