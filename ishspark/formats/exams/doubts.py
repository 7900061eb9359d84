"""Signs that a question of a typed exam was cut short, lost, or ran into another."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from ishspark.formats.exams import signs
from ishspark.formats.exams.lines import Line
from ishspark.formats.exams.questions import Question
from ishspark.formats.shapes.choices import asks

_QUESTION_MARK = re.compile(r"[?？؟](\s|$)|[(（]\s*[)）]$")
_LABEL = re.compile(r"\W{0,3}[B-Eb-e] ?[-.):]")


def doubts(questions: Sequence[Question]) -> dict[str, list[int]]:
    """Each cause, with the rows that show it."""
    numbers = [(q.number.value, q.row) for q in questions if q.number and q.number.value]
    skips = [row for (a, _), (b, row) in pairwise(numbers) if b > a + 1]
    above = questions[0].before
    return {
        "line(s) end with a question mark, but were not read as questions": [
            *(x.row for x, y in pairwise(above) if _asks(x) and not y.after_gap),
            *(line.row for question in questions for line in _lost(question)),
        ],
        "option(s) have a letter out of order, and were not read as options": [
            *(line.row for line in above if _LABEL.match(line.text) and _asks_before(above, line)),
            *(line.row for question in questions for line in _strays(question)),
        ],
        "question number(s) skip, so a question may be lost": skips
        * (2 * len(skips) < len(numbers)),
        "item(s) have no options, though the stem may list some; give them letters": [
            question.row for question in questions if _lists(question)
        ],
        "item(s) seem to hold another question": [q.row for q in questions if _holds_two(q)],
    }


def _asks(line: Line) -> bool:
    return not line.is_code and bool(_QUESTION_MARK.search(line.text))


def _asks_before(lines: Sequence[Line], line: Line) -> bool:
    return any(map(_asks, takewhile(lambda each: each is not line, lines[:200])))


def _lost(question: Question) -> list[Line]:
    """A question that was not told apart lies among the lines that follow another."""
    if (question.number and question.number.value) or any(map(signs.explains, question.after)):
        return []
    return [x for x in question.after if x.text.endswith(("?", "？")) and _is_prose(x)]


def _is_prose(line: Line) -> bool:
    return bool(line.text) and not line.is_code and not signs.ends(line)


def _strays(question: Question) -> list[Line]:
    if not question.run:
        return [line for line in question.stem[1:] if _is_later_option(line)]
    below = list(takewhile(lambda line: not signs.ends(line), question.after))
    return [
        line
        for line in below
        if _is_later_option(line) and "ticked" not in getattr(signs.option_in(line), "marks", ())
    ] or [line for line in below[:1] if _LABEL.match(line.text) and not line.after_gap]


def _is_later_option(line: Line) -> bool:
    option = signs.option_in(line)
    return bool(option and option.form in signs.LETTERED and option.place)


def _lists(question: Question) -> bool:
    """Options without letters, or an answer without a word before it, look like more stem."""
    lines = [line for line in question.stem if line.text and not line.is_code]
    if question.run or len(lines) < 2 or any(asks(line.text) for line in lines[1:]):
        return False
    return len(lines) > 2 or (_asks(lines[0]) and not question.answer)


def _holds_two(question: Question) -> bool:
    """Two questions with lines between them, a question inside an option, or two keys."""
    asking = [index for index, line in enumerate(question.stem) if _asks(line)]
    inside = [line for more in (question.run.more if question.run else ()) for line in more]
    answers = (signs.answer_in(line) or "" for line in question.after)
    return (
        any(later - earlier > 2 for earlier, later in pairwise(asking))
        or any(line.text.endswith(("?", "？")) and not line.is_code for line in inside)
        or len({answer.upper() for answer in answers if len(answer) == 1}) > 1
    )
