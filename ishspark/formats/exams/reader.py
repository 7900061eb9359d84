"""The items of a typed exam."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ishspark.errors import InputError
from ishspark.formats.exams import signs
from ishspark.formats.exams.answers import marking_of, named_options, take_answers
from ishspark.formats.exams.doubts import doubts
from ishspark.formats.exams.habits import in_letter_order, with_plain_labels
from ishspark.formats.exams.key_lists import without_key_lists
from ishspark.formats.exams.lines import Line, filled, text_of
from ishspark.formats.exams.questions import Question, find_questions
from ishspark.formats.exams.runs import with_letters
from ishspark.formats.quizzes.entries import Entry, Quiz, check_option_count
from ishspark.formats.shapes.choices import asks
from ishspark.formats.sheets import tidy

_RANGE = re.compile(
    r"(?i)(?:questions|items|preguntas|回答第?)\s*(\d{1,5})\s*(?:[-–~—]|to|and)\s*(\d{1,5})"
)
_ANNOUNCES = re.compile(
    r"(?i)^\W*((reading )?passage|read the (following )?(passage|text|extract|case|story|para)|"
    r"case study|scenario|阅读|材料|lea el|leia o|lisez)|"
    r"questions \d.{0,12} (refer|relate|are based)|following .{0,30}questions \d"
)
_SHORTEST_PASSAGE = 100


def read_exam(typed: Iterable[Line], quiz: Quiz, format: str) -> bool:
    """Whether the lines are an exam. If so, its questions are added to the quiz."""
    lines, key_lists = without_key_lists(with_letters(with_plain_labels(filled(typed))))
    questions = find_questions(list(signs.one_part_a_line(in_letter_order(lines))))
    warnings = take_answers(questions, key_lists)
    marking = marking_of(questions)
    likely = [question for question in questions if _is_question(question, marking)]
    choices = sum(question.form in signs.LETTERED for question in likely)
    if 2 * len(likely) <= len(questions) and choices < max(2, len(questions) / 4):
        return False
    if len(questions) == 1 and questions[0].form not in signs.LETTERED:
        return False
    unkeyed, row = [], 0
    for question, passage in zip(questions, _passages(questions), strict=True):
        row = max(question.row, row + 1)  # a paragraph may hold several questions
        with quiz.entry(format, row) as entry:
            entry.passage = passage
            _fill(entry, question, marking)
            unkeyed += [row] * bool(entry.options and not entry.keys)
    if marking:
        quiz.notes.append(f"the key is the option that is {marking}")
    if above := len(questions[0].before):
        quiz.notes.append(f"{above:,} line(s) above the first question are no part of it")
    causes = doubts(questions) | {"item(s) have options but no key that we could find": unkeyed}
    quiz.warnings += warnings + [
        f"{len(rows):,} {cause}; the first is in row {rows[0]}"
        for cause, rows in causes.items()
        if rows
    ]
    return True


def _is_question(question: Question, marking: str | None) -> bool:
    """Any document has lists. Those of an exam come with keys, numbers or question marks."""
    is_lettered = question.form in signs.LETTERED
    options = question.run.options if question.run else []
    texts = (line.text if is_lettered else line.text.rstrip(":： ") for line in question.stem)
    found = [
        is_lettered,
        any(map(asks, texts)),
        bool(question.number and question.number.value),
        any(marking in option.marks for option in options),
    ]
    return bool(question.answer) or sum(found) > 1


def _passages(questions: Sequence[Question]) -> Iterator[str]:
    """Text that is announced as a passage, for the questions that it names or until the next."""
    passage, last = "", None
    for question in questions:
        before = [line for line in question.before if not signs.is_rule(line)]
        starts = (i for i, line in enumerate(before) if _ANNOUNCES.search(line.text[:150]))
        if (start := next(starts, None)) is not None:
            named = _RANGE.search(text_of(before[start : start + 2]))
            text = text_of(before[start + (len(before[start].text) < 120) :])
            passage, last = text * (len(text) >= _SHORTEST_PASSAGE), named and int(named[2])
        elif any(line.heading for line in before):
            passage = ""
        if last and question.number and (question.number.value or 0) > last:
            passage = ""
        yield passage


def _fill(entry: Entry, question: Question, marking: str | None) -> None:
    entry.stem = text_of(question.stem)
    entry.media = [name for line in question.stem for name in line.media]
    if not entry.stem and not entry.media:
        raise InputError("has no question" + " above its options" * bool(question.run))
    entry.stem = entry.stem or f"[{', '.join(entry.media)}]"
    if not (run := question.run):
        entry.answers = [tidy(question.answer)]
        return
    check_option_count(len(run.options))
    for option, more, text in zip(run.options, run.more, question.options, strict=True):
        entry.media += (media := [name for line in (option.body, *more) for name in line.media])
        text = text.strip("* ") if marking == signs.STARRED and marking in option.marks else text
        entry.options.append(text or (f"[{', '.join(media)}]" if media else ""))
    marked = [place for place, option in enumerate(run.options) if marking in option.marks]
    entry.keys = marked if len(marked) < len(run.options) or marking == "ticked" else []
    if run.form == "bullet" and entry.keys == [len(run.options) - 1]:
        *options, last = entry.options
        if last in options:  # the key, repeated below the options
            entry.options, entry.keys = options, [options.index(last)]
    if question.answer:
        entry.keys = named_options(tidy(question.answer), question)
        if not entry.keys:
            raise InputError(f"key names none of the {len(entry.options)} options")
