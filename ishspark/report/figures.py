"""An item's pictures and formulas, each put where it stands in the text."""

import re
from functools import lru_cache
from html import escape
from itertools import count

from ishspark.errors import InputError
from ishspark.formats.cells import text_of
from ishspark.formats.item_limits import DETAILS
from ishspark.formats.mathml import portable
from ishspark.formats.pictures import Pictures
from ishspark.formats.writers.details import details_in, formula
from ishspark.formats.xml import parse_xml
from ishspark.report.images import Drawn, drawn
from ishspark.report.result import Row
from ishspark.report.wording import clipped

MOST_PICTURES = 20
_FIRST_MARK = 0x100000
"""A private character from here on stands for each figure while the words are marked."""
_LATEX = re.compile(
    r"\\\((.{1,500}?)\\\)|\\\[(.{1,500}?)\\\]|\$\$([^$]{1,500})\$\$|"
    r"\$(?=[^$\n]{0,500}[\\^_])(\S[^$\n]{0,500})(?<! )\$(?!\d)"
)


class Figures:
    def __init__(self, row: Row, texts: list[str], pictures: Pictures | None) -> None:
        """`texts` are the passage, the stem and the options. They get a mark for each figure."""
        self.texts, self.below = texts, ""
        self.drawn: list[Drawn] = []
        self._html: dict[int, str] = {}
        names, cell = row.get("media") or [], text_of(row.get(DETAILS))
        if not (names or cell or any("\\" in text or "$" in text for text in texts)):
            return
        self._marks = (n for n in count(_FIRST_MARK) if not any(chr(n) in t for t in texts))
        details = details_in(cell, "")
        places = {name: (before, after) for name, before, after in details.pictures}
        shown = {name: self._picture(name, pictures) for name in names[:MOST_PICTURES]}
        found = [_place(texts, name, *places.get(name, ("", ""))) for name in shown]
        edits: list[list[tuple[int, int, str]]] = [_formulas(t, details.formulas) for t in texts]
        for html, place in zip(shown.values(), found, strict=True):
            if place:
                edits[place[0]].append((place[1], place[2], html))
            else:
                self.below += html
        self.texts = list(map(self._edited, texts, edits))
        if more := len(names) - len(shown):
            self.below += f'<span class="quiet">and {more:,} more</span>'

    def fill(self, html: str) -> str:
        return html.translate(self._html) if self._html else html

    def _picture(self, name: str, pictures: Pictures | None) -> str:
        content = pictures and pictures.get(name)
        if content and (picture := drawn(content)):
            self.drawn.append(picture)
            return f'<img class="figure" src="{picture.address}" alt="A picture of this item">'
        if name.startswith("sha256:"):
            said = "A picture or recording that cannot be shown here"
        else:
            said = f"{'Cannot be shown' if content else 'Not in the bank'}: {clipped(name, 200)}"
        return f'<span class="figure quiet">{escape(said)}</span>'

    def _edited(self, text: str, edits: list[tuple[int, int, str]]) -> str:
        edited, done = "", 0
        for start, end, html in sorted(edits, key=lambda edit: edit[:2]):
            if start >= done or start == end:
                self._html[mark := next(self._marks)] = html
                edited, done = edited + text[done:start] + chr(mark), max(done, end)
        return edited + text[done:]


def _place(texts: list[str], name: str, before: str, after: str) -> tuple[int, int, int] | None:
    """The text that has a picture, and the span that it takes there."""
    for index, text in enumerate(texts):
        if text.startswith("[") and text.endswith("]") and name in text[1:-1].split(", "):
            is_first = text.startswith(f"[{name}")
            return index, 0 if is_first else len(text), len(text)
    left, right = (r"\s*".join(map(re.escape, side[:100])) for side in (before, after))
    pattern = re.compile(rf"{left or '^'}()\s*{right}{'' if after else '$'}")
    for index, text in enumerate(texts) if before or after else ():
        if found := pattern.search(text):
            return index, *found.span(1)
    return None


def _formulas(
    text: str, lines: dict[str, list[tuple[int, int, str]]]
) -> list[tuple[int, int, str]]:
    found, offset = [], 0
    for line in text.split("\n") if lines else ():
        for start, end, markup in lines.get(line, ()):
            if 0 <= start < end and (safe := formula(markup, line[start:end])):
                found.append((offset + start, offset + end, str(safe)))
        offset += len(line) + 1
    for latex in _LATEX.finditer(text):
        if markup := _from_latex(latex[latex.lastindex or 0]):
            found.append((*latex.span(), markup))
    return found


@lru_cache(2000)
def _from_latex(latex: str) -> str:
    """MathML, or nothing if the formula is to stay as it was typed."""
    from latex2mathml.converter import convert

    try:
        markup = convert(latex)
    except Exception:  # its errors share no base class
        return ""
    try:
        return "" if "\\" in markup else portable(parse_xml(markup.encode(errors="replace")))
    except (InputError, RecursionError):
        return ""
