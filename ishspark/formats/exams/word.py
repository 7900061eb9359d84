"""A Word document as typed lines, with the numbers that Word draws and the marks on its text."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from ishspark.errors import InputError
from ishspark.formats.columns import MissingColumns
from ishspark.formats.exams.lines import PLAIN, Line, Run, label_in, without_markdown
from ishspark.formats.exams.reader import read_exam
from ishspark.formats.mathml import grouped
from ishspark.formats.quizzes.entries import Quiz
from ishspark.formats.quizzes.files import Files, Place
from ishspark.formats.quizzes.gift import is_gift, read_gift
from ishspark.formats.shapes.names import says
from ishspark.formats.sheets import HeaderScore, Row, Sheet, from_grid, tidy
from ishspark.formats.source import ReadOptions
from ishspark.formats.xml import Element, parse_xml
from ishspark.text.labels import ROMANS

_MARKS = {"b": "bold", "highlight": "highlighted", "shd": "highlighted", "u": "underlined"}
_MARKS |= {"i": "italic"}
_OFF = ("0", "false", "none", "auto", "000000", "FFFFFF", "")
_SIGNS = {"tab": "  ", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
_SCRIPTS = {"superscript": "^", "subscript": "_"}
_FORMAT = "a typed exam in Word"
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
)
"""Adobe's Symbol encoding, from 0x20 and from 0xA0."""
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL[0], 0x20)) | dict(enumerate(_SYMBOL[1], 0xA0)),
    "wingdings": dict(enumerate("←→↑↓", 0xDF))
    | dict(enumerate("←→↑↓", 0xE7))
    | dict(enumerate("⇦⇨⇧⇩⬄", 0xEF))
    | dict(enumerate("✗✓☒☑", 0xFB))
    | {0x20: " ", 0x6C: "●", 0x6E: "▪", 0x6F: "☐", 0x71: "☐", 0xA7: "▪", 0xA8: "☐", 0xD8: "➢"},
}
_PICTURES = ".//blip/@embed | .//imagedata/@id"
_BUTTONS = "//object[control] | //drawing[.//extent[@cx = @cy and @cx < 250000]]"
"""A form's controls, and squares under 7 mm, as in a quiz that was copied from the web."""
_FEWEST_BUTTONS = 8
_NOT_SHOWN = "ancestor::del | ancestor::movefrom | ancestor::fallback"


def read_word(label: str, files: Files, options: ReadOptions, score: HeaderScore) -> Sheet:
    document = _Document(files)
    rows = list(document.table_rows())
    headers = next((cells for _, cells in rows[:5] if score(cells) > 2), None)
    if headers:
        outside = read_exam(label, _Document(files).lines(in_tables=False), options, _FORMAT)
        # Below typed questions, a table without options is their list of keys.
        if not outside or any(says(h, "options") or h in ("B", "b") for h in headers):
            sheet = from_grid(label, rows, score, ragged=False)
            if outside:
                cause = f"{len(outside.rows):,} question(s) outside its table were not read"
                if not options.accept_reading:
                    raise InputError(f"{cause}; save them apart, or give --accept-reading")
                sheet.warnings.append(cause)
            return sheet
    lines = list(document.lines())
    if gift := _as_gift(label, lines):
        return gift
    if not (exam := read_exam(label, lines, options, _FORMAT)):
        raise MissingColumns(
            "is a Word document without questions that we can tell apart; "
            "number them, and start their options with A, B and so on"
        )
    return exam


def _as_gift(label: str, lines: Sequence[Line]) -> Sheet | None:
    """Moodle's GIFT, typed in Word. Rows count its lines."""
    text, quiz = "\n".join(line.text for line in lines), Quiz(label)
    if len(re.findall(r"(?m)^\{?[~=]", text)) > len(lines) / 4 and is_gift(text):
        read_gift(text, quiz)
    return quiz.sheet() if 3 * quiz.rejected < len(quiz) else None


def _value(element: Element | None, path: str, name: str = "val") -> str:
    found = None if element is None else element.find(path)
    return "" if found is None else str(found.get(name, ""))


class _Document:
    def __init__(self, files: Files) -> None:
        path = min(name for name in files.names if name.startswith("word/document"))
        self._place = Place(files, path)
        self._root = self._part(path)
        links = self._part(f"word/_rels/{path[5:]}.rels")
        self._links = {link.get("id"): link.get("target", "") for link in links}
        self._styles = {each.get("styleid"): each for each in self._part("word/styles.xml")}
        numbering = self._part("word/numbering.xml")
        kinds = {each.get("abstractnumid"): each for each in numbering.findall("abstractnum")}
        self._lists = {
            each.get("numid"): (each, kinds.get(_value(each, "abstractnumid")))
            for each in numbering.findall("num")
        }
        self._counts: dict[str, dict[int, int]] = {}

    def _part(self, path: str) -> Element:
        try:
            files = self._place.files
            return parse_xml(files.read(path) if path in files.names else b"<none/>")
        except InputError as error:
            raise InputError(f"{path} {error}") from None

    def lines(self, in_tables: bool = True) -> Iterator[Line]:
        """Rows count paragraphs."""
        labels, starts = self._cell_labels()
        buttons = self._root.xpath(_BUTTONS)
        for button in buttons if len(buttons) >= _FEWEST_BUTTONS else ():
            paragraph = next(button.iterancestors("p"), self._root)
            button.clear()
            labels |= {paragraph} if not paragraph.xpath(f".//t | {_PICTURES}") else set()
        for row, paragraph in enumerate(self._root.iter("p"), 1):
            if paragraph in labels or paragraph.xpath(
                _NOT_SHOWN + " | ancestor::tc" * (not in_tables)
            ):
                continue
            links = paragraph.xpath(_PICTURES)
            media = [self._place.media(self._links[id]) for id in links if id in self._links]
            style = re.fullmatch(r"Heading(\d)|Title", _value(paragraph, "ppr/pstyle"))
            runs = [
                (starts.get(paragraph) or self._label(paragraph), PLAIN),
                *self._runs(paragraph),
            ]
            line = Line.of(row, runs, media=media, heading=int(style[1] or 1) if style else 0)
            depth = _value(paragraph, "ppr/numpr/ilvl")
            line.indent = 4 * int(depth) if depth.isdecimal() else 0
            starts_of_lines = [found.end() for found in re.finditer("\n", line.text)]
            yield from map(without_markdown, line.split(starts_of_lines))

    def _cell_labels(self) -> tuple[set[Element], dict[Element, str]]:
        """The paragraphs that only label the next cell, and how that cell then starts."""
        labels, starts = set(), {}
        for row in self._root.iter("tr"):
            cells = row.findall("tc")
            texts = list(map(self._text, cells))
            for place in range(0, len(cells), 2):  # A, its text, B, its text
                if not (start := label_in(texts[place:])):
                    break
                labels.update(cells[place].iter("p"))
                starts[next(cells[place + 1].iter("p"))] = start
        return labels, starts

    def table_rows(self) -> Iterator[Row]:
        for number, row in enumerate(self._root.iter("tr"), 1):
            yield number, list(map(self._text, row.findall("tc")))

    def _text(self, cell: Element) -> str:
        return tidy("\n".join("".join(text for text, _ in self._runs(p)) for p in cell.iter("p")))

    def _runs(self, parent: Element) -> Iterator[Run]:
        for child in parent:
            if child.tag == "omath":
                yield _formula(child), frozenset()
            elif child.tag == "r":
                text = _run_text(child)
                mark = _SCRIPTS.get(_value(child, "rpr/vertalign"), "")
                if mark and text.strip() not in ("", "st", "nd", "rd", "th"):
                    text = mark + _grouped_before(text, child.getnext())
                yield text, self._marks(child)
            elif child.tag not in ("del", "movefrom", "ppr"):
                yield from self._runs(child)

    def _marks(self, run: Element) -> frozenset[str]:
        style = self._styles.get(_value(run, "rpr/rstyle"))
        marks = {}
        for each in [*([] if style is None else style.findall("rpr/*")), *run.findall("rpr/*")]:
            name = "coloured" if each.tag == "color" else _MARKS.get(each.tag)
            marks[name] = each.get("fill" if each.tag == "shd" else "val", "on") not in _OFF
        if marks.get("coloured") and (colour := _value(run, "rpr/color")):
            marks[f"coloured {colour}"] = True  # the other options may have a colour too
        return frozenset(name for name, is_on in marks.items() if name and is_on)

    def _label(self, paragraph: Element) -> str:
        """The number or letter that Word draws before a paragraph of a list."""
        style = self._styles.get(_value(paragraph, "ppr/pstyle"))
        id = _value(paragraph, "ppr/numpr/numid") or _value(style, "ppr/numpr/numid")
        depth = _value(paragraph, "ppr/numpr/ilvl") or _value(style, "ppr/numpr/ilvl") or "0"
        if id not in self._lists or not depth.isdecimal():
            return ""
        own, kind = self._lists[id]
        level = None if kind is None else kind.find(f"lvl[@ilvl='{depth}']")
        format = _value(level, "numfmt")
        start = _value(own, f"lvloverride[@ilvl='{depth}']/startoverride") or _value(level, "start")
        counts = {d: count for d, count in self._counts.get(id, {}).items() if d <= int(depth)}
        counts[int(depth)] = count = (
            counts.get(int(depth), int(start) - 1 if start.isdecimal() else 0) + 1
        )
        self._counts[id] = counts
        if format.endswith("Letter") or re.match("arabicA|russian", format):
            letter = ascii_lowercase[(count - 1) % 26]
            return f"{letter.upper() if format.startswith('upper') else letter}. "
        if format.endswith("Roman"):
            return f"{'X' * (count // 10 % 4)}{ROMANS[count % 10 - 1].upper() * bool(count % 10)}. "
        if format == "none":
            return ""
        return "- " if format == "bullet" else f"{count}{'.)'[depth != '0']} "


def _run_text(run: Element) -> str:
    parts = []
    for each in run:
        if each.tag == "t":
            parts.append(_in_font(each.text or "", _value(run, "rpr/rfonts", "ascii")))
        elif each.tag == "sym" and re.fullmatch(r"[\dA-Fa-f]{1,4}", code := each.get("char", "")):
            parts.append(_in_font(chr(int(code, 16)), each.get("font", "")))
        else:
            parts.append(_SIGNS.get(each.tag, ""))
    return "".join(parts)


def _in_font(text: str, font: str) -> str:
    """A symbol font draws its own characters, for codes that Word may move up by 0xF000."""
    if not (drawn := _FONTS.get(font.lower())):
        return text
    codes = (ord(char) - 0xF000 * (0xF000 <= ord(char) <= 0xF0FF) for char in text)
    return "".join(drawn.get(code, "\ufffd") if code < 0x100 else chr(code) for code in codes)


def _grouped_before(script: str, following: Element | None) -> str:
    """`4s^(2)3d` needs brackets that `x^2` does not."""
    is_plain = following is not None and _value(following, "rpr/vertalign") not in _SCRIPTS
    if is_plain and script[-1].isdigit() and _run_text(following)[:1].isdigit():
        return f"({script})"
    return grouped(script)


def _formula(element: Element) -> str:
    """An Office formula on one line, as `mathml.linear` writes it."""
    if element.tag == "t":
        return element.text or ""
    parts = {child.tag: _formula(child) for child in element} if element.tag in ("f", "rad") else {}
    if element.tag == "f":
        return f"{grouped(parts.get('num', ''))}/{grouped(parts.get('den', ''))}"
    if element.tag == "rad":
        base, degree = parts.get("e", ""), parts.get("deg")
        return f"{grouped(base)}^(1/{grouped(degree)})" if degree else f"sqrt({base})"
    text = "".join(map(_formula, element))
    if element.tag in ("sup", "sub"):
        return text and ("^" if element.tag == "sup" else "_") + grouped(text)
    if element.tag == "d":
        return f"{_value(element, 'dpr/begchr') or '('}{text}{_value(element, 'dpr/endchr') or ')'}"
    return (_value(element, "narypr/chr") or "∫") + text if element.tag == "nary" else text
