"""A PDF as typed lines: without running heads, and with wrapped lines joined again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from ishspark.errors import InputError, Problem
from ishspark.formats import ocr, pdf
from ishspark.formats.columns import MissingColumns
from ishspark.formats.exams.cues import kind_of, number_in, option_in
from ishspark.formats.exams.lines import Line, without_markdown
from ishspark.formats.exams.reader import read_exam
from ishspark.formats.pictures import fingerprint
from ishspark.formats.sheets import Sheet
from ishspark.formats.source import ReadOptions
from ishspark.text.answer_lines import stated_answer
from ishspark.text.languages import language_code

_EDGE_LINES = 2
"""At the top and at the bottom of a page, so many lines may be running heads."""
_GAP = 1.35
"""Times the usual distance between lines, from which there is an empty line between two."""


def read_printed(label: str, content: bytes, options: ReadOptions) -> Sheet:
    book = pdf.read_pdf(content, language_code(options.language), figures=True)
    lost = [(page, why) for page, why in book.unread if not why.endswith(ocr.NO_TEXT)]
    if lost and not options.accept_reading:
        raise InputError.from_problems(
            [
                Problem(
                    label + f", page {page}" * bool(page),
                    None,
                    f"{why}; --accept-reading reads the rest",
                )
                for page, why in lost
            ]
        )
    sheet = read_exam(
        label, map(without_markdown, _lines(book.pages)), options, "a typed exam in PDF"
    )
    if not sheet:
        raise MissingColumns("is a PDF without questions that we can tell apart")
    sheet.warnings += [f"page {page or 1} was not read: it {why}" for page, why in book.unread]
    if scans := sum(bool(page.recognised) for page in book.pages):
        sheet.warnings.append(f"{scans:,} page(s) were read by OCR, which can mistake characters")
    return sheet


def _lines(pages: Sequence[pdf.Page]) -> Iterator[Line]:
    """Rows count the printed lines."""
    running = _running_heads(pages)
    steps = [a.bottom - b.bottom for page in pages for a, b in pairwise(page.lines)]
    steps = sorted(step for step in steps if step > 1) or [0]
    usual, row = median_low(steps[: len(steps) // 2 + 1]), 0
    shown = Counter(figure.content for page in pages for figure in page.figures)
    for number, page in enumerate(pages, 1):
        heads = [x for x in _at_edges(page) if _place(x) in running]
        figures = [f for f in page.figures if shown[f.content] < max(2, len(pages) / 2)]
        lines: list[Line] = []
        for above, printed in pairwise([None, *page.lines]):
            assert printed
            row += 1
            runs = zip(printed.text.split(" "), printed.marks, strict=False)
            line = Line.of(row, [(f"{word} ", marks) for word, marks in runs], page=number)
            line.after_gap = bool(above and above.bottom - printed.bottom > _GAP * usual)
            line.is_running = printed in heads
            for figure in [f for f in figures if _is_above(f, printed)]:
                figures.remove(figure)
                lines.append(Line(row, "", media=[fingerprint(figure.content)], page=number))
            if (
                above
                and lines
                and lines[-1].text
                and not lines[-1].is_running
                and _goes_on(above, printed, line, page.lines)
            ):
                lines[-1] = lines[-1].joined(line)
            else:
                lines.append(line)
        yield from lines
        yield from (Line(row, "", media=[fingerprint(f.content)], page=number) for f in figures)
        for text in page.recognised.split("\n") if page.recognised else ():
            row += 1
            yield Line(row, text.strip(), page=number)


def _is_above(figure: pdf.Figure, line: pdf.Line) -> bool:
    return line.top < figure.middle and line.left < figure.right


def _at_edges(page: pdf.Page) -> list[pdf.Line]:
    lines = sorted(page.lines, key=lambda line: line.top)
    return lines[:_EDGE_LINES] + lines[_EDGE_LINES:][-_EDGE_LINES:]


def _place(line: pdf.Line) -> tuple[str, int]:
    return re.sub(r"\d+", "0", line.text), round(line.top / 6)


def _running_heads(pages: Sequence[pdf.Page]) -> set[tuple[str, int]]:
    """Text that stands at the same height on most pages, but for its numbers."""
    edges = (x for page in pages for x in _at_edges(page) if not _starts_part(Line(0, x.text)))
    counts = Counter(map(_place, edges))
    usual = {place for place, count in counts.items() if count >= max(2, len(pages) / 2)}
    return usual | {place for place in counts if place[0].lower() in ("page 0", "page 0 of 0")}


def _starts_part(line: Line) -> bool:
    option = option_in(line)
    is_option = option is not None and option.form != "loose"
    return is_option or bool(number_in(line)) or stated_answer(line.text) is not None


def _goes_on(above: pdf.Line, printed: pdf.Line, line: Line, others: Sequence[pdf.Line]) -> bool:
    """Whether a line's first word had no room in the line above."""
    if line.after_gap or line.is_running or _starts_part(line) or kind_of(line) != "text":
        return False
    if above.text.endswith(("?", ";", "{", "}")) or printed.top > above.top:
        return False
    height = above.top - above.bottom
    margin = max(x.right for x in others if abs(x.left - above.left) < 4 * height)
    word = (printed.right - printed.left) * (len(line.text.split()[0]) + 2) / len(line.text)
    return above.right + word + 2 * height > margin and above.right - above.left > 10 * height
