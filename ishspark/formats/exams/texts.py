"""Telling GIFT, Aiken and typed exams apart, all of which are saved as `.txt`."""

import re
from collections.abc import Sequence

from ishspark.formats.exams import roles
from ishspark.formats.exams.cues import number_in
from ishspark.formats.exams.lines import Line, label_in, text_lines
from ishspark.formats.exams.reader import read_exam
from ishspark.formats.quizzes.aiken import is_aiken, read_aiken
from ishspark.formats.quizzes.entries import Quiz
from ishspark.formats.quizzes.gift import is_gift, read_gift
from ishspark.formats.sheets import Row, Sheet
from ishspark.formats.source import ReadOptions

_LOOKED_AT = 200_000
_MARKDOWN = (".md", ".markdown")
_FORMAT = "a typed exam"
_AIKEN_KEY = re.compile(r"(?:^|[\r\n])\s*+ANSWER: [A-Z][ \t]*(?=[\r\n]|$)")


def read_typed(label: str, suffix: str, text: str, options: ReadOptions) -> Sheet | None:
    """The questions in a text, or None if it is in none of these formats."""
    quiz, start, is_markdown = Quiz(label), text[:_LOOKED_AT], suffix in _MARKDOWN
    if suffix in (".gift", ".aiken"):
        (read_gift if suffix == ".gift" else read_aiken)(text, quiz)
        return quiz.sheet() if len(quiz) else None
    if not is_markdown and is_aiken(start):
        if _AIKEN_KEY.search(start) or not any(map(number_in, text_lines(start[:2000], False))):
            return _aiken_or_typed(label, text, options)
    elif not is_markdown and is_gift(start):
        read_gift(text, quiz)
    if len(quiz) and 3 * quiz.rejected <= len(quiz):
        return quiz.sheet()
    exam = read_exam(label, text_lines(text, is_markdown), options, _FORMAT)
    return exam or (quiz.sheet() if len(quiz) else None)


def _aiken_or_typed(label: str, text: str, options: ReadOptions) -> Sheet | None:
    """Aiken, if the text holds nothing else.

    To Moodle a question's number is a part of its text, so it stays in a file of Moodle's own form.
    """
    read_aiken(text, quiz := Quiz(label))
    aiken = quiz.sheet()
    read = dict(zip(aiken.headers, map(list, aiken.columns), strict=True))
    stems = [str(stem) for stem in read["stem"]]
    numbered = sum(number_in(Line(0, stem)) is not None for stem in stems)
    is_strict = len(_AIKEN_KEY.findall(text)) >= max(len(stems), 1)
    is_plain = not numbered or (is_strict and numbered == len(stems))
    is_plain &= "**" not in text and "```" not in text and bool(stems)
    texts = [*stems, *(option for each in read.get("options", ()) for option in each)]
    has_one_line_each = is_plain and not any("\n" in each for each in texts)
    if has_one_line_each and not quiz.rejected:
        return aiken
    exam = read_exam(label, text_lines(text, False), options, _FORMAT)
    if not exam or any(line.doubt for line in exam.reading):
        # Aiken's reader then has each line in an item or in a rejected row.
        return aiken if has_one_line_each and is_strict else exam
    is_same = len(exam.rows) == len(quiz) == len(stems) and is_plain
    only_items = all(line.role in (*roles.ITEM_TEXT, roles.KEY) for line in exam.reading)
    return aiken if is_same and only_items else exam


def read_cells(label: str, rows: Sequence[Row], options: ReadOptions) -> Sheet | None:
    """An exam that is typed down a sheet, a line a row."""
    lines = []
    for row, cells in rows:
        texts = [cell for cell in cells if cell]
        if start := label_in(texts):
            texts[:2] = [start + texts[1]]
        parts = [Line(row, line.strip()) for text in texts for line in text.split("\n")]
        # Beside a question, a lone letter is its key.
        for line in parts[1:]:
            line.text = f"Answer: {line.text}" if line.text.upper() in [*"ABCDEFGH"] else line.text
        lines += parts
    return read_exam(label, lines, options, _FORMAT)
