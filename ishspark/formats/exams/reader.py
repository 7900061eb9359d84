"""The items of a typed exam."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from ishspark.errors import InputError
from ishspark.formats.exams import roles
from ishspark.formats.exams.answers import take_answers, take_marked
from ishspark.formats.exams.assign import assign_roles
from ishspark.formats.exams.bodies import words_of
from ishspark.formats.exams.checks import doubts_about
from ishspark.formats.exams.context import parse
from ishspark.formats.exams.cues import ASKING_WORDS, LETTERED, Parsed
from ishspark.formats.exams.key_lists import without_key_lists
from ishspark.formats.exams.lines import Line, filled, text_of
from ishspark.formats.exams.parts import one_part_a_line
from ishspark.formats.exams.questions import (
    Question,
    add_passages,
    keep_parts_in_stems,
    questions_of,
    without_notes,
)
from ishspark.formats.exams.reading import Doubt, give_roles
from ishspark.formats.markup import around
from ishspark.formats.quizzes.entries import Entry, Quiz, check_option_count
from ishspark.formats.sheets import Sheet
from ishspark.formats.source import ReadLine, ReadOptions


def read_exam(label: str, typed: Iterable[Line], options: ReadOptions, format: str) -> Sheet | None:
    """None if the lines are no exam."""
    lines = parse(list(one_part_a_line(filled(typed))))
    if options.roles:
        give_roles(lines, label, options.roles)
    questions, doubts, marks = find_questions(lines, options.keys)
    is_vouched_for = 2 * sum(parsed.is_given for parsed in lines) > len(lines)
    if not questions or not (is_vouched_for or _is_exam(questions)):
        return None
    add_passages(questions)
    quiz, row, unkeyed, item_rows = Quiz(label), 0, [], dict[int, int]()
    for question in questions:
        row = max(question.start.line.row, row + 1)  # a paragraph may hold several questions
        item_rows |= dict.fromkeys(map(id, question.own), row)
        with quiz.entry(format, row) as entry:
            fill(entry, question)
            unkeyed += [row] * bool(entry.options and not entry.keys)
    quiz.notes += [f"the key is the option that is {mark}" for mark in marks]
    if unused := sum(parsed.role == roles.UNUSED for parsed in lines):
        quiz.notes.append(f"{unused:,} line(s) are in no item; the report of `items` shows them")
    numbered = [(q.number, q.start.line.row) for q in questions if q.number]
    skips = [row for (a, _), (b, row) in pairwise(numbered) if b > a + 1]
    causes = {
        "item(s) have options but no key that we could find": unkeyed,
        "question number(s) skip": skips * (2 * len(skips) < len(numbered)),
    }
    quiz.warnings += [
        f"{len(rows):,} {cause}; the first is in row {rows[0]}"
        for cause, rows in causes.items()
        if rows
    ]
    sheet = quiz.sheet()
    doubts += doubts_about(lines, questions)
    sheet.reading = _reading(label, lines, item_rows, doubts, options.accept_reading)
    return sheet


def find_questions(
    lines: Sequence[Parsed], key_style: str | None = None
) -> tuple[list[Question], list[Doubt], list[str]]:
    """With the doubts about their keys, and the marks that were taken for keys."""
    rest, key_lists = without_key_lists(lines)
    assign_roles(rest)
    questions = questions_of(rest)
    doubts = take_answers(questions, key_lists, key_style)
    marks = take_marked(questions)
    keep_parts_in_stems(questions)
    return without_notes(questions), doubts, marks


def _is_exam(questions: Sequence[Question]) -> bool:
    """Any document has lists and headings. Those of an exam have letters or keys, or ask."""
    lettered = sum(q.form in LETTERED or (q.form == "box" and _is_asked(q)) for q in questions)
    if len(questions) == 1 or lettered >= max(2, len(questions) / 4):
        return bool(lettered)
    if len(questions) > 4 and sum(map(_is_asked, questions)) >= 0.8 * len(questions):
        return True
    return 2 * sum(map(_is_question, questions)) > len(questions)


def _is_asked(question: Question) -> bool:
    lines = question.lines(roles.STEM, roles.MORE_STEM)
    is_task = question.number and ASKING_WORDS.intersection(words_of(question.start.text))
    return bool(is_task) or any(parsed.asks for parsed in lines)


def _is_question(question: Question) -> bool:
    number = question.start.number
    found = [
        any(parsed.is_listed for parsed in question.own),
        _is_asked(question),
        bool(number) + bool(number and number.style == "word"),
        bool(question.keys),
        question.form == "answer" or 3 <= len(question.options) <= 5,
    ]
    return (bool(question.answer) and question.form != "answer") or sum(found) > 1


def fill(entry: Entry, question: Question) -> None:
    entry.passage = _with_pictures(entry, question.passage)
    entry.stem = _with_pictures(entry, question.stem)
    if not entry.stem:
        raise InputError("has no question" + " above its options" * bool(question.options))
    if not question.options:
        entry.answers = [question.answer]
        return
    check_option_count(len(question.options))
    for option, more in zip(question.options, question.more, strict=True):
        entry.options.append(_with_pictures(entry, [option.body, *more]))
    entry.keys = question.keys
    if question.answer and not entry.keys:
        raise InputError(f"key names none of the {len(entry.options)} options")


def _with_pictures(entry: Entry, lines: Sequence[Line]) -> str:
    """The text of a part. One that is only a picture is told from others by that picture."""
    text, names = text_of(lines), [name for line in lines for name in line.media]
    entry.media += names
    for index, line in enumerate(lines) if names else ():
        for name in line.media:
            sides = text_of(lines[: index + 1]), text_of(lines[index + 1 :])
            entry.place_picture(name, *around(*sides))
    return text or (f"[{', '.join(names)}]" if names else "")


def _reading(
    label: str,
    lines: Sequence[Parsed],
    item_rows: Mapping[int, int],
    doubts: Sequence[Doubt],
    is_accepted: bool,
) -> list[ReadLine]:
    causes = {
        id(parsed): cause
        for parsed, cause, can_accept in reversed(doubts)
        if not (can_accept and (is_accepted or parsed.is_given))
    }
    return [
        ReadLine(
            label,
            x.line.row,
            x.line.page,
            item_rows.get(id(x)),
            x.role,
            causes.get(id(x)),
            x.line.text,
        )
        for x in lines
    ]
