"""Whether the roles of a typed exam add up: no question is left over, and each stem is one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ishspark.formats.exams import roles
from ishspark.formats.exams.answers import named_options
from ishspark.formats.exams.bodies import repeats, words_of
from ishspark.formats.exams.cues import KEY_ALONE, Parsed, asks, sets_task
from ishspark.formats.exams.key_lists import is_title
from ishspark.formats.exams.lines import text_of
from ishspark.formats.exams.questions import Question
from ishspark.formats.exams.reading import Doubt
from ishspark.text.labels import label_run

_QUESTION_LEFT = "could be a question, but is in no item"
_OPTION_LEFT = "looks like an option, but is in no item"
_KEY_WORDS = {"ans", "answer", "correct", "key", "right", "solution", "option"}
_LONG_TEXT = 400
_LONG_STEM = 20
"""Lines."""
_SHORT_LINE = 60
_MOST_KEY_LINES = 4
_USUAL_SHARE = 0.8


def doubts_about(lines: Sequence[Parsed], questions: Sequence[Question]) -> Iterator[Doubt]:
    yield from (Doubt(x, x.doubt) for x in lines if x.doubt and x.kind != "remark")
    yield from _outside(lines, questions)
    yield from _parts_on_one_line(questions)
    yield from _inside_a_question(questions)
    counts = Counter(len(question.options) for question in questions if question.options)
    usual = next((n for n in counts if counts[n] >= _USUAL_SHARE * counts.total()), 0)
    noted = sum(bool(question.lines(roles.EXPLANATION)) for question in questions)
    has_notes = noted > min(len(questions) / 4, 5)
    unused = [x for x in questions[0].before if x.role == roles.UNUSED and not x.instructs]
    if (questions[0].number or 1) > 1 and len(unused) > 4:
        yield Doubt(unused[0], "starts a text that may hold the first questions")
    for question, after in zip(questions, [*questions[1:], None], strict=True):
        step = (after.number or 0) - (question.number or 0) if after else 1
        is_counted = bool(question.start.number) and (step == 1 or not question.number or step < 0)
        if cause := _about_stem(question, is_counted):
            yield Doubt(question.start, cause)
        yield from _options(question, usual)
        yield from _key(question)
        yield from _explanation(question, is_counted, has_notes or not after)
        if not (question.options or (is_counted and after)):
            taken = [x for x in question.lines(roles.MORE_KEY) if x.asks == 2 or x.line.heading]
            yield from (Doubt(x, "could be a question, but is taken for an answer") for x in taken)
        if question.number and after and step > 1:
            yield from _missing(question.number + 1, question.own[1:] + after.before)
    if 2 * sum(bool(q.options and not q.keys) for q in questions) > len(questions):
        below = [x for x in lines if x.line.row > questions[0].start.line.row]
        for parsed, entry in pairwise(x for x in below if x.role != roles.LABEL):
            if parsed.role not in roles.ITEM_TEXT and is_title(parsed) and entry.role != roles.STEM:
                yield Doubt(parsed, "may head a list of keys, which was not read")
    hinted = [found for question in questions for found in _above_key(question)]
    for parsed in hinted if 2 * len(hinted) < len(questions) else ():
        yield Doubt(parsed, "may or may not be a part of the option above")


def _plainly_asks(parsed: Parsed) -> bool:
    """A blank after a colon, as in `Name: ____`, is a form's."""
    text = parsed.line.text
    has_blank = "___" in text and ":" not in text and len(text.replace("_", "").split()) > 3
    return parsed.kind in ("text", "field") and (parsed.asks == 2 or has_blank)


def _outside(lines: Sequence[Parsed], questions: Sequence[Question]) -> Iterator[Doubt]:
    first, last = questions[0].start.line.row, questions[-1].start.line.row
    has_headed_stems = any(q.start.line.heading and not q.start.number for q in questions)
    for is_outside, run in groupby(lines, lambda x: x.role in (roles.UNUSED, roles.HEADING)):
        group = [x for x in run if x.kind != "remark"] if is_outside else []
        for parsed in group:
            is_inside, is_numbered = parsed.line.row > first, parsed.number and parsed.number.style
            may_be_stem = is_numbered or has_headed_stems or (is_inside and _sets_task(parsed))
            if parsed.role == roles.HEADING and not may_be_stem:
                continue
            if _plainly_asks(parsed) and parsed is not lines[0]:
                yield Doubt(parsed, _QUESTION_LEFT)
            elif parsed.is_listed and parsed.form != "box" and not parsed.instructs:
                yield Doubt(parsed, _OPTION_LEFT)
            elif is_inside and parsed.kind == "answer" and parsed.text:
                yield Doubt(parsed, "looks like a key, but is in no item")
            elif is_inside and parsed.line.media and parsed.line.row < last:
                yield Doubt(parsed, "has a picture that is in no item")
            elif parsed.asks and not parsed.instructs and (is_numbered or _sets_task(parsed)):
                yield Doubt(parsed, _QUESTION_LEFT)
        prose = [x for x in group if x.role == roles.UNUSED and not (x.option or x.instructs)]
        is_between = prose and first < prose[0].line.row < last
        if is_between and sum(len(x.line.text) for x in prose) > _LONG_TEXT:
            yield Doubt(prose[0], "starts a long text that could be a passage, but is in no item")


def _sets_task(parsed: Parsed) -> bool:
    is_sentence = parsed.text.endswith((".", ":")) and len(parsed.text.split()) > 3
    return is_sentence and not parsed.option and sets_task(parsed.text)


def _parts_on_one_line(questions: Sequence[Question]) -> Iterator[Doubt]:
    """One stem or answer may look so by chance, but not half of them."""
    bare = [question for question in questions if not (question.options or question.answer)]
    tails = [question.stem[0].text.partition("?")[2].strip() for question in bare]
    run_on = [q for q, tail in zip(bare, tails, strict=True) if _may_answer(tail)]
    if len(run_on) > max(2, len(bare) / 4):
        yield from (Doubt(q.start, "starts a stem that may hold its answer") for q in run_on)
    answered = [question for question in questions if question.form == "answer"]
    short = [question for question in answered if len(question.answer) < 2 * _SHORT_LINE]
    lists = [q for q in short if max(map(q.answer.count, ",;|")) > 1]
    if 2 * len(lists) > len(answered):
        yield from (Doubt(q.start, "has a line below it that may list its options") for q in lists)


def _inside_a_question(questions: Sequence[Question]) -> Iterator[Doubt]:
    """Between `Question 1` and `Question 2`, other numbers may only count lines or paragraphs."""
    named = [
        n for n, q in enumerate(questions) if q.start.number and q.start.number.style == "word"
    ]
    for a, b in pairwise(named):
        if (questions[a].number or 0) + 1 == questions[b].number:
            for q in questions[a + 1 : b]:
                if not (q.options or q.answer or any(x.asks for x in q.own)):
                    yield Doubt(q.start, "may be a part of the question above")


def _may_answer(tail: str) -> bool:
    words = words_of(tail)
    is_marks = any(word.startswith(("mark", "point", "pts", "explain", "why")) for word in words)
    return bool(words) and not (is_marks or asks(tail))


def _about_stem(question: Question, is_counted: bool) -> str | None:
    start, lines = question.start, question.lines(roles.STEM, roles.MORE_STEM)
    if not any(line.media or any(map(str.isalnum, line.text)) for line in question.stem):
        return "starts a question that has no text"
    if any(x.line.text.endswith(('",', "],")) for x in [start, *question.lines(roles.KEY)]):
        return "starts a stem that looks like a part of a program"
    if not question.options and _is_key_alone(text_of(question.stem)):
        return "starts a stem that reads like a key"
    below = [x for x in question.lines(roles.EXPLANATION) if x.is_listed]
    if below[1:] and not question.options and KEY_ALONE.fullmatch(question.answer):
        return "has a letter for its key, but the options below that were not read"
    if not lines[1:]:
        has_letters = not question.options and len(label_run(start.text)) > 2
        return "has no options, though its stem seems to list some" if has_letters else None
    asking = [n for n, x in enumerate(lines) if x.asks == 2 and not x.option]
    is_apart = any(b - a > 2 or lines[b].line.after_gap for a, b in pairwise(asking))
    is_above = asking[:1] == [0] and lines[1].line.after_gap and not lines[2:] and lines[1].asks
    holds_options = asking[:1] == [0] and lines[1].option and question.form == lines[1].form
    is_above = is_above or (start.asks == 2 and any(_starts_alike(x) for x in lines[3:]))
    if (is_apart and holds_options) or ((is_apart or is_above) and not is_counted):
        return "starts a stem that seems to hold two questions"
    tasks = sum(bool(x.number and x.number.style and x.asks) for x in lines[1:])
    if tasks > 1 and not is_counted and (question.options or not start.number):
        return "starts a stem that seems to hold two questions"
    for parsed in lines[1:]:
        if parsed.option and parsed.is_listed and "ticked" in parsed.option.marks:
            return "starts a stem that holds a key"
    is_asked = is_counted and any(x.asks for x in lines)
    if len(lines) > _LONG_STEM and not (question.options or is_asked):
        return "starts a stem, but does not read like one"
    listed = [x for x in lines if x.is_listed and not (x.asks or x.is_code)]
    is_same = sum(x.form == question.form for x in listed) > 2
    if is_same and max(map(len, question.texts)) > _SHORT_LINE / 2 and not is_counted:
        return "starts a stem that seems to hold two questions"
    if listed and not question.options and len(question.answer) < 3 and not question.has_parts:
        return "has no options, though its stem seems to list some"
    return None


def _is_key_alone(text: str) -> bool:
    """As on a candidate's sheet of answers."""
    words = set(words_of(text))
    return bool(words & {*"abcde"}) and words <= {*"abcde", "and", *_KEY_WORDS}


def _starts_alike(parsed: Parsed) -> bool:
    return bool(parsed.asks and parsed.line.after_gap and not parsed.option)


def _options(question: Question, usual: int) -> Iterator[Doubt]:
    lines = question.lines(roles.OPTION)
    if len(lines) == 1:
        yield Doubt(lines[0], "is its question's only option")
    for place, (parsed, option) in enumerate(zip(lines, question.options, strict=True)):
        if option.places and min(option.places) > place and len(lines) != usual:
            yield Doubt(parsed, "has a letter out of order, so an option may be lost")
            break
        is_empty = not (option.body.text or option.body.media or question.more[place])
        if is_empty and (parsed.line.page or place < len(lines) - 1 or place in question.keys):
            yield Doubt(parsed, "is an option without text")
    own, stem = question.own, question.lines(roles.STEM, roles.MORE_STEM)
    is_short = lines and len(lines) == usual - 1 and not question.options[0].places
    if is_short and stem[1:] and stem[-2].asks == 2 and stem[-1].is_title:
        yield Doubt(stem[-1], "could be an option of its own")
    for below in own[own.index(lines[-1]) + 1 :][:1] if lines else ():
        is_text = (
            below.kind == "text"
            and below.text[1:]
            and below.role in (roles.MORE_OPTION, roles.EXPLANATION)
        )
        is_short = len(lines) == usual - 1 or (question.form == "plain" and len(lines) < usual)
        is_text = is_text and not (below.text[:1].islower() > lines[-1].text[:1].islower())
        if is_text and is_short and below.line.after_gap <= lines[-1].line.after_gap:
            yield Doubt(below, "could be an option of its own")
        elif below.role == roles.KEY and below.is_listed and not repeats(below, lines):
            yield from [Doubt(below, "could be a key or an option")] * (len(lines) < usual)


def _above_key(question: Question) -> list[Parsed]:
    """A line that parts the last option from the key."""
    own = [x for x in question.own if x.role != roles.LABEL]
    return [
        parsed
        for above, parsed, below in zip(own, own[1:], own[2:], strict=False)
        if (above.role, parsed.role, below.role) == (roles.OPTION, roles.EXPLANATION, roles.KEY)
        and parsed.kind == "text"
        and parsed.text[1:]
        and not parsed.line.after_gap
    ]


def _key(question: Question) -> Iterator[Doubt]:
    lines = [parsed for parsed in question.lines(roles.KEY) if parsed.text]
    if question.options and question.answer and not question.keys:
        cause = f"its key names none of the {len(question.options)} options"
        yield Doubt((lines or [question.start])[0], cause)
    elif lines[1:] and question.options:
        # After the key, `Solution:` may head the working.
        named = {tuple(named_options(x.text, question)) for x in lines} - {()}
        if len(named) > 1:
            yield Doubt(lines[-1], "is a second key, so a question may be lost")
    elif len(question.lines(roles.KEY)) > _MOST_KEY_LINES:
        yield Doubt(question.lines(roles.KEY)[-1], "is a second key, so a question may be lost")
    elif question.options and not question.keys:
        for parsed in question.lines(roles.EXPLANATION, roles.MORE_OPTION, roles.LABEL):
            words = set(words_of(parsed.line.text))
            names = len(words) < 8 and words & {*"abcde12345"}
            if names and (words & _KEY_WORDS or "答案" in parsed.text or parsed.text in [*"ABCDE"]):
                yield Doubt(parsed, "may be the key of the question above")


def _explanation(question: Question, is_counted: bool, is_usual: bool) -> Iterator[Doubt]:
    """Between two numbers in a row, an explanation may say what it likes."""
    lines, options = question.lines(roles.EXPLANATION), question.lines(roles.OPTION)
    is_announced = is_headed = False
    for parsed in lines:
        is_announced |= parsed.kind == "explanation"
        is_headed = is_headed if parsed.option else parsed.kind == "explanation" or parsed.has_colon
        is_free = is_counted and (is_announced or (is_usual and question.answer))
        is_free = is_free and not (parsed is lines[-1] and parsed.line.after_gap)
        is_task = sets_task(parsed.text) and not (is_announced or is_counted or question.answer)
        if (is_task or _plainly_asks(parsed)) and not is_free:
            yield Doubt(parsed, _QUESTION_LEFT)
        elif parsed.is_listed and not repeats(parsed, options):
            is_review = (is_counted and (is_announced or question.answer)) or is_headed
            yield from [Doubt(parsed, _OPTION_LEFT)] * (not is_review)
        elif parsed.option and options and not (question.answer or is_announced):
            is_ticked = "ticked" in parsed.option.marks and not question.keys
            is_alike = parsed.form == question.form and not (parsed.line.after_gap or is_headed)
            yield from [Doubt(parsed, _OPTION_LEFT)] * (is_ticked or is_alike)
    apart = [x for x in lines[:1] if x.line.after_gap and not is_announced and not is_usual]
    if (
        apart
        and not apart[0].option
        and (sum(len(x.text) for x in lines) > _LONG_TEXT or any(x.line.media for x in lines))
    ):
        yield Doubt(apart[0], "starts a text that could be a passage, but is in no item")


def _missing(number: int, lines: Sequence[Parsed]) -> Iterator[Doubt]:
    """The number that is missing between two questions may stand inside a line."""
    inside = re.compile(rf"(?<![\w.,]){number}(?:[.)、]|\s+[A-Z])(?!\d)")
    for parsed in lines:
        is_own = parsed.role == roles.OPTION and parsed.number
        if parsed.kind != "code" and not is_own and inside.search(parsed.line.text):
            yield Doubt(parsed, f"may hold question {number}, which is missing")
