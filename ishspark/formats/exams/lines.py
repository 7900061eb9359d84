"""The lines of a typed exam, with the marks on their characters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ishspark.formats.sheets import tidy

Marks = frozenset[str]
Run = tuple[str, Marks]
"""Some text, and whether it is bold, highlighted, underlined or coloured."""

PLAIN: Marks = frozenset()

_FENCE = re.compile(r"\s*(?:[-*+] +(?:\[[ xX]\] +)?)?(```|~~~)[^`]*")
_MAY_BE_MARKUP = re.compile(r"[#*_`<>&\\\]\xa0\u200b]|^\s|\s$")
_HEADING = re.compile(r"(#{1,6}(?=\s)|#{2,6}(?=[\w*]))\s*")
_BOLD = re.compile(r"(?<![\w*)])\*\*(?=\S)(.+?)\*\*(?![\d*])")
_UNCLOSED_BOLD = re.compile(r"^\*\*(?=Q?\d+[.)] [^*]+$)")
_CELL_LABEL = re.compile(
    r"(?i)(?:\(?(?P<sign>\d{1,5}|(?:option )?[a-h])|"
    r"(?P<word>question|(?:correct )?answer|key|explanation|marks?|points?))[.):]?"
)
_TAG = re.compile(r"<(/?)(\w+)[^<>]*>")
_TAG_MARKS = {"b": "bold", "strong": "bold", "u": "underlined", "mark": "highlighted"}
_TAG_MARKS |= {"ins": "underlined", "font": "coloured", "span": "coloured"}
_TAG_SIGNS = {"sup": "^", "sub": "_", "br": "\n", "details": "\n", "summary": "\n"}
_LAYOUT_TAGS = ("p", "div", "i", "em", "code", "a", "hr", "ul", "ol", "li", "h1", "h2", "h3")


@dataclass
class Line:
    row: int
    text: str
    marks: Sequence[Marks] = ()
    """For each character, if any is marked."""
    media: list[str] = field(default_factory=list)
    heading: int = 0
    is_code: bool = False
    after_gap: bool = False
    """Whether an empty line stands before it."""
    page: int | None = None
    is_running: bool = False
    """Whether it is printed at the top or the foot of each page."""
    indent: int = 0

    @classmethod
    def of(cls, row: int, runs: Iterable[Run], **more: Any) -> "Line":
        runs = list(runs)
        text = "".join(text for text, _ in runs).replace("\xa0", " ")
        text = text.rstrip().rstrip("\u200b")
        is_marked = any(marks for _, marks in runs)
        marks = [marks for text, marks in runs for _ in text] if is_marked else []
        return cls(row, text, marks, **more).part(len(text) - len(text.lstrip("\u200b\ufeff ")))

    def part(self, start: int, end: int | None = None) -> "Line":
        """Some of its characters, without the space around them."""
        text = self.text[start:end]
        first = start + len(text) - len(text.lstrip())
        text = text.strip()
        marks = self.marks[first : first + len(text)]
        rest = self.heading, self.is_code, self.after_gap, self.page, self.is_running, self.indent
        return Line(self.row, text, marks, self.media, *rest)

    def joined(self, rest: "Line") -> "Line":
        """With the line that it wraps into."""
        space = " " * (not self.text.endswith("-") or self.text.endswith(" -"))
        own, theirs = (list(x.marks) or [PLAIN] * len(x.text) for x in (self, rest))
        marks = own + [PLAIN] * len(space) + theirs
        return replace(self, text=self.text + space + rest.text, marks=marks * any(marks))

    def split(self, starts: Sequence[int]) -> list["Line"]:
        if not starts:
            return [self]
        first, *others = map(self.part, [0, *starts], [*starts, None])
        return [first, *(replace(line, media=[], heading=0, after_gap=False) for line in others)]

    def mostly(self, start: int = 0, end: int | None = None) -> set[str]:
        """The marks on most of some characters."""
        if not self.marks:
            return set()
        pairs = zip(self.text[start:end], self.marks[start:end], strict=False)
        found = [marks for char, marks in pairs if char.isalnum()] or self.marks[start:end]
        return {m for m in PLAIN.union(*found) if 3 * sum(m in f for f in found) > 2 * len(found)}


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.text if line.is_code else tidy(line.text) for line in lines if line.text)


def label_in(cells: Sequence[str]) -> str:
    """What a row's first cell gives to the second, as a label such as `1`, `B` or `Answer`."""
    if len(cells) < 2 or not cells[1] or not (found := _CELL_LABEL.fullmatch(cells[0])):
        return ""
    if found["word"]:
        return f"{found['word']}: " * (len(cells) == 2)
    # A list of keys may lie across, as 1, 2, 3 above B, A, C.
    is_across = len(cells) > 2 and len(cells[1]) < 3 and cells[0].isdigit() == cells[1].isdigit()
    return "" if is_across else f"{found['sign']}. "


def filled(lines: Iterable[Line]) -> list[Line]:
    kept, gap = [], False
    for line in lines:
        is_empty = not (line.text or line.media or line.is_code)
        if not is_empty:
            line.after_gap |= gap
            kept.append(line)
        gap = is_empty
    return kept


def text_lines(text: str, is_markdown: bool) -> Iterator[Line]:
    fence, indent = "", 0
    if is_markdown:
        text = re.sub(r"<!--[^<>]*-->", lambda found: "\n" * found[0].count("\n"), text)
    for row, typed in enumerate(re.split(r"\r\n?|\n", text.replace("\0", "")), 1):
        found = _FENCE.fullmatch(typed)
        if fence and not (found and found[1] == fence):
            code = typed[:indent].lstrip(" ") + typed[indent:].rstrip()
            yield Line(row, code.removesuffix(fence), is_code=True)
            fence *= not code.endswith(fence)
        elif found and (fence or found[1] == "```" or is_markdown):
            fence, indent = "" if fence else found[1], found.start(1)
            if typed[:indent].strip():
                yield Line(row, typed[:indent].strip())
        else:
            text = typed.strip().strip("\ufeff\u200b")
            for line in _prose(row, text, is_markdown):
                line.indent = len(typed[: typed.find(text)].expandtabs(4))
                yield line


def without_markdown(line: Line) -> Line:
    """Markdown that was pasted into a document, as from a chat."""
    if _UNCLOSED_BOLD.match(line.text):
        line = line.part(2)
    if line.marks or not (
        line.text.startswith("##") or "\u20e3" in line.text or _BOLD.search(line.text)
    ):
        return line
    [read] = _prose(line.row, line.text, False)
    return replace(line, text=read.text, marks=read.marks, heading=line.heading or read.heading)


def _prose(row: int, text: str, is_markdown: bool) -> Iterator[Line]:
    if "\u20e3" in text or "🔟" in text:
        text = re.sub(r"(?:\d\ufe0f?\u20e3|🔟)+\.?", _as_digits, text, count=1)
    if not _MAY_BE_MARKUP.search(text):
        yield Line(row, text)
        return
    if is_markdown:
        text = re.sub(r"^(> ?)+", "", text).removesuffix("\\")
        text = re.sub(r"^_{3,4}$", "---", text)  # a rule, where a longer one may be a blank
    level = len(found[1]) if (found := _HEADING.match(text)) else 0
    text = _UNCLOSED_BOLD.sub("", text[level:].strip(), count=1)
    media: list[str] = []
    if is_markdown and re.search(r"[*_`<&\\]|\]\(", text):
        runs = list(_inline(text, media))
    else:
        parts = _BOLD.split(text) if "**" in text else [text]
        runs = [(part, frozenset(["bold"] * (n % 2))) for n, part in enumerate(parts)]
    line = Line.of(row, runs, media=media, heading=level)
    yield from line.split([found.end() for found in re.finditer("\n", line.text)])


def _as_digits(keycaps: re.Match[str]) -> str:
    return "".join(filter(str.isdecimal, keycaps[0].replace("🔟", "10"))) + "."


@cache
def _parser(has_latex: bool) -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt().disable(["escape"] * has_latex)


def _inline(text: str, media: list[str]) -> Iterator[Run]:
    marks: set[str] = set()
    # Markdown would take a pair of blanks for emphasis.
    text = re.sub("_{3,}", lambda blank: "&#95;" * len(blank[0]), text) if "`" not in text else text
    [line] = _parser(bool(re.search(r"\$|\\[(\[].*\\[a-z]", text))).parseInline(text)
    previous = ""
    for token in line.children:
        tag = _TAG.fullmatch(token.content) if token.type == "html_inline" else None
        name, closes = (tag[2].lower(), bool(tag[1])) if tag else (token.tag, token.nesting < 0)
        shown = ""
        if name == "img":
            media += [token.attrs["src"]] if not tag else re.findall(r'src="([^"]+)', token.content)
        elif name in _TAG_MARKS:
            (marks.discard if closes else marks.add)(_TAG_MARKS[name])
        elif name in _TAG_SIGNS:
            shown = "" if closes and name in ("sup", "sub") else _TAG_SIGNS[name]
        elif name == "em" and not tag and previous[-1:].isalnum() and not closes:
            shown = token.markup  # as in a*b*c
            marks.add("product")
        elif name == "em" and "product" in marks:
            shown = token.markup
            marks.remove("product")
        elif not tag or name not in _LAYOUT_TAGS:
            shown = token.content
        previous = shown
        yield shown, frozenset(marks - {"product"})
