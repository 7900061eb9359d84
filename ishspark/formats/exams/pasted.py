"""One item as a writer pastes it: a question, its options, and perhaps the key."""

from typing import Any

from ishspark.errors import InputError
from ishspark.formats.exams import roles
from ishspark.formats.exams.context import parse
from ishspark.formats.exams.lines import filled, text_lines
from ishspark.formats.exams.parts import one_part_a_line
from ishspark.formats.exams.reader import fill, find_questions
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.keys import key_of
from ishspark.formats.quizzes.entries import Entry

LONGEST_PASTED = 20_000


def read_pasted(text: str) -> dict[str, Any]:
    """The `stem`, `options`, `key` and `answer_text` of a row of `items`."""
    if len(text) > LONGEST_PASTED:
        raise InputError(f"a draft may have {LONGEST_PASTED:,} characters at most; paste one item")
    typed = filled(text_lines(text, False))
    if not (lines := parse(list(one_part_a_line(typed, is_one_item=len(typed) == 1)))):
        raise InputError("paste an item first")
    lines[0].role, lines[0].is_given = roles.STEM, True
    question, *others = find_questions(lines)[0]
    if others:
        raise InputError(f"this holds {len(others) + 1} questions; paste one item")
    fill(entry := Entry(), question)
    answer = next(filter(None, entry.answers), None)
    row = {"stem": entry.stem, "options": entry.options, "key": key_of(entry.keys)}
    return row | {ANSWER_TEXT: answer}
