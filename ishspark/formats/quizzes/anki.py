"""Anki's text files, whose first lines, such as `#separator:Tab`, describe the rest."""

import re

from ishspark.formats.delimited import numbered_rows
from ishspark.formats.sheets import HEADER_WITHIN, HeaderScore, Sheet, from_grid

SIGN = re.compile(r"(?im)^\W?#(?:separator:|html: ?(?:true|false)|columns:|notetype:|\w+ column:)")
_HEADER = re.compile(
    r"(?i)#(separator|html|tags|columns|notetype|deck|if matches|match scope|\w+ column): *(.*)"
)
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|", "colon": ":"}


def read_anki(label: str, text: str, score: HeaderScore) -> Sheet:
    """A note's first two fields are its question and its answer, unless their names say more."""
    named = re.search(r"(?i)#separator:(?: *(?=\w))?(\w+|.)", text[:2000])
    separator = _SEPARATORS.get(named[1].lower(), named[1][0]) if named else ""
    if not separator or separator not in text.strip().rpartition("\n")[2]:
        separator = max("\t;|,", key=text.count)  # a spreadsheet saves it with its own
    rows, said, count = list(numbered_rows(text, separator)), {}, 0
    headers: list[str] = []
    for row, cells in rows[:HEADER_WITHIN]:
        for place, found in enumerate(map(_HEADER.fullmatch, cells)):
            if found:
                said[found[1].lower()], count = found[2], row
                if found[1].lower() == "columns":
                    headers = [*cells[:place], found[2], *cells[place + 1 :]]
    rows = [each for each in rows if each[0] > count]
    headers += [""] * (max((len(cells) for _, cells in rows), default=0) - len(headers))
    fields = [p for p in range(len(headers)) if any(any(cells[p : p + 1]) for _, cells in rows)]
    for name in ("notetype", "deck", "tags", "guid"):
        number = said.get(f"{name} column", "")
        if number.isdecimal() and (place := int(number) - 1) in fields:
            headers[place] = name
            fields.remove(place)
    if score(headers) < 1:
        fields.sort(key=lambda place: headers[place].lower() != "front")
        for place, name in zip(fields, ("Question", "Answer"), strict=False):
            headers[place] = name
    sheet = from_grid(label, [(count, headers), *rows], lambda cells: 2 * (cells is headers), False)
    sheet.notes.append(f"read as Anki notes, below row {count}")
    return sheet
