"""The questions that the roles of a typed exam's lines make."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from ishspark.formats.exams import roles
from ishspark.formats.exams.bodies import words_of
from ishspark.formats.exams.cues import LETTERED, Option, Parsed, give, marked, sets_task
from ishspark.formats.exams.lines import Line, text_of

_ANNOUNCES = re.compile(
    r"(?i)^\W*((reading )?passage|read the (following )?(passage|text|extract|case|story|para)|"
    r"case study|scenario|阅读|材料|lea el|leia o|lisez)|"
    r"questions \d.{0,12} (refer|relate|are based)|following .{0,30}questions \d"
)
_RANGE = re.compile(
    r"(?i)(?:questions|items|preguntas|回答第?)\s*(\d{1,5})\s*(?:[-–~—]|to|and)\s*(\d{1,5})"
)
_SHORTEST_PASSAGE = 100
_NOTES = (
    "tip tips instructions directions contents topics resources references summary strategy "
    "steps notes takeaways overview use checklist guide objectives scoring plan recommendations"
)
"""Words of a heading above a list that holds no questions."""


@dataclass
class Question:
    start: Parsed
    stem: list[Line]
    before: list[Parsed]
    """The lines since the last question that belong to none."""
    form: str = ""
    options: list[Option] = field(default_factory=list)
    more: list[list[Line]] = field(default_factory=list)
    """For each option, the lines below its first."""
    own: list[Parsed] = field(default_factory=list)
    """All its lines."""
    passage: list[Line] = field(default_factory=list)
    answer: str = ""
    """As it is written."""
    keys: list[int] = field(default_factory=list)
    has_parts: bool = False
    """Whether its stem lists tasks, which are lettered as options would be."""

    @property
    def number(self) -> int | None:
        return self.start.number and self.start.number.value

    @property
    def texts(self) -> list[str]:
        return [text_of([o.body, *more]) for o, more in zip(self.options, self.more, strict=True)]

    def lines(self, *of: str) -> list[Parsed]:
        return [parsed for parsed in self.own if parsed.role in of]


def questions_of(lines: Sequence[Parsed]) -> list[Question]:
    questions: list[Question] = []
    outside: list[Parsed] = []
    for place, parsed in enumerate(lines):
        role, line, number = parsed.role, parsed.line, parsed.number
        if role == roles.STEM:
            unlabelled = parsed.option.body if parsed.option and parsed.form == "bullet" else line
            questions.append(Question(parsed, [number.rest if number else unlabelled], outside))
            outside = []
        elif role in (roles.HEADING, roles.UNUSED, roles.PASSAGE) or not questions:
            if role not in (roles.HEADING, roles.PASSAGE, roles.LABEL):
                parsed.role = roles.UNUSED
            outside.append(parsed)
            continue
        question = questions[-1]
        question.own.append(parsed)
        if role == roles.OPTION:
            question.options.append(parsed.option or marked(Option("plain", (), line)))
            question.more.append([])
            question.form = question.options[0].form
        elif role == roles.MORE_OPTION and question.more:
            question.more[-1].append(line)
        elif role in (roles.MORE_STEM, roles.MORE_OPTION):
            parsed.role = roles.MORE_STEM
            is_alone = not (
                text_of(question.stem)
                or any(
                    x.form == "number" and x.line.text[:2] == "2."
                    for x in lines[place + 1 : place + 2]
                )
            )
            is_label = number and (number.style == "bare" or (number.style and is_alone))
            question.stem.append(number.rest if number and is_label else line)
        elif role == roles.KEY and not question.options and parsed.kind != "answer":
            question.form = "answer"
    return questions


def keep_parts_in_stems(questions: Sequence[Question]) -> None:
    """A list without a key is a part of its stem if its entries are tasks, as in `a) Explain…`.

    So are bullets and numbers below a task, in an exam whose options are lettered.
    """
    is_lettered = sum(question.form in LETTERED for question in questions) > 0.8 * len(questions)
    for question in questions:
        if question.keys or not question.options or question.start.is_given:
            continue
        texts = question.texts
        tasks = sum(sets_task(t) or t.endswith(("?", "marks)", "marks]")) for t in texts)
        is_asked = question.stem[-1].text.endswith("?")
        if is_asked:
            are_parts = all(text.endswith("?") for text in texts)
        else:
            is_odd = is_lettered and question.form in ("bullet", "number", "roman")
            are_parts = (is_odd and not question.answer) or tasks > 0.6 * len(texts)
        if are_parts:
            for parsed in question.lines(roles.OPTION, roles.MORE_OPTION):
                parsed.role = roles.MORE_STEM
                question.stem.append(parsed.line)
            question.form, question.options, question.more = "", [], []
            question.has_parts = True


def without_notes(questions: Sequence[Question]) -> list[Question]:
    """A series in which nothing asks or has a key is rather a list of contents, rules or tips."""
    series, count = [], 0
    for above, question in zip([None, *questions], questions, strict=False):
        count += not above or _starts_series(above, question)
        series.append(count)
    kept: list[Question] = []
    outside: list[Parsed] = []
    for _, run in groupby(zip(series, questions, strict=True), lambda each: each[0]):
        group = [question for _, question in run]
        are_notes = len(group) < len(questions) and _are_notes(group, not kept)
        for question in group:
            question.before = outside + question.before
            is_empty = not any(x.text or x.line.media for x in question.own if x.kind != "rule")
            if are_notes or is_empty:
                for parsed in (x for x in question.own if x.role != roles.LABEL):
                    give([parsed], roles.HEADING if parsed.line.heading else roles.UNUSED)
                    parsed.kind = "remark"
                outside = question.before + question.own
            else:
                kept.append(question)
                outside = []
    return kept


def _starts_series(above: Question, question: Question) -> bool:
    if above.start.number and question.start.number:
        return (question.number or 1) < (above.number or 0) + bool(question.number)
    is_alike = len(above.options) == len(question.options)
    is_odd = bool(above.start.number or question.start.number) and not is_alike
    return bool(question.before) or is_odd or above.form != question.form


def _is_sure(question: Question) -> bool:
    is_labelled = question.form in (*LETTERED, "truth") or question.start.is_given
    return is_labelled or bool(question.answer and question.form != "answer")


def _are_notes(group: Sequence[Question], is_first: bool) -> bool:
    """Leaves a doubt where nothing shows that they are questions, or that they are not."""
    stems = [x for question in group for x in question.lines(roles.STEM, roles.MORE_STEM)]
    is_keyed = 2 * sum(bool(question.keys) for question in group) > max(len(group), 2)
    if is_keyed or any(map(_is_sure, group)) or any(x.asks == 2 or "___" in x.text for x in stems):
        return False
    start, above = group[0].start, group[0].before[-3:]
    titles = [x for x in [*above, start] if x.line.heading or x.is_title]
    is_titled = any(set(_NOTES.split()).intersection(words_of(x.text)) for x in titles)
    if is_titled or 2 * sum(q.start.instructs for q in group) > len(group):
        return not (start.number and start.number.style == "word" and not start.is_title)
    if 3 * sum(any(x.asks for x in q.own) for q in group) >= len(group):
        return False
    are_titles = all(q.start.is_title or q.start.line.heading or q.start.has_colon for q in group)
    if are_titles or (is_first and len(group) < 2 and stems[-1].has_colon):
        return True
    if not (any(x.kind == "section" for x in above) or all(q.answer for q in group)):
        start.doubt = "asks nothing and has no key, so it may be no question"
    return False


def add_passages(questions: Sequence[Question]) -> None:
    """Text that is announced as a passage, for the questions that it names or until the next."""
    passage: list[Line] = []
    last, trailing = None, list[Parsed]()
    for question in questions:
        before = [x for x in trailing + question.before if x.role != roles.LABEL]
        start = next((i for i, x in enumerate(before) if _announces(x)), None)
        if start is not None:
            named = _RANGE.search(" ".join(x.line.text for x in before[start : start + 2]))
            own = before[start + (len(before[start].line.text) < 120) :]
            if sum(len(x.line.text) for x in own) >= _SHORTEST_PASSAGE:
                before[start].role = roles.HEADING
                for parsed in own:
                    parsed.role = roles.PASSAGE
            last = named and int(named[2])
        if text := [x.line for x in before if x.role == roles.PASSAGE]:
            passage, last = text, last if start is not None else None
        elif any(x.role == roles.HEADING for x in before) or start is not None:
            passage = []
        if last and (question.number or 0) > last:
            passage = []
        question.passage, trailing = passage, question.lines(roles.EXPLANATION)


def _announces(parsed: Parsed) -> bool:
    return not parsed.is_given and bool(_ANNOUNCES.search(parsed.line.text[:150]))
