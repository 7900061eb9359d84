"""Telling GIFT, Aiken and typed exams apart, all of which are saved as `.txt`."""

import re
from collections.abc import Sequence
from itertools import takewhile

from ishspark.formats.exams import signs
from ishspark.formats.exams.lines import Line, filled, label_in, text_lines
from ishspark.formats.exams.reader import read_exam
from ishspark.formats.quizzes.aiken import is_aiken, read_aiken
from ishspark.formats.quizzes.entries import Quiz
from ishspark.formats.quizzes.gift import is_gift, read_gift
from ishspark.formats.sheets import Row, Sheet

_LOOKED_AT = 200_000
_MARKDOWN = (".md", ".markdown")
_FORMAT = "a typed exam"
_TITLE = re.compile(r".{0,60}\w")


def read_typed(label: str, suffix: str, text: str) -> Sheet | None:
    """The questions in a text, or None if it is in none of these formats."""
    quiz, start = Quiz(label), text[:_LOOKED_AT]
    is_markdown = suffix in _MARKDOWN
    if suffix == ".aiken" or (suffix not in (".gift", *_MARKDOWN) and _is_plain_aiken(start)):
        read_aiken(text, quiz)
    elif suffix == ".gift" or (not is_markdown and is_gift(start) and not is_aiken(start)):
        read_gift(text, quiz)
    # A reader that rejects much of a text may be the wrong one.
    is_sure = suffix in (".aiken", ".gift") or re.search(r"[\r\n]ANSWER:", start)
    if not is_sure and 3 * quiz.rejected > len(quiz):
        exam = Quiz(label)
        if read_exam(text_lines(text, False), exam, _FORMAT) and exam.rejected < quiz.rejected:
            return exam.sheet()
    if len(quiz) or read_exam(text_lines(text, is_markdown), quiz, _FORMAT):
        return quiz.sheet()
    return None


def read_cells(label: str, rows: Sequence[Row]) -> Sheet | None:
    """An exam that is typed down a sheet, a line a row."""
    quiz, lines = Quiz(label), []
    for row, cells in rows:
        texts = [cell for cell in cells if cell]
        if start := label_in(texts):
            texts[:2] = [start + texts[1]]
        # Beside a question, a lone letter is its key.
        texts[1:] = [f"Answer: {t}" if re.fullmatch("[A-Ha-h]", t) else t for t in texts[1:]]
        lines += [Line(row, line.strip()) for text in texts for line in text.split("\n")]
    return quiz.sheet() if read_exam(lines, quiz, _FORMAT) else None


def _is_plain_aiken(text: str) -> bool:
    """Whether nothing but a question stands between an answer and the next options.

    To Moodle a question's number is a part of its text, so it stays in a file of Moodle's own form.
    """
    if not is_aiken(text):
        return False
    lines = filled(text_lines(text, False))
    if any(signs.explains(x) or signs.is_rule(x) or x.heading or x.marks for x in lines):
        return False
    answers = [index for index, line in enumerate(lines) if signs.answer_in(line) is not None]
    starts = [0, *(index + 1 for index in answers if index + 1 < len(lines))]
    if sum(bool(signs.number_in(line)) for line in lines) >= len(answers) / 2:
        is_strict = all(re.fullmatch(r"ANSWER: [A-Z]", lines[index].text) for index in answers)
        return is_strict and all(signs.number_in(lines[start]) for start in starts)
    stems = [list(takewhile(lambda x: not signs.option_in(x), lines[s : s + 50])) for s in starts]
    if len(stems[0]) > 1 and stems[0][1].after_gap and _TITLE.fullmatch(stems[0][0].text):
        return False
    # A paragraph that clings to the answer above it explains that answer.
    explained = [s for s in stems[1:] if s and not s[0].after_gap and any(x.after_gap for x in s)]
    return 3 * len(explained) < len(stems)
