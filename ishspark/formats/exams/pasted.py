"""One item as a writer pastes it: a question, its options, and perhaps the key."""

from typing import Any

from ishspark.errors import InputError
from ishspark.formats.exams import signs
from ishspark.formats.exams.answers import marking_of, take_answers
from ishspark.formats.exams.lines import filled, text_lines
from ishspark.formats.exams.questions import Question, find_questions
from ishspark.formats.exams.reader import _fill
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.keys import key_of
from ishspark.formats.quizzes.entries import Entry

LONGEST_PASTED = 20_000


def read_pasted(text: str) -> dict[str, Any]:
    """The `stem`, `options`, `key` and `answer_text` of a row of `items`."""
    if len(text) > LONGEST_PASTED:
        raise InputError(f"a draft may have {LONGEST_PASTED:,} characters at most; paste one item")
    lines = list(signs.one_part_a_line(filled(text_lines(text, False)), is_one_item=True))
    if not lines:
        raise InputError("paste an item first")
    question, *others = find_questions(lines) or [Question([], lines)]
    if others:
        raise InputError(f"this holds {len(others) + 1} questions; paste one item")
    question.stem = question.before + question.stem
    take_answers([question], [])
    _fill(entry := Entry(), question, marking_of([question]))
    answer = next(filter(None, entry.answers), None)
    row = {"stem": entry.stem, "options": entry.options, "key": key_of(entry.keys)}
    return row | {ANSWER_TEXT: answer}
