"""Anki's text files, whose first lines, such as `#separator:Tab`, describe the rest."""

import re

from ishspark.formats.delimited import numbered_rows
from ishspark.formats.sheets import HeaderScore, Sheet, from_grid

HEADER = re.compile(
    r"#(separator|html|tags|columns|notetype|deck|if matches|(?:notetype|deck|tags|guid) column)"
    r":([^\r\n]*)(?:\r\n?|\n|$)",
    re.I,
)
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|", "colon": ":"}


def read_anki(label: str, text: str, score: HeaderScore) -> Sheet:
    """A note's first two fields are its question and its answer, unless their names say more."""
    said, start, count = {}, 0, 0
    while found := HEADER.match(text, start):
        said[found[1].lower()], start, count = found[2], found.end(), count + 1
    named = said.get("separator", "").strip(",;\t ").lower() or said.get("separator", "")[:1]
    separator = _SEPARATORS.get(named, named[:1]) or max("\t;,|", key=text[start:].count)
    rows = [(row + count, cells) for row, cells in numbered_rows(text[start:], separator)]
    headers = said["columns"].split(separator) if "columns" in said else []
    headers += [""] * (max((len(cells) for _, cells in rows), default=0) - len(headers))
    fields = list(range(len(headers)))
    for name in ("notetype", "deck", "tags", "guid"):
        number = said.get(f"{name} column", "").strip(",;\t ")
        if number.isdecimal() and (place := int(number) - 1) in fields:
            headers[place] = name
            fields.remove(place)
    if score(headers) < 1:
        for place, name in zip(fields, ("Question", "Answer"), strict=False):
            headers[place] = name
    sheet = from_grid(label, [(count, headers), *rows], lambda cells: 2 * (cells is headers), False)
    sheet.notes.append("read as Anki notes")
    return sheet
